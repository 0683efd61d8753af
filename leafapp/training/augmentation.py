"""Augmentation: the same leaf as another person, camera or day would show it."""

import cv2
import numpy as np

from leafapp.arrays import Array, Mask, Rgb
from leafapp.images.pixels import resize
from leafapp.segmentation import masks
from leafapp.segmentation.cutout import SIDE, Cutout, cut_out


def augment_cutout(cutout: Cutout, rng: np.random.Generator) -> Cutout:
    """Other light, lens and angle, and now and then a finder's mistake."""
    picture = _lens(_light(_bleed(cutout), rng), rng)
    mask = cutout.mask
    if rng.random() < 0.45:
        picture, mask = _mask_error(picture, mask, rng)
    picture, mask = _tilt(picture, mask, rng)
    if np.count_nonzero(mask) < 50:
        return cutout
    turn = rng.uniform(0, 360) if _is_round(cutout) and rng.random() < 0.5 else 180.0 * (rng.random() < 0.25)
    return cut_out(picture, mask, turn)


def turned_over(cutout: Cutout, rng: np.random.Generator) -> Cutout:
    """Mirrored, and stood on another end."""
    turn = rng.uniform(60, 300) if _is_round(cutout) else 180.0
    return cut_out(np.ascontiguousarray(_bleed(cutout)[:, ::-1]), np.ascontiguousarray(cutout.mask[:, ::-1]), turn)


def _is_round(cutout: Cutout) -> bool:
    """Which end of a round leaf is up is often a toss-up."""
    return bool(cutout.mask.any(axis=0).mean() > 0.7)


def augment_photo(photo: Rgb, rng: np.random.Generator) -> Rgb:
    """The same for a whole photo, which is what the two published methods read."""
    height, width = photo.shape[:2]
    pose = cv2.getRotationMatrix2D((width / 2, height / 2), rng.normal(0, 25), rng.uniform(0.75, 1.15))
    return _lens(_light(cv2.warpAffine(photo, pose, (width, height), borderMode=cv2.BORDER_REPLICATE), rng), rng)


def _bleed(cutout: Cutout) -> Rgb:
    """The leaf's colours spread over the white, so that blurring leaves no pale rim."""
    small = resize(cv2.copyTo(cutout.rgba, cutout.mask.astype(np.uint8)), 56, 56).astype(np.float32)
    small = cv2.GaussianBlur(small, (0, 0), 1.5)
    beyond = resize((255 * small[..., :3] / (small[..., 3:] + 1e-3)).astype(np.uint8), SIDE, SIDE)
    return cv2.copyTo(cutout.picture, cutout.mask.astype(np.uint8), beyond)


def _light(picture: Rgb, rng: np.random.Generator) -> Rgb:
    """Exposure, white balance, saturation, contrast and uneven light."""
    height, width = picture.shape[:2]
    saturation = np.exp(rng.normal(0.08, 0.28))
    mix = saturation * np.eye(3) + (1 - saturation) * np.array([0.3, 0.59, 0.11])
    gains = np.exp(rng.normal(0.1, 0.27) + rng.normal(0, [0.11, 0.03, 0.17]))
    values = cv2.transform(picture, mix * gains[:, None])
    cells = int(rng.integers(2, 6))
    uneven = np.exp(rng.normal(0, rng.uniform(0, 0.22), (cells, cells, 1))).repeat(3, axis=2).astype(np.float32)
    values = cv2.multiply(values, cv2.resize(uneven, (width, height)), dtype=cv2.CV_8U)
    curve = 100 * (np.arange(256) / 100) ** np.exp(rng.normal(0.05, 0.2))
    return cv2.LUT(values, np.clip(curve, 0, 255).astype(np.uint8))


def _lens(picture: Rgb, rng: np.random.Generator) -> Rgb:
    """Low resolution, blur or sharpening, with noise and compression."""
    height, width = picture.shape[:2]
    luck = rng.random()
    if luck < 0.3:
        scale = rng.uniform(0.2, 0.7)
        picture = resize(picture, max(1, round(width * scale)), max(1, round(height * scale)))
    elif luck < 0.5:
        picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.7, 3))
    if rng.random() < 0.45:
        amount = rng.uniform(0.4, 2)
        picture = cv2.addWeighted(picture, 1 + amount, cv2.GaussianBlur(picture, (0, 0), rng.uniform(1, 4)), -amount, 0)
    if rng.random() < 0.4:
        noise = rng.standard_normal((*picture.shape[:2], 1), np.float32) * rng.uniform(0, 5)
        noisy = np.clip(picture + noise, 0, 255).astype(np.uint8)
        _, data = cv2.imencode(".jpg", noisy, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 95))])
        picture = np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR))
    return resize(picture, width, height)


def _mask_error(picture: Rgb, mask: Mask, rng: np.random.Generator) -> tuple[Rgb, Mask]:
    """Smoothed teeth, a rim of shadow, a bite, a lost end, or a stalk that was kept."""
    kind = rng.integers(5)
    edge = masks.outline(mask)
    marks = np.zeros(mask.shape, np.uint8)
    if kind == 0:
        wobble = resize(rng.normal(0.5, 0.08, (12, 12)).astype(np.float32), SIDE, SIDE)
        return picture, cv2.GaussianBlur(mask.astype(np.float32), (0, 0), rng.uniform(2, 6)) > wobble
    if kind == 1:
        rim = np.roll(mask, tuple(rng.integers(-7, 8, 2)), (0, 1)) & ~mask
        return np.where(
            rim[..., None], (rng.uniform(20, 130) * rng.uniform(0.8, 1.2, 3)).astype(np.uint8), picture
        ), mask | rim
    if kind == 2:
        radius = int(rng.uniform(0.05, 0.2) * np.sqrt(mask.sum()))
        cv2.circle(marks, edge[rng.integers(len(edge))].tolist(), radius, 1, -1)
    elif kind == 3:
        end = int(SIDE * rng.uniform(0.06, 0.16))
        marks[slice(0, end) if rng.random() < 0.5 else slice(-end, None)] = 1
    else:
        base = edge[edge[:, 1].argmax()]
        stalk = cv2.line(
            marks, (base - [0, 12]).tolist(), [int(base[0] + rng.normal(0, 6)), SIDE], 1, int(rng.integers(4, 10))
        )
        return picture, mask | (stalk > 0)
    return picture, mask & (marks == 0)


def _tilt(picture: Rgb, mask: Mask, rng: np.random.Generator) -> tuple[Rgb, Mask]:
    """Seen at a slant, and mirrored half of the time."""
    squeeze = np.exp(-abs(rng.normal(0, 0.35 if rng.random() < 0.4 else 0.1)))
    turn: Array = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 180), 1)[:, :2]
    view = np.eye(3)
    view[:2, :2] = np.diag([squeeze * rng.choice([-1, 1]), 1]) @ turn
    view[2, :2] = rng.normal(0, 0.1 / SIDE, 2)
    side = int(1.3 * SIDE)
    centre, back = np.eye(3), np.eye(3)
    centre[:2, 2], back[:2, 2] = -SIDE / 2, side / 2
    layers = Cutout(picture, mask).rgba
    seen = cv2.warpPerspective(layers, back @ view @ centre, (side, side), flags=cv2.INTER_CUBIC)
    return cv2.cvtColor(seen, cv2.COLOR_RGBA2RGB), seen[..., 3] > 127
