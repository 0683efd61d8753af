"""A dataset's photos, measured. What a person says of them, their scale and corrections, are its annotations."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, count
from typing import Any, Self

from pydantic import ConfigDict, PositiveFloat

from leafapp.datasets.sets import in_memory
from leafapp.errors import LeafappError
from leafapp.images.decode import read_photo
from leafapp.images.pixels import encode, shrink
from leafapp.plots import overlay
from leafapp.plots.overlay import Sketch
from leafapp.records import Record
from leafapp.segmentation.paper import parse_paper
from leafapp.segmentation.scene import Scene
from leafapp.service import corrections, measurement
from leafapp.service.corrections import Corrections
from leafapp.service.measured import Measured
from leafapp.service.measurement import MeasureConfig
from leafapp.service.project.document import Dataset, StoredPhoto

Change = tuple[list[str] | None, dict[str, Any]]  # photos, or None for the dataset, and their new annotations
_ROW_BYTES = 50_000  # its lines both ways round, and its appearance
_SHORTEST_LINE = 0.05  # of the photo's long side; two taps that are closer say too little


class PhotoNotes(Record):
    """A leaf is named by its middle, as shares of the photo: another scale or method may number the leaves anew."""

    model_config = ConfigDict(extra="ignore")
    scale: str = ""  # a paper, "scan" or "auto"; without one the photo follows the dataset's
    ruler: PositiveFloat | None = None  # pixels in a centimetre
    ruler_from: str = ""  # the photo that was tapped for it
    left_out_at: tuple[tuple[float, float], ...] = ()
    turned_at: tuple[tuple[float, float], ...] = ()


def stated_scale(dataset: Dataset) -> str:
    return str(dataset.annotations.get("scale", "auto"))


def config_of(scale: str, *, network: bool) -> MeasureConfig:
    """Raises LeafappError for a paper that is none."""
    paper = None if scale in ("auto", "scan") else parse_paper(scale)
    method = "hybrid" if network else "classic"
    return MeasureConfig(every=True, describe=True, reversible=True, paper=paper, scan=scale == "scan", method=method)


@dataclass(frozen=True, eq=False)
class SheetReading:
    """What the server keeps of a photo. It knows no name and no correction."""

    rows: tuple[Measured, ...]
    small: bytes  # the photo, as a WebP file
    sketch: Sketch
    pixels: tuple[int, int]  # its full width and height
    digest: str

    @classmethod
    def of(cls, config: MeasureConfig, data: bytes) -> Self:
        scene = Scene(data)
        reading = measurement.read(in_memory("", data), scene, config, Corrections())
        small = encode(shrink(reading.photo, overlay.SIDE), "WEBP", 75)
        return cls(reading.rows, small, Sketch.of(reading.photo, reading.found), reading.size, scene.digest)

    @property
    def size(self) -> int:
        cutouts = {each.upright.cutout for row in self.rows for each in (row, row.turned) if each and each.upright}
        return 2 * len(self.small) + _ROW_BYTES * len(self.rows) + sum(map(len, cutouts))


@dataclass(frozen=True)
class MeasuredPhoto:
    stored: StoredPhoto
    name: str  # no other photo has it
    variety: str
    reading: SheetReading

    @cached_property
    def notes(self) -> PhotoNotes:
        return PhotoNotes.model_validate(self.stored.annotations)

    @cached_property
    def rows(self) -> tuple[Measured, ...]:
        whose: dict[str, Any] = {"file": self.name, "variety": self.variety or None, "plant": self.stored.plant or None}
        rows = [replace(row, **whose) for row in self.reading.rows]
        if self.notes.ruler:
            rows = [row.by_ruler(self.notes.ruler) for row in rows]
        turned = self._at(self.notes.turned_at) & {row.leaf for row in rows if row.turned}
        return Corrections(self._at(self.notes.left_out_at), turned).apply(rows)

    @property
    def takes_ruler(self) -> bool:
        return self.reading.rows[0].in_pixels is not None

    @property
    def scale(self) -> str | None:
        """Where its centimetres come from."""
        return "ruler" if self.notes.ruler and self.takes_ruler else self.reading.rows[0].scale

    def overlay(self) -> bytes:
        """A WebP file."""
        photo = read_photo(self.reading.small, overlay.SIDE)
        return encode(overlay.numbered(photo, self.reading.sketch, **corrections.numbers(self.rows)), "WEBP", 65)

    def correcting(self, kind: str, leaf: int, wanted: bool) -> Change:
        """It sets and does not toggle, so a tap that arrives twice counts once."""
        now = self._at(getattr(self.notes, f"{kind}_at"))
        leaves = now | {leaf} if wanted else now - {leaf}
        places = [[middle.real, middle.imag] for number, middle, _ in self._places() if number in leaves]
        return [self.stored.id], {f"{kind}_at": places or None}

    def _places(self) -> Iterator[tuple[int, complex, float]]:
        """Each leaf's number, its middle, and how near to that a point must be to mean it."""
        for row in self.reading.rows:
            if row.leaf and row.box:
                left, top, right, bottom = (
                    edge / side for edge, side in zip(row.box, 2 * self.reading.pixels, strict=True)
                )
                yield row.leaf, complex(left + right, top + bottom) / 2, max(right - left, bottom - top) / 4

    def _at(self, points: Sequence[tuple[float, float]]) -> frozenset[int]:
        nearest = (
            min(
                ((abs(middle - complex(*point)) / reach, leaf) for leaf, middle, reach in self._places()),
                default=(1, 0),
            )
            for point in points
        )
        return frozenset(leaf for gap, leaf in nearest if gap < 1)


def measured_photos(dataset: Dataset, readings: Mapping[str, SheetReading]) -> list[MeasuredPhoto]:
    """In the order of their arrival. A phone may call every photo `image.jpg`, and file and leaf must name one row."""
    photos, taken = [], set()
    for photo in dataset.photos:  # with those in the bin, so that removing one renames no other
        names = chain([photo.name], (f"{photo.name} ({number})" for number in count(2)))
        taken.add(name := next(each for each in names if each not in taken))
        if photo.id in readings:
            photos.append(MeasuredPhoto(photo, name, dataset.label_of(photo), readings[photo.id]))
    return photos


def changing_scale(
    dataset: Dataset, photos: Sequence[MeasuredPhoto], unused: Iterable[str], scale: str
) -> list[Change]:
    """For the next photos, and for those that have no centimetres. The others keep what they were measured with."""
    config_of(scale, network=False)
    scaled = dict.fromkeys(unused, False) | {photo.stored.id: bool(photo.scale) for photo in photos}
    was_stated = stated_scale(dataset) != "auto"  # and so holds for a photo that is not measured yet
    kept = [each for each in dataset.photos if scaled.get(each.id, was_stated)]
    return [
        ([each.id for each in kept if "scale" not in each.annotations], {"scale": stated_scale(dataset)}),
        ([photo for photo, has_scale in scaled.items() if not has_scale], {"scale": None}),
        (None, {"scale": scale}),
    ]


def setting_ruler(
    dataset: Dataset, photos: Sequence[MeasuredPhoto], tapped: MeasuredPhoto, line: complex, cm: float, *, others: bool
) -> Change:
    """`line` is in shares of the photo's width and height. The photos that took this one's ruler follow it.

    So do, with `others`, those that share a ruler with it, and those of its size that have no scale.
    """
    width, height = tapped.reading.pixels
    pixels = math.hypot(line.real * width, line.imag * height)
    if not (0.01 <= cm <= 1000 and _SHORTEST_LINE <= pixels / max(width, height) <= 1.5):
        raise LeafappError("error.ruler")
    sources = {tapped.stored.id, tapped.notes.ruler_from} if others else {tapped.stored.id}
    sharing = [each.id for each in dataset.photos if each.annotations.get("ruler_from") in sources]
    alike = [
        each for each in photos if others and not each.scale and sorted(each.reading.pixels) == sorted((width, height))
    ]
    chosen = [tapped.stored.id, *sharing, *(each.stored.id for each in alike if each.takes_ruler)]
    return chosen, {"ruler": pixels / cm, "ruler_from": tapped.stored.id}
