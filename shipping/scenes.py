"""Training scenes for the leaf finder: cut leaves on floors, palms and foliage, and pictures with no leaf."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np

from leafapp.arrays import Array, Mask, Rgb
from leafapp.parallel import in_order
from leafapp.photos import drawing
from leafapp.pixels import resize
from leafapp.segmentation import masks, plain
from shipping import sets
from shipping.pasting import as_sprite, paste, random_crop

SIDE = 288
T = TypeVar("T")


@dataclass(frozen=True)
class Scene:
    picture: Rgb
    has_leaf: bool
    main: Mask | None  # None where it is not known
    leaves: Mask | None


class Stage:
    """Holds the leaves and backdrops, and composes a scene from a seed."""

    def __init__(self, data: Path) -> None:
        def read_all(folder: str) -> list[Rgb]:
            return [sets.read(path) for path in sets.for_training(data / folder)]

        self.grounds, self.fields, self.things = (read_all(name) for name in ("backgrounds", "bean_field", "not_leaf"))
        self.unmasked = self.fields + [sets.read(path) for path in sets.photos(data / "tropical_more")]
        kinds = [*sorted((data / "tropical").iterdir()), data / "grapevine"]
        self.kinds = [[leaf for leaf in in_order(_on_paper, sets.photos(kind)[::9]) if leaf] for kind in kinds]
        coffee = sets.for_training(data / "coffee" / "photos")[::3]
        self.kinds += 2 * [
            [(sets.read(path), sets.read(data / f"coffee/masks/{path.stem}.png")[..., 0] > 127) for path in coffee]
        ]
        drawn = [drawing.draw(name, seed) for name in drawing.KINDS for seed in range(4)]
        self.kinds.append([(leaf.photo, leaf.mask) for leaf in drawn])
        self.sprites = [[as_sprite(*leaf) for leaf in kind] for kind in self.kinds]
        self.broad = [kind for kind in self.sprites if np.mean([leaf[..., 3].mean() for leaf in kind]) > 135]

    def scene(self, seed: int) -> Scene:
        rng = np.random.default_rng(seed)
        composers = (self._photographed, self._lying, self._in_foliage, self._leafless, self._in_the_field)
        return composers[rng.choice(5, p=[0.1, 0.3, 0.42, 0.13, 0.05])](rng)

    def _photographed(self, rng: np.random.Generator) -> Scene:
        photo, mask = _pick(_pick(self.kinds, rng), rng)
        window = masks.inside_bars(photo) if rng.random() < 0.5 else masks.around(mask, rng.uniform(0.02, 0.4))
        canvas, mask = resize(photo[window], SIDE, SIDE).astype(np.float32), masks.scaled(mask[window], SIDE, SIDE)
        if rng.random() < 0.4:  # coloured card
            canvas[~mask] *= rng.uniform(0.3, 1.3, 3)
        return Scene(_develop(canvas, rng), True, mask, mask)

    def _lying(self, rng: np.random.Generator) -> Scene:
        canvas, kind, gain = self._ground(rng), _pick(self.sprites, rng), _leaf_gain(rng)
        length = float(np.exp(rng.uniform(np.log(0.17), np.log(1.05))))
        centre = 0.5 + rng.uniform(-0.3, 0.3, 2) * max(0.1, 1 - length)
        others = np.zeros((SIDE, SIDE), bool)
        if rng.random() < 0.15:
            self._paste_thing(canvas, rng.uniform(0, 1, 2), rng.uniform(0.2, 0.6), rng)
        for _ in range(rng.integers(1, 4) if rng.random() < 0.25 and length > 0.3 else 0):
            place = 0.5 + _direction(rng) * rng.uniform(0.3, 0.55)
            others |= paste(canvas, _pick(kind, rng), place, length * rng.uniform(0.5, 0.9), rng, gain=gain)
        stretch = float(np.exp(rng.normal(0, 0.3)))
        main = paste(canvas, _pick(kind, rng), centre, length, rng, gain=gain, stretch=stretch, shading=0.12)
        return Scene(_develop(canvas, rng), True, main, main | others)

    def _in_foliage(self, rng: np.random.Generator) -> Scene:
        in_field = rng.random() < 0.55
        canvas = random_crop(_pick(self.fields, rng), SIDE, rng).astype(np.float32) if in_field else self._ground(rng)
        canvas = cv2.GaussianBlur(canvas, (0, 0), rng.uniform(0.3, 3)) * np.float32(rng.uniform(0.4, 1))
        kind = _pick(self.broad if rng.random() < 0.75 else self.sprites, rng)
        gain, stretch = _leaf_gain(rng), float(np.exp(rng.normal(0, 0.3)))
        length, centre = rng.uniform(0.38, 0.95), 0.5 + rng.normal(0, 0.06, 2)

        def leaf(place: Array, size: float, light: float, squeeze: float) -> Mask:
            tint = gain * light * rng.uniform(0.94, 1.06, 3)
            return paste(canvas, _pick(kind, rng), place, size, rng, gain=tint, stretch=squeeze, shading=0.16)

        def neighbour(near: float, far: float) -> Mask:
            place = centre + _direction(rng) * rng.uniform(near, far) * (0.4 + 0.6 * length)
            squeeze = stretch * np.exp(rng.normal(0, 0.4))
            return leaf(place, length * rng.uniform(0.55, 1.05), rng.uniform(0.65, 1.2), squeeze)

        leaves = np.zeros((SIDE, SIDE), bool)
        for _ in range(rng.integers(0, 6)):
            leaves |= neighbour(0.3, 0.9)
        canvas[:] = cv2.GaussianBlur(canvas, (0, 0), rng.uniform(0.3, 1.5))
        for _ in range(rng.integers(0, 5)):  # stems
            ends = (centre * SIDE + rng.normal(0, SIDE / 2, (2, 2))).astype(int).tolist()
            cv2.line(canvas, ends[0], ends[1], (rng.uniform(70, 160) * rng.uniform([0.8, 0.9, 0.4], 1.1)).tolist(), 3)
        for _ in range(rng.integers(1, 6)):
            leaves |= neighbour(0.35, 0.75)
        main = leaf(centre, length, 1.0, stretch)
        if rng.random() < 0.3:
            front = neighbour(0.6, 0.85)
            main, leaves = masks.largest(main & ~front), leaves | front
        return Scene(_develop(canvas, rng), True, main, None if in_field else leaves | main)

    def _leafless(self, rng: np.random.Generator) -> Scene:
        if rng.random() < 0.65:
            canvas = random_crop(_pick(self.things, rng), SIDE, rng, least=0.6).astype(np.float32)
        else:
            canvas = self._ground(rng)
            if rng.random() < 0.6:
                self._paste_thing(canvas, rng.uniform(0.35, 0.65, 2), rng.uniform(0.3, 0.9), rng)
        nothing = np.zeros((SIDE, SIDE), bool)
        return Scene(_develop(canvas, rng), False, nothing, nothing)

    def _in_the_field(self, rng: np.random.Generator) -> Scene:
        picture = random_crop(_pick(self.unmasked, rng), SIDE, rng, least=0.8)
        return Scene(_develop(picture.astype(np.float32), rng), True, None, None)

    def _ground(self, rng: np.random.Generator) -> Array:
        if rng.random() < 0.2:
            colour = rng.uniform(20, 255, 3) if rng.random() < 0.6 else np.full(3, rng.uniform(150, 300))
            return cv2.resize(
                np.minimum(colour * rng.uniform(0.85, 1, (3, 3, 1)), 255).astype(np.float32), (SIDE, SIDE)
            )
        return random_crop(_pick(self.grounds, rng), SIDE, rng).astype(np.float32)

    def _paste_thing(self, canvas: Array, centre: Array, length: float, rng: np.random.Generator) -> None:
        """A patch of something else, so that a pasted edge is no sign of a leaf."""
        alpha = np.full((128, 128), 255, np.uint8)
        if rng.random() < 0.7:
            alpha = cv2.ellipse(alpha * 0, (64, 64), (63, int(rng.integers(25, 64))), 0, 0, 360, 255, -1)
        patch = random_crop(_pick(self.things, rng), 128, rng, least=0.2)
        paste(canvas, np.dstack([patch, alpha]), centre, length, rng)


def _on_paper(path: Path) -> tuple[Rgb, Mask] | None:
    photo = sets.read(path)
    found = plain.find(photo)
    return (photo, found.mask) if found and found.plain else None


def _pick(items: list[T], rng: np.random.Generator) -> T:
    return items[rng.integers(len(items))]


def _direction(rng: np.random.Generator) -> Array:
    angle = rng.uniform(0, 2 * np.pi)
    return np.array([np.cos(angle), np.sin(angle)])


def _leaf_gain(rng: np.random.Generator) -> Array:
    """Indoor leaves are dark: most are brightened toward daylight, and a few turn red, brown or grey."""
    tint = rng.uniform([0.9, 0.5, 0.7], [1.7, 1, 1.5]) if rng.random() < 0.12 else rng.uniform([0.8, 0.95, 0.6], 1.2)
    return tint * rng.uniform(0.7, 2.0)


def _develop(canvas: Array, rng: np.random.Generator) -> Rgb:
    """What the camera does to the whole scene: white balance, softness, noise."""
    canvas = (
        cv2.GaussianBlur(canvas, (0, 0), rng.uniform(0.3, 1.0)) * rng.uniform(0.9, 1.1, 3) * rng.uniform(0.75, 1.15)
    )
    canvas += rng.normal(0, rng.uniform(0, 4), (SIDE, SIDE, 1))
    return np.clip(canvas, 0, 255).astype(np.uint8)
