"""Finding the photo that a sheet's row means, however much or little of its path was written."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile

from leafapp import limits
from leafapp.errors import PhotoSetError
from leafapp.photos.files import PassedOver, PhotoFile
from leafapp.photos.formats import has_picture_name
from leafapp.photos.names import listed
from leafapp.photos.sheets import Sheet, SheetRow

Parts = tuple[str, ...]


@dataclass(frozen=True)
class Matches:
    rows: dict[int, SheetRow]  # by the photo's place
    spare: tuple[PassedOver, ...]  # rows with no photo


def match(sheet: Sheet, files: Sequence[PhotoFile]) -> Matches:
    """Exact names first. A looser spelling may then take only a photo that no exact row has."""
    rows: dict[int, SheetRow] = {}
    waiting = list(sheet.rows)
    paths = [file.parts for file in files]
    wrappers = sum(
        1 for _ in takewhile(lambda names: len(set(names)) == 1, zip(*(path[:-1] for path in paths), strict=False))
    )
    for spelling in (_exact, _caseless, _stem, _number):
        if not waiting:
            break
        index = _Index({place: spelling(path) for place, path in enumerate(paths) if place not in rows}, wrappers)
        unmatched = []
        for row in waiting:
            places = index.find(row, spelling)
            if not places:
                unmatched.append(row)
            elif len(places) > 1:
                names = listed([files[place].name for place in places], 3)
                raise PhotoSetError("error.sheet_several", name=sheet.name, row=row.number, names=names)
            elif rows.setdefault(places[0], row).facts != row.facts:
                values = {"first": rows[places[0]].number, "row": row.number, "file": files[places[0]].name}
                raise PhotoSetError("error.sheet_conflict", name=sheet.name, **values)
        waiting = unmatched
    spare = (
        PassedOver(row.file or sheet.name, "passed.no_photo", {"row": row.number, "sheet": sheet.name})
        for row in waiting
    )
    return Matches(rows, tuple(spare))


class _Index:
    def __init__(self, paths: dict[int, Parts], wrappers: int) -> None:
        self._by_end: dict[Parts, list[int]] = defaultdict(list)
        for place, path in paths.items():
            for start in range(len(path)):
                self._by_end[path[start:]].append(place)
        self._whole: dict[Parts, list[int]] = {}  # with any number of the wrapping folders; the more the better
        for start in range(wrappers, -1, -1):
            level = defaultdict(list)
            for place, path in paths.items():
                level[path[start:]].append(place)
            self._whole |= level

    def find(self, row: SheetRow, spelling: Callable[[Parts], Parts]) -> list[int]:
        """The row holds the end of a photo's path, or the path on another computer, which ends in the photo's."""
        written = tuple(part for part in re.split(r"[/\\]", row.file) if part not in ("", ".", ".."))
        if not written:
            return []
        written = written[-limits.FOLDER_DEPTH - 1 :]
        path = spelling(written)
        found = self._whole.get(path) or self._by_end.get(path, [])
        if len(found) > 1:  # each class folder has its 1.jpg
            for facts in (("label", "site", "plant"), ("label", "plant"), ("label",), ("site",), ("plant",)):
                folders = tuple(row.facts.get(fact, "").rpartition("/")[2] for fact in facts)
                if len(narrowed := self._by_end.get(spelling(folders + written), [])) == 1:
                    return narrowed
        return found or next(filter(None, (self._whole.get(path[start:]) for start in range(1, len(path)))), [])


def _exact(path: Parts) -> Parts:
    return tuple(unicodedata.normalize("NFC", part) for part in path)


def _caseless(path: Parts) -> Parts:
    return tuple(" ".join(part.casefold().split()) for part in _exact(path))


def _stem(path: Parts) -> Parts:
    """Windows hides suffixes, so people leave them out; and HEIC files get converted after the sheet was made."""
    *folders, name = _caseless(path)
    return (*folders, name.rpartition(".")[0] if has_picture_name(name) else name)


def _number(path: Parts) -> Parts:
    """A spreadsheet turns 007 into 7."""
    *folders, name = _stem(path)
    return (*folders, name.lstrip("0") if name.isdecimal() else name)
