"""A whole photo: its scale, its leaves in reading order, and what was passed over."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

import cv2
import numpy as np

from leafapp.arrays import Array, Rgb
from leafapp.segmentation import curves, scale, segmenter
from leafapp.segmentation.leaf import Detection, Leaf
from leafapp.segmentation.patch import Patch
from leafapp.segmentation.scale import Scale
from leafapp.segmentation.scale_options import ScaleOptions, find_scale
from leafapp.segmentation.scene import Scene
from leafapp.segmentation.stalk import without_stalk
from leafapp.segmentation.views import view_of
from leafapp.traits.measured_leaf import MeasuredLeaf, examine

T = TypeVar("T")
_NOTICEABLE = 0.0001  # of the photo; a smaller thing is dust
_OVER_THE_EDGE = 0.002  # of a blade


@dataclass(frozen=True)
class Measurements:
    scale: Scale | None
    leaves: tuple[MeasuredLeaf, ...]
    passed_over: tuple[Array, ...]  # outlines of the things that were not measured


def measure_photo(
    photo: Rgb, scene: Scene, options: ScaleOptions, *, every: bool, network: bool, both_ways: bool = False
) -> Measurements:
    """`photo` is the scene at full size. Without `every`, only the main leaf is measured."""
    known, field, flags = find_scale(photo, scene, options)
    found, enlarge = segmenter.segment(scene, network=network), scale.resizing(scene.photo.shape, photo.shape)
    if field is not None:  # the markers and their words lie around it
        within = scale.project(np.linalg.inv(enlarge), field)
        leaves = tuple(leaf for leaf in found.leaves if leaf.confirmed or _inside(within, leaf.patch))
        found = replace(
            found, leaves=leaves, passed_over=tuple(each for each in found.passed_over if _inside(within, each))
        )
    to_plane = known.to_cm @ enlarge if known else enlarge
    chosen = list(found.leaves if every else found.leaves[:1])
    chosen = _reading_order(chosen, lambda leaf: scale.project(to_plane, leaf.patch.outline))
    if len(chosen) < len(found.leaves) or (found.crowded and len(found.leaves) == 1):
        flags.add("crowded")
    usable = None if known is None or known.usable is None else scale.project(np.linalg.inv(enlarge), known.usable)
    things, measured = [*(leaf.patch for leaf in found.leaves), *found.passed_over], []
    for leaf in chosen:
        view = view_of(
            photo, enlarge, leaf, (each for each in things if each is not leaf.patch), known, network=network
        )
        view = replace(view, flags=view.flags - {"off_sheet"} | _flags(leaf, usable, network) | flags)
        measured.append(examine(view, photo.shape, both_ways=both_ways))
    others = [leaf.patch for leaf in found.leaves if leaf not in chosen]
    others += [each for each in found.passed_over if each.area > _NOTICEABLE * np.prod(scene.photo.shape[:2])]
    return Measurements(known, tuple(measured), tuple(scale.project(enlarge, each.outline) for each in others))


def sheet_leaves(scene: Scene, *, network: bool) -> tuple[list[Leaf], int]:
    """For training: every whole leaf on a plain ground, in reading order, and how many leaves are not whole."""
    found = segmenter.segment(scene, network=network)
    lying = [leaf for leaf in found.leaves if leaf.on_sheet]
    whole = [leaf for leaf in lying if not (leaf.cut_off or leaf.flags & {"overlapping", "doubtful"})]
    whole = _reading_order(whole, lambda leaf: leaf.patch.outline)
    return [scene.leaf(leaf, plain=True, crowded=False) for leaf in whole], len(lying) - len(whole)


def _flags(leaf: Detection, usable: Array | None, network: bool) -> set[str]:
    flags = {"cut_off"} if leaf.cut_off else set()
    if usable is not None:
        beyond = leaf.patch.mask & ~curves.filled(usable - leaf.patch.origin, leaf.patch.mask.shape)
        if beyond.any():
            off = np.count_nonzero(without_stalk(leaf.patch.mask) & beyond) > _OVER_THE_EDGE * leaf.patch.area
            flags.add("cut_off" if off else "stalk_cut_off")
    return flags if leaf.on_sheet else flags | {"rough_edge" if network else "not_plain"}


def _inside(corners: Array, patch: Patch) -> bool:
    point = complex(patch.outline.mean())
    return bool(cv2.pointPolygonTest(curves.xy(corners), (point.real, point.imag), False) > 0)


def _reading_order(leaves: list[T], outline: Callable[[T], Array]) -> list[T]:
    """Row by row from the top, each from the left. A row is what lies beside the highest leaf that is left."""
    outlines = [outline(leaf) for leaf in leaves]
    top, bottom = [points.imag.min() for points in outlines], [points.imag.max() for points in outlines]

    def beside(one: int, other: int) -> bool:
        shared = min(bottom[one], bottom[other]) - max(top[one], top[other])
        return bool(shared >= 0.4 * min(bottom[one] - top[one], bottom[other] - top[other]))

    left, order = sorted(range(len(leaves)), key=lambda index: top[index] + bottom[index]), list[int]()
    while left:
        order += sorted(
            (index for index in left if beside(left[0], index)), key=lambda index: outlines[index].real.mean()
        )
        left = [index for index in left if index not in order]
    return [leaves[index] for index in order]
