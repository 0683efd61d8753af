"""Working through the photos that some paths name, in order and on every core."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from leafapp.errors import PhotoError, PhotoSetError
from leafapp.messages import say
from leafapp.model.analysis import Analysis
from leafapp.parallel import in_order
from leafapp.photos.sets import PhotoFile, files_under, is_other_file, on_disk
from leafapp.progress import Progress, counted

T = TypeVar("T")
Place = str | os.PathLike[str]


@dataclass(frozen=True)
class Entry:
    file: PhotoFile
    relative: Path  # to the PATH that it was found under
    named: bool  # given by name, not found in a folder


def entries(paths: Place | Iterable[Place]) -> list[Entry]:
    found = []
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        if not path.exists():
            raise PhotoSetError("error.not_found", path=path)
        if not path.is_dir():
            found.append(Entry(on_disk(path), Path(path.name), named=True))
        elif inside := [Entry(on_disk(file), file.relative_to(path), named=False) for file in files_under(path)]:
            found += inside
        else:
            raise PhotoSetError("error.no_photos", path=path)
    return found


def each_photo(
    batch: list[Entry],
    work: Callable[[Entry, Analysis | PhotoError], T],
    jobs: int | None,
    progress: Progress,
) -> Iterator[T]:
    """`work` on each photo, or on why it could not be read. Other files in a folder are passed over with a warning."""

    def one(entry: Entry) -> list[T]:
        try:
            analysis = Analysis(entry.file.read())
        except PhotoError as error:
            return [] if not entry.named and is_other_file(entry.file.name, error) else [work(entry, error)]
        return [work(entry, analysis)]

    for results, entry in zip(counted(in_order(one, batch, jobs), len(batch), "reading", progress), batch, strict=True):
        if not results:
            logging.getLogger("leafapp").warning(say("left_out.other_file", name=entry.file.name))
        yield from results
