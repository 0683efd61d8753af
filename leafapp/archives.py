"""Reading zip files that anyone may have made, in bounded time and memory."""

import io
import struct
import zipfile
import zlib
from pathlib import Path
from typing import IO

ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, OSError, ValueError, RuntimeError, OverflowError)
_BYTES_PER_ENTRY = 400  # in the directory; real ones take about 100
_ENCRYPTED = 0x1


class TooManyMembersError(Exception):
    """The zip lists more files than were allowed."""


class _DirectoryGuard:
    """`zipfile` reads the whole directory in one call and parses all of it, before anyone can count its entries."""

    def __init__(self, file: IO[bytes], most: float) -> None:
        self._file, self.most = file, most
        self.seek, self.tell = file.seek, file.tell

    def seekable(self) -> bool:
        return True

    def read(self, size: int = -1, /) -> bytes:
        if size > self.most:
            raise TooManyMembersError
        return self._file.read(size)


class _Archive(zipfile.ZipFile):
    """`ZipFile` does not close a file object that it was given."""

    owned: IO[bytes] | None = None

    def close(self) -> None:
        super().close()
        if self.owned:
            self.owned.close()


def open_archive(source: Path | bytes | IO[bytes], most_members: int) -> zipfile.ZipFile:
    """Raises TooManyMembersError, or one of ZIP_FAULTS. Closing it leaves a caller's file object open."""
    file = (
        source.open("rb") if isinstance(source, Path) else io.BytesIO(source) if isinstance(source, bytes) else source
    )
    owned = None if file is source else file
    try:
        guard = _DirectoryGuard(file, most_members * _BYTES_PER_ENTRY)
        archive = _Archive(guard)
        if len(archive.filelist) > most_members:
            raise TooManyMembersError
    except BaseException:
        if owned:
            owned.close()
        raise
    guard.most, archive.owned = float("inf"), owned
    return archive


def is_locked(member: zipfile.ZipInfo) -> bool:
    return bool(member.flag_bits & _ENCRYPTED)


def can_unpack(member: zipfile.ZipInfo) -> bool:
    """Only these two methods unpack in bounded steps."""
    return member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """At most the size that the member declares, whatever it really unpacks to."""
    if not can_unpack(member):
        raise NotImplementedError("compression method")
    with archive.open(member) as file:
        return file.read(member.file_size)
