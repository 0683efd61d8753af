"""Folders and zips as lists of photos, and as labelled sets: a folder per class, a sub-folder per plant."""

import os
import re
import unicodedata
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath

from leafapp import limits
from leafapp.archives import ZIP_FAULTS, TooManyMembersError, open_archive, read_member
from leafapp.errors import ArchiveError, PhotoError, PhotoSetError
from leafapp.photos.reading import SUFFIXES, check_size

_LITTER = {"__macosx", "thumbs.db", "desktop.ini", "@eadir"}
_UNREAD_SUFFIXES = (".gif", ".bmp", ".avif", ".jxl", ".dng", ".cr2", ".cr3", ".nef", ".arw")
_UTF8_NAME = 0x800


@dataclass(frozen=True)
class PhotoFile:
    name: str  # its path within the folder or zip
    read: Callable[[], bytes]  # raises PhotoError
    label: str = ""
    plant: str = ""


@dataclass(frozen=True)
class LabelledSet:
    photos: tuple[PhotoFile, ...]
    strays: tuple[str, ...] = ()  # files that lie outside every class folder


def in_memory(name: str, data: bytes, label: str = "", plant: str = "") -> PhotoFile:
    return PhotoFile(name, lambda: data, label, plant)


def on_disk(path: Path, name: str | None = None) -> PhotoFile:
    return PhotoFile(printable(name or str(path)), partial(_read_file, path))


def printable(name: str) -> str:
    """A name with undecodable bytes and control characters replaced, so that any page or terminal can show it."""
    return re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", name)


def natural_order(name: str) -> list[str]:
    """A sort key under which 2.jpg comes before 10.jpg, as they were shot."""
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", name.casefold())] + [name]


def files_under(folder: Path) -> Iterator[Path]:
    """Every file below a folder in natural order, but for what operating systems leave there."""
    seen: set[Path] = set()

    def walk(here: Path) -> Iterator[Path]:
        if here.resolve() in seen:  # a link that loops
            return
        seen.add(here.resolve())
        try:
            names = sorted((name for name in os.listdir(here) if not _is_litter(name)), key=natural_order)
        except OSError:
            yield here  # reading it reports the cause, and the rest of the batch goes on
            return
        for name in names:
            yield from walk(here / name) if (here / name).is_dir() else [here / name]

    return walk(folder)


def has_picture_name(name: str) -> bool:
    return name.lower().endswith(SUFFIXES + _UNREAD_SUFFIXES)


def is_other_file(name: str, error: PhotoError) -> bool:
    """Neither name nor content is a picture's. Notes among the photos are worth a mention, but no failure."""
    return not has_picture_name(name) and error.key in ("error.photo_format", "error.photo_empty", "error.photo_bytes")


def open_set(path: Path) -> LabelledSet:
    if path.is_dir():
        return _label([on_disk(file, file.relative_to(path).as_posix()) for file in files_under(path)])
    if not path.is_file():
        raise PhotoSetError("error.not_found", path=path)
    return open_zip(path, path.name)


def open_zip(source: Path | bytes, name: str) -> LabelledSet:
    """The classes in a zip. Members are read into memory when asked for, and never written anywhere."""
    too_large = ArchiveError("error.zip_bytes", name=name, limit=limits.ZIP_BYTES // limits.MB)
    if (len(source) if isinstance(source, bytes) else source.stat().st_size) > limits.ZIP_BYTES:
        raise too_large
    try:
        archive = open_archive(source, limits.ZIP_MEMBERS)
    except ZIP_FAULTS as error:
        raise ArchiveError("error.zip_damaged", name=name) from error
    except TooManyMembersError as error:
        raise ArchiveError("error.zip_members", name=name, limit=limits.ZIP_MEMBERS) from error
    if sum(member.file_size for member in archive.filelist) > limits.ZIP_BYTES:
        raise too_large
    files = []
    for member in archive.filelist:
        path = _member_name(member).replace("\\", "/")
        parts = [part for part in path.split("/") if part not in ("", ".", "..")]
        if parts and not path.endswith("/") and not any(map(_is_litter, parts)):
            files.append(PhotoFile(printable("/".join(parts)), partial(_read_member, archive, member)))
    return _label(sorted(files, key=lambda file: natural_order(file.name)))


def class_name(text: str) -> str:
    return printable(unicodedata.normalize("NFC", text))


def check_distinct(labels: Iterable[str]) -> None:
    """Refuse class names that a reader could not tell apart."""
    alike = defaultdict(set)
    for label in labels:
        alike["".join(unicodedata.normalize("NFKC", label).casefold().split())].add(label)
    for names in alike.values():
        if len(names) > 1:
            raise PhotoSetError("error.classes_alike", names=", ".join(f'"{name}"' for name in sorted(names)))


def _is_litter(name: str) -> bool:
    return name.startswith(".") or name.casefold() in _LITTER


def _member_name(member: zipfile.ZipInfo) -> str:
    """macOS writes UTF-8 without the flag that says so, and Python then reads it as the format's default, cp437."""
    if not member.flag_bits & _UTF8_NAME:
        try:
            return member.filename.encode("cp437").decode("utf-8")
        except UnicodeError:
            pass
    return member.filename


def _read_file(path: Path) -> bytes:
    try:
        check_size(path.stat().st_size)
        if not (path.is_file() or path.is_dir()):  # a pipe or a device would never end
            raise PhotoError("error.photo_format")
        return path.read_bytes()
    except OSError as error:
        raise PhotoError("error.photo_access", reason=error.strerror) from error


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    check_size(member.file_size)
    try:
        return read_member(archive, member)
    except ZIP_FAULTS as error:
        raise PhotoError("error.zip_member") from error


def _label(files: list[PhotoFile]) -> LabelledSet:
    paths = [PurePosixPath(file.name).parts for file in files]
    depth = 0  # how many folders merely wrap the classes
    while len(folders := {parts[depth] for parts in paths if len(parts) > depth + 1}) == 1:
        if not any(len(parts) > depth + 2 for parts in paths):
            break
        depth += 1
    check_distinct(folders)
    inside = [(file, parts[depth:]) for file, parts in zip(files, paths, strict=True) if len(parts) > depth + 1]
    if not inside:
        raise PhotoSetError("error.no_classes")
    photos = (replace(file, label=class_name(parts[0]), plant=parts[1] if parts[2:] else "") for file, parts in inside)
    strays = (file.name for file, parts in zip(files, paths, strict=True) if len(parts) <= depth + 1)
    return LabelledSet(tuple(photos), tuple(strays))
