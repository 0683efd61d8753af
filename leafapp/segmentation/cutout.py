"""The leaf alone, at one size and on one axis, so that distance, turn and camera resolution drop out."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafapp.arrays import Array, Mask, Rgb
from leafapp.images.pixels import resize
from leafapp.segmentation import masks

SIDE = 448
FILL = 0.94  # of the square, taken by the leaf's longer extent
ELONGATED = 1.45  # from this ratio of axes the long axis is the midrib


@dataclass(frozen=True)
class Cutout:
    """An upright leaf on white, SIDE pixels square."""

    picture: Rgb
    mask: Mask

    @property
    def rgba(self) -> Array:
        return cv2.merge([self.picture, self.mask.astype(np.uint8) * 255])

    @property
    def widened(self) -> tuple[Rgb, Mask]:
        """Without some of the white beside it, so that a narrow leaf is widened when this is made square."""
        width_share = min(1.0, float(self.mask.any(axis=0).sum() / self.mask.any(axis=1).sum()))
        margin = int(SIDE / 2 * (1 - width_share**0.5))
        return self.picture[:, margin : SIDE - margin], self.mask[:, margin : SIDE - margin]

    @classmethod
    def on_white(cls, picture: Rgb, mask: Mask) -> "Cutout":
        white = np.full_like(picture, 255)
        return cls(cv2.copyTo(picture, mask.astype(np.uint8), white), mask)


def cut_out(photo: Rgb, mask: Mask, turn: float = 0.0, *, tip: float | None = None) -> Cutout:
    """Stand the masked leaf on its broad end, or with the direction `tip` up, then turn it by `turn` degrees."""
    window = masks.around(mask, 0.02)
    photo, alpha = photo[window], mask[window].astype(np.uint8) * 255
    angle = np.degrees(tip_direction(mask[window]) if tip is None else tip) + 90 + turn
    rotation = cv2.getRotationMatrix2D((0, 0), angle, 1)[:, :2]
    corners = (
        np.vstack(cv2.findContours(alpha, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]).reshape(-1, 2) @ rotation.T
    )
    low, high = corners.min(axis=0), corners.max(axis=0)
    scale = FILL * SIDE / max(1.0, float((high - low).max()))
    linear = rotation * scale
    offset = (SIDE - 1) / 2 - scale * (low + high) / 2
    if scale < 0.8:  # warping alone would alias
        height, width = alpha.shape
        size = max(1, round(width * scale)), max(1, round(height * scale))
        photo, alpha = resize(photo, *size), resize(alpha, *size)
        linear = linear * [width / size[0], height / size[1]]
    transform = np.column_stack([linear, offset])
    picture = cv2.warpAffine(photo, transform, (SIDE, SIDE), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    alpha = cv2.GaussianBlur(cv2.warpAffine(alpha, transform, (SIDE, SIDE)), (0, 0), max(0.6, 0.5 * scale))
    return Cutout.on_white(picture, alpha >= min(128, int(alpha.max())))


def tip_direction(mask: Mask) -> float:
    """The angle in radians from the leaf's centre to its tip: along the long axis, or the axis of symmetry."""
    y, x = np.nonzero(mask)
    step = max(1, len(x) // 20_000) | 1
    points = (x[::step] - x.mean()) + 1j * (y[::step] - y.mean())
    spread, stretch = np.mean(np.abs(points) ** 2) + 1e-9, np.mean(points**2)
    if (spread + abs(stretch)) > ELONGATED**2 * (spread - abs(stretch)):
        axis = float(np.angle(stretch)) / 2
    else:
        axis = _symmetry_axis(mask, (float(x.mean()), float(y.mean())), float(np.abs(points).max()) + 1)
    along = (points * np.exp(-1j * axis)).real
    return axis if np.mean(along * along * along) >= 0 else axis + np.pi


def _symmetry_axis(mask: Mask, centre: tuple[float, float], radius: float) -> float:
    """A ring convolved with itself peaks at twice the angle of its mirror line."""
    flags = cv2.INTER_LINEAR | cv2.WARP_FILL_OUTLIERS
    rings = cv2.warpPolar(mask.astype(np.float32), (48, 360), centre, radius, flags)
    overlap = np.fft.irfft(np.fft.rfft(rings, axis=0) ** 2 @ np.arange(48))
    return float(np.radians(overlap.argmax() / 2))
