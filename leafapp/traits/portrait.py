"""What a model keeps of a training leaf, for people to compare its classes by."""

from dataclasses import asdict, dataclass

import numpy as np

from leafapp.arrays import Array
from leafapp.segmentation.cutout import Cutout
from leafapp.traits import shape
from leafapp.traits.blade import dissect
from leafapp.traits.outlines import outline_of


@dataclass(frozen=True)
class Portrait:
    traits: dict[str, float]  # by `shape.NAMES`; NaN where the picture does not support one
    outline: Array  # see `outlines`


def portrait(cutout: Cutout) -> Portrait:
    blade = dissect(cutout.picture, cutout.mask.astype(np.float32))
    measured = shape.measure(blade, shape.profile(blade))
    traits = asdict(measured)
    if not blade.axis.sure and not shape.ends_alike(measured):
        traits |= dict.fromkeys(shape.BY_END, np.nan)
    return Portrait(traits, outline_of(blade))
