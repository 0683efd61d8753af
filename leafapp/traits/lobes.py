"""The lobes of a simple leaf, counted by the sinuses between them.

Lengths are pixels of the standard size (`blade.SIZE`). The limits were set on drawn leaves, `grapevine`,
`vine_varieties`, `tropical` and `uci_leaf`.
"""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from leafapp.arrays import Array, Mask
from leafapp.segmentation import curves
from leafapp.segmentation.curves import smooth
from leafapp.traits.axis import ELONGATED, Axis, Silhouette

_DEEP, _CLEAR, _FAINT = 28.0, 11.0, 5.0  # a sinus that makes lobes; one beside such a pair; one that mirrors another


@dataclass(frozen=True)
class Lobes:
    sinuses: Array  # the bottom of each, without the one at the base
    depth: float  # of the deepest

    @property
    def count(self) -> int:
        return len(self.sinuses) + 1 if len(self.sinuses) else 0


UNLOBED = Lobes(np.empty(0, complex), 0.0)


def find_lobes(silhouette: Silhouette, axis: Axis) -> Lobes:
    """Lobes stand on both sides of the midrib alike, which a bite, a tear or a glint does not."""
    midrib = axis.tip - axis.base + 1e-6
    laid = (silhouette.margin - axis.base) / midrib
    cordate = laid.real.min() < -0.08
    broad = bool(
        np.ptp(laid.real) < (ELONGATED if cordate else 1.05) * np.ptp(laid.imag)
    )  # lobes fan out from the base
    bottoms, depths = _sinuses(silhouette, axis.base, broad)
    local = (bottoms - axis.base) / midrib
    at_base = (np.abs(local * midrib) < 11) | (np.abs(np.angle(local)) > np.where(depths > _DEEP, 2.5, 2.15))
    at_tip = (local.real > 0.7) & (np.abs(local.imag * midrib) < 14)
    main = ~at_base & ~at_tip
    if broad and main.any():
        main[main] = _between_main_veins(local[main], depths[main])
    if not main.any():
        return UNLOBED
    winged = np.abs(laid.imag[laid.real < local.real[main].max()]).max(initial=0) < 0.7 * np.abs(laid.imag).max()
    bottoms = bottoms[main][_part_lobes(local[main], depths[main], broad=broad, winged=winged)]
    return Lobes(bottoms, max((_within(silhouette.margin, bottom) for bottom in bottoms), default=0.0))


def _part_lobes(local: Array, depths: Array, *, broad: bool, winged: bool) -> Mask:
    """Which sinuses part lobes. A blade is `winged` if it is narrow behind them all, as a citrus leaf's stalk is."""
    places = np.abs(np.angle(local)) / 0.5 if broad else local.real / 0.1
    same_side = local.imag[:, None] * local.imag >= 0
    apart = np.abs(places[:, None] - places) + 9 * same_side
    mirror = apart.argmin(axis=1)
    paired = (mirror[mirror] == np.arange(len(mirror))) & (apart.min(axis=1) < 1)
    deeper, shallower = np.maximum(depths, depths[mirror]), np.minimum(depths, depths[mirror])
    clear = paired & (deeper > _DEEP) & (shallower > _CLEAR)
    many = depths.max() > _DEEP and all(
        np.sum((depths > 0.75 * _DEEP) & (local.imag * side > 0)) > 1 for side in (1, -1)
    )
    if not broad:
        return (depths > 0.6 * _DEEP) & (many or (clear.any() and not winged))
    fivefold = np.sum(paired & (shallower > 8)) == 4 == np.sum(depths > 8) and shallower[paired].max() > 0.6 * _DEEP
    # The lower pair of a vine's sinuses is often shallow. A third pair as shallow parts only teeth.
    rank = np.sum(paired & same_side & (places < places[:, None]), axis=1)
    real = (clear & (deeper > 0.4 * depths.max())) | (paired & (deeper > _CLEAR) & (rank < 2))
    return (real | (many & (depths > 0.6 * depths.max()))) & (many or fivefold or clear.any())


def may_be_leaflets(silhouette: Silhouette, lobes: Lobes, waisted: int) -> bool:
    """Whether lobes may be leaflets that overlap: a seam goes on from most sinuses, or deep bays make no lobes."""
    margin = silhouette.margin
    ratio = curves.moments(margin)[2]
    if not lobes.count:
        return ratio < 2.5 and curves.area(margin) < 0.65 * curves.area(margin[curves.hull(margin)])
    in_rows = lobes.count >= 8 and ratio >= ELONGATED
    if waisted >= 4 and lobes.count != 3 and not in_rows:  # cassava's lobes have such seams too
        return False
    seam = 0.28 if lobes.count == 3 else 0.24 if in_rows else 0.45
    places = np.abs(margin - lobes.sinuses[:, None]).argmin(axis=1)
    inward = margin[places] - (margin.take(places - 10, mode="wrap") + margin.take(places + 10, mode="wrap")) / 2
    ways = np.exp(1j * (np.angle(inward)[:, None] + np.linspace(-0.7, 0.7, 15)))
    starts = lobes.sinuses[:, None] + 4 * ways
    lines = silhouette.veins.along(starts.ravel(), (starts + 24 * ways).ravel(), 16)
    return bool(np.median(lines.reshape(ways.shape).max(axis=1)) > seam)


def _between_main_veins(local: Array, depths: Array) -> Mask:
    """Not the sinuses that cut only the end of a lobe: those lie far out, or beside a much deeper one."""
    beside = np.abs(np.angle(local[:, None] * local.conj())) < np.where(depths[:, None] < 0.6 * depths, 0.6, 0.35)
    hidden = (beside & (depths[:, None] < depths) & (local.imag[:, None] * local.imag > 0)).any(axis=1)
    return ~hidden & (np.abs(local) < 0.3 + 1.4 * np.abs(local[np.argsort(-depths)[:2]]).max())


def _sinuses(silhouette: Silhouette, base: complex, broad: bool) -> tuple[Array, Array]:
    """The bottom and depth of each bay that is left when teeth are smoothed away."""
    margin = silhouette.margin
    even = smooth(margin, 6)
    corners, bays, true_bays = curves.hull(even), curves.bays(even), curves.bays(margin)
    bend, sharp = curves.turning(even, 30), curves.turning(margin, 6)
    ends = np.append(corners, corners[0] + len(margin))
    found: dict[int, float] = {}
    for first, last in pairwise(ends):
        if last - first < 12:
            continue
        bay = np.arange(first, last + 1) % len(margin)
        if bays[bay].max() < _FAINT or _is_bite(sharp, true_bays, first, last):
            continue
        places, depths = curves.peaks(bays[bay], prominence=_FAINT)
        for place, depth in zip(bay[places], depths, strict=True):
            near = np.arange(place - 8, place + 9) % len(margin)
            if not broad or depth == depths.max():
                angular = bend[near].min() < (-0.6 if broad else -0.8)  # else it is a wave, or runs out into the tip
                found[near[true_bays[near].argmax()]] = depth if angular else min(depth, 0.55 * _DEEP)
    bottoms, depths = margin[list(found)], np.array(list(found.values()))
    if not broad or not found:
        return bottoms, depths
    for hole in silhouette.holes:  # overlapping lobes close a sinus into a hole, behind a notch
        inner, outer = hole[np.abs(hole - base).argmin()], hole[np.abs(hole - base).argmax()]
        aside = np.abs(np.angle((bottoms - base) * np.conj(outer - base)))
        nearest = int(aside.argmin())
        if aside[nearest] < 0.3 and abs(inner - base) < abs(bottoms[nearest] - base) < abs(outer - base) + 70:
            bottoms[nearest], depths[nearest] = inner, _within(even, inner)
        elif abs(outer - inner) > 0.36 * len(hole) and abs(outer - base) - abs(inner - base) > 0.9 * abs(outer - inner):
            bottoms, depths = np.append(bottoms, inner), np.append(depths, 0.7 * _DEEP)  # a slit along the veins
    return bottoms, depths


def _within(margin: Array, point: complex) -> float:
    """How far a point lies inside the convex hull."""
    return float(cv2.pointPolygonTest(curves.xy(margin[curves.hull(margin)]), (point.real, point.imag), True))


def _is_bite(bend: Array, bays: Array, first: int, last: int) -> bool:
    """A round hollow with a sharp rim, in a margin that goes on as if it were not there."""
    rims = (bend.take(np.arange(end - 6, end + 18) - 12 * side, mode="wrap") for side, end in enumerate((first, last)))
    beside = bays.take(np.r_[first - 20 : first, last : last + 20], mode="wrap")
    round_ = bend.take(np.arange(first, last), mode="wrap").min() > -0.75
    return round_ and beside.max() < 2 and all(rim.max() > 0.8 for rim in rims)
