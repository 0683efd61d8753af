"""Finding the main leaf on any background, with a small head on the backbone's patch tokens."""

from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np
import onnxruntime
from scipy.special import expit

from leafapp.arrays import Array, Mask, Rgb
from leafapp.networks import backbone, runtime
from leafapp.pixels import resize, shrink
from leafapp.places import SHIPPED_MODELS
from leafapp.segmentation import edges, masks
from leafapp.segmentation.found import Found

MAP_SIDE = 112
HEAD_TAPS = (1, 2, 3)  # indices into the backbone's taps
_LEAF_SCORE = 0.5
_SMALL = 0.1  # a leaf whose box takes less of the frame gets a second, closer look
_INTRICATE = 0.13  # the largest disc inside a compound or wiry leaf covers less of it than this
_FINE_SIDE = 480


@dataclass(frozen=True)
class Look:
    """One pass over a picture."""

    main: Array  # per pixel of a MAP_SIDE square, the chance that it is the main leaf
    leaves: Array  # the same for any leaf
    score: float  # the chance that the picture shows a leaf at all


@cache
def _head() -> onnxruntime.InferenceSession:
    return runtime.session(SHIPPED_MODELS / "finder.onnx")


def head_inputs(picture: Rgb) -> dict[str, Array]:
    tokens = backbone.tokens(picture)
    small = resize(picture, MAP_SIDE, MAP_SIDE).astype(np.float32) / 64 - 2
    return {
        "tokens": np.concatenate([tokens[tap] for tap in HEAD_TAPS], axis=1)[None],
        "picture": small.transpose(2, 0, 1)[None].copy(),
    }


def look(picture: Rgb) -> Look:
    maps, score = _head().run(None, head_inputs(picture))
    return Look(expit(maps[0, 0]), expit(maps[0, 1]), float(expit(score[0])))


def find(photo: Rgb, by_contrast: Found | None) -> Found | None:
    """The main leaf, or None. `by_contrast` is the plain finder's result. Takes one or two backbone passes."""
    frame = masks.inside_bars(photo)
    picture = photo[frame]
    height, width = picture.shape[:2]
    if min(height, width) < 32:
        return None
    first = look(picture)
    rough = _main_piece(first.main)
    if first.score < _LEAF_SCORE or not rough.any():
        return None
    chance = resize(first.main * masks.grow(rough, 2), width, height)

    def crowded(main: Mask) -> bool:
        return bool(np.sum((first.leaves > 0.5) & ~masks.grow(main, 3)) > 0.3 * main.sum())

    def contrast_agrees() -> bool:
        return bool(by_contrast and by_contrast.plain and _same_leaf(by_contrast.mask[frame], chance > 0.5))

    if not contrast_agrees() and rough[masks.around(rough)].size < _SMALL * rough.size:
        window = masks.around(chance > 0.5 * chance.max(), 0.35)
        closer = look(picture[window]).main
        if (piece := _main_piece(closer)).any():
            chance = np.zeros_like(chance)
            chance[window] = resize(closer * masks.grow(piece, 2), *chance[window].shape[::-1])
    if by_contrast and contrast_agrees():
        return replace(by_contrast, crowded=crowded(masks.scaled(by_contrast.mask[frame], MAP_SIDE, MAP_SIDE)))

    leaf = _sharpened(picture, chance)
    if not leaf.any():
        return None
    mask = np.zeros(photo.shape[:2], bool)
    mask[frame] = leaf
    return Found(mask, bool(by_contrast and by_contrast.plain), crowded(rough), masks.border_share(leaf) > 0.02)


def _main_piece(chance: Array) -> Mask:
    """The piece that holds most of the belief. An unsure head still shows where it leans."""
    likely = chance > np.clip(0.6 * chance.max(), 0.15, 0.5)
    labels, areas = masks.pieces(likely)
    return (labels == np.bincount(labels.ravel(), (likely * chance**3).ravel(), len(areas)).argmax()) & likely


def _same_leaf(sharp: Mask, rough: Mask) -> bool:
    """Overlap, forgiving what lies within the head's own blur of the edge."""
    size = 2 * MAP_SIDE
    sharp, rough = masks.scaled(sharp, size, size), masks.scaled(rough, size, size)
    missed, added = np.sum(rough & ~masks.grow(sharp, 2)), np.sum(sharp & ~masks.grow(rough, 2))
    if np.pi * masks.depth(sharp).max() ** 2 < _INTRICATE * sharp.sum():
        return bool(missed < 0.1 * sharp.sum())  # the head takes a leaflet for the leaf, and loses what is thin
    return bool(missed + added < 0.04 * sharp.sum())


def _sharpened(picture: Rgb, chance: Array) -> Mask:
    level = min(0.5, 0.6 * float(chance.max()))
    window = masks.around(chance > level, 0.08)
    crop = shrink(picture[window], _FINE_SIDE)
    belief = cv2.resize(chance[window], crop.shape[1::-1]) * (0.5 / level)
    fine = edges.refine(crop, belief)
    leaf = np.zeros(chance.shape, bool)
    if fine.any():
        leaf[window] = masks.scaled(masks.without_stalk(fine), *leaf[window].shape[::-1])
    return leaf
