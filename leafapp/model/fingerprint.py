"""Telling that two files are the same picture, from a few numbers out of which no picture can be made."""

import hashlib
from functools import cache

import cv2
import numpy as np

from leafapp.arrays import Array, Rgb
from leafapp.images.pixels import resize

SIZE = 41
_SIDE = 32
_SAME_PICTURE = 0.04  # of a picture's contrast. Two shots of one leaf differ by more, a re-saved file by less
_RESAVING = 1.2  # grey levels at most. Under a fixed camera the table gives the contrast, and only the leaf changes


@cache
def _projection() -> Array:
    """Random signs, which keep distances (Johnson and Lindenstrauss). From a hash, so that they never change."""
    bits = np.unpackbits(np.frombuffer(hashlib.shake_128(b"leafapp").digest(_SIDE**2 * (SIZE - 1) // 8), np.uint8))
    return (2 * bits.reshape(_SIDE**2, SIZE - 1).astype(np.float32) - 1) / np.float32(_SIDE * (SIZE - 1) ** 0.5)


def of_photo(photo: Rgb) -> Array:
    return of_thumbnail(resize(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), _SIDE, _SIDE).ravel())


def of_thumbnail(grey: Array) -> Array:
    """The contrast of 32 x 32 grey values, then 40 mixtures of them all."""
    values = grey.astype(np.float32)
    return np.append(values.std() + 1, values @ _projection()).astype(np.float32)


def matches(fingerprint: Array, others: Array) -> Array:
    """The indices of the others that are the same picture.

    The gap is judged against the picture's own contrast: small leaves on white all look nearly alike.
    """
    gaps = others.reshape(-1, SIZE)[:, 1:] - fingerprint[1:]
    return np.flatnonzero(np.einsum("ij,ij->i", gaps, gaps) <= min(_SAME_PICTURE * fingerprint[0], _RESAVING) ** 2)
