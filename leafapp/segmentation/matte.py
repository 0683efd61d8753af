"""A leaf's edge on the photo's own pixels, to a fraction of one, within a narrow band of where it was found."""

import cv2
import numpy as np

from leafapp.arrays import Array, Mask, Rgb
from leafapp.segmentation import ground, masks

_BAND = 2.0  # pixels of the small copy, on either side
_PINHOLE = 0.007  # of the leaf; the refiner judges a larger patch
_SHADOW = 0.004  # of the leaf
_TINT = 12.0  # RGB units by which a leaf's colour differs from every shade of its ground, for that to count
_FAINT = 14.0  # RGB units between a leaf and its ground, under which the edge stays where it was found


def cover(picture: Rgb, small: Rgb, found: Array, free: Mask, *, on_sheet: bool, traced: bool) -> tuple[Array, float]:
    """The share of each pixel that is leaf: where its colour lies between the leaf's and the ground's beside it.

    `found` is the same, roughly, in `small`, a reduced copy. `free` is the part of that which nothing else takes. Also
    returns the share of the edge that is too faint to place.
    """
    rough = found > 0.5
    outside, inside = masks.depth(~rough), masks.depth(rough)
    colours = small.astype(np.float32)
    ridge = (inside > 0) & (inside >= cv2.dilate(inside, np.ones((3, 3), np.uint8)))  # all that a thin part has
    leaf = ground.spread(colours, ((inside > 1.5) & (inside < 4.5)) | (ridge & (inside < 4.5)), 5)
    bare = ground.spread(colours, (outside > 1.5) & (outside < 4.5) & free, 5)
    step, total = leaf - bare, np.ones((1, 3), np.float32)
    squared = cv2.transform(step * step, total)
    least = _FAINT if on_sheet else 4 * _FAINT  # a busy ground changes by more than that of itself
    trust = squared**2 / (squared**2 + least**4)
    weights = step * (trust / (squared + 1))[..., None]
    offset = (1 - trust) * found - cv2.transform(weights * bare, total)
    if on_sheet:
        inside = np.minimum(inside, masks.depth(~_pinholes(colours, bare, squared, inside)) * 0.8 + 1)
    offset += 4 * np.maximum(inside - _BAND - 0.5, 0) - 4 * ~free
    # Away from the edge the rough mask holds, but for a thin thing of the leaf's own colour, such as a fine tip.
    share = cv2.transform(weights * colours, total) + offset
    astray = cv2.transform(np.square(colours - bare - share[..., None].clip(0, 1.3) * step), total) > 0.04 * squared
    astray |= masks.grow(masks.grow((share > 0.5) & ~rough, -1), 2) | (outside > 16) | (not on_sheet)
    offset -= 4 * np.maximum(outside - _BAND - 0.5, 0) * astray + np.clip(0.04 * (outside - 2), 0, 0.15)
    # A narrow shadow is as dark as the leaf, but lacks its tint. Beside a grey leaf only the refiner tells them apart.
    tint = step - bare * (cv2.transform(step * bare, total) / (cv2.transform(bare * bare, total) + 1))[..., None]
    tinted = cv2.transform(tint * tint, total)
    trust = tinted**2 / (tinted**2 + _TINT**4)
    signed = np.where(np.maximum(inside, outside) < 1.5, 2 * found - 1, inside - outside)
    untinted = np.clip(0.9 + 0.8 * signed, 0, 1) if traced else 1
    limit = 0.025 + (1 - trust) * untinted + np.maximum(signed - 1.5, 0) + (not on_sheet)
    share = _at_full_size(picture, weights, offset).clip(0, 1)
    # A camera sees hue less sharply than light, so the limit blunts teeth. It is kept for where it takes off more.
    weights = tint * (trust / (tinted + 1))[..., None]
    excess = (
        cv2.resize(share, small.shape[1::-1], interpolation=cv2.INTER_AREA)
        - cv2.transform(weights * colours, total)
        - limit
    )
    if np.maximum(excess - 0.1, 0).sum() > _SHADOW * np.count_nonzero(rough):
        share = np.minimum(share, _at_full_size(picture, weights, limit)).clip(0, 1)
    edge = rough & (inside < 1.5)
    return _connected(share), float(np.mean(squared[edge] < least**2))


def _pinholes(colours: Array, bare: Array, squared: Array, inside: Array) -> Mask:
    """Where the ground's very colour shows within the leaf, in holes too small for the working copy."""
    off = cv2.transform(np.square(colours - bare), np.ones((1, 3), np.float32))
    core = (inside > 2) & (off < np.minimum(0.015 * squared, 300)) & (squared > 60**2)
    labels, areas = masks.pieces((inside > 2) & (off < 0.3 * squared))  # the rim of a pale patch has that colour too
    return core & (areas < _PINHOLE * np.count_nonzero(inside))[labels]


def _at_full_size(picture: Rgb, weights: Array, offset: Array) -> Array:
    """A linear function of each pixel's colour, whose terms are given at a smaller size."""
    size = picture.shape[1::-1]
    total = cv2.resize(offset.astype(np.float32), size)
    for weight, plane in zip(cv2.split(weights), cv2.split(picture), strict=True):
        cv2.accumulateProduct(cv2.resize(weight, size), plane.astype(np.float32), total)
    return total


def _connected(cover: Array) -> Array:
    """Without the specks that lie apart from the leaf."""
    pieces = cv2.findContours((cover > 0.5).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    areas = [cv2.contourArea(piece) for piece in pieces]
    specks = [piece for piece, area in zip(pieces, areas, strict=True) if area < 0.01 * max(areas)]
    return cv2.drawContours(cover, specks, -1, 0, cv2.FILLED) if specks else cover
