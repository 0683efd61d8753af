"""Finding leaves on any background, with a small head on the tokens of the backbone's short pass."""

from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np

from leafapp.arrays import Array, Mask, Rgb, sigmoid
from leafapp.images.pixels import resize
from leafapp.networks import backbone, runtime
from leafapp.networks.backbone import SHORT_SIDE, as_input
from leafapp.places import SHIPPED_MODELS
from leafapp.segmentation import contacts, mask_refiner, masks
from leafapp.segmentation.leaf import COMPARABLE, MOST_OTHERS, Detection, SceneContents
from leafapp.segmentation.patch import Patch
from leafapp.segmentation.regions import Layout

HEAD = SHIPPED_MODELS / "finder.onnx"
LEAF_SCORE = 0.5
FAINTEST = 0.15  # a main map that stays under this shows no leaf
CROWDING = 0.3  # other leaves that cover this share of the main one's area make a photo crowded
_SMALL = 0.1  # a leaf whose box takes less of the frame gets a second, closer look
_BODY = 0.65  # the level at which the gap between two leaves opens
_STRAY = 0.002  # of the frame: a smaller patch of the map of leaves is noise
_SURELY = 0.9  # the leaf score that a stray needs for a row
_MOST_STRAYS = 60
_INTRICATE = 0.13  # the largest disc inside a compound or wiry leaf covers less of it than this


@dataclass(frozen=True)
class Heatmaps:
    """One pass over a picture. The maps are SHORT_SIDE square, whatever its shape."""

    main: Array  # per pixel, the chance that it is the main leaf
    leaves: Array  # the same for any leaf
    bodies: Array  # one blob for each leaf that could be the subject, with a gap where two touch
    score: float  # the chance that the picture shows a leaf at all

    @cached_property
    def subjects(self) -> list[Array]:
        """A belief map for the main leaf, then one for each whole leaf of comparable size. None without a leaf."""
        return _beliefs(self, whole=True) if self.score >= LEAF_SCORE else []


@cache
def _head() -> runtime.Session:
    return runtime.session(HEAD)


def predict(picture: Rgb) -> Heatmaps:
    pixels = as_input(resize(picture, SHORT_SIDE, SHORT_SIDE))
    maps, score = _head().run(None, {"tokens": backbone.run(pixels, backbone.SHORT_LAYERS)[None], "pixels": pixels})
    main, leaves, bodies = sigmoid(maps[0])
    return Heatmaps(main=main, leaves=leaves, bodies=bodies, score=float(sigmoid(score[0])))


def on_any_ground(picture: Rgb, seen: Heatmaps) -> SceneContents:
    """The main leaf, then others that could as well be the subject, by the networks alone."""
    beliefs = seen.subjects
    blades = (_blade(picture, each, among_leaves=len(beliefs) > 1 or is_crowded(seen, each > 0.5)) for each in beliefs)
    patches = [Patch.of(blade) for blade in blades if blade.any()]
    if beliefs and not patches:  # foliage in which no edge can be traced
        patches = [each for each in [Patch.of(beliefs[0] > 0.5).resized(beliefs[0].shape, picture.shape)] if each.area]
    return SceneContents(tuple(_detection(patch, patches, picture.shape) for patch in patches))


def other_leaves(picture: Rgb, seen: Heatmaps, found: SceneContents, layout: Layout | None) -> SceneContents:
    """What else may be a leaf: off the sheet, too small to be the subject, or half hidden among others."""
    patches = *(leaf.patch for leaf in found.leaves), *found.others
    taken = masks.union(picture.shape, ((each.window, each.mask) for each in patches))
    on_sheet = any(leaf.on_sheet for leaf in found.leaves) or bool(layout and layout.ground.plain)
    known = masks.grow(
        masks.scaled(taken | (layout.within if layout and on_sheet else False), SHORT_SIDE, SHORT_SIDE), 3
    )
    likely = (np.maximum(seen.leaves, seen.main) > 0.5) & ~known & (seen.score >= LEAF_SCORE)
    proposed = [each.resized(likely.shape, picture.shape) for each in Patch.pieces(likely, _STRAY * likely.size)]
    if layout and not on_sheet and layout.ground.bare.mean() > 0.4:  # a floor or a cloth
        proposed += [
            each.patch for each in layout.regions if each.visible and each.patch.area > 0.5 * _STRAY * taken.size
        ]
    more = SceneContents()
    for place, patch in enumerate(proposed):
        if taken[patch.window][patch.mask].mean() > 0.3:
            continue
        window = patch.around(max(patch.mask.shape) // 3 + 4, picture.shape)
        closer = predict(picture[window]) if place < _MOST_STRAYS else None
        if closer and not (beliefs := subjects_in(closer, masks.scaled(patch.over(window), SHORT_SIDE, SHORT_SIDE))):
            continue
        alone = closer and closer.score > _SURELY and len(beliefs) == 1 and not is_crowded(closer, beliefs[0] > 0.5)
        blade = (
            Patch.within(window, mask_refiner.refine(picture[window], beliefs[0], among_leaves=False))
            if alone
            else patch
        )
        if alone and blade.area > 0.5 * _STRAY * taken.size and not taken[blade.window][blade.mask].any():
            more += SceneContents((Detection.of(blade, picture.shape, on_sheet=False),))
        else:
            more, blade = more + SceneContents(others=(patch,)), patch
        taken[blade.window] |= blade.mask
    return more


def _detection(patch: Patch, patches: list[Patch], shape: tuple[int, ...]) -> Detection:
    seam = max((contacts.seam(patch, other) for other in patches if other is not patch), default=0)
    return Detection.of(patch, shape, on_sheet=False, flags=contacts.flags_of(seam, patch.breadth))


def subjects_in(seen: Heatmaps, within: Mask) -> list[Array]:
    """A belief map for each leaf that lies mostly there, whole or not."""
    if seen.score < LEAF_SCORE:
        return []
    maps = [each for each in _beliefs(seen, whole=False) if np.sum((each > 0.5) & within) > 0.4 * np.sum(each > 0.5)]
    anything = np.maximum(seen.main, seen.leaves) * within
    if sum(np.sum(each > 0.5) for each in maps) > 0.5 * np.sum(anything > 0.5):
        return maps
    return [each for each in [_main_belief(anything)] if each.max() > 0.5]  # the head took a patch for the leaf


def _beliefs(seen: Heatmaps, *, whole: bool) -> list[Array]:
    main = _main_belief(seen.main if seen.main.max() > FAINTEST else seen.leaves)
    labels, areas = masks.pieces(seen.bodies > _BODY)
    claims = np.bincount(labels.ravel(), (seen.main * (labels > 0)).ravel(), len(areas))
    first = claims.argmax()
    others = [
        label
        for label in np.argsort(-areas)
        if label != first
        and areas[label] > COMPARABLE * areas[first]
        and not (whole and masks.is_cut_off(labels == label))
    ]
    if not others:
        return [main] if main.any() else []
    gaps = np.array([masks.depth(labels != label) for label in (first, *others)])
    anything = np.maximum(seen.main, seen.leaves)
    return [anything * (gap == gaps.min(axis=0)) * (gap < 6) for gap in gaps[: 1 + MOST_OTHERS]]


def _main_belief(chance: Array) -> Array:
    """The piece that holds most of the belief. An unsure head still shows where it leans."""
    level = float(np.clip(0.6 * chance.max(), FAINTEST, 0.5))
    likely = chance > level
    labels, areas = masks.pieces(masks.grow(likely, 1))
    piece = (labels == np.bincount(labels.ravel(), (likely * chance**3).ravel(), len(areas)).argmax()) & likely
    return np.minimum(chance * (0.5 / level), 1) * masks.grow(piece, 3)


def agrees(sharp: Mask, belief: Array) -> bool:
    """Overlap, forgiving what lies within the head's own blur of the edge."""
    size = 224
    sharp, rough = masks.scaled(sharp, size, size), cv2.resize(belief, (size, size)) > 0.5
    if is_intricate(sharp):
        return bool(np.sum(rough & ~masks.grow(sharp, 4)) < 0.08 * sharp.sum())  # the head blurs leaflets together
    missed, added = np.sum(rough & ~masks.grow(sharp, 2)), np.sum(sharp & ~masks.grow(rough, 2))
    return bool(missed + added < 0.04 * sharp.sum())


def is_intricate(mask: Mask) -> bool:
    return bool(np.pi * masks.depth(mask).max() ** 2 < _INTRICATE * mask.sum())


def is_crowded(seen: Heatmaps, main: Mask) -> bool:
    main = masks.scaled(main, SHORT_SIDE, SHORT_SIDE)
    return bool(np.sum((seen.leaves > 0.5) & ~masks.grow(main, 4)) > CROWDING * main.sum())


def _blade(picture: Rgb, belief: Array, *, among_leaves: bool) -> Mask:
    rough = belief > 0.5
    if not among_leaves and rough.any() and rough[masks.around(rough)].size < _SMALL * rough.size:
        blade = masks.scaled(masks.grow(rough, 1), *picture.shape[1::-1])
        window = masks.around(blade, 0.35)
        if blade.any() and (closer := _main_belief(predict(picture[window]).main)).any():
            blade[window] = mask_refiner.refine(picture[window], closer, among_leaves=False)
            return blade
    return mask_refiner.refine(picture, belief, among_leaves=among_leaves)
