"""A leaf parted into blade and stalk, at one size, so that its traits do not depend on the camera's distance."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from leafapp.arrays import Array, Rgb
from leafapp.features.outline import length
from leafapp.segmentation import curves, masks
from leafapp.segmentation.curves import smooth
from leafapp.segmentation.stalk import Stalk, find_stalk
from leafapp.traits.axis import Axis, Silhouette, find_axis
from leafapp.traits.leaflets import Leaflets, find_leaflets
from leafapp.traits.lobes import UNLOBED, Lobes, find_lobes, may_be_leaflets
from leafapp.traits.teeth import Teeth, find_teeth
from leafapp.traits.veins import find_veins

SIZE = 256  # the root of a leaf's area, in pixels of the standard size
_BLUR = 0.9  # finer detail of the margin is left out for every leaf alike
_PINHOLE = 12  # pixels; a smaller hole cannot be told from a glint
_LONGEST, _LARGEST = 2400, 1200**2  # bounds on the picture at that size, for a leaf as thin as a needle


@dataclass(frozen=True)
class Blade:
    """Places are pixels of the standard size."""

    zoom: float  # standard pixels per pixel of the given picture
    picture: Rgb
    silhouette: Silhouette
    entire: Silhouette  # with its stalk
    axis: Axis
    leaflets: Leaflets
    lobes: Lobes
    teeth: Teeth | None  # None where the photo cannot show them
    stalk: Stalk | None
    removed: Array  # the outline of the stalk; empty without one
    holes: float  # their area
    softness: float  # pixels of the given picture, over which the edge goes from a tenth to nine tenths leaf
    blur: float  # the standard deviation of all that has rounded the margin

    @property
    def perimeter(self) -> float:
        """As under a blur of one pixel. A little more blur shows how much each pixel of it takes."""
        seen, more = length(self.silhouette.margin), 1.5
        rate = (seen - length(smooth(self.silhouette.margin, more))) / (np.hypot(self.blur, more) - self.blur)
        return float(seen + rate * np.clip(self.blur - 1, 0, 1.5))

    def given(self, points: Array) -> Array:
        """Standard pixels to those of the given picture."""
        return (points + (0.5 + 0.5j)) / self.zoom - (0.5 + 0.5j)

    @property
    def stalk_length(self) -> float | None:
        """Up to the base, so with any part that lies over the blade."""
        return self.stalk.length + abs(self.stalk.middle[-1] - self.axis.base) if self.stalk else None

    def turned(self) -> "Blade":
        """With base and tip swapped. What was taken for a stalk is then a drawn-out tip."""
        margin, tip = self.entire.margin, self.stalk.middle[0] if self.stalk else self.axis.base
        axis = Axis(base=self.axis.tip, tip=complex(margin[np.abs(margin - tip).argmin()]), sure=True)
        lobes = UNLOBED if self.leaflets.compound else find_lobes(self.entire, axis)
        return replace(self, silhouette=self.entire, axis=axis, lobes=lobes, stalk=None, removed=self.removed[:0])

    def sides(self) -> tuple[Array, Array]:
        """The margin from tip to base, and on from base to tip. A closed sinus is followed in to the base."""
        margin, base, tip = self.silhouette.margin, self.axis.base, self.axis.tip
        margin = np.roll(margin, -int(np.abs(margin - tip).argmin()))
        behind = -((margin - base) * np.conj(tip - base)).real / abs(tip - base)
        entry = int(np.clip((np.abs(margin - base) - 0.7 * behind).argmin(), 2, len(margin) - 2))
        return np.append(margin[: entry + 1], base), np.concatenate([[base], margin[entry:], margin[:1]])


def dissect(picture: Rgb, cover: Array) -> Blade:
    """`cover` is the share of each pixel that is leaf, as float32. Some of it must pass one half."""
    zoom = min(SIZE / float(cover.sum()) ** 0.5, _LONGEST / max(cover.shape), (_LARGEST / cover.size) ** 0.5)
    partly = (cover > 0.25) & (cover < 0.75)
    how = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
    picture, cover = (cv2.resize(plane, None, fx=zoom, fy=zoom, interpolation=how) for plane in (picture, cover))
    cover = cv2.GaussianBlur(cover, (0, 0), max(_BLUR, 0.5 * zoom), borderType=cv2.BORDER_CONSTANT)
    cover /= min(1.0, float(cover.max()))
    outline = curves.trace(cover)
    if np.count_nonzero((cover > 0.5) & ~curves.filled(outline, cover.shape)) > 0.01 * curves.area(
        outline
    ):  # leaflets that hang on by less than a pixel
        outline = curves.trace(curves.joined(cover))
    whole = curves.filled(outline, cover.shape)
    stalk = find_stalk(outline, 2 * float(masks.depth(np.pad(whole, 1)).max()))
    tissue = whole & (cover > 0.5)
    silhouette = entire = Silhouette(margin=outline, tissue=tissue, whole=whole, veins=find_veins(picture, tissue))
    removed = np.empty(0, complex)
    if stalk:
        removed = outline.take(np.arange(stalk.first, stalk.last + 1), mode="wrap")
        margin = curves.even(outline.take(np.arange(stalk.last, stalk.first + len(outline) + 1), mode="wrap"))
        whole = curves.filled(margin, cover.shape)
        silhouette = replace(entire, margin=margin, tissue=tissue & whole, whole=whole)
    leaflets = find_leaflets(silhouette)
    axis = find_axis(silhouette, stalk, leaflets.middles)
    if stalk and not _leads_to_base(stalk, axis):
        tip = complex(outline[np.abs(outline - axis.tip).argmin()])
        if abs(stalk.middle[-1] - axis.tip) < stalk.width + 3:
            tip = complex(stalk.middle[0])
        silhouette, axis, stalk, removed = entire, replace(axis, tip=tip), None, removed[:0]
    through = np.clip(2 - 3 * cover, 0, 1) * masks.grow(silhouette.whole, -2)
    pierced = through > 0
    sizes = np.bincount(masks.pieces(pierced)[0][pierced], through[pierced])
    holes = float(sizes[sizes > _PINHOLE].sum())
    partly &= ~masks.scaled(masks.grow(entire.whole, -6), *partly.shape[::-1])
    softness = 1.9 * np.count_nonzero(partly) * zoom / len(outline)
    blur = float(np.hypot(max(_BLUR, 0.5 * zoom), zoom * softness / 2.56))
    lobes = UNLOBED if leaflets.compound else find_lobes(silhouette, axis)
    if not leaflets.compound and may_be_leaflets(silhouette, lobes, leaflets.waisted):
        leaflets = replace(leaflets, sure=False)
    return Blade(
        zoom=zoom,
        picture=picture,
        silhouette=silhouette,
        entire=entire,
        axis=axis,
        leaflets=leaflets,
        lobes=lobes,
        teeth=None if leaflets.compound else find_teeth(silhouette.margin, axis, lobes.sinuses, zoom, blur),
        stalk=stalk,
        removed=removed,
        holes=holes,
        softness=softness,
        blur=blur,
    )


def _leads_to_base(stalk: Stalk, axis: Axis) -> bool:
    """Else it is a long tooth, or the tip."""
    rest = axis.base - stalk.middle[-1]
    return bool(abs(rest) < 15 or abs(np.angle(rest * np.conj(axis.tip - axis.base))) < 1.2)
