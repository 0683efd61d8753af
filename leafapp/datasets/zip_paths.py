"""Where labelled photos go in a zip, so that it unpacks on any system and reads back with the same labels."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import count

from leafapp.datasets.files import PhotoFile
from leafapp.datasets.label_sheets import DATED_HEADER, OWN_HEADER
from leafapp.datasets.labels import LEFT_OUT
from leafapp.datasets.listing import is_litter
from leafapp.datasets.names import class_name, folded
from leafapp.images.formats import has_picture_name, suffix_of
from leafapp.tables import guarded_text

SHEET_NAME = "labels.csv"
_LONGEST = 60  # characters of one name, which at four bytes each is within every file system's limit
_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)  # names that Windows reserves


def arrange(photos: Sequence[PhotoFile]) -> tuple[list[str], str]:
    """Each photo's path, and the sheet that holds the exact names, since a folder's name cannot hold every sign.

    A photo with no label is kept in a folder that no reader takes for a class. Only one with no suffix is read.
    """
    paths, taken, sheet = [], set[str](), io.StringIO()
    rows, dated = csv.writer(sheet, quoting=csv.QUOTE_ALL), any(photo.taken for photo in photos)
    rows.writerow(DATED_HEADER if dated else OWN_HEADER)
    for photo in photos:
        paths.append(_free_path(photo, taken))
        taken.add(folded(paths[-1]))
        if photo.label:
            facts = (paths[-1], photo.label, photo.plant, photo.site, photo.photographer, photo.split, photo.original)
            cells = [guarded_text(class_name(text)) for text in facts]
            rows.writerow([*cells, photo.taken] if dated else cells)
    return paths, "\ufeff" + sheet.getvalue()  # without the byte-order mark Excel garbles the names


def _free_path(photo: PhotoFile, taken: set[str]) -> str:
    folders = "".join(f"{_safe(name)}/" for name in (photo.label or LEFT_OUT, photo.plant) if name)
    name = photo.parts[-1]
    stem, _, suffix = name.rpartition(".") if has_picture_name(name) else (name, "", suffix_of(photo.read()))
    tails = ("" if number == 1 else f" ({number})" for number in count(1))
    paths = (f"{folders}{_safe(stem)}{tail}.{suffix}" for tail in tails)
    return next(path for path in paths if folded(path) not in taken)


def _safe(name: str) -> str:
    safe = re.sub(r'[<>:"/\\|?*]', "_", class_name(name))[:_LONGEST].strip().rstrip(". ")
    return f"_{safe}" if not safe or is_litter(safe) or _DEVICES.fullmatch(safe) else safe
