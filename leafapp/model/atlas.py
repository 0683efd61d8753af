"""What a model keeps of its leaves for comparing classes by eye."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from leafapp.arrays import Array

OUTLINE_POINTS = 256
MAP_AXES = 24


@dataclass(frozen=True, kw_only=True)
class Atlas:
    classes: Array  # (leaves,) index of each leaf's class
    guesses: Array  # (leaves,) what the best method took it for in cross-validation; -1 if no fold tested it
    doubt: Array  # (leaves,) the share of that answer's probability that went to other classes
    plants: Array  # (leaves,) a number for each plant; -1 where none was stated
    traits: dict[str, Array]  # (leaves,) by name; NaN where the photo cannot support one
    shapes: Array  # (leaves, 64, 2): every fourth point of each outline. A format-1 file has none
    energies: Array  # (leaves, levels, 3 directions, L1 and L2)
    places: Array  # (leaves, MAP_AXES) in the best method's feature space
    basis: Array  # (features, MAP_AXES), from that space to `places`
    outlines: Array  # (classes, OUTLINE_POINTS, 3): x, y and the spread across the margin
    typical: Array  # (classes, OUTLINE_POINTS, 2): the outline of each class's most typical leaf

    @property
    def every_trait(self) -> dict[str, Array]:
        """With the texture of the blade, from the finer and the coarser half of the wavelet levels."""
        texture = np.log(self.energies[..., 0].reshape(len(self.classes), 2, -1).mean(axis=2) + 1e-6)
        return self.traits | {"fine_texture": texture[:, 0], "coarse_texture": texture[:, 1]}

    def by_typicality(self, index: int) -> Array:
        """The leaves of a class, those nearest to its mean first."""
        members = np.flatnonzero(self.classes == index)
        places = self.places[members]
        return members[np.argsort(-places @ places.mean(axis=0))]


def plant_codes(classes: Array, plants: Sequence[str]) -> Array:
    """Numbers in place of names, which a published model does not show."""
    codes: dict[tuple[int, str], int] = {}
    pairs = zip(classes.tolist(), plants, strict=True)
    return np.array([codes.setdefault(pair, len(codes)) if pair[1] else -1 for pair in pairs], np.int32)
