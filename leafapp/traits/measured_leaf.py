"""One leaf, measured on the photo's own pixels with the perspective undone."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields, replace

import cv2
import numpy as np

from leafapp.arrays import Array, Mask, Rgb
from leafapp.segmentation import curves, masks, scale
from leafapp.segmentation.cutout import Cutout, cut_out
from leafapp.segmentation.masks import Window
from leafapp.segmentation.views import View
from leafapp.traits import shape, terms
from leafapp.traits.axis import misses_midrib
from leafapp.traits.blade import Blade, dissect
from leafapp.traits.outlines import outline_of
from leafapp.traits.shape import Profile, ShapeTraits
from leafapp.traits.teeth import ENTIRE
from leafapp.traits.terms import Terms

_SMALL, _SMALL_LOBED = 170, 230  # pixels along the leaf; narrow sinuses close up sooner than teeth fade
_TINY = 60
_SOFT = 5.0  # standard pixels, over which the edge goes from a tenth to nine tenths leaf


@dataclass(frozen=True, kw_only=True)
class Sizes:
    """Of the blade, without its stalk. All are None with no scale."""

    length_cm: float | None = None  # the midrib, from base to tip
    blade_length_cm: float | None = None  # with any lobes that reach back past the base
    width_cm: float | None = None
    area_cm2: float | None = None  # without holes
    perimeter_cm: float | None = None
    stalk_cm: float | None = None  # None when no stalk stands clear of the blade
    holes_cm2: float | None = None

    def divided(self, by: float) -> "Sizes":
        """With every length divided by so much."""
        known = {name: value for name, value in asdict(self).items() if value is not None}
        return Sizes(**{name: value / by ** (2 if name.endswith("cm2") else 1) for name, value in known.items()})


SIZES = tuple(field.name for field in fields(Sizes))
TEXTURES = ("fine_texture", "coarse_texture")  # only a model has these, from its wavelet energies
_ALL = (*SIZES, *TEXTURES, *(name for name in shape.NAMES if not name.startswith("colour")))
_TEETH, _LOBES = ("teeth", "tooth_depth"), ("lobes", "lobe_depth")
_MARGIN = (*_TEETH, "roundness", "perimeter_cm")
_BY_MIDRIB = ("length_cm", "blade_length_cm", "width_cm", "length_to_width", "taper", "symmetry")
UNSUPPORTED = {  # what each flag leaves empty
    "cut_off": _ALL,
    "overlapping": _ALL,
    "faint_edge": _ALL,
    "area_unsure": ("area_cm2", "holes_cm2", "solidity", "roundness", "perimeter_cm"),
    "not_plain": (*SIZES, *TEXTURES, *shape.NAMES),
    "tiny": tuple(name for name in _ALL if name not in ("length_cm", "blade_length_cm", "width_cm", "area_cm2")),
    "small": (*_MARGIN, *TEXTURES, "solidity", "lobe_depth", "holes_cm2"),
    "blurred": (*_MARGIN, *TEXTURES),
    "rough_edge": _MARGIN,
    "stalk_cut_off": ("stalk_cm",),
    "ends_unsure": shape.BY_END,
    "midrib_unsure": (*_BY_MIDRIB, *shape.BY_END, *_LOBES, "leaflets"),
    "teeth_unsure": _TEETH,
    "compound": (*_MARGIN, *_LOBES, *shape.BY_END, "solidity", "taper", "holes_cm2"),
    "leaflets_unsure": ("leaflets", *_LOBES, *_TEETH),
    # Only a model's leaves have these.
    "enlarged": TEXTURES,
    "unchecked": (*_MARGIN, *TEXTURES),
    "old_rules": (*_MARGIN, *TEXTURES, *_LOBES),
}


def unsupported(flags: Iterable[str]) -> set[str]:
    return {name for flag in flags for name in UNSUPPORTED.get(flag, ())}


def is_whole(flags: Iterable[str]) -> bool:
    """Whether a leaf with these flags has a shape to speak of."""
    return "slenderness" not in unsupported(flags)


@dataclass(frozen=True)
class Marks:
    """What was counted, for the overlay."""

    teeth: Array
    notches: Array  # the sinuses between teeth
    sinuses: Array  # those between lobes
    leaflets: Array


@dataclass(frozen=True)
class SquareOn:
    """The blade in its view, where the perspective is undone."""

    picture: Rgb
    mask: Mask
    direction: complex  # from base to tip

    def upright(self) -> Cutout:
        """On its base. `cut_out` alone goes by the outline's moments, which lay a round leaf any way up."""
        return cut_out(self.picture, self.mask, tip=float(np.angle(self.direction)))


@dataclass(frozen=True, kw_only=True, eq=False)
class MeasuredLeaf:
    """Places are pixels of the photo that it was measured on."""

    flags: tuple[str, ...]
    measurements: ShapeTraits
    in_pixels: Sizes  # as if a pixel of its view were a centimetre
    terms: Terms | None
    traced: Array  # see `outlines`
    base: complex | None
    tip: complex | None
    stalk: Array  # its centre line, or nothing
    marks: Marks
    window: Window
    mask: Mask  # the blade within that window
    holes: float  # pixels
    px_per_cm: float | None
    square_on: SquareOn
    turned: "MeasuredLeaf | None" = None  # with base and tip swapped, if that was asked for and it has ends

    @property
    def outline(self) -> Array | None:
        return self.traced if is_whole(self.flags) else None


def examine(view: View, photo_shape: tuple[int, ...], *, both_ways: bool = False) -> MeasuredLeaf:
    """The one source of traits and their flags, for a photo's leaves and a model's alike."""
    blade = dissect(view.picture, view.cover)
    straight = shape.profile(blade)
    traits = shape.measure(blade, straight)
    pixels = _Pixels.of(view, blade, photo_shape)
    leaf = _measured_leaf(view, blade, straight, traits, pixels)
    if leaf.base is None or not both_ways:
        return leaf
    turned = blade.turned()
    straight = shape.profile(turned)
    if blade.stalk:  # it joins the blade
        traits, pixels = shape.measure(turned, straight), _Pixels.of(view, turned, photo_shape)
    traits = replace(traits, **shape.from_base(turned, straight))
    return replace(leaf, turned=_measured_leaf(view, turned, straight, traits, pixels))


@dataclass(frozen=True)
class _Pixels:
    """A blade without its stalk."""

    in_view: Mask
    window: Window  # in the photo
    mask: Mask

    @classmethod
    def of(cls, view: View, blade: Blade, photo_shape: tuple[int, ...]) -> "_Pixels":
        mask = _without_stalk(view.cover > 0.5, blade)
        return cls(mask, *_in_photo(mask, view.to_photo, photo_shape))


def _measured_leaf(view: View, blade: Blade, straight: Profile, traits: ShapeTraits, pixels: _Pixels) -> MeasuredLeaf:
    def placed(points: Array) -> Array:
        return scale.project(view.to_photo, blade.given(points)) if len(points) else points

    flags = _flags(view, blade, straight, traits)
    empty = unsupported(flags)
    ends = np.array([blade.axis.base, blade.axis.tip])
    beyond = np.array([0 if blade.stalk else _beyond(blade, ends[0], view.cover), _beyond(blade, ends[1], view.cover)])
    pixel, lost = 1 / blade.zoom, float(np.abs(beyond).sum())
    sizes = Sizes(
        length_cm=(straight.midrib + lost) * pixel,
        blade_length_cm=(straight.length + lost) * pixel,
        width_cm=straight.width * pixel,
        area_cm2=float(np.count_nonzero(pixels.in_view)),
        perimeter_cm=(blade.perimeter + 2 * lost) * pixel,
        stalk_cm=None if blade.stalk_length is None else float(blade.stalk_length * pixel),
        holes_cm2=blade.holes * pixel**2,
    )
    whole, nothing = is_whole(flags), ends[:0]
    base, tip = placed(ends + beyond).tolist() if whole else (None, None)
    shown = replace(traits, **{name: None for name in empty if name in shape.NAMES})
    teeth = blade.teeth if blade.teeth and shown.teeth else ENTIRE
    return MeasuredLeaf(
        flags=tuple(sorted(flags)),
        measurements=shown,
        in_pixels=replace(sizes, **{name: None for name in empty if name in SIZES}),
        terms=terms.describe(blade, straight, shown) if whole else None,
        traced=outline_of(blade),
        base=base,
        tip=tip,
        stalk=placed(blade.stalk.middle if blade.stalk else nothing),
        marks=Marks(
            teeth=placed(teeth.points),
            notches=placed(teeth.sinuses),
            sinuses=placed(blade.lobes.sinuses if shown.lobes else nothing),
            leaflets=placed(blade.leaflets.middles if shown.leaflets else nothing),
        ),
        window=pixels.window,
        mask=pixels.mask,
        holes=blade.holes / blade.zoom**2,
        px_per_cm=view.px_per_cm,
        square_on=SquareOn(view.picture, pixels.in_view, blade.axis.tip - blade.axis.base),
    )


def _flags(view: View, blade: Blade, straight: Profile, traits: ShapeTraits) -> frozenset[str]:
    extent = max(straight.length, straight.width) / blade.zoom
    checks = {
        "tiny": extent < _TINY,
        "small": extent < (_SMALL_LOBED if blade.lobes.count else _SMALL),
        "blurred": blade.softness * blade.zoom > _SOFT and blade.softness > 4,
        "ends_alike" if shape.ends_alike(traits) else "ends_unsure": not blade.axis.sure,
    }
    flags = view.flags | {flag for flag, present in checks.items() if present}
    doubts = {
        "compound": blade.leaflets.compound,
        "leaflets_unsure": not blade.leaflets.sure,
        "midrib_unsure": not blade.leaflets.compound and misses_midrib(blade.silhouette, blade.axis),
        "teeth_unsure": blade.teeth is None,
    }
    for flag, present in doubts.items():
        if present and not set(UNSUPPORTED[flag]) <= unsupported(flags):
            flags |= {flag}
    return flags if blade.stalk else flags - {"stalk_cut_off"}


def _without_stalk(mask: Mask, blade: Blade) -> Mask:
    if not blade.stalk:
        return mask
    stalk = masks.grow(curves.filled(blade.removed, blade.silhouette.whole.shape), 3) & ~blade.silhouette.whole
    rest = mask & ~masks.scaled(stalk, *mask.shape[::-1])
    return rest if rest.any() else mask


def _beyond(blade: Blade, end: complex, cover: Array) -> complex:
    """The way from a pointed end to its very point, which the standard size and the camera's blur both round off."""
    margin = blade.silhouette.margin
    index = int(np.abs(margin - end).argmin())
    if abs(margin[index] - end) > 1 or curves.turning(margin, 10)[index] < 1.0:
        return 0
    way = np.exp(1j * np.angle(end - margin.take([index - 20, index + 20], mode="wrap").mean()))
    steps = np.arange(-20 / blade.zoom - 4, 40 / blade.zoom + 4, 0.5)  # in the view's pixels
    across = curves.sample(cover, blade.given(np.array(end)) + way * (steps[:, None] + 1j * np.arange(-5, 6)))
    solid = np.flatnonzero(across.max(axis=1) > 0.5)
    if not len(solid):
        return 0
    last = solid[np.argmax(np.append(np.diff(solid), np.inf) > 4)]
    reach, widths = steps[last] + 0.25, np.maximum(across - 0.04, 0).sum(axis=1)
    # Blur keeps the area of a thin wedge, so the area past a known width says where the wedge ends.
    if len(wide := np.flatnonzero(widths[: last + 1] > 3)) and widths[last] < 3:
        start = wide[-1]
        stop = last + int(np.argmax(np.append(widths[last:], 0) < 0.05))
        reach = max(reach, steps[start] + widths[start:stop].sum() / widths[start])
    return complex(way * max(0.0, reach) * blade.zoom)


def _in_photo(mask: Mask, to_photo: Array, photo_shape: tuple[int, ...]) -> tuple[Window, Mask]:
    corners = scale.project(to_photo, curves.corners(mask))
    left, top = (max(0, int(values.min()) - 2) for values in (corners.real, corners.imag))
    right, bottom = min(photo_shape[1], int(corners.real.max()) + 3), min(photo_shape[0], int(corners.imag.max()) + 3)
    move = scale.placing(1, -complex(left, top)) @ to_photo
    placed = cv2.warpPerspective(mask.astype(np.uint8) * 255, move, (right - left, bottom - top)) > 127
    rows, columns = masks.around(placed)
    window = slice(top + rows.start, top + rows.stop), slice(left + columns.start, left + columns.stop)
    return window, placed[rows, columns]
