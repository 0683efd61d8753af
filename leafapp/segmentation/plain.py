"""Finding a leaf by its contrast with a plain background of any colour.

The background is a smooth colour surface fitted to the frame's edge. What differs from it in hue is leaf. What is
only darker may be leaf or shadow, and goes to whichever it joins without crossing an edge: a shadow fades into the
paper, and a leaf does not. The constants were set on the `uci_leaf`, `coffee` and `tropical` photos.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from leafapp.arrays import Array, Mask, Rgb
from leafapp.pixels import shrink
from leafapp.segmentation import masks
from leafapp.segmentation.leaf import COMPARABLE, MOST_OTHERS, Leaf

_COARSE_SIDE = 200
_FINE_SIDE = 520
_NOISE = 6.0  # Lab units; smaller differences from the background are not an object
_DEEPEST_SHADE = 0.7  # a shadow keeps at least this much of the background's colour
_SMALLEST = 0.002  # of the frame
_LEAFLET_GAP = 4  # pixels of the small copy; a piece as near as this may hang on by a thin stalk


@dataclass(frozen=True)
class Survey:
    """A photo's background and what stands out from it, on a small copy of the frame."""

    photo: Rgb
    frame: masks.Window
    background: Array
    main: Mask
    others: tuple[Mask, ...]  # whole leaves of comparable size
    plain: bool
    crowded: bool


def find(photo: Rgb) -> Leaf | None:
    """The main object on the photo's background, or None when nothing stands out."""
    return next(iter(leaves(survey(photo))), None)


def survey(photo: Rgb) -> Survey | None:
    frame = masks.inside_bars(photo)
    picture = photo[frame]
    if min(picture.shape[:2]) < 32:
        return None
    lab = _lab(shrink(picture, _COARSE_SIDE))
    if min(lab.shape[1:]) < 8:
        return None
    background = _background(lab)
    shift, distance = _difference(lab, background)
    main, rivals = _pieces(distance > _threshold(distance), distance)
    if main.mean() < _SMALLEST:
        return None
    plain = _is_plain(lab[0], distance, main)
    rivals = [each for each in rivals if plain and _is_leaflike(each, main, shift)]
    apart = [each for each in rivals if not (each & masks.grow(main, _LEAFLET_GAP)).any()]
    return Survey(
        photo=photo,
        frame=frame,
        background=background,
        main=main,
        others=tuple(each for each in apart if not masks.is_cut_off(each))[:MOST_OTHERS],
        plain=plain,
        crowded=bool(rivals),
    )


def leaves(seen: Survey | None) -> tuple[Leaf, ...]:
    """The main leaf, then the others."""
    if seen is None or (main := _leaf(seen, seen.main)) is None:
        return ()
    others = (_leaf(seen, rough) for rough in seen.others)
    return main, *(each for each in others if each and not (each.mask & main.mask).any())


def _leaf(seen: Survey, rough: Mask) -> Leaf | None:
    picture = seen.photo[seen.frame]
    height, width = picture.shape[:2]
    whole = masks.scaled(rough, width, height)
    window = masks.around(whole, 0.15)
    crop = shrink(picture[window], _FINE_SIDE if seen.plain else _FINE_SIDE // 2)  # a busy ground gives only a guess
    size = crop.shape[1], crop.shape[0]
    behind = np.array([cv2.resize(cv2.resize(plane, (width, height))[window], size) for plane in seen.background])
    fine = _trace(crop, behind, masks.scaled(whole[window], *size))
    if not fine.any():
        return None
    mask = np.zeros(seen.photo.shape[:2], bool)
    leaf = mask[seen.frame]
    leaf[window] = masks.scaled(masks.without_stalk(fine), *whole[window].shape[::-1])
    if np.count_nonzero(leaf) < _SMALLEST * leaf.size:
        return None
    return Leaf(photo=seen.photo, mask=mask, plain=seen.plain, crowded=seen.crowded, cut_off=masks.is_cut_off(leaf))


def _lab(picture: Rgb) -> Array:
    """L, a and b as three planes."""
    planes = cv2.split(cv2.cvtColor(picture, cv2.COLOR_RGB2Lab))
    light, a, b = (cv2.GaussianBlur(plane.astype(np.float32), (5, 5), 0.7) for plane in planes)
    return np.array([light * (100 / 255), a - 128, b - 128])


def _background(lab: Array) -> Array:
    """A quadratic colour surface through the frame's edge, then through every pixel that agrees with it."""
    height, width = lab.shape[1:]
    y, x = np.meshgrid(np.linspace(-1, 1, height), np.linspace(-1, 1, width), indexing="ij")
    terms = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=-1).astype(np.float32)
    some_terms, colours = terms[::3, ::3].reshape(-1, 6), lab[:, ::3, ::3].reshape(3, -1).T
    rim = np.abs(some_terms[:, 1:3]).max(axis=1) > 0.88
    surface = np.median(colours[rim], axis=0)
    damping = np.diag([0, 1, 1, 1, 1, 1]) * 0.5
    for step in range(4):
        error = np.linalg.norm((colours - surface) * [0.4, 1, 1], axis=1)
        chosen = (error <= max(3.0, 2 * np.median(error[rim]))) & (rim | (step > 0))
        basis = some_terms[chosen]
        weights = np.linalg.solve(basis.T @ basis + damping, basis.T @ colours[chosen]).astype(np.float32)
        surface = some_terms @ weights
    return (weights.T @ terms.reshape(-1, 6).T).reshape(lab.shape)


def _difference(lab: Array, background: Array) -> tuple[Array, Array]:
    """The change in (a, b) that shade alone does not explain, and a distance that also counts lightness a little."""
    shade = np.clip((lab[0] + 16) / (np.abs(background[0]) + 16), _DEEPEST_SHADE, 1)  # it scales a colour toward grey
    chroma = background[1:]
    along = (lab[1:] * chroma).sum(axis=0) / (np.square(chroma).sum(axis=0) + 1e-3)
    shift = lab[1:] - np.minimum(np.maximum(along, shade), 1) * chroma
    return shift, np.sqrt(np.square(shift).sum(axis=0) + np.square(0.3 * (lab[0] - background[0])))


def _threshold(distance: Array) -> float:
    level, _ = cv2.threshold(np.clip(distance * 3, 0, 255).astype(np.uint8), 0, 1, cv2.THRESH_OTSU)
    return max(_NOISE, 0.85 * level / 3)


def _pieces(objects: Mask, distance: Array) -> tuple[Mask, list[Mask]]:
    """The large, vivid, central piece; and those of comparable size, in the same order of merit."""
    labels, areas = masks.pieces(masks.grow(objects, 1))
    height, width = objects.shape
    y, x = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    weight = distance * objects * np.exp(-2.5 * (x * x + y * y))
    scores = np.bincount(labels.ravel(), weight.ravel(), len(areas))
    best = scores.argmax()
    rivals = [label for label in np.argsort(-scores) if label != best and areas[label] > COMPARABLE * areas[best]]
    return (labels == best) & objects, [(labels == label) & objects for label in rivals[: 4 * MOST_OTHERS]]


def _is_leaflike(piece: Mask, main: Mask, shift: Array) -> bool:
    """Not oblong like a ruler or a label, nor colourless like a shadow, nor of another hue like a finger."""
    _, sides, _ = cv2.minAreaRect(cv2.findNonZero(piece.astype(np.uint8)))
    oblong = np.count_nonzero(piece) > 0.88 * (sides[0] + 1) * (sides[1] + 1)
    hue, main_hue = (shift[:, each].mean(axis=1) for each in (piece, main))
    size, main_size = np.linalg.norm(hue), np.linalg.norm(main_hue)
    return bool(not oblong and size > min(_NOISE, 0.5 * main_size) and hue @ main_hue > 0.5 * size * main_size)


def _trace(crop: Rgb, background: Array, rough: Mask) -> Mask:
    """The leaf's edge in a crop around it, by flooding from what is surely leaf and what is surely not."""
    if not rough.any():
        return rough
    shift, distance = _difference(_lab(crop), background)
    strength = np.sqrt(np.square(shift).sum(axis=0))
    vivid = rough & (strength >= np.median(strength[rough]))
    hue, contrast = [float(np.median(plane[vivid])) for plane in shift], float(np.median(distance[rough]))
    hue_size = float(np.linalg.norm(hue))
    if hue_size > _NOISE:
        likeness = (shift[0] * hue[0] + shift[1] * hue[1]) / hue_size**2
        leaf = (likeness > 0.55) | (strength > max(1.1 * hue_size, 22))
        ground = (likeness < 0.2) & (distance < 0.45 * contrast)
    else:  # a grey or black leaf has only its lightness to go by
        leaf, ground = distance > 0.8 * contrast, distance < 0.4 * contrast
    leaf = masks.grow(leaf & masks.grow(rough, 3), -1)
    markers = np.pad(np.where(leaf, 2, ground | ~masks.grow(rough, 12)).astype(np.int32), 1)
    cv2.watershed(np.pad(cv2.GaussianBlur(crop, (0, 0), 0.6), ((1, 1), (1, 1), (0, 0)), "edge"), markers)
    markers = markers[1:-1, 1:-1]
    mask = (markers == 2) | ((markers == -1) & (distance > 0.5 * contrast))
    mask = cv2.medianBlur(mask.astype(np.uint8), 3) > 0
    mask &= masks.largest(masks.grow(mask, 3))  # leaflets may hang on by less than a pixel
    return masks.fill_holes(mask, keep=ground)


def _is_plain(light: Array, distance: Array, leaf: Mask) -> bool:
    """Whether the surroundings are smooth and of one colour, apart from shadows."""
    rest = ~masks.grow(leaf, 4)
    if rest.mean() < 0.1:
        return False
    grain = np.abs(light - cv2.GaussianBlur(light, (0, 0), 2.5))
    contrast = float(np.median(distance[leaf]))
    return bool(np.quantile(grain[rest], 0.8) < 1.2 and np.quantile(distance[rest], 0.8) < 0.35 * contrast)
