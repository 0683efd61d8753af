"""What a model keeps of a training leaf, for people to compare its classes by. `measure` would read the same."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace

import numpy as np

from leafapp.arrays import Array
from leafapp.segmentation import masks
from leafapp.segmentation.cutout import FILL, SIDE, Cutout
from leafapp.segmentation.leaf import Detection, Leaf
from leafapp.segmentation.patch import Patch
from leafapp.segmentation.views import View, view_of
from leafapp.traits.measured_leaf import examine


@dataclass(frozen=True)
class Traits:
    traits: dict[str, float]  # by `shape.NAMES`; NaN where the picture does not support one
    outline: Array  # see `outlines`; as traced, even if the leaf is not whole
    flags: tuple[str, ...] = ()


def leaf_traits(leaf: Leaf) -> Traits:
    found = leaf.found or Detection(Patch.of(leaf.mask), leaf.on_sheet, frozenset())
    view = view_of(leaf.photo, np.eye(3), found, (), None)
    checks = {
        "cut_off": leaf.cut_off,
        "rough_edge": not leaf.on_sheet,
        "enlarged": max(leaf.mask[masks.around(leaf.mask)].shape) < FILL * SIDE,
    }
    return _portrait(view, {flag for flag, present in checks.items() if present}, leaf.photo.shape)


def of_cutout(cutout: Cutout, flags: Iterable[str] = ("unchecked",)) -> Traits:
    """With the `flags` that its photo gave it. An earlier release noted none."""
    view = View(cutout.picture, cutout.mask.astype(np.float32), np.eye(3), None, frozenset())
    return _portrait(view, set(flags), cutout.mask.shape)


def _portrait(view: View, flags: set[str], photo_shape: tuple[int, ...]) -> Traits:
    leaf = examine(replace(view, flags=view.flags - {"off_sheet"} | flags), photo_shape)
    traits = {name: np.nan if value is None else value for name, value in asdict(leaf.measurements).items()}
    return Traits(traits, leaf.traced.astype(np.complex64), leaf.flags)
