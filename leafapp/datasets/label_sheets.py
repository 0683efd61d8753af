"""A CSV or Excel label sheet as rows of file, variety, plant, site, photographer and split."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from itertools import islice
from typing import Any

from leafapp import limits
from leafapp.datasets import workbooks
from leafapp.datasets.code_pages import sheet_text
from leafapp.datasets.files import PhotoFile
from leafapp.datasets.folder_names import split_named
from leafapp.datasets.names import class_name, folded, words
from leafapp.errors import PhotoError, PhotoSetError
from leafapp.images.formats import has_picture_name
from leafapp.tables import unguarded

OWN_HEADER = ("file", "variety", "plant", "site", "photographer", "split", "original")  # as `packing` writes it
DATED_HEADER = (*OWN_HEADER, "taken")  # a browser shrinks photos, which loses the capture date of their EXIF
# Best first, where a sheet has several: a species column beside a variety column is not the class.
_HEADINGS = {
    "file": "path filepath imagepath file filename berkas namafile imagefile photofile filefoto filegambar "
    "berkasfoto image photo picture img foto gambar citra",
    "label": "variety varieties varietas varitas cultivar kultivar class kelas label clone klon accession aksesi "
    "genotype genotipe category kategori species spesies jenis jenistanaman",
    "plant": "plant tanaman tree pohon individual individu rumpun tumbuhan",
    "site": "site lokasi location kebun farm lahan field tempat place desa village",
    "photographer": "photographer fotografer pemotret pemfoto pengambilfoto takenby photoby collector kolektor",
    "split": "split subset set partition pembagian",
    "original": "original",
    "taken": "taken",
    "replicate": "replicate replication rep ulangan ulang",
    "block": "block blok",
    "plot": "plot petak bed bedeng bedengan",
}
_TRIAL = ("replicate", "block", "plot")  # these only tell apart plants of one number
_RANKS = {word: (fact, rank) for fact, text in _HEADINGS.items() for rank, word in enumerate(text.split())}
_FILLERS = {"name", "nama", "id", "no", "nr", "number", "nomor", "nomer", "code", "kode", "ke", "of", "the"}
_NOTHING = {"-", "–", "—", "?", "na", "n/a", "#n/a", "nan", "null", "none"}
_NOTHING |= {"#ref!", "#value!", "#name?", "#div/0!", "#num!", "#null!"}  # what a broken formula shows
_HEADER_WITHIN = 50  # rows: titles and notes may stand above it


@dataclass(frozen=True)
class SheetRow:
    number: int  # as a spreadsheet shows it
    file: str
    facts: dict[str, Any]  # by the names of PhotoFile's fields; only those that the sheet has a column for


@dataclass(frozen=True)
class LabelSheet:
    name: str
    rows: tuple[SheetRow, ...]
    used: tuple[str, ...]  # headings
    unused: tuple[str, ...]
    verbatim: bool  # Leafapp wrote it, so every cell is meant to the letter, also an empty one
    afresh: tuple[str, ...] = ()  # the headings within whose values plants are numbered afresh

    @property
    def names_classes(self) -> bool:
        return any("label" in row.facts for row in self.rows)


@dataclass(frozen=True)
class _Tab:
    rows: list[SheetRow]
    used: list[tuple[str, str]]  # a fact, and its heading
    unused: list[str]
    verbatim: bool


def read_sheet(file: PhotoFile, encoding: str | None = None) -> LabelSheet:
    """Every tab of a workbook that has the headings is read. Raises PhotoSetError."""
    try:
        data = file.read()
    except PhotoError as error:
        raise PhotoSetError("error.sheet_unread", name=file.name, reason=str(error)) from error
    if data.startswith(b"\xd0\xcf\x11\xe0"):  # Excel 97, or a workbook with a password
        raise PhotoSetError("error.sheet_format", name=file.name)
    is_workbook = data.startswith(b"PK\3\4")
    grids = workbooks.grids(data, file.name) if is_workbook else [_csv_grid(data, file.name, encoding)]
    tabs = [tab for grid in grids if (tab := _table(grid, file.name, ragged=is_workbook))]
    if not tabs:
        raise PhotoSetError("error.sheet_header", name=file.name)
    if not any(row.file for tab in tabs for row in tab.rows):
        raise PhotoSetError("error.sheet_empty", name=file.name)
    rows, verbatim = [row for tab in tabs for row in tab.rows], all(tab.verbatim for tab in tabs)
    used = [pair for tab in tabs for pair in tab.used]
    rows, within = (rows, []) if verbatim else _own_plants(_one_spelling(rows), file.name)
    return LabelSheet(
        name=file.name,
        rows=tuple(rows),
        used=tuple(dict.fromkeys(heading for _, heading in used)),
        unused=tuple(dict.fromkeys(heading for tab in tabs for heading in tab.unused)),
        verbatim=verbatim,
        afresh=tuple(map(dict(used).__getitem__, within)),
    )


def _csv_grid(data: bytes, name: str, encoding: str | None) -> workbooks.Grid:
    """The separator is the one under which there is a row of headings."""
    if len(data) > limits.SHEET_BYTES:
        raise PhotoSetError("error.sheet_bytes", name=name, limit=limits.SHEET_BYTES // limits.MB)
    text = sheet_text(data, name, encoding).rstrip("\x1a")
    top = [line[:10_000] for line in islice(io.StringIO(text, newline=None), _HEADER_WITHIN)]
    for separator in ",;\t|":
        for skipped, line in enumerate(top):
            if _columns(next(csv.reader([line], delimiter=separator, skipinitialspace=True))):
                lines = islice(io.StringIO(text, newline=None), skipped, None)
                return list(_csv_rows(lines, separator, name, skipped))
    return []


def _csv_rows(lines: Iterable[str], separator: str, name: str, skipped: int) -> Iterator[list[str]]:
    yield from [[]] * skipped
    number = skipped
    try:
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True):
            number += 1
            if any(row) and number > limits.SHEET_ROWS:
                raise PhotoSetError("error.sheet_rows", name=name, limit=limits.SHEET_ROWS)
            if number <= limits.SHEET_ROWS:
                yield row
    except csv.Error as error:
        raise PhotoSetError("error.sheet_quote", name=name, row=number + 1) from error


def _named(text: str) -> tuple[str, int] | None:
    """`Nama File` and `Plant no.` as the fact that they state, with a rank."""
    parts = [word for word in words(text) if word not in _FILLERS]
    if not (found := _RANKS.get("".join(parts))):
        return None
    fact, rank = found
    is_a_name = bool({"name", "nama"} & set(words(text)))
    is_weaker = is_a_name if fact == "plant" else not is_a_name and len(parts) < len(words(text))
    return fact, 4 * rank + int(is_weaker)  # `Plant no.` before `Plant name`, `Variety` before `Variety ID`


def _heading(cell: str, groups: Counter[str]) -> tuple[str, int] | None:
    """Also with a remark or a translation after it, or a form's groups before it, as in `leaf-photo`.

    `plant/height` is no plant, where other headings show that `plant` is a group.
    """
    text, *remarks = re.split(r"[(\[]| / ", cell)
    if found := _named(text):
        return found
    steps = [step for step in re.split("[-/:.]", text) if set(words(step)) - _FILLERS]
    if steps and (found := _named(steps[-1])):
        return found[0], found[1] + 2
    others = [] if groups[_group(text)] > 1 else text.split("/")
    return next(filter(None, map(_named, [*others, *remarks])), None)


def _group(heading: str) -> str:
    return heading.partition("/")[0] if "/" in heading else ""


def _columns(cells: list[str]) -> dict[str, list[int]]:
    """The best-named columns for each fact, if these cells are a row of headings."""
    ranked, groups = defaultdict(list), Counter(filter(None, map(_group, cells)))
    for place, cell in enumerate(cells):
        if cell and not has_picture_name(cell) and (found := _heading(cell[:200], groups)):
            ranked[found[0]].append((found[1], place))
    if "plant" not in ranked:
        ranked = defaultdict(list, {fact: found for fact, found in ranked.items() if fact not in _TRIAL})
    if "file" not in ranked or len(ranked) < 2:
        return {}
    best = {fact: min(found)[0] for fact, found in ranked.items()}
    return {fact: [place for rank, place in found if rank == best[fact]] for fact, found in ranked.items()}


def _table(grid: workbooks.Grid, name: str, ragged: bool) -> _Tab | None:
    top = next((number for number, cells in enumerate(grid[:_HEADER_WITHIN]) if _columns(cells)), None)
    if top is None:
        return None
    header, columns = grid[top], _columns(grid[top])
    verbatim = tuple(header) in (OWN_HEADER, DATED_HEADER)
    if not verbatim:
        columns = {fact: places for fact, places in columns.items() if fact not in ("original", "taken")}
    rows = []
    for number, cells in enumerate(grid[top + 1 :], top + 2):
        if not ragged and any(cell.strip() for cell in cells[len(header) :]):
            raise PhotoSetError("error.sheet_cells", name=name, row=number)
        facts = {}
        for fact, places in columns.items():
            texts = {_tidy(cells[place], verbatim) for place in places if place < len(cells)} - {""}
            if fact != "label" and not verbatim:  # pandas writes 12.0 in a column that has gaps
                texts = {re.sub(r"^(\d+)[.,]00?$", r"\1", text) for text in texts}
            if len(texts) > 1:
                raise PhotoSetError("error.sheet_twice", name=name, row=number, heading=_tidy(header[places[0]]))
            facts[fact] = texts.pop() if texts else ""
        if cells == header or not any(facts.values()):
            continue
        rows.append(SheetRow(number, facts.pop("file"), facts))
    if "split" in columns and not _read_splits(rows, name):
        del columns["split"]
    if "taken" in columns and not _read_dates(rows):
        del columns["taken"]
    used = {place: fact for fact, places in columns.items() for place in places}
    headings = {place: _tidy(cell) for place, cell in enumerate(header) if _tidy(cell)}
    return _Tab(
        rows=rows,
        used=[(used[place], heading) for place, heading in headings.items() if place in used],
        unused=[heading for place, heading in headings.items() if place not in used],
        verbatim=verbatim,
    )


def _tidy(cell: str, verbatim: bool = False) -> str:
    if verbatim:
        return class_name(unguarded(cell))
    text = " ".join(re.sub("[\0\u200b\ufeff]", "", cell).split())
    return "" if text.casefold() in _NOTHING else class_name(unguarded(text))


def _read_splits(rows: list[SheetRow], name: str) -> bool:
    """A column headed `set` may mean something else. It is then left out of the rows."""
    holds_splits = any(split_named(row.facts["split"]) for row in rows) or not any(row.facts["split"] for row in rows)
    for row in rows:
        text = row.facts.pop("split")
        if holds_splits and text and not split_named(text):
            raise PhotoSetError("error.sheet_split", name=name, row=row.number, value=text)
        if holds_splits:
            row.facts["split"] = split_named(text)
    return holds_splits


def _read_dates(rows: list[SheetRow]) -> bool:
    """A spreadsheet may have saved them with the day first or the month first. They are then left out of the rows."""
    texts = [row.facts.pop("taken") for row in rows]
    try:
        days = [date.fromisoformat(text) if text else None for text in texts]
    except ValueError:
        return False
    for row, day in zip(rows, days, strict=True):
        row.facts["taken"] = day
    return True


def _one_spelling(rows: list[SheetRow]) -> list[SheetRow]:
    """Budi and budi are one photographer, who belongs in one fold. Which spelling a class has is the user's to say."""
    labels = {row.facts.get("label", "") for row in rows}
    if dotted := sorted(label for label in labels if label.endswith(".") and label[:-1] in labels - {""}):
        raise PhotoSetError("error.classes_alike", names=f'"{dotted[0][:-1]}", "{dotted[0]}"')
    first: dict[tuple[str, str], str] = {}

    def spelt(fact: str, text: str) -> str:
        return text if fact == "label" else first.setdefault((fact, folded(text).rstrip(".")), text)

    return [replace(row, facts={fact: spelt(fact, text) for fact, text in row.facts.items()}) for row in rows]


def _own_plants(rows: list[SheetRow], sheet: str) -> tuple[list[SheetRow], list[str]]:
    """Where plants are numbered afresh at each site or in each plot, that becomes part of their names. With which."""
    within: list[str] = []

    def name(row: SheetRow) -> str:
        return "/".join(filter(None, (row.facts.get(fact) for fact in (*within, "plant"))))

    for fact in ("site", *_TRIAL):
        places = defaultdict(set)
        for row in rows:
            if row.facts.get("plant") and row.facts.get(fact):
                places[row.facts.get("label"), name(row)].add(row.facts[fact])
        if any(len(found) > 1 for found in places.values()):
            for row in rows:
                if fact in _TRIAL and not row.facts.get(fact) and (row.facts.get("label"), name(row)) in places:
                    raise PhotoSetError("error.sheet_plot", name=sheet, row=row.number, plant=row.facts["plant"])
            within.append(fact)
    named = []
    for row in rows:
        facts = {fact: text for fact, text in row.facts.items() if fact not in _TRIAL}
        named.append(replace(row, facts=facts | {"plant": name(row)} if facts.get("plant") else facts))
    return named, within
