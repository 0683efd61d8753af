"""Everything that a comparison of varieties finds, whether their leaves came from photos or from a model."""

from dataclasses import dataclass

import numpy as np

from leafapp.arrays import Array
from leafapp.statistics import trait_tests
from leafapp.statistics.descriptions import Description, describe
from leafapp.statistics.likeness import Likeness, likeness
from leafapp.statistics.trait_tests import TraitSample, TraitTest, Tree
from leafapp.tables import Row
from leafapp.traits import outlines
from leafapp.traits.outlines import ShapeSpace

MOST_VARIETIES = 30  # whose traits are tested
MOST_ACCESSIONS = 500
_GUARDS = ("p_classic", "p_pairs", "p_floor")
_RESULTS = ("f", "df_between", "df_within", "p", "p_adjusted", "eta_squared", "significant", *_GUARDS)


@dataclass(frozen=True)
class ShapeMap:
    space: ShapeSpace
    drawn: Array  # (units,) which have an outline
    scores: Array  # (drawn units, 2)
    followed: tuple[tuple[str, float] | None, ...]  # for each axis, the trait that follows it best, with Pearson's r


@dataclass(frozen=True, kw_only=True)
class Findings:
    sample: TraitSample
    tests: tuple[TraitTest, ...]
    tree: Tree | None
    shape_map: ShapeMap | None
    outlines: dict[int, tuple[Array, Array]]  # by variety: the mean, and its standard deviation across the margin
    likeness: Likeness | None
    descriptions: tuple[Description, ...]
    seed: int

    @property
    def varieties(self) -> tuple[str, ...]:
        return self.sample.varieties

    @property
    def units(self) -> str:
        """What n counts: `plants`, `leaves`, or `mixed` where only some leaves state their plant."""
        stated = self.sample.plants >= 0
        return "plants" if stated.all() else "mixed" if stated.any() else "leaves"

    @property
    def counts(self) -> list[int]:
        return np.bincount(self.sample.unit_classes, minlength=len(self.varieties)).tolist()

    def tables(self) -> dict[str, list[Row]]:
        """By the name of their file."""
        names = self.varieties
        return {
            "tests": [
                {"trait": test.trait, "unit": self.units, **{name: getattr(test, name) for name in _RESULTS}}
                for test in self.tests
            ],
            "summary": [
                {"trait": test.trait, "variety": name, "unit": self.units}
                | {key: getattr(group, key) for key in ("n", "leaves", "mean", "sd", "letters")}
                for test in self.tests
                for name, group in zip(names, test.groups, strict=True)
            ],
            "pairs": [
                {
                    "trait": test.trait,
                    "first": names[pair.first],
                    "second": names[pair.second],
                    "difference": pair.difference,
                    "low": pair.difference - pair.reach,
                    "high": pair.difference + pair.reach,
                    "cohens_d": pair.d,
                    "effect": pair.effect,
                    "significant": pair.significant,
                }
                for test in self.tests
                for pair in test.pairs
            ],
            "descriptions": [row for each in self.descriptions for row in each.rows()],
            "likeness": [vars(each) for each in self.likeness.accessions] if self.likeness else [],
            "mean_outlines": [
                {"variety": names[index], "point": place, "x": point.real, "y": point.imag, "sd": sd}
                for index, (mean, spread) in self.outlines.items()
                for place, (point, sd) in enumerate(zip(mean.tolist(), spread.tolist(), strict=True), 1)
            ],
        }


def find(sample: TraitSample, seed: int, means: dict[int, tuple[Array, Array]] | None = None) -> Findings:
    """`means` are mean outlines that were made earlier, from more points than the sample has."""
    shapes = None if sample.outlines is None else sample.unit_means(sample.outlines)
    few = len(sample.varieties) <= MOST_VARIETIES
    if few and means is None and shapes is not None:
        drawn, classes = np.isfinite(shapes[:, 0]), sample.unit_classes
        means = {int(index): outlines.mean_outline(shapes[drawn & (classes == index)]) for index in set(classes[drawn])}
    tests = trait_tests.compare_traits(sample) if few else ()
    alike = None if sample.vectors is None else likeness(sample.vectors, sample.classes, sample.varieties)
    return Findings(
        sample=sample,
        tests=tests,
        tree=trait_tests.cluster(sample, seed) if few else None,
        shape_map=None if shapes is None else _shape_map(sample, shapes),
        outlines=dict(sorted((means or {}).items())),
        likeness=alike,
        descriptions=describe(sample, tests, alike) if sample.words else (),
        seed=seed,
    )


def _shape_map(sample: TraitSample, shapes: Array) -> ShapeMap | None:
    drawn = np.isfinite(shapes[:, 0])
    if drawn.sum() < 3:
        return None
    space = ShapeSpace.of(shapes[drawn])
    scores = space.scores(shapes[drawn])
    columns = {
        name: sample.unit_means(values.astype(float))[drawn]
        for name, values in sample.traits.items()
        if not name.startswith("colour") and not name.endswith(("_cm", "_cm2", "_texture"))
    }
    return ShapeMap(space, drawn, scores, tuple(_likest(axis, columns) for axis in scores.T))


def _likest(scores: Array, columns: dict[str, Array]) -> tuple[str, float] | None:
    found = []
    for name, values in columns.items():
        known = np.isfinite(values)
        if known.sum() >= max(4, len(known) / 2) and min(values[known].std(), scores[known].std()) > 1e-9:
            found.append((name, float(np.corrcoef(values[known], scores[known])[0, 1])))
    return max((each for each in found if abs(each[1]) >= 0.5), key=lambda each: abs(each[1]), default=None)
