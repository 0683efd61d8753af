"""What a model keeps of its leaves for comparing classes by eye, and the traits that tell classes apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from leafapp.arrays import Array
from leafapp.features import shape

OUTLINE_POINTS = 256
MAP_AXES = 24
TRAITS = (*shape.NAMES, "fine_texture", "coarse_texture")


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


@dataclass(frozen=True)
class Difference:
    trait: str
    more: int  # the class with more of the trait
    less: int
    effect: float  # Cohen's d: the gap between the means in standard deviations


def differences(atlas: Atlas, chosen: Sequence[int]) -> list[Difference]:
    """Every trait of every pair of the chosen classes, the largest effect first."""
    texture = np.log(atlas.energies[..., 0].reshape(len(atlas.classes), 2, -1).mean(axis=2) + 1e-6)
    traits = np.column_stack([*(atlas.traits[name] for name in shape.NAMES), texture])
    found = []
    for pair in combinations(chosen, 2):
        first, second = (traits[atlas.classes == index] for index in pair)
        squares = first.var(axis=0) * len(first) + second.var(axis=0) * len(second)
        spread = np.sqrt(squares / max(1, len(first) + len(second) - 2))
        spread = np.maximum(spread, 0.01 * np.abs(traits).mean(axis=0) + 1e-9)  # no trait is measured better than that
        for trait, effect in zip(TRAITS, (first.mean(axis=0) - second.mean(axis=0)) / spread, strict=True):
            more, less = pair if effect > 0 else pair[::-1]
            found.append(Difference(trait, more, less, abs(float(effect))))
    return sorted(found, key=lambda difference: -difference.effect)
