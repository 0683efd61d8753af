"""Failures that a user can act on. Each is a catalogue message, so it can be told in any language."""

from typing import Self

from leafapp.messages import say


class LeafappError(Exception):
    """A message key and the values that fill it. `str()` gives the English text. As such, it is a wrong call."""

    exit_status = 2

    def __init__(self, key: str, /, **values: object) -> None:
        super().__init__(key)
        self.key = key
        self.values = values

    def tell(self, language: str) -> str:
        return say(self.key, language, **self.values)

    def detached(self) -> Self:
        """A copy to keep: the traceback of a raised error holds on to the photos."""
        return type(self)(self.key, **self.values)

    def __str__(self) -> str:
        return self.tell("en")


class FileError(LeafappError):
    """The call was fine, and some file could not be read or written."""

    exit_status = 1


class PhotoSetError(LeafappError):
    """A folder or zip cannot serve as a labelled set."""


class ModelError(LeafappError):
    """A model cannot be found, or used as asked."""


class OutputError(LeafappError):
    """A result may not be written where it was asked for."""


class PhotoError(FileError):
    """A file cannot be read as a photo."""


class ArchiveError(FileError, PhotoSetError):
    """A zip cannot be read."""


class ModelFileError(FileError, ModelError):
    """A model file is damaged, too large or too new."""


class WriteError(FileError, OutputError):
    """Writing failed."""


class NetworkError(FileError):
    """The weights of a pretrained network cannot be had."""
