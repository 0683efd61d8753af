"""A blade's shape, tip and base in the botanist's words. docs/traits.md gives the rules and their sources."""

from dataclasses import dataclass

from leafapp.traits.blade import Blade
from leafapp.traits.shape import Profile, ShapeTraits, end_angle


@dataclass(frozen=True)
class Terms:
    """None is a word that the photo cannot support."""

    shape: str | None
    tip: str | None
    base: str | None
    margin: str | None


def describe(blade: Blade, straight: Profile, traits: ShapeTraits) -> Terms:
    def angles(end: str) -> tuple[float, float]:
        return end_angle(blade, end, 0.08 * straight.midrib), end_angle(blade, end, 0.25 * straight.midrib)

    if blade.leaflets.compound:
        return Terms(shape="compound", tip=None, base=None, margin=None)
    margin = None if traits.teeth is None else "toothed" if traits.teeth else "entire"
    if traits.tip_angle is None or traits.lobes is None:  # the ends may be swapped, or it may be compound
        shape = None if traits.lobes is None else _shape(straight, traits)
        return Terms(shape=shape if shape in ("linear", "lobed") else None, tip=None, base=None, margin=margin)
    return Terms(shape=_shape(straight, traits), tip=_tip(*angles("tip")), base=_base(*angles("base")), margin=margin)


def _shape(straight: Profile, traits: ShapeTraits) -> str:
    ratio, widest = straight.length / straight.width, traits.widest_at or 0.5
    if ratio >= 10:
        return "linear"
    if traits.lobes:
        return "lobed"
    if ratio < 0.8 and (traits.base_angle or 0) > 190:
        return "reniform"
    if ratio < 1.15 and 0.4 <= widest <= 0.6:
        return "orbicular"
    if straight.widths[[20, 80]].min() > 0.87 * straight.widths.max():
        return "oblong"
    if widest < 0.45:
        return "lanceolate" if ratio >= 3 else "ovate"
    if widest > 0.55:
        return "oblanceolate" if ratio >= 3 else "obovate"
    return "elliptic"


def _tip(near: float, far: float) -> str:
    """`near` and `far` are the angles of the chords at 8% and 25% of the midrib. Concave sides make `near` smaller."""
    if near > 190:
        return "emarginate"
    return "truncate" if far > 170 else _point(near, far, concave="acuminate", straight="acute")


def _base(near: float, far: float) -> str:
    if max(near, far) > 195:
        return "cordate"
    return "truncate" if far > 165 else _point(near, far, concave="attenuate", straight="cuneate")


def _point(near: float, far: float, *, concave: str, straight: str) -> str:
    if near < 0.9 * far and near < 90:
        return concave
    if near > 130 and near > far + 15:
        return "rounded"
    return straight if (near + far) / 2 < 90 else "obtuse"
