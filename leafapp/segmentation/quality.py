"""What is wrong with a photo, measured on its leaf. The limits were set on `tropical` and `other_people`."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafapp.arrays import Mask, Rgb
from leafapp.pixels import shrink
from leafapp.segmentation import masks


@dataclass(frozen=True)
class Quality:
    extent: int  # the leaf's longer side in pixels
    brightness: float  # of the leaf, 0 to 255
    sharpness: float  # how much of its steepest edges a slight blur takes away, 0 to 1

    @property
    def flaws(self) -> list[str]:
        checks = {"dark": self.brightness < 38, "small": self.extent < 170, "blurred": self.sharpness < 0.2}
        return [flaw for flaw, present in checks.items() if present]

    @property
    def hopeless(self) -> bool:
        """Worse than any changed copy, so no calibration speaks for it."""
        return self.brightness < 14 or self.extent < 56 or self.sharpness < 0.07


def assess(photo: Rgb, mask: Mask) -> Quality:
    extent = max(mask[masks.around(mask)].shape)
    window = masks.around(mask, 0.04)
    crop = shrink(photo[window], 320)
    leaf = masks.scaled(mask[window], *crop.shape[1::-1])
    leaf = leaf if leaf.any() else ~leaf
    near, grey = masks.grow(leaf, 2), cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY).astype(np.float32)
    sharp, soft = (
        np.quantile(np.hypot(cv2.Sobel(picture, -1, 1, 0), cv2.Sobel(picture, -1, 0, 1))[near], 0.98)
        for picture in (grey, cv2.GaussianBlur(grey, (0, 0), 1.6))
    )
    return Quality(
        extent, float(np.maximum.reduce(cv2.split(crop))[leaf].mean()), float(1 - (soft + 1e-6) / (sharp + 1e-6))
    )
