"""Which traits differ between varieties. The unit of every test is the plant, since its leaves are not independent."""

import string
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import combinations

import numpy as np
from numpy.polynomial import Chebyshev
from scipy import stats
from scipy.cluster import hierarchy

from leafapp.arrays import Array

ALPHA = 0.05
RESAMPLES = 500
ENOUGH = 5  # units of a variety, to show its own spread
_FEW = 10  # plants
_MOST_PAIRED = 6  # varieties. With more, Bonferroni's correction leaves a small one no power
_EFFECTS = ((0.2, "negligible"), (0.5, "small"), (0.8, "medium"), (1.2, "large"), (np.inf, "very_large"))


@dataclass(frozen=True, kw_only=True)
class TraitSample:
    """The leaves of some varieties."""

    varieties: tuple[str, ...]
    classes: Array  # (leaves,) index of each leaf's variety
    plants: Array  # (leaves,) a number for each plant; -1 where none was stated
    traits: dict[str, Array]  # (leaves,) by name; NaN where a leaf has none
    outlines: Array | None = None  # (leaves, points), see `outlines`; NaN where a leaf has none
    words: dict[str, Array] = field(default_factory=dict)  # (leaves,) the botanist's, by part; "" where a leaf has none
    vectors: Array | None = None  # (leaves, width) of the embedding

    def pair(self, one: int, other: int) -> "TraitSample":
        """The traits of two varieties."""
        kept = np.isin(self.classes, (one, other))
        return TraitSample(
            varieties=(self.varieties[one], self.varieties[other]),
            classes=(self.classes[kept] == other).astype(int),
            plants=self.plants[kept],
            traits={name: values[kept] for name, values in self.traits.items()},
        )

    @cached_property
    def units(self) -> Array:
        """(leaves,) the index of each leaf's unit: its plant or, with none stated, itself."""
        keys = np.where(self.plants >= 0, self.plants, -1 - np.arange(len(self.plants)))
        return np.unique(np.column_stack([self.classes, keys]), axis=0, return_inverse=True)[1].ravel()

    @cached_property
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
    d: float  # the difference over the root mean square of the two varieties' standard deviations
    significant: bool

    @property
    def effect(self) -> str:
        """Cohen's words, and "very large" from 1.2."""
        return next(word for limit, word in _EFFECTS if round(abs(self.d), 1) < limit)


@dataclass(frozen=True, kw_only=True)
class TraitTest:
    """Welch's one-way ANOVA. Its figures are None unless two varieties have two units each, and one of them varies."""

    trait: str
    groups: tuple[Group, ...]
    f: float | None = None
    df_between: int | None = None
    df_within: float | None = None  # Welch's, which is no whole number
    p: float | None = None
    p_classic: float | None = None  # of the ordinary ANOVA, where there are too few units to trust Welch's alone
    p_floor: float | None = None  # Welch's, where a variety of few units is given at least the pooled variance
    p_pairs: float | None = None  # of the clearest pair by Welch's t and Bonferroni, where one variety is much smaller
    p_adjusted: float | None = None  # `p_guarded` by Holm's method, over every trait that was tested
    eta_squared: float | None = None  # the share of the units' sum of squares that lies between varieties
    pairs: tuple[Pair, ...] = ()

    @property
    def p_guarded(self) -> float:
        return max(p or 0 for p in (self.p, self.p_classic, self.p_floor, self.p_pairs))

    @property
    def significant(self) -> bool:
        return self.p_adjusted is not None and self.p_adjusted < ALPHA


def compare_traits(sample: TraitSample, *, pairs: bool = True) -> tuple[TraitTest, ...]:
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
            tests.append(_welch(trait, tuple(groups)))
    adjusted = iter(holm([test.p_guarded for test in tests if test.p is not None]))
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


def _tested(groups: Sequence[Group]) -> dict[int, Array]:
    """By variety, the values that the tests take. A single unit shows no spread, and is in no test.

    Nor do five plants of five lobes show that all have five: such values are given the pooled spread of the others.
    """
    samples = {index: group.values for index, group in enumerate(groups) if group.n > 1}
    varying = {index: values for index, values in samples.items() if np.ptp(values) > 1e-6 * np.abs(values).max()}
    if len(samples) < 2 or not varying:
        return {}
    pooled = _pooled_variance(list(varying.values())) ** 0.5
    return {
        index: values if index in varying else values + pooled * stats.zscore(np.arange(len(values)), ddof=1)
        for index, values in samples.items()
    }


def _pooled_variance(samples: Sequence[Array]) -> float:
    return float(np.average([each.var(ddof=1) for each in samples], weights=[len(each) - 1 for each in samples]))


def _welch(trait: str, groups: tuple[Group, ...]) -> TraitTest:
    """Welch's test alone finds a difference among 30 like varieties of 3 plants 4 times in 10, hence `p_classic`.

    A few plants that are alike by luck get too much weight in it, hence `p_floor`.
    Its smallest p-values are also too small when one variety has few plants beside larger ones, hence `p_pairs`.
    """
    if not (tested := _tested(groups)):
        return TraitTest(trait=trait, groups=groups)
    samples = list(tested.values())
    counts = np.array([len(values) for values in samples])
    weights, few = counts / np.array([values.var(ddof=1) for values in samples]), counts < ENOUGH
    uneven = counts.min() < min(_FEW, counts.max() / 1.5) and len(samples) <= max(_MOST_PAIRED, counts.min())
    result = stats.f_oneway(*samples, equal_var=False)
    real = [groups[index].values for index in tested]
    return TraitTest(
        trait=trait,
        groups=groups,
        f=float(result.statistic),
        df_between=len(samples) - 1,
        df_within=float((len(samples) ** 2 - 1) / (3 * np.sum((1 - weights / weights.sum()) ** 2 / (counts - 1)))),
        p=float(result.pvalue),
        p_classic=float(stats.f_oneway(*samples).pvalue) if counts.min() < len(samples) else None,
        p_floor=float(stats.f_oneway(*_floored(samples, few), equal_var=False).pvalue) if few.any() else None,
        p_pairs=_clearest_pair(samples) if uneven else None,
        eta_squared=float(
            1 - np.average([values.var() for values in real], weights=counts) / np.concatenate(real).var()
        ),
    )


def _floored(samples: Sequence[Array], few: Array) -> list[Array]:
    """Those with `few` units are spread about their means until they have the pooled variance."""
    variances = np.array([values.var(ddof=1) for values in samples])
    gains = np.where(few, np.maximum(1, _pooled_variance(samples) / variances), 1) ** 0.5
    return [values.mean() + gain * (values - values.mean()) for values, gain in zip(samples, gains, strict=True)]


def _clearest_pair(samples: Sequence[Array]) -> float:
    figures = np.array([(values.mean(), values.std(ddof=1), len(values)) for values in samples])
    first, second = figures[np.array(np.triu_indices(len(samples), 1))]
    return min(1.0, len(first) * float(stats.ttest_ind_from_stats(*first.T, *second.T, equal_var=False).pvalue.min()))


@cache
def _log_critical_range(varieties: int) -> Chebyshev:
    """As a function of 1 / df. Each pair has its own df, and SciPy's `tukey_hsd` takes a minute for 30 varieties."""
    return Chebyshev.interpolate(
        lambda inverse: np.log(stats.studentized_range.ppf(1 - ALPHA, varieties, 1 / inverse)), 6, domain=[0, 1]
    )


def _with_pairs(test: TraitTest) -> TraitTest:
    """Games and Howell's intervals. A pair counts only for a trait that is significant after adjustment."""
    if not (tested := _tested(test.groups)):
        return test
    means = {index: float(values.mean()) for index, values in tested.items()}
    counts = np.array([group.n for group in test.groups])
    variances = np.array([tested[index].var(ddof=1) if index in tested else np.nan for index in range(len(counts))])
    pairs = []
    for first, second in combinations(tested, 2):
        gap, both = means[first] - means[second], [first, second]
        errors = variances[both] / counts[both]
        freedom = errors.sum() ** 2 / np.sum(errors**2 / (counts[both] - 1))
        reach = float(np.exp(_log_critical_range(len(tested))(1 / freedom)) * errors.mean() ** 0.5)
        d, real = gap / float(variances[both].mean()) ** 0.5, test.significant and abs(gap) > reach
        pairs.append(Pair(first=first, second=second, difference=gap, reach=reach, d=d, significant=real))
    marks = letters(means, [(pair.first, pair.second) for pair in pairs if pair.significant])
    groups = tuple(replace(group, letters=marks.get(index, "")) for index, group in enumerate(test.groups))
    return replace(test, groups=groups, pairs=tuple(pairs))


@dataclass(frozen=True)
class Tree:
    linkage: Array  # SciPy's, over the varieties
    support: Array | None  # for each join, the share of resamples that have its group; None with too few units
    traits: tuple[str, ...]


def cluster(sample: TraitSample, seed: int) -> Tree | None:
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
