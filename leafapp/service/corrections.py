"""What a person changed in a photo's results: leaves that are left out, and leaves that are turned round."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from leafapp.datasets.names import class_name, listed
from leafapp.errors import LeafappError
from leafapp.messages import translate
from leafapp.service.arguments import check_kind
from leafapp.service.measured import Measured

LeafNames = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
KINDS = ("left_out", "turned")
_ONLY = -1  # in place of a number: the photo's one leaf


@dataclass(frozen=True)
class Corrections:
    """Of one photo, by the numbers of its leaves. No leaf's number changes."""

    left_out: frozenset[int] = frozenset()
    turned: frozenset[int] = frozenset()

    def apply(self, rows: Sequence[Measured]) -> tuple[Measured, ...]:
        """Raises LeafappError for a leaf that the photo lacks, or that has no ends to swap."""
        count = sum(row.leaf is not None for row in rows)
        for number in sorted(self.left_out | self.turned):
            if number == _ONLY and count > 1:
                raise LeafappError("error.which_leaf", file=rows[0].file, count=count)
            if not 1 <= abs(number) <= count:
                raise LeafappError("error.no_such_leaf", file=rows[0].file, leaf=abs(number), count=count)
        return tuple(map(self._applied, rows))

    def _applied(self, row: Measured) -> Measured:
        if {row.leaf, _ONLY} & self.turned:
            if row.turned is None:
                raise LeafappError("error.no_ends", file=row.file, leaf=row.leaf)
            row = replace(row.turned, **row.whose, corrected="turned")
        return row.left_out() if {row.leaf, _ONLY} & self.left_out else row


def by_photo(files: Sequence[str], leave_out: LeafNames, turn: LeafNames) -> dict[str, Corrections]:
    """From names such as `sheet.jpg#2`, with as much of the path as tells the photo apart. Raises LeafappError."""
    left_out, turned = _leaves(files, "leave_out", leave_out), _leaves(files, "turn", turn)
    return {
        file: Corrections(*(frozenset(leaf for whose, leaf in each if whose == file) for each in (left_out, turned)))
        for file, _ in left_out | turned
    }


def numbers(rows: Sequence[Measured]) -> dict[str, list[int]]:
    """Of the leaves of a photo that were corrected, by kind."""
    return {kind: [row.leaf for row in rows if row.leaf and row.corrected == kind] for kind in KINDS}


def caption(rows: Sequence[Measured], language: str = "en") -> str:
    """To go with a photo's overlay."""
    return " ".join(
        translate(f"corrected.{kind}_leaves", language, leaves=", ".join(map(str, leaves)))
        for kind, leaves in numbers(rows).items()
        if leaves
    )


def _leaves(files: Sequence[str], option: str, names: LeafNames) -> set[tuple[str, int]]:
    check_kind(option, names, Iterable, os.PathLike)
    leaves = set()
    for name in [names] if isinstance(names, str | os.PathLike) else names:
        check_kind(option, name, str, os.PathLike)
        numbered = re.fullmatch(r"(.+?) ?#([0-9]{1,6})", os.fspath(name))
        photo, number = (numbered[1], int(numbered[2])) if numbered else (os.fspath(name), _ONLY)
        leaves.add((_photo(files, photo), number))
    return leaves


def _photo(files: Sequence[str], name: str) -> str:
    wanted = PurePath(class_name(name)).parts
    paths = {file: PurePath(class_name(file)).parts for file in files}
    found = [file for file, path in paths.items() if path == wanted]
    found = found or [file for file, path in paths.items() if path[-len(wanted) :] == wanted]
    if not found:
        raise LeafappError("error.no_such_photo", name=class_name(name), example=listed(files, 1))
    if len(found) > 1:
        raise LeafappError("error.move_several", path=class_name(name), names=listed(found, 3))
    return found[0]
