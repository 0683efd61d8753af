"""CSV in which text stays text, also in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence

Row = Mapping[str, object]
_FORMULA = re.compile(r"'*\s*[=+\-@]")


def guarded_text(text: str) -> str:
    """With an apostrophe before it, if a spreadsheet would run it as a formula."""
    return "'" + text if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _cell(value: object) -> object:
    if isinstance(value, str):
        return guarded_text(value)
    return f"{value:.6g}" if isinstance(value, float) else value


def csv_line(values: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(map(_cell, values))
    return line.getvalue()


def csv_file(rows: Sequence[Row]) -> bytes:
    """With a byte-order mark, without which Excel garbles names that are not ASCII."""
    columns = list(dict.fromkeys(column for row in rows for column in row))
    lines = [csv_line(columns), *(csv_line(map(row.get, columns)) for row in rows)]
    return "".join(lines).encode("utf-8-sig")
