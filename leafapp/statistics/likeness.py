"""Which accessions look alike to the backbone, and which cannot be told apart. docs/comparing.md has the formulas."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.cluster import hierarchy
from scipy.linalg import helmert
from scipy.spatial.distance import pdist, squareform

from leafapp.arrays import Array
from leafapp.classifiers.scaler import Scaler

FEWEST_LEAVES = 3  # of an accession that may join a group
# These three were set on `grapevine`, `vine_varieties` and `uci_leaf`.
APART = 0.1
SLACK = 0.6  # the limit grows by this share of what chance adds, since few leaves give a rough distance
_RIDGE = 3.0
# Of four `grapevine` leaves each, two varieties alone were joined half the time, and no pair among 15 accessions.
_AMPLE_LEAVES, _AMPLE_FREEDOM = 8, 30  # of an accession; or degrees of freedom within the accessions of the whole set


@dataclass(frozen=True, kw_only=True)
class Accession:
    """A row of `likeness.csv`."""

    name: str
    leaves: int
    nearest: str
    distance: float | None  # to the nearest; None where no accession has leaves enough to show their spread
    group: int | None  # from 1, the largest first; None with too few leaves
    tentative: bool  # it shares that group with others, but on too few leaves to show that they are alike


@dataclass(frozen=True)
class Likeness:
    accessions: tuple[Accession, ...]
    places: Array  # (leaves, 2): the first two principal components

    @property
    def groups(self) -> list[tuple[str, ...]]:
        """Of two or more accessions that cannot be told apart."""
        numbers = sorted({each.group for each in self.accessions if each.group})
        groups = [tuple(each.name for each in self.accessions if each.group == number) for number in numbers]
        return [names for names in groups if len(names) > 1]


def likeness(vectors: Array, classes: Array, names: tuple[str, ...]) -> Likeness:
    """From a vector for each leaf, and the index of its accession."""
    rows = Scaler.standardising(vectors).direction(vectors).astype(float)
    counts = np.bincount(classes)
    squares = squared_distances(rows, classes)
    groups = _groups(squares, counts)
    np.fill_diagonal(squares, np.inf)
    shared = {group for group, size in Counter(groups.values()).items() if size > 1}
    scant = {group for index, group in groups.items() if counts[index] < _AMPLE_LEAVES}
    tentative = shared & scant if np.sum(counts - 1) < _AMPLE_FREEDOM else set()
    accessions = (
        Accession(
            name=names[index],
            leaves=int(counts[index]),
            nearest=names[nearest],
            distance=max(0.0, float(squares[index, nearest])) ** 0.5 if groups else None,
            group=groups.get(index),
            tentative=groups.get(index) in tentative,
        )
        for index, nearest in enumerate(squares.argmin(axis=1))
    )
    left, spreads, _ = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    return Likeness(tuple(accessions), left[:, :2] * spreads[:2])


def squared_distances(rows: Array, classes: Array) -> Array:
    """Between the accessions' means, in units of a leaf's variance and less what chance adds: 0 for one variety."""
    counts = np.bincount(classes)
    squares, variances = damped_distances(rows, classes, _RIDGE)
    if counts.max() == 1:
        return squares
    return squares / np.average(np.nan_to_num(variances), weights=counts - 1) - np.add.outer(1 / counts, 1 / counts)


def damped_distances(rows: Array, classes: Array, ridge: float = 1.0) -> tuple[Array, Array]:
    """Squared distances between the means, and the variance of a leaf within each accession (NaN with one leaf).

    The ways in which leaves differ within accessions are damped. Each accession's variance is read under the damping
    that the others give, since its own would flatter it. A larger `ridge` damps less.
    """
    counts = np.bincount(classes)
    members = [rows[classes == index] for index in range(len(counts))]
    means = np.array([each.mean(axis=0) for each in members])
    squares, variances = squareform(pdist(means, "sqeuclidean")), np.full(len(counts), np.nan)
    if counts.max() == 1:
        return squares, variances
    contrasts = np.vstack([helmert(len(each)) @ each for each in members])
    owners = np.repeat(np.arange(len(counts)), counts - 1)
    ridge = ridge * np.square(contrasts).sum(axis=1).mean() + 1e-9
    inverse = np.linalg.inv(contrasts @ contrasts.T + ridge * np.eye(len(contrasts)))
    for index in np.unique(owners):
        block = inverse[np.ix_(owners == index, owners == index)]
        variances[index] = np.trace(np.linalg.inv(block)) / len(block) - ridge + 1e-9
    return squares - squareform(pdist(means @ contrasts.T @ np.linalg.cholesky(inverse), "sqeuclidean")), variances


def _groups(squares: Array, counts: Array) -> dict[int, int]:
    """By average linkage, for the accessions that have leaves enough."""
    members = np.flatnonzero(counts >= FEWEST_LEAVES).tolist()
    if len(members) < 2:
        return dict.fromkeys(members, 1)
    lifted = squareform(squares[np.ix_(members, members)], checks=False) + 1  # SciPy takes no negative distance
    joins = hierarchy.linkage(lifted, "average")
    leaves, worst = counts[members].tolist(), [-1.0] * len(members)  # of each accession, and then of each join
    for (one, other), distance in zip(joins[:, :2].astype(int).tolist(), joins[:, 2] - 1, strict=True):
        worst.append(max(worst[one], worst[other], distance - SLACK * (1 / leaves[one] + 1 / leaves[other])))
        leaves.append(leaves[one] + leaves[other])
    found = hierarchy.fcluster(joins, APART, "monocrit", monocrit=np.array(worst[len(members) :])).tolist()
    ranked = sorted(dict.fromkeys(found), key=found.count, reverse=True)
    return {member: ranked.index(group) + 1 for member, group in zip(members, found, strict=True)}
