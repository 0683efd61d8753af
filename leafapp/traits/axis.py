"""A blade's base and tip, from its stalk, its veins and its outline.

Lengths are pixels of the standard size (`blade.SIZE`). The weights were set on `vines`, `grapevine`, `tropical` and
`uci_leaf`.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from leafapp.arrays import Array, Mask
from leafapp.segmentation import curves, masks
from leafapp.segmentation.stalk import Stalk
from leafapp.traits.veins import Veins, hubs

ELONGATED = 1.55  # from this ratio of axes the long one is the midrib
_ROUND = 1.28  # and up to this one a leaf's lobes may close over its stalk
_LONG_STALK = 45  # on a broad leaf; a shorter one may be a tooth
_HUBS_TRIED = 8
_WAYS = np.exp(1j * np.linspace(0, np.pi, 90, endpoint=False))
_SINUS_HOLE = 55  # around; a smaller hole is not where the stalk's sinus ends
_FAN, _HUB, _SWEEPS_BACK = 0.07, 0.035, 0.15  # the least `Veins.fan`, `hubs` and `Veins.sweep_back` of a hub
_SURE = 0.5  # log odds; below it the two ends are too alike to tell apart
_STRAP = 6  # from this ratio of axes a tip passes for a stalk, and the other signs must be three times as strong


@dataclass(frozen=True)
class Axis:
    base: complex
    tip: complex
    sure: bool  # of which end is which


@dataclass(frozen=True)
class Silhouette:
    """A blade without its stalk."""

    margin: Array
    tissue: Mask  # without its holes
    whole: Mask  # with them
    veins: Veins

    @cached_property
    def holes(self) -> list[Array]:
        """The edges of the largest, the smallest of them first."""
        through = (masks.grow(self.whole, -1) & ~self.tissue).astype(np.uint8)
        edges = cv2.findContours(through, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
        return [edge.reshape(-1, 2) @ [1, 1j] for edge in sorted(edges, key=len)[-12:] if len(edge) > 16]

    def symmetry(self, start: Array | complex, stop: Array | complex, step: int = 7) -> Array:
        """For each line, the overlap (intersection over union) of the blade with its mirror image."""
        y, x = np.nonzero(self.whole[::step, ::step])
        start, stop = (end[:, None] for end in np.broadcast_arrays(np.atleast_1d(start), np.atleast_1d(stop)))
        mirrored = start + (step * (x + 1j * y) - start).conj() * np.exp(2j * np.angle(stop - start))
        shared = curves.sample(self.whole.astype(np.float32), mirrored).mean(axis=1)
        return shared / (2 - shared)


def find_axis(silhouette: Silhouette, stalk: Stalk | None, leaflets: Array) -> Axis:
    """`leaflets` are the middles of those of a compound leaf."""
    centre, way, ratio = curves.moments(silhouette.margin)
    joint = complex(stalk.middle[-1]) if stalk and stalk.length > _LONG_STALK else None
    if len(leaflets) and joint is not None:
        return Axis(joint, _tip_from(silhouette, joint, centre), sure=True)
    if len(leaflets) == 3:
        return _trifoliate(silhouette.margin, leaflets)
    across = joint is not None and abs(((centre - joint) * way.conjugate()).real) < 0.5 * abs(centre - joint)
    broader_than_long = ELONGATED <= ratio < 2.5 and (across if joint else _lies_across(silhouette, centre, way))
    if ratio < ELONGATED or broader_than_long:
        pinnate = len(leaflets) > 3  # leaflets also fan out from each joint of a rachis
        if not pinnate and (base := _hub(silhouette, centre, joint) or joint) is not None:
            return Axis(base, _tip_from(silhouette, base, centre), sure=True)
        centre, way = _midrib(silhouette, centre) if ratio < ELONGATED else (centre, 1j * way)
    (one, notch), (other, other_notch) = _end(silhouette.margin, centre, -way), _end(silhouette.margin, centre, way)
    odds = unaided = _odds(silhouette, one, other, notch - other_notch)
    if stalk:  # a drip tip can be as thin and as even, so a stalk is only one more sign
        joint, weight = complex(stalk.middle[-1]), min(4.0, 1 + stalk.length / 45)
        if abs(joint - one) < 0.25 * abs(one - other):
            one, odds = joint, odds + weight
        elif abs(joint - other) < 0.25 * abs(one - other):
            other, odds = joint, odds - weight
    base, tip = (one, other) if odds >= 0 else (other, one)
    return Axis(base, tip, sure=abs(odds) >= _SURE and (ratio < _STRAP or odds * unaided >= 3 * _SURE * abs(odds)))


def misses_midrib(silhouette: Silhouette, axis: Axis) -> bool:
    """Whether no vein runs along a broad blade's axis, and the blade is lopsided about it or has a bold vein across."""
    (centre, way, ratio), found = curves.moments(silhouette.margin), axis.tip - axis.base + 1e-6
    along = np.abs(np.sin(np.angle(_WAYS / found))) < 0.35
    lengthwise = ratio >= ELONGATED and abs(np.sin(np.angle(way / found))) < 0.5
    if lengthwise or _straight_veins(silhouette, centre, _WAYS[along])[1].max() > 0.2:
        return False
    lopsided = silhouette.symmetry(axis.base, axis.tip)[0] < 0.55
    return bool(lopsided or _straight_veins(silhouette, centre, _WAYS[~along])[1].max() > 0.3)


def _straight_veins(silhouette: Silhouette, centre: complex, ways: Array) -> tuple[Array, Array]:
    """For each direction, points beside the centre, and how well a vein runs that way through each."""
    points = centre + 1j * ways[:, None] * np.arange(-15, 16, 1.5)
    reach = 100 * np.broadcast_to(ways[:, None], points.shape)
    return points, silhouette.veins.along((points - reach).ravel(), (points + reach).ravel()).reshape(points.shape)


def _trifoliate(margin: Array, leaflets: Array) -> Axis:
    """The two leaflets that lie furthest apart are the side ones, and the midrib runs between them."""
    spans = np.abs(np.roll(leaflets, 1) - np.roll(leaflets, -1))
    last = leaflets[spans.argmax()]
    way = np.exp(1j * np.angle(last - leaflets.mean()))
    local = (margin - last) * np.conj(way)
    base = margin[(local.real + 3 * np.maximum(np.abs(local.imag) - 15, 0)).argmin()]
    tip = margin[(local.real - np.maximum(np.abs(local.imag) - 40, 0)).argmax()]
    return Axis(complex(base), complex(tip), sure=bool(spans.max() > 1.1 * np.median(spans)))


def _lies_across(silhouette: Silhouette, centre: complex, way: complex) -> bool:
    """Whether the midrib is the short axis: it mirrors better about that, and no vein leans along the long one."""
    lengthwise, crosswise = silhouette.symmetry(centre, centre + way * np.array([1, 1j]))
    if crosswise < lengthwise + 0.06:
        return False
    one, other = (_end(silhouette.margin, centre, sign * way)[0] for sign in (-1, 1))
    return abs(_odds(silhouette, one, other, 0)) < 1.5


def _hub(silhouette: Silhouette, centre: complex, stalk: complex | None) -> complex | None:
    """The point from which the main veins of a palmate leaf fan out. A stalk or the basal lobes may hide its sinus."""
    chance = hubs(silhouette.veins, masks.around(silhouette.whole)) * masks.grow(silhouette.whole, 2)
    y, x = np.nonzero((chance == cv2.dilate(chance, np.ones((9, 9), np.uint8))) & (chance > 0))
    places = x + 1j * y
    possible = np.abs(places - centre) > 15
    if stalk is not None:
        possible &= np.abs(places - stalk) < 110
    places = places[possible][np.argsort(-chance[y, x][possible])[:_HUBS_TRIED]]
    sinuses = _sinus_ends(silhouette, centre)
    places = np.concatenate([places, sinuses, [] if stalk is None else [stalk]])
    if not len(places):
        return None
    near = curves.sample(chance, places[None])[0]
    fan = silhouette.veins.fan(places)
    pinholes = [curves.xy(hole).astype(np.int32) for hole in silhouette.holes if len(hole) < _SINUS_HOLE]
    tissue = cv2.fillPoly(silhouette.tissue.astype(np.uint8), pinholes, 1) > 0
    inside = curves.sample(masks.depth(tissue), places[None])[0]
    away = np.abs(places - centre)
    score = (
        2.1 * np.log(np.maximum(near, 0) + 0.01)
        + 1.6 * np.log(fan + 0.03)
        + 0.9 * silhouette.symmetry(places, centre)
        + 1.3 * np.exp(-inside / 8)  # most hubs lie at the end of a sinus
        + np.minimum(away, 60) / 120  # and most forks of the midrib nearer the middle
    )
    if stalk is not None:
        score -= np.square(np.abs(places - stalk) / 110)
    best = int(score.argmax())
    around = places[best] + np.arange(-5, 6) + 1j * np.arange(-5, 6)[:, None]
    weights = np.maximum(curves.sample(chance, around) / (chance.max() + 1e-9), 0).astype(float) ** 10 + 1e-30
    hub = complex(np.round(np.average(around, weights=weights), 2))  # its last bits would differ between runs
    hull = curves.xy(silhouette.margin[curves.hull(silhouette.margin)])
    lobes_behind = cv2.pointPolygonTest(hull, (hub.real, hub.imag), True) - inside[best] > 8
    if inside[best] < 18 and lobes_behind:
        return hub if fan[best] > _FAN else None
    # Veins also meet along the midrib of a pinnate leaf, but fewer of them, and none sweeps back.
    lobed = len(sinuses) >= 3
    palmate = (
        fan[best] > _FAN and near[best] > _HUB and (lobed or silhouette.veins.sweep_back(hub, centre) > _SWEEPS_BACK)
    )
    return hub if palmate and curves.moments(silhouette.margin)[2] < _ROUND else None


def _sinus_ends(silhouette: Silhouette, centre: complex) -> Array:
    """The innermost point of each deep bay, and of each hole: a sinus whose lobes overlap is one."""
    ends = []
    depth = curves.bays(silhouette.margin)
    for bay in np.split(np.arange(len(depth)), curves.hull(silhouette.margin)):
        if len(bay) and depth[bay].max() > 20:
            ends.append(silhouette.margin[bay][np.abs(silhouette.margin[bay] - centre).argmin()])
    ends += [hole[np.abs(hole - centre).argmin()] for hole in silhouette.holes[-6:] if len(hole) >= _SINUS_HOLE]
    return np.array([end for end in ends if abs(end - centre) > 15], complex)


def _tip_from(silhouette: Silhouette, base: complex, centre: complex) -> complex:
    """The far point of the margin to which a vein runs, and about which the blade is most symmetric, or a notch."""
    margin = silhouette.margin
    off = np.abs(np.angle((margin - base) * np.conj(centre - base)))
    tried = np.flatnonzero(off <= max(0.7, off.min()))[::3]
    points = margin[tried]
    reach = np.abs(points - base)
    score = (
        2 * reach / reach.max() + silhouette.symmetry(base, points, 11) + 1.35 * silhouette.veins.along(base, points)
    )
    best = int(tried[(score + 0.33 * curves.turning(margin, 25)[tried] - 0.2 * off[tried] ** 2).argmax()])
    nearby = margin.take(np.arange(best - 9, best + 10), mode="wrap")
    tip = complex(nearby[np.abs(nearby - base).argmax()])
    notch, depth = _end(margin, centre, complex(np.exp(1j * np.angle(centre - base))))
    if depth > 8 and abs(notch - base) > 0.7 * abs(tip - base):
        in_notch, at_tip = silhouette.symmetry(base, np.array([notch, tip]))
        return notch if in_notch > max(0.88, at_tip + 0.04) else tip
    return tip


def _midrib(silhouette: Silhouette, centre: complex) -> tuple[complex, complex]:
    """A point on the midrib of a broad leaf, and its direction."""
    points, vein = _straight_veins(silhouette, centre, _WAYS)
    width = np.ptp((silhouette.margin[::4] * _WAYS.conj()[:, None]).real, axis=1)
    best = int((vein.max(axis=1) + silhouette.symmetry(centre, centre + _WAYS) + 0.4 * width / width.max()).argmax())
    seen = vein[best].max() > 0.2
    return complex(points[best, vein[best].argmax()]) if seen else centre, complex(_WAYS[best])


def _end(margin: Array, centre: complex, way: complex) -> tuple[complex, float]:
    """Where the blade ends in a direction, and the depth of the notch there, if it has one."""
    local = (margin - centre) * np.conj(way)
    corners = curves.hull(margin)
    across = np.flatnonzero((local[corners].imag <= 0) & (local[np.roll(corners, -1)].imag > 0))
    if len(across):
        first, last = corners[across[0]], corners[(across[0] + 1) % len(corners)]
        bay = np.arange(first, first + (last - first) % len(margin) + 1) % len(margin)
        depth, span = curves.bays(margin)[bay], local[last] - local[first]
        if depth.max() > 4 and abs(span.real) < 0.6 * span.imag:
            return complex(margin[bay[depth.argmax()]]), float(depth.max())
    end = _outermost(margin, way)
    cap = margin[np.abs(margin - end) < 30]
    if abs(end - cap.mean()) > 11:  # a pointed end may bend to one side
        end = _outermost(cap, (end - cap.mean()) / abs(end - cap.mean()))
    return end, 0.0


def _outermost(points: Array, way: complex) -> complex:
    """The furthest point in a direction, or the middle of a flat end."""
    reach = (points * np.conj(way)).real
    middle = np.average(points, weights=np.exp(reach - reach.max()))
    middle += way * (reach.max() - (middle * np.conj(way)).real)
    return complex(points[np.abs(points - middle).argmin()])


def _odds(silhouette: Silhouette, base: complex, tip: complex, notch: float) -> float:
    """The log odds that the ends are this way round. The weights follow a fit to 270 leaves that lay tip up."""
    y, x = np.nonzero(silhouette.whole[::2, ::2])
    local = (2 * (x + 1j * y) - base) / (tip - base)
    along = local.real - local.real.mean()
    skew = np.mean(along**3) / (along.std() ** 3 + 1e-9)
    lines = (silhouette.veins.lines[2 * y, 2 * x] @ [1, 1j]) * np.exp(-2j * np.angle(tip - base))
    slices = np.clip(local.real * 12, 0, 11).astype(int)
    aside = (
        local.imag - (np.bincount(slices, local.imag, 12) / np.maximum(1, np.bincount(slices, minlength=12)))[slices]
    )
    chevron = np.mean(lines.imag * np.sign(aside))
    rib = np.abs(aside) * abs(tip - base) < 10
    bold = np.square(silhouette.veins.relief[2 * y, 2 * x])
    halves = [bold[rib & (np.abs(local.real - middle) < 0.17)].sum() + 50 for middle in (0.25, 0.75)]

    blunter = np.log((np.sum(np.abs(local) < 0.12) + 1) / (np.sum(np.abs(local - 1) < 0.12) + 1))
    return float(
        4.0 * np.tanh(_past(chevron, 0.004) / 0.035)  # side veins lean toward the tip
        + 1.2 * np.tanh(_past(np.log(halves[0] / halves[1]), 0.25))  # the midrib is boldest near the base
        + 0.8 * np.tanh(skew / 0.2)  # more leaves are ovate than obovate
        + 0.6 * np.tanh(notch / 15)
        + 0.15 * np.tanh(3 * blunter)
        + 0.5 * np.tanh(2 * (_shoulder(silhouette.margin, tip) - _shoulder(silhouette.margin, base)))
    )


def _shoulder(margin: Array, end: complex) -> float:
    """The sharpest inward turn near an end, as beside the stub of a stalk."""
    index = np.abs(margin - end).argmin()
    return float(curves.turning(margin, 5).take(np.arange(index - 25, index + 26), mode="wrap").min())


def _past(value: float, grain: float) -> float:
    """What is left of a sign after the part that a photo's grain alone can give."""
    return float(value - np.clip(value, -grain, grain))
