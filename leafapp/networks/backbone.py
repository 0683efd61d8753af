"""Passes of the backbone, in sessions that every thread shares."""

import threading

import onnx
from cachetools import cached

from leafapp.arrays import Array, Rgb
from leafapp.networks import dinov2_graph, runtime, store
from leafapp.pixels import resize


@cached({}, condition=threading.Condition())
def session() -> runtime.Session:
    return runtime.session(store.BACKBONE.fetch())


def tokens(picture: Rgb) -> Array:
    """Tokens of shape (taps, 1 + GRID², WIDTH), the class token first. The picture is squeezed to a square."""
    pixels = dinov2_graph.as_input(resize(picture, dinov2_graph.SIDE, dinov2_graph.SIDE))
    return session().run(None, {"pixels": pixels})[0]


@cached({}, condition=threading.Condition())
def short_session() -> runtime.Session:
    return runtime.session(dinov2_graph.shortened(onnx.load(store.BACKBONE.fetch())).SerializeToString())


def short_tokens(pixels: Array) -> Array:
    """The same from the first layers alone, for `as_input` of a SHORT_SIDE square."""
    return short_session().run(None, {"pixels": pixels})[0]
