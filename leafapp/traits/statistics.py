"""Which traits differ between varieties. The unit of every test is the plant, since its leaves are not independent."""

import string
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations

import numpy as np
from scipy import stats
from scipy.cluster import hierarchy

from leafapp.arrays import Array

ALPHA = 0.05
RESAMPLES = 500
_EFFECTS = ((0.2, "negligible"), (0.5, "small"), (0.8, "medium"), (1.2, "large"), (np.inf, "very_large"))


@dataclass(frozen=True, kw_only=True)
class Sample:
    """The leaves of some varieties."""

    varieties: tuple[str, ...]
    classes: Array  # (leaves,) index of each leaf's variety
    plants: Array  # (leaves,) a number for each plant; -1 where none was stated
    traits: dict[str, Array]  # (leaves,) by name; NaN where a leaf has none
    outlines: Array | None = None  # (leaves, points), see `outlines`; NaN where a leaf has none

    @property
    def units(self) -> Array:
        """(leaves,) the index of each leaf's unit: its plant or, with none stated, itself."""
        keys = np.where(self.plants >= 0, self.plants, -1 - np.arange(len(self.plants)))
        return np.unique(np.column_stack([self.classes, keys]), axis=0, return_inverse=True)[1].ravel()

    @property
    def unit_classes(self) -> Array:
        return self.classes[np.unique(self.units, return_index=True)[1]]

    def unit_means(self, values: Array) -> Array:
        """(units, ...) from (leaves, ...). NaN where no leaf of a unit has a value."""
        units, known = self.units, np.isfinite(values)
        sums = np.zeros((units.max() + 1, *values.shape[1:]), np.result_type(values, float))
        counts = np.zeros(sums.shape)
        np.add.at(sums, units, np.where(known, values, 0))
        np.add.at(counts, units, known)
        return sums * np.divide(1, counts, out=np.full(counts.shape, np.nan), where=counts > 0)


@dataclass(frozen=True, kw_only=True)
class Group:
    """One trait of one variety."""

    values: Array  # a mean for each unit
    leaves: int
    letters: str = ""  # varieties that share a letter do not differ significantly

    @property
    def n(self) -> int:
        return len(self.values)

    @property
    def mean(self) -> float | None:
        return float(self.values.mean()) if self.n else None

    @property
    def sd(self) -> float | None:
        return float(self.values.std(ddof=1)) if self.n > 1 else None


@dataclass(frozen=True, kw_only=True)
class Pair:
    first: int
    second: int
    difference: float  # the first mean less the second
    reach: float  # half of its simultaneous 95% interval
    d: float  # the difference in pooled standard deviations
    significant: bool

    @property
    def effect(self) -> str:
        """Cohen's words, and "very large" from 1.2."""
        return next(word for limit, word in _EFFECTS if round(abs(self.d), 1) < limit)


@dataclass(frozen=True, kw_only=True)
class TraitTest:
    """A one-way ANOVA. Its figures are None where nothing varies within a variety, or there are too few units."""

    trait: str
    groups: tuple[Group, ...]
    f: float | None = None
    df_between: int | None = None
    df_within: int | None = None
    p: float | None = None
    p_adjusted: float | None = None  # by Holm's method, over every trait that was tested
    eta_squared: float | None = None
    pairs: tuple[Pair, ...] = ()

    @property
    def significant(self) -> bool:
        return self.p_adjusted is not None and self.p_adjusted < ALPHA


def compare_traits(sample: Sample, *, pairs: bool = True) -> tuple[TraitTest, ...]:
    """A test for each trait that any leaf has. Without `pairs` there are no letters, which is quicker."""
    classes = sample.unit_classes
    tests = []
    for trait, values in sample.traits.items():
        if (known := np.isfinite(values)).any():
            means = sample.unit_means(values.astype(float))
            groups = [
                Group(
                    values=means[(classes == index) & np.isfinite(means)],
                    leaves=int(known[sample.classes == index].sum()),
                )
                for index in range(len(sample.varieties))
            ]
            tests.append(_anova(trait, tuple(groups)))
    adjusted = iter(holm([test.p for test in tests if test.p is not None]))
    tests = [test if test.p is None else replace(test, p_adjusted=next(adjusted)) for test in tests]
    return tuple(_with_pairs(test) if pairs else test for test in tests)


def holm(p: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false finding stays under the level."""
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.minimum(1, np.maximum.accumulate(np.array(p)[order] * np.arange(len(p), 0, -1)))
    return adjusted.tolist()


def letters(means: dict[int, float], different: Sequence[tuple[int, int]]) -> dict[int, str]:
    """A compact letter display: two groups share a letter exactly when they do not differ. The largest gets "a"."""
    sets = {frozenset(means)}
    for pair in different:
        split = {part for each in sets for part in ([each - {one} for one in pair] if each >= set(pair) else [each])}
        sets = {each for each in split if not any(each < other for other in split)}
    ranked = sorted(sets, key=lambda each: sorted((-means[member], member) for member in each))
    names = [*string.ascii_letters, *(f"({number})" for number in range(53, len(ranked) + 1))]
    return {member: "".join(names[at] for at, each in enumerate(ranked) if member in each) for member in means}


def _within(groups: Sequence[Group]) -> float:
    return sum(float(group.values.var()) * group.n for group in groups if group.n)


def _anova(trait: str, groups: tuple[Group, ...]) -> TraitTest:
    present = [group.values for group in groups if group.n]
    between, within = len(present) - 1, sum(map(len, present)) - len(present)
    if between < 1 or within < 1 or _within(groups) <= 1e-12 * np.square(np.concatenate(present)).sum():
        return TraitTest(trait=trait, groups=groups)
    f, p = map(float, stats.f_oneway(*present))
    explained = f * between / (f * between + within)
    return TraitTest(trait=trait, groups=groups, f=f, df_between=between, df_within=within, p=p, eta_squared=explained)


@lru_cache(maxsize=256)
def _critical_range(groups: int, freedom: int) -> float:
    if groups == 2:  # the same value, much sooner
        return float(2**0.5 * stats.t.isf(ALPHA / 2, freedom))
    return float(stats.studentized_range.ppf(1 - ALPHA, groups, freedom))


def _with_pairs(test: TraitTest) -> TraitTest:
    """Tukey and Kramer's intervals. A pair counts only for a trait that is significant after adjustment."""
    if test.df_within is None:
        return test
    means = {index: group.mean for index, group in enumerate(test.groups) if group.mean is not None}
    sd = (_within(test.groups) / test.df_within) ** 0.5
    critical = _critical_range(len(means), test.df_within)
    pairs = []
    for first, second in combinations(means, 2):
        gap = means[first] - means[second]
        reach = critical * sd * ((1 / test.groups[first].n + 1 / test.groups[second].n) / 2) ** 0.5
        real = test.significant and abs(gap) > reach
        pairs.append(Pair(first=first, second=second, difference=gap, reach=reach, d=gap / sd, significant=real))
    marks = letters(means, [(pair.first, pair.second) for pair in pairs if pair.significant])
    groups = tuple(replace(group, letters=marks.get(index, "")) for index, group in enumerate(test.groups))
    return replace(test, groups=groups, pairs=tuple(pairs))


@dataclass(frozen=True)
class Tree:
    linkage: Array  # SciPy's, over the varieties
    support: Array | None  # for each join, the share of resamples that have its group; None with too few units
    traits: tuple[str, ...]


def cluster(sample: Sample, seed: int) -> Tree | None:
    """Average linkage of the varieties' means, over the standardised traits that every variety has."""
    classes, count = sample.unit_classes, len(sample.varieties)
    columns = {name: sample.unit_means(values.astype(float)) for name, values in sample.traits.items()}
    columns = {
        name: (means - np.nanmean(means)) / np.nanstd(means)
        for name, means in columns.items()
        if len(set(classes[np.isfinite(means)])) == count and np.nanstd(means) > 1e-9
    }
    if not columns:
        return None
    table = np.column_stack(list(columns.values())) / len(columns) ** 0.5
    members = [table[classes == index] for index in range(count)]
    members = [np.where(np.isfinite(rows), rows, np.nanmean(rows, axis=0)) for rows in members]
    linkage = hierarchy.linkage(np.array([rows.mean(axis=0) for rows in members]), "average")
    if min(map(len, members)) < 3 or count < 3:
        return Tree(linkage, None, tuple(columns))
    rng = np.random.default_rng(seed)
    means = np.array(
        [
            rng.multinomial(len(rows), np.full(len(rows), 1 / len(rows)), RESAMPLES) @ rows / len(rows)
            for rows in members
        ]
    )
    drawn = [set(_groups(hierarchy.linkage(means[:, draw], "average"))) for draw in range(RESAMPLES)]
    return Tree(
        linkage, np.array([np.mean([group in each for each in drawn]) for group in _groups(linkage)]), tuple(columns)
    )


def _groups(linkage: Array) -> list[frozenset[int]]:
    groups = [frozenset([index]) for index in range(len(linkage) + 1)]
    for one, other in linkage[:, :2].astype(int):
        groups.append(groups[one] | groups[other])
    return groups[len(linkage) + 1 :]
