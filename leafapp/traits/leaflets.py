"""Leaflets: broad parts of a leaf that hang together by stalks alone.

Lengths are pixels of the standard size (`blade.SIZE`). The limits were set on drawn leaves, `tropical` and `uci_leaf`.
"""

from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np

from leafapp.arrays import Array, Mask
from leafapp.segmentation import curves, masks
from leafapp.segmentation.curves import smooth
from leafapp.traits.axis import ELONGATED, Silhouette

_STALKED, _TOUCHING = 0.2, 0.7  # a part's neck ÷ its breadth. The lobes of cassava lie between the two
_SOLID = 0.86  # a leaf that fills more of its hull is in one piece


@dataclass(frozen=True)
class Leaflets:
    middles: Array  # of those that were told apart; none for a simple leaf
    sure: bool  # that there are no others
    waisted: int = 0  # the broad parts of a simple leaf that narrow toward its base, as cassava's lobes do

    @property
    def compound(self) -> bool:
        return len(self.middles) > 0


def find_leaflets(silhouette: Silhouette) -> Leaflets:
    margin, none = silhouette.margin, np.empty(0, complex)
    area = np.count_nonzero(silhouette.tissue)
    if area > _SOLID * curves.area(margin[curves.hull(margin)]):
        return Leaflets(none, sure=True)
    middles, radii, necks = _parts(silhouette.tissue)
    stalked = np.count_nonzero((necks < _STALKED) & (radii > 0.45 * radii.max())) > 1
    holes = silhouette.holes
    if len(middles) < 3:
        halved = len(middles) == 2 and necks[1] < 2 * _STALKED and radii[1] > 0.6 * radii[0]
        return Leaflets(none, sure=not (stalked or halved or _latticed(holes)))
    slender = area / (np.pi * np.square(radii).sum())  # about a leaflet's length ÷ width, if each part is one
    threefold = len(middles) == 3 and radii.min() > 0.65 * radii.max() and slender < 2.6
    # Leaflets that touch have no thin neck, but they close the gap beside their stalks into a hole.
    if not stalked and not (threefold and holes and np.median(necks) < 0.47 and necks.max() < 0.62):
        pierced = _latticed(holes) or (holes and curves.moments(margin)[2] > ELONGATED)
        return Leaflets(none, sure=not pierced, waisted=len(middles))
    radius = float(np.median(radii))
    pointed = curves.turning(smooth(margin, 0.4 * radius), round(1.3 * radius) + 1) > 1.3
    points = np.count_nonzero(pointed & ~np.roll(pointed, 1))
    return Leaflets(middles, sure=bool(threefold or (necks.max() < 0.45 and slender < 6 and points < len(radii) + 3)))


def _latticed(holes: list[Array]) -> bool:
    """Whether holes lie side by side with only a stalk between them, as under leaflets that overlap."""
    return sum(np.abs(one[::3, None] - other[::3]).min() < 8 for one, other in combinations(holes, 2)) > 2


def _parts(tissue: Mask) -> tuple[Array, Array, Array]:
    """Each broad part's middle and radius, and that of the neck which leads to a broader one, as a share of its own."""
    depth = cv2.dilate(masks.depth(np.pad(tissue, 1)), np.ones((2, 2), np.uint8))[1::2, 1::2]
    y, x = np.nonzero((depth == cv2.dilate(depth, np.ones((7, 7), np.uint8))) & (depth > 0.3 * depth.max()))
    order = np.argsort(-depth[y, x], kind="stable")
    y, x, necks = y[order], x[order], np.zeros(len(y))
    for level in depth.max() * np.geomspace(0.07, 0.9, 20):
        labels = cv2.connectedComponents((depth > level).astype(np.uint8))[1][y, x]
        joined = labels > 0
        joined[np.unique(labels, return_index=True)[1]] = False
        necks[joined] = level
    radii = depth[y, x]
    apart = necks < _TOUCHING * radii
    apart &= radii > 0.5 * np.median(radii[apart])
    return 2 * (x + 1j * y)[apart], radii[apart], (necks / radii)[apart]
