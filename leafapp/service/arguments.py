"""Checking what a caller passed, so that a wrong call raises `LeafappError` before any work."""

import os
from pathlib import Path

from leafapp.settings import SettingError, check_number


def check_kind(name: str, value: object, *kinds: type, optional: bool = False) -> None:
    if not isinstance(value, kinds) and not (optional and value is None):
        raise SettingError("error.kind", name=name, kind=type(value).__name__)


def check_work(jobs: object, progress: object) -> None:
    if jobs is not None:
        check_number("jobs", jobs, 1, 256, whole=True)
    if not callable(progress):
        raise SettingError("error.kind", name="progress", kind=type(progress).__name__)


def as_path(name: str, value: str | os.PathLike[str]) -> Path:
    check_kind(name, value, str, os.PathLike)
    return Path(value)
