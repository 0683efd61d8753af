"""Laying a cut leaf on another picture, with its shadow."""

import cv2
import numpy as np

from leafapp.arrays import Array, Mask, Rgb
from leafapp.pixels import resize, shrink
from leafapp.segmentation import masks


def as_sprite(photo: Rgb, mask: Mask, side: int = 320) -> Array:
    """The leaf as RGBA. Its rim is painted over from inside, so that no fringe of the old paper gives it away."""
    window = masks.around(mask, 0.02)
    picture, alpha = shrink(photo[window], side), shrink(mask[window].astype(np.uint8) * 255, side)
    core = masks.grow(alpha > 127, -2).astype(np.float32)
    weight = cv2.GaussianBlur(core, (0, 0), 2)[..., None]
    inner = cv2.GaussianBlur(picture * core[..., None], (0, 0), 2) / (weight + 1e-6)
    rim = (core[..., None] == 0) & (weight > 0.003)
    return np.dstack([np.where(rim, inner, picture).astype(np.uint8), alpha])


def random_crop(picture: Rgb, side: int, rng: np.random.Generator, least: float = 0.45) -> Rgb:
    height, width = (max(1, int(size * rng.uniform(least, 1))) for size in picture.shape[:2])
    y, x = rng.integers(picture.shape[0] - height + 1), rng.integers(picture.shape[1] - width + 1)
    return np.ascontiguousarray(
        np.rot90(resize(picture[y : y + height, x : x + width], side, side), int(rng.integers(4)))
    )


def paste(
    canvas: Array,
    sprite: Array,
    centre: Array,
    length: float,
    rng: np.random.Generator,
    *,
    gain: Array | float = 1.0,
    stretch: float = 1.0,
    shading: float = 0.0,
) -> Mask:
    """Paint the sprite, at any angle, on a float32 square canvas. `centre` and `length` are shares of its side."""
    side = len(canvas)
    sprite = shrink(sprite, max(8, int(1.3 * length * side)))
    height, width = sprite.shape[:2]
    turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), length * side / max(height, width))[:, :2]
    linear = np.diag([stretch**0.5, stretch**-0.5]) @ turn
    transform = np.column_stack([linear, centre * side - linear @ [width / 2, height / 2]])
    layer = cv2.warpAffine(sprite, transform, (side, side)).astype(np.float32)
    alpha = layer[..., 3] / 255
    offset = (rng.normal(0, 0.035, 2) * length * side).astype(int)
    moved = cv2.warpAffine(alpha, np.column_stack([np.eye(2), offset]), (side, side))
    softness = int(rng.integers(2, 3 + side // 25))
    canvas *= (1 - rng.uniform(0, 0.65) * cv2.blur(moved, (softness, softness)))[..., None]
    cells = int(rng.integers(2, 7))
    light = cv2.resize(rng.normal(0, shading, (cells, cells)).astype(np.float32), (side, side))
    colour = layer[..., :3] * np.asarray(gain, np.float32) * (1 + light)[..., None]
    colour += (150 * np.maximum(light - 0.1, 0))[..., None]  # sheen
    canvas += alpha[..., None] * (np.minimum(colour, 255) - canvas)
    return alpha > 0.5
