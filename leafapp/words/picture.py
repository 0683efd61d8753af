"""A leaf's photo as a vector that can be compared with those of sentences."""

import threading

import numpy as np
from cachetools import cached

from leafapp.arrays import Array, Mask, Rgb
from leafapp.networks import runtime, siglip2_graph, store
from leafapp.pixels import resize
from leafapp.segmentation import masks

_MARGIN = 0.1


@cached({}, condition=threading.Condition())
def session() -> runtime.Session:
    """Fetches the network if `store.WORDS` is not ready. Raises NetworkError."""
    return runtime.session(store.WORDS.fetch())


def view(photo: Rgb, mask: Mask) -> Rgb:
    """The part of a photo to show to `embed`."""
    return photo[masks.around(mask, _MARGIN)]


def embed(picture: Rgb) -> Array:
    """A float32 unit vector of shape (768,). The picture is squeezed to a square."""
    pixels = siglip2_graph.as_input(resize(picture, siglip2_graph.SIDE, siglip2_graph.SIDE))
    vector = session().run(None, {"pixels": pixels})[0].ravel()
    return vector / np.linalg.norm(vector)
