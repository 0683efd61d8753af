"""A measured leaf as it is kept for a comparison. Its picture and its embedding are dear, and wait for one."""

from dataclasses import dataclass, field

import numpy as np

from leafapp.arrays import Array
from leafapp.features.kinds import DETAIL_EMBEDDING
from leafapp.model.specimen import unpack
from leafapp.plots.leaf_pictures import LeafPicture
from leafapp.segmentation.cutout import Cutout


@dataclass(frozen=True)
class Appearance:
    picture: LeafPicture  # in pixels of the photo
    vector: Array | None  # for likeness


@dataclass(eq=False)
class UprightLeaf:
    cutout: bytes
    area: float  # in pixels of the photo
    network: bool
    upside_down: bool = False  # it is the cut-out of the same leaf the other way round
    _appearance: Appearance | None = field(default=None, init=False)

    @property
    def is_described(self) -> bool:
        return self._appearance is not None

    def appearance(self) -> Appearance:
        """Kept. Python 3.11's `cached_property` would let only one thread work at a time."""
        if self._appearance is None:
            leaf = unpack(self.cutout)
            if self.upside_down:
                leaf = Cutout(leaf.picture[::-1, ::-1].copy(), leaf.mask[::-1, ::-1].copy())
            vector = DETAIL_EMBEDDING.compute(leaf).astype(np.float32) if self.network else None
            self._appearance = Appearance(LeafPicture.of(leaf, self.area), vector)
        return self._appearance
