"""Finding leaves on any background, with a small head on the tokens of the backbone's short pass."""

from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from leafapp.arrays import Array, Mask, Rgb, sigmoid
from leafapp.networks import backbone, runtime
from leafapp.networks.backbone import SHORT_SIDE, as_input
from leafapp.pixels import resize
from leafapp.places import SHIPPED_MODELS
from leafapp.segmentation import edges, masks
from leafapp.segmentation.leaf import COMPARABLE, MOST_OTHERS, Leaf

HEAD = SHIPPED_MODELS / "finder.onnx"
LEAF_SCORE = 0.5
FAINTEST = 0.15  # a main map that stays under this shows no leaf
CROWDING = 0.3  # other leaves that cover this share of the main one's area make a photo crowded
SMALLEST_FRAME = 32
_SMALL = 0.1  # a leaf whose box takes less of the frame gets a second, closer look
_INTRICATE = 0.13  # the largest disc inside a compound or wiry leaf covers less of it than this


@dataclass(frozen=True)
class Look:
    """One pass over a picture. The maps are SHORT_SIDE square, whatever its shape."""

    main: Array  # per pixel, the chance that it is the main leaf
    leaves: Array  # the same for any leaf
    bodies: Array  # one blob for each leaf that could be the subject, with a gap where two touch
    score: float  # the chance that the picture shows a leaf at all


@cache
def _head() -> runtime.Session:
    return runtime.session(HEAD)


def look(picture: Rgb) -> Look:
    pixels = as_input(resize(picture, SHORT_SIDE, SHORT_SIDE))
    maps, score = _head().run(None, {"tokens": backbone.short_tokens(pixels)[None], "pixels": pixels})
    main, leaves, bodies = sigmoid(maps[0])
    return Look(main=main, leaves=leaves, bodies=bodies, score=float(sigmoid(score[0])))


def find(photo: Rgb, on_plain: tuple[Leaf, ...]) -> tuple[Leaf, ...]:
    """The main leaf, then the others. `on_plain` holds the plain finder's leaves, if the background is plain.

    Where one of those agrees with the network, its mask is the one returned.
    """
    frame = masks.inside_bars(photo)
    picture = photo[frame]
    if min(picture.shape[:2]) < SMALLEST_FRAME:
        return ()
    seen = look(picture)
    beliefs = _subjects(seen) if seen.score >= LEAF_SCORE else []
    found = []
    for belief in beliefs:
        leaf = next((each for each in on_plain if _same_leaf(each.mask[frame], belief, alone=len(beliefs) == 1)), None)
        if leaf is None:
            mask = np.zeros(photo.shape[:2], bool)
            mask[frame] = _blade(picture, belief, among_leaves=len(beliefs) > 1 or _is_crowded(seen, belief > 0.5))
            cut_off = masks.is_cut_off(mask[frame])
            leaf = Leaf(photo=photo, mask=mask, plain=bool(on_plain), crowded=False, cut_off=cut_off)
        if leaf.mask.any():
            found.append(leaf)
    if not found:
        return ()
    main = masks.scaled(found[0].mask[frame], SHORT_SIDE, SHORT_SIDE)
    crowded = len(found) > 1 or _is_crowded(seen, main)
    return tuple(replace(leaf, crowded=crowded) for leaf in found)


def _subjects(seen: Look) -> list[Array]:
    """A belief map for the main leaf, then one for each whole leaf of comparable size."""
    main = _main_belief(seen.main)
    labels, areas = masks.pieces(seen.bodies > 0.5)
    claims = np.bincount(labels.ravel(), (seen.main * (labels > 0)).ravel(), len(areas))
    first = claims.argmax()
    others = [
        label
        for label in np.argsort(-areas)
        if label != first and areas[label] > COMPARABLE * areas[first] and not masks.is_cut_off(labels == label)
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


def _same_leaf(sharp: Mask, belief: Array, *, alone: bool) -> bool:
    """Overlap, forgiving what lies within the head's own blur of the edge."""
    size = 224
    sharp, rough = masks.scaled(sharp, size, size), cv2.resize(belief, (size, size)) > 0.5
    if alone and np.pi * masks.depth(sharp).max() ** 2 < _INTRICATE * sharp.sum():
        return bool(np.sum(rough & ~masks.grow(sharp, 4)) < 0.08 * sharp.sum())  # the head blurs leaflets together
    missed, added = np.sum(rough & ~masks.grow(sharp, 2)), np.sum(sharp & ~masks.grow(rough, 2))
    return bool(missed + added < 0.04 * sharp.sum())


def _is_crowded(seen: Look, main: Mask) -> bool:
    return bool(np.sum((seen.leaves > 0.5) & ~masks.grow(main, 4)) > CROWDING * main.sum())


def _blade(picture: Rgb, belief: Array, *, among_leaves: bool) -> Mask:
    rough = belief > 0.5
    if not among_leaves and rough.any() and rough[masks.around(rough)].size < _SMALL * rough.size:
        blade = masks.scaled(masks.grow(rough, 1), *picture.shape[1::-1])
        window = masks.around(blade, 0.35)
        if blade.any() and (closer := _main_belief(look(picture[window]).main)).any():
            blade[window] = edges.trace(picture[window], closer, among_leaves=False)
            return blade
    return edges.trace(picture, belief, among_leaves=among_leaves)
