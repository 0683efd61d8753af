"""What the veins say of a leaf's axis: where they fan out from, and which way they lean."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafapp.arrays import Array, Mask, Rgb, median
from leafapp.segmentation import curves, masks
from leafapp.segmentation.masks import Window

_POOL = 2  # hubs are sought at half the standard size
_RAY = 31  # pooled pixels, a quarter of the root of the leaf's area
_DIRECTIONS = 64


@dataclass(frozen=True)
class Veins:
    lines: Array  # (height, width, 2): at each pixel the doubled angle of a line through it, as a vector up to 1 long
    relief: Array  # brightness less that of the surroundings, in units of the leaf's own grain

    def along(self, start: Array | complex, stop: Array, steps: int = 48) -> Array:
        """For each straight path, how well veins follow it, from -1 to 1."""
        start = np.broadcast_to(start, stop.shape)
        lines = curves.sample(self.lines, start[:, None] + (stop - start)[:, None] * np.linspace(0, 1, steps))
        return (lines.view(np.complex64).mean(axis=(1, 2)) * np.exp(-2j * np.angle(stop - start))).real

    def fan(self, places: Array) -> Array:
        """For each place, how well long veins run out from it: the mean of the third to fifth best."""
        ways = np.exp(2j * np.pi * np.arange(144) / 144)
        starts = np.repeat(places, len(ways))
        ways = np.tile(ways, len(places))
        rays = self.along(starts + 5 * ways, starts + 95 * ways, 30).reshape(len(places), -1)
        rays -= np.median(rays, axis=1, keepdims=True)
        nearby = np.maximum.reduce([np.roll(rays, shift, axis=1) for shift in range(-7, 8)])
        peaks = np.where(rays == nearby, rays, 0)
        return np.sort(peaks, axis=1)[:, -5:-2].mean(axis=1)

    def sweep_back(self, place: complex, toward: complex) -> float:
        """How well a vein runs sideways or backward from a place, on the side where it runs worse."""
        angles = np.radians(np.arange(75, 155, 2.5))
        ways = np.exp(1j * (np.angle(toward - place) + np.concatenate([angles, -angles])))
        return float(self.along(place + 5 * ways, place + 60 * ways).reshape(2, -1).max(axis=1).min())


def find_veins(picture: Rgb, mask: Mask) -> Veins:
    """Lines lighter or darker than the blade, from the Hessian of its brightness."""
    inside = masks.depth(mask)
    weight = (inside > 2).astype(np.float32)
    light = np.log(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32) + 12)
    around = cv2.blur(light * weight, (11, 11)) / (cv2.blur(weight, (11, 11)) + 1e-4)
    relief = (light - around) * weight
    smooth = cv2.GaussianBlur(relief, (0, 0), 1.0)
    xx, yy, xy = (cv2.Sobel(smooth, -1, *order, scale=0.25) for order in ((2, 0), (0, 2), (1, 1)))
    sign = np.sign(xx + yy) * (inside > 3)
    real, imaginary = (yy - xx) * sign, -2 * xy * sign
    strength = cv2.magnitude(real, imaginary)
    grain = median(strength[mask]) + 0.001
    scale = 1 / (strength + 3 * grain)
    return Veins(cv2.merge([real * scale, imaginary * scale]), smooth / grain)


def hubs(veins: Veins, window: Window) -> Array:
    """At each pixel of a window, how clearly five veins fan out from it, as in a palmate leaf. Zero elsewhere."""
    height, width = veins.relief[window].shape
    lines = cv2.resize(veins.lines[window], (width // _POOL + 1, height // _POOL + 1), interpolation=cv2.INTER_AREA)
    real, imaginary = cv2.split(lines)
    strength = 2 * cv2.magnitude(real, imaginary)
    rays = np.zeros((_DIRECTIONS, *real.shape), np.float32)
    for index in range(_DIRECTIONS // 2):
        way = complex(np.exp(2j * np.pi * index / _DIRECTIONS))
        agreement = np.maximum(cv2.addWeighted(real, 3 * (way**2).real, imaginary, 3 * (way**2).imag, 0) - strength, 0)
        sums = agreement - cv2.blur(agreement, (7, 7))
        for reach in (1, 2, 4, 8, 16):  # each doubling adds the sum that starts where the last one ended
            _add_shifted(sums, sums, way * reach)
        _add_shifted(rays[index], sums, 2 * way)
        _add_shifted(rays[index + _DIRECTIONS // 2], sums, -(_RAY + 2) * way)
    best = [np.zeros_like(real) for _ in range(6)]
    for first in range(0, _DIRECTIONS, 4):  # a vein counts once: in the sector where it peaks
        sector = rays[first : first + 4].max(axis=0)
        sector *= sector >= np.maximum(rays[first - 1], rays[(first + 4) % _DIRECTIONS])
        for rank, held in enumerate(best):
            best[rank], sector = np.maximum(held, sector), np.minimum(held, sector)
    score = np.zeros_like(veins.relief)
    pooled = cv2.GaussianBlur(sum(best[2:]) / (4 * _RAY), (0, 0), 0.8)
    score[window] = cv2.resize(pooled, (width, height), interpolation=cv2.INTER_CUBIC)
    return score


def _add_shifted(total: Array, plane: Array, by: complex) -> None:
    """Add to each pixel the value found about `by` away from it."""
    height, width = plane.shape
    x, y = min(max(round(by.real), -width), width), min(max(round(by.imag), -height), height)
    total[max(0, -y) : height - max(0, y), max(0, -x) : width - max(0, x)] += plane[
        max(0, y) : height - max(0, -y), max(0, x) : width - max(0, -x)
    ]
