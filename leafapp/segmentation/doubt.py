"""Whether a shadow leaves a leaf's area in doubt. The limits were set on the tuning half of the rendered sheets."""

import cv2
import numpy as np

from leafapp.arrays import Array, Rgb, median
from leafapp.segmentation import ground, masks

_SHADED = 0.08  # of the ground along the edge
_FLAT = 2.5  # Lab units across three pixels: a shadow has no veins
_BLURRED, _DISPUTED, _SHADOWY = 0.07, 0.035, 0.04  # shares of the leaf's area
_GREY, _DULL = 9.0, 17.0  # tints of a leaf that a shadow can pass for; and that a glint can hide
_DULL_BLURRED, _GREY_DISPUTED, _HUGGED = 0.055, 0.014, 0.01


def flags(picture: Rgb, traced: Array, cover: Array) -> set[str]:
    """`traced` and `cover` are the share of each pixel that is leaf, by the refiner and by its colour."""
    leaf = cover > 0.5
    inside, outside = masks.depth(leaf), masks.depth(~leaf)
    if not leaf.any() or not (far := outside > 6).any():
        return {"faint_edge"}
    colours = ground.lab(picture)
    paper = np.median(masks.thinned(colours, far, 7), axis=0)
    a, b, lighter = ground.contrast(colours, np.tile(paper, (*leaf.shape, 1)))
    tint, area = cv2.magnitude(a, b), np.count_nonzero(leaf)
    own = median(tint[inside > 0.5 * inside.max()])
    shadowy = leaf & (tint < max(2.2, 0.12 * own)) & (lighter < -7) & (lighter > -55)
    body = np.median(masks.thinned(colours, leaf, 7), axis=0)
    shadowy &= cv2.transform(np.square(colours - body), np.array([[0.5, 1, 1]])) > 16
    beside = lighter[(outside > 2) & (outside < 4.5)]
    shaded = np.mean(beside < -5) > _SHADED
    if not shaded:  # a hard shadow may lie wholly inside, and then shows by having no veins and no hue at all
        shadowy &= (tint < 1.5) & masks.grow(
            cv2.morphologyEx(lighter, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) < _FLAT, 1
        )
    labels, areas = masks.pieces(shadowy)
    if areas[np.unique(labels[shadowy & (inside < 5)])].sum() > _SHADOWY * area:
        return {"faint_edge"}
    blurred = np.minimum(traced, 1 - traced).sum() / area
    gained = (cover.sum() - traced.sum()) / area  # a shadow that hugs the edge is taken for leaf, and leaves no shade
    as_dark = shaded and np.mean(beside < median(lighter[leaf])) > _SHADED
    if own < _GREY and (as_dark or gained > (_GREY_DISPUTED if shaded else _HUGGED)):
        return {"area_unsure"}
    unsure = (own < _DULL and blurred > _DULL_BLURRED) or (shaded and (blurred > _BLURRED or abs(gained) > _DISPUTED))
    return {"area_unsure"} if unsure else set()
