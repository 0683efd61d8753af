"""Visitors upload model files, so readers trust nothing: every size, shape and value is checked before use."""

from collections.abc import Mapping

import numpy as np

from leafapp.arrays import Array
from leafapp.classifiers.classifier import Take

MANIFEST, ARRAYS = "manifest.json", "arrays.safetensors"
LEAVES = "leaves"  # starts the name of every member that only holds training leaves
Members = Mapping[str, bytes]


class NewerError(Exception):
    """The file holds something that only a later release knows."""


def require(condition: object) -> None:
    if not condition:
        raise ValueError("the parts of the model do not fit together")


def taker(arrays: Mapping[str, Array], prefix: str = "") -> Take:
    def take(key: str, *dimensions: int | None, kind: str = "f", gaps: bool = False) -> Array:
        values = arrays[prefix + key]
        require(all(wanted in (None, size) for wanted, size in zip(dimensions, values.shape, strict=True)))
        require(values.dtype.kind == kind)
        sound = np.isfinite(values) if values.itemsize <= 2 else np.abs(values.astype(np.float32, copy=False)) < 1e12
        require(sound.all() or (gaps and np.isnan(values[~sound]).all()))
        return values

    return take
