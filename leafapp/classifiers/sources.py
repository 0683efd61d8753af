"""Making the most of photos from several photographers or sites, when some classes have many sources and some one."""

from dataclasses import dataclass

import numpy as np

from leafapp.arrays import Array
from leafapp.classifiers.scaling import unit


def weights(classes: Array, sources: Array) -> Array:
    """Per row, with a mean of 1. Each source weighs the same in its class, and a class with k sources weighs √k."""
    pairs, pair, rows = np.unique(np.column_stack([classes, sources]), axis=0, return_inverse=True, return_counts=True)
    weight = 1 / (rows[pair] * np.sqrt(np.bincount(pairs[:, 0])[classes]))
    return (weight / weight.mean()).astype(np.float32)


@dataclass(frozen=True)
class Drift:
    """Lends every class the look of photos from elsewhere.

    When only some classes have such photos, any foreign-looking photo drifts to those classes. So the rows of the most
    widespread source are also pushed the ways that other photos differ from that source's in their own class.
    """

    placed: Array  # unit rows
    main: Array  # whether each row is of the source that has the most classes
    shifts: Array

    @classmethod
    def of(cls, placed: Array, classes: Array, sources: Array) -> "Drift":
        main = sources == np.bincount(np.unique(np.column_stack([classes, sources]), axis=0)[:, 1]).argmax()
        own = np.eye(classes.max() + 1, dtype=np.float32)[classes] * main[:, None]
        centres = own.T @ placed / np.maximum(own.sum(axis=0), 1)[:, None]
        foreign = ~main & own.any(axis=0)[classes]
        return cls(placed, main, placed[foreign] - centres[classes[foreign]])

    def applied(self, rng: np.random.Generator) -> Array:
        if not len(self.shifts):
            return self.placed
        strength = rng.random(len(self.placed), np.float32) * self.main
        return unit(
            self.placed + strength[:, None] * self.shifts[rng.integers(len(self.shifts), size=len(self.placed))]
        )
