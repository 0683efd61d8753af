"""The public photo sets: their files, and which part of each is kept aside to measure."""

from pathlib import Path

from leafapp.arrays import Rgb
from leafapp.photos.reading import SUFFIXES, read_photo


def photos(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix in SUFFIXES)


def for_training(folder: Path) -> list[Path]:
    """The three fifths of a finder set that may train it."""
    return [path for index, path in enumerate(photos(folder)) if index % 5 < 3]


def kept_aside(folder: Path) -> list[Path]:
    return sorted(set(photos(folder)) - set(for_training(folder)))


def read(path: Path) -> Rgb:
    return read_photo(path.read_bytes())
