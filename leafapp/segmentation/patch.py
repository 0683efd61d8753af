"""A mask kept within its own bounding box, so that a sheet of a hundred leaves costs no more than one of one."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from leafapp.arrays import Array, Mask
from leafapp.segmentation import masks


@dataclass(frozen=True, eq=False)
class Patch:
    mask: Mask
    origin: complex  # of its top left pixel in the picture, x + iy

    @classmethod
    def of(cls, mask: Mask, origin: complex = 0) -> "Patch":
        rows, columns = masks.around(mask) if mask.any() else (slice(0, 1), slice(0, 1))
        return cls(mask[rows, columns], origin + complex(columns.start, rows.start))

    @classmethod
    def within(cls, window: masks.Window, mask: Mask) -> "Patch":
        return cls.of(mask, masks.origin(window))

    @classmethod
    def pieces(cls, mask: Mask, least: float = 1) -> list["Patch"]:
        """The connected pieces of at least so many pixels."""
        _, labels, boxes, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
        return [
            cls(labels[y : y + height, x : x + width] == label, complex(x, y))
            for label, (x, y, width, height, area) in enumerate(boxes.tolist())
            if label and area >= least
        ]

    @property
    def window(self) -> masks.Window:
        x, y = int(self.origin.real), int(self.origin.imag)
        return slice(y, y + self.mask.shape[0]), slice(x, x + self.mask.shape[1])

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.mask))

    @cached_property
    def breadth(self) -> float:
        """The diameter of the largest disc inside."""
        return 2 * float(masks.depth(np.pad(self.mask, 1)).max())

    @cached_property
    def outline(self) -> Array:
        """Complex points of the picture."""
        return masks.outline(self.mask) @ [1, 1j] + self.origin

    def around(self, margin: int, shape: tuple[int, ...] = (2**30, 2**30)) -> masks.Window:
        """Its window, wider by so many pixels, within a picture of that shape if one is given."""
        rows, columns = (
            slice(max(0, part.start - margin), min(size, part.stop + margin))
            for part, size in zip(self.window, shape, strict=False)
        )
        return rows, columns

    def over(self, window: masks.Window) -> Mask:
        """As a mask of another window."""
        rows, columns = window
        move = np.array([[1, 0, self.origin.real - columns.start], [0, 1, self.origin.imag - rows.start]])
        size = columns.stop - columns.start, rows.stop - rows.start
        return cv2.warpAffine(self.mask.astype(np.uint8), move, size, flags=cv2.INTER_NEAREST) > 0

    def whole(self, shape: tuple[int, ...]) -> Mask:
        """As a mask of the whole picture."""
        return masks.union(shape, [(self.window, self.mask)])

    def meets(self, window: masks.Window) -> bool:
        return all(a.start < b.stop and b.start < a.stop for a, b in zip(self.window, window, strict=True))

    def shares(self, other: "Patch") -> float:
        """How much of the smaller of the two lies in both."""
        if not self.meets(other.window):
            return 0
        return np.count_nonzero(self.over(other.window) & other.mask) / max(1, min(self.area, other.area))

    def iou(self, other: "Patch") -> float:
        both = self.shares(other) * min(self.area, other.area)
        return both / max(1, self.area + other.area - both)

    def moved(self, by: complex) -> "Patch":
        return Patch(self.mask, self.origin + by)

    def resized(self, old: tuple[int, ...], new: tuple[int, ...]) -> "Patch":
        """In a resized copy of its picture, given both shapes."""
        rows, columns = (
            slice(round(part.start * after / before), round(part.stop * after / before))
            for part, before, after in zip(self.window, old, new, strict=False)
        )
        size = max(1, columns.stop - columns.start), max(1, rows.stop - rows.start)
        return Patch.within((rows, columns), masks.scaled(self.mask, *size))

    def at_frame(self, shape: tuple[int, ...]) -> int:
        """How many of its pixels lie on the edge of a picture of that shape."""
        (rows, columns), mask = self.window, self.mask
        sides = mask[0], mask[-1], mask[:, 0], mask[:, -1]
        reached = rows.start == 0, rows.stop == shape[0], columns.start == 0, columns.stop == shape[1]
        return sum(int(np.count_nonzero(side)) for side, on_edge in zip(sides, reached, strict=True) if on_edge)

    def prominence(self, shape: tuple[int, ...]) -> float:
        """Large, whole and near the middle."""
        middle = self.origin + complex(*self.mask.shape[::-1]) / 2
        off_centre = np.hypot(middle.real / shape[1] - 0.5, middle.imag / shape[0] - 0.5)
        return self.area * float(np.exp(-6 * off_centre**2)) * (0.3 if self.at_frame(shape) > self.area**0.5 / 4 else 1)
