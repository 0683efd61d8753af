"""Moving a blurry belief about a leaf onto its true edge, with a small network, so that teeth and lobes survive."""

from functools import cache

import cv2
import numpy as np

from leafapp.arrays import Array, Mask, Rgb
from leafapp.networks import runtime
from leafapp.networks.dinov2_graph import as_input
from leafapp.pixels import resize, shrink
from leafapp.places import SHIPPED_MODELS
from leafapp.segmentation import masks

TRACER = SHIPPED_MODELS / "tracer.onnx"
LIKELY = 0.3
MARGIN = 0.1  # around the believed leaf, as a share of its long side
_SIDE = 288
_FINE_SIDE = 480


@cache
def _tracer() -> runtime.Session:
    return runtime.session(TRACER)


def trace(picture: Rgb, belief: Array) -> Mask:
    """The blade. `belief` is a small map over the whole picture, above 0.5 somewhere."""
    height, width = picture.shape[:2]
    belief = cv2.resize(belief, (width, height))
    leaf = belief > LIKELY
    if not leaf.any():
        return leaf
    window = masks.around(leaf, MARGIN)
    crop = shrink(picture[window], _FINE_SIDE)
    pixels, belief = as_input(resize(crop, _SIDE, _SIDE)), cv2.resize(belief[window], (_SIDE, _SIDE))
    odds = _tracer().run(None, {"pixels": pixels, "belief": belief[None, None]})[0][0, 0]
    odds = cv2.resize(odds, crop.shape[1::-1])
    fine = odds > 0
    fine &= masks.largest(masks.grow(fine, 3))  # leaflets may hang on by less than a pixel
    if not fine.any():
        return np.zeros_like(leaf)
    blade = masks.without_stalk(masks.fill_holes(fine, keep=odds < -1))
    leaf[window] = masks.scaled(blade, *leaf[window].shape[::-1])
    return leaf
