"""A leaf's photo as a vector that can be compared with those of sentences."""

import threading

import cv2
import numpy as np
from cachetools import cached

from leafapp.arrays import Array, Mask, Rgb
from leafapp.networks import runtime, siglip2_graph, store
from leafapp.pixels import resize

_ROOM = 1.2  # the view's side, in lengths of the leaf's box


@cached({}, condition=threading.Condition())
def session() -> runtime.Session:
    """Fetches the network if `store.WORDS` is not ready. Raises NetworkError."""
    return runtime.session(store.WORDS.fetch())


def view(photo: Rgb, mask: Mask) -> Rgb:
    """The part of a photo to show to `embed`: a square about the leaf, as far as the photo reaches.

    It does as well as the whole photo, and leaves out most other leaves. The cut-out on white does far worse.
    """
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    side = round(_ROOM * max(width, height)) or max(mask.shape)

    def centred(start: int, length: int, limit: int) -> slice:
        first = max(0, min(start + length // 2 - side // 2, limit - side))
        return slice(first, first + side)

    return photo[centred(top, height, mask.shape[0]), centred(left, width, mask.shape[1])]


def embed(picture: Rgb) -> Array:
    """A float32 unit vector of shape (768,). The picture is squeezed to a square."""
    pixels = siglip2_graph.as_input(resize(picture, siglip2_graph.SIDE, siglip2_graph.SIDE))
    vector = session().run(None, {"pixels": pixels})[0].ravel()
    return vector / np.linalg.norm(vector)
