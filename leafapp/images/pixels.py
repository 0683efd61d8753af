"""Resizing pictures, and writing them as files."""

import io

import cv2
import numpy as np
from PIL import Image

from leafapp.arrays import Array, Rgb

_STRIP = 64  # rows


def shrink(picture: Array, side: int) -> Array:
    """The picture with its long side at most `side`. It is never enlarged."""
    height, width = picture.shape[:2]
    scale = side / max(height, width)
    if scale >= 1:
        return picture
    return resize(picture, max(1, round(width * scale)), max(1, round(height * scale)))


def resize(picture: Array, width: int, height: int) -> Array:
    smaller = min(width / picture.shape[1], height / picture.shape[0]) < 0.75  # averaging is slow, and needed only then
    return cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA if smaller else cv2.INTER_LINEAR)


def as_array(image: Image.Image) -> Rgb:
    """Strip by strip: `np.array` makes three whole copies, which takes as long as decoding a JPEG."""
    pixels = np.empty((image.height, image.width, 3), np.uint8)
    strip = Image.new("RGB", (image.width, _STRIP))
    for top in range(0, image.height, _STRIP):
        strip.paste(image, (0, -top))  # `crop` would apply the host's limit on pixels
        pixels[top : top + _STRIP] = np.asarray(strip)[: image.height - top]
    return pixels


def encode(picture: Array, kind: str = "JPEG", quality: int = 85) -> bytes:
    """An array as a picture file, with no metadata. WebP's usual effort takes four times as long, to save 10%."""
    buffer = io.BytesIO()
    Image.fromarray(picture).save(buffer, kind, quality=quality, method=2)
    return buffer.getvalue()
