"""One pass of the backbone, in a session that every thread shares."""

import threading

import onnxruntime
from cachetools import cached

from leafapp.arrays import Array, Rgb
from leafapp.networks import dinov2_graph, runtime, store
from leafapp.pixels import resize


@cached({}, condition=threading.Condition())
def session() -> onnxruntime.InferenceSession:
    return runtime.session(store.BACKBONE.fetch())


def tokens(picture: Rgb) -> Array:
    """Tokens of shape (taps, 1 + GRID², WIDTH), the class token first. The picture is squeezed to a square."""
    pixels = dinov2_graph.as_input(resize(picture, dinov2_graph.SIDE, dinov2_graph.SIDE))
    return session().run(None, {"pixels": pixels})[0]
