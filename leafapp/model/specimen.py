"""What is kept of a training photo: enough to show its leaf and to train on it again, without the photo."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date

import cv2
import numpy as np
from PIL import Image

from leafapp.arrays import Array
from leafapp.records import Record
from leafapp.segmentation.cutout import SIDE, Cutout
from leafapp.traits.stored_traits import Traits

BACKDROP_SIZE = 7


@dataclass(frozen=True, eq=False, kw_only=True)
class Specimen:
    name: str
    label: str
    plant: str = ""
    site: str = ""
    photographer: str = ""
    original: str = ""  # the same for copies of one photo, and for the leaves of one sheet
    split: str = ""
    taken: date | None = None
    cutout: bytes | None  # WebP with transparency, as its owner was shown it. Shipped models hold none
    features: Mapping[str, Array]  # by kind: the leaf's row, then those of its augmented copies
    views: Mapping[str, Array] = field(default_factory=dict)  # by `Method.key`: the row that its own finder gave
    rejected: frozenset[str] = frozenset()  # methods that would not answer for this photo
    backdrop: Array  # the background's colour and grain
    fingerprint: Array
    flaws: tuple[str, ...] = ()  # not stored: `advice.*` messages for whoever is taking the photos
    on_plant: bool = False  # not stored, nor is the next: as for its Leaf
    in_foliage: bool = False
    photo: bytes | None = None  # never stored: a small JPEG, from which the whole plant can still be read
    leaf_traits: Traits | None = None  # read on the photo; a file keeps it only beside a cut-out

    @property
    def size(self) -> int:
        arrays = (*self.features.values(), *self.views.values())
        return len(self.cutout or b"") + len(self.photo or b"") + sum(values.nbytes for values in arrays) + 6000


class Miss(Record):
    """A training photo in which no leaf was found. It counts against every method."""

    name: str
    label: str


def pack(cutout: Cutout) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(cutout.rgba).save(buffer, "WEBP", quality=95, method=1)
    return buffer.getvalue()


def unpack(data: bytes) -> Cutout:
    """Raises OSError or ValueError for anything but a cut-out."""
    with Image.open(io.BytesIO(data), formats=["WEBP"]) as image:
        if image.size != (SIDE, SIDE):
            raise ValueError("cut-out size")
        rgba = np.array(image.convert("RGBA"))
    if not (mask := rgba[..., 3] > 127).any():
        raise ValueError("empty cut-out")
    return Cutout.on_white(cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), mask)
