"""Training scenes for the leaf finder: leaves on floors, lawns, sheets, palms and plants, and pictures with no leaf."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np

from leafapp.arrays import Array, Mask, Rgb
from leafapp.parallel import in_order
from leafapp.photos import drawing
from leafapp.pixels import resize, shrink
from leafapp.segmentation import masks, plain
from leafapp.segmentation.cutout import cut_out
from shipping import props, sets
from shipping.pasting import as_sprite, paste, random_crop, with_holes, with_spots

SIDE = 352
T = TypeVar("T")
Masked = tuple[Rgb, Mask]


@dataclass(frozen=True)
class Scene:
    picture: Rgb
    subjects: tuple[Mask, ...] | None  # the main leaf, then others that could as well be; None where it is not known
    leaves: Mask | None  # every leaf, half-hidden neighbours too


class Stage:
    """Holds the leaves and backdrops, and composes a scene from a seed."""

    def __init__(self, data: Path) -> None:
        def read_all(folder: str, prefix: str = "") -> list[Rgb]:
            files = sets.for_training(data / folder)
            return [shrink(sets.read(path), 640) for path in files if path.name.startswith(prefix)]

        def on_paper(folder: Path, step: int) -> list[Masked]:
            return [leaf for leaf in in_order(_on_paper, sets.photos(folder)[::step]) if leaf]

        self.grounds, self.fields, self.things = (read_all(name) for name in ("backgrounds", "bean_field", "not_leaf"))
        self.lawns = [each for each in read_all("backgrounds", "ground") if is_green(each)]
        self.hands = [props.hand(shrink(each, 256)) for each in read_all("backgrounds", "hands")]
        self.unmasked = [shrink(sets.read(path), SIDE) for path in sets.photos(data / "tropical_more")[1::3]]
        self.on_plant = [(sets.read(path), sets.mask_of(path)) for path in sets.on_plant(data, aside=False)]
        coffee = [(sets.read(path), sets.mask_of(path)) for path in sets.for_training(data / "coffee" / "photos")[::3]]
        drawn = [drawing.draw(name, seed) for name in drawing.KINDS for seed in range(4)]
        vines, more = on_paper(data / "grapevine", 6), sorted((data / "tropical_more").iterdir())
        kinds = [on_paper(kind, 9) for kind in sorted((data / "tropical").iterdir())]
        kinds += [on_paper(kind, 3) for kind in more]
        kinds += [*2 * [coffee], *2 * [[(leaf.photo, leaf.mask) for leaf in drawn]], *4 * [vines]]
        self.kinds = [kind for kind in kinds if kind]
        self.sprites = [[_upright(*leaf) for leaf in kind] for kind in [*self.kinds, self.on_plant]]
        self.broad = [kind for kind in self.sprites if np.mean([leaf[..., 3].mean() for leaf in kind]) > 135]
        self.lobed = [kind for kind in self.sprites if np.mean([_solidity(leaf) for leaf in kind]) < 0.86]

    def scene(self, seed: int) -> Scene:
        rng = np.random.default_rng(seed)
        shares = {
            self._photographed: 0.15,
            self._lying: 0.17,
            self._on_a_lawn: 0.11,
            self._on_a_sheet: 0.17,
            self._in_foliage: 0.14,
            self._on_the_plant: 0.08,
            self._leafless: 0.13,
            self._unmasked: 0.05,
        }
        return list(shares)[rng.choice(len(shares), p=list(shares.values()))](rng)

    def touching(self, seed: int) -> Scene:
        """Two leaves that touch or overlap, mostly of one kind and in one light, which is the hardest to part."""
        rng = np.random.default_rng(seed)
        ground = _plain_ground(rng) if rng.random() < 0.7 else self._ground(rng)
        kind, gain = _pick(self.lobed if rng.random() < 0.25 else self.sprites, rng), _leaf_gain(rng)
        length, stretch = rng.uniform(0.3, 0.65), float(np.exp(rng.normal(0, 0.2)))
        kinds = kind, kind if rng.random() < 0.7 else _pick(self.sprites, rng)
        for _ in range(20):
            canvas, middle, heading = ground.copy(), 0.5 + rng.normal(0, 0.05, 2), rng.uniform(0, 360)
            step = _direction(rng) * length * rng.uniform(0.08, 0.42)
            under, over = (
                paste(
                    canvas,
                    _pick(each, rng),
                    middle + side * step,
                    length * rng.uniform(0.85, 1.1),
                    rng,
                    gain=gain,
                    stretch=stretch,
                    angle=heading + rng.normal(0, 40),
                    shadow=rng.choice([0, 0.3, 0.65]),
                )
                for each, side in zip(kinds, (-1, 1), strict=True)
            )
            if 0 < (under & over).sum() < 0.3 * min(under.sum(), over.sum()):
                return Scene(
                    _develop(canvas, rng), tuple(sorted([under & ~over, over], key=_prominence)[::-1]), under | over
                )
        return self._lying(rng)

    def _photographed(self, rng: np.random.Generator) -> Scene:
        photo, mask = _pick(_pick(self.kinds, rng), rng)
        window = masks.inside_bars(photo) if rng.random() < 0.6 else masks.around(mask, rng.uniform(0.02, 0.4))
        canvas, mask = _turned(photo[window], mask[window], rng)
        if rng.random() < 0.3:  # coloured card
            canvas = np.where(mask[..., None], canvas, canvas * rng.uniform(0.3, 1.3, 3).astype(np.float32))
        return Scene(_develop(canvas, rng), (mask,), mask)

    def _on_the_plant(self, rng: np.random.Generator) -> Scene:
        photo, mask = _pick(self.on_plant, rng)
        side = len(mask)
        pose = cv2.getRotationMatrix2D((side / 2, side / 2), rng.normal(0, 15), rng.uniform(0.7, 1.2))
        pose[:, 2] += rng.normal(0, 0.04 * side, 2)
        photo = cv2.warpAffine(photo, pose, mask.shape[::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
        canvas, mask = _turned(photo, cv2.warpAffine(mask.astype(np.uint8), pose, mask.shape[::-1]) > 0, rng)
        return Scene(_develop(canvas * rng.uniform(0.8, 1.15, 3).astype(np.float32), rng), (mask,), None)

    def _lying(self, rng: np.random.Generator) -> Scene:
        canvas, kind = self._ground(rng), _pick(self.sprites, rng)
        length = float(np.exp(rng.uniform(np.log(0.12), np.log(1.1))))
        centre = 0.5 + rng.uniform(-0.36, 0.36, 2) * (1.3 if rng.random() < 0.12 else max(0.1, 1 - length))
        for _ in range(rng.integers(1, 3) if rng.random() < 0.35 else 0):
            self._paste_prop(canvas, rng.uniform(0, 1, 2), rng)
        main = _paste_leaf(canvas, kind, centre, length, rng, _leaf_gain(rng), float(np.exp(rng.normal(0, 0.25))))
        if rng.random() < 0.08:  # held by its edge
            main &= ~paste(canvas, _pick(self.hands, rng), centre + _direction(rng) * (0.35 + 0.5 * length), 1, rng)
        return Scene(_develop(canvas, rng), (main,), main)

    def _on_a_lawn(self, rng: np.random.Generator) -> Scene:
        canvas, kind = self._lawn(rng), _pick(self.lobed if rng.random() < 0.75 else self.sprites, rng)
        gain = rng.uniform([0.85, 0.95, 0.75], 1.15) * rng.uniform(0.85, 1.6)
        length, stretch = rng.uniform(0.35, 0.9), float(np.exp(rng.normal(0, 0.18)))
        main = _paste_leaf(canvas, kind, 0.5 + rng.normal(0, 0.06, 2), length, rng, gain, stretch)
        return Scene(_develop(canvas, rng), (main,), main)

    def _on_a_sheet(self, rng: np.random.Generator) -> Scene:
        """Several leaves, laid apart or touching, with what people put beside them."""
        canvas = _plain_ground(rng) if rng.random() < 0.55 else self._ground(rng)
        for _ in range(rng.integers(0, 3)):
            self._paste_prop(canvas, 0.5 + _direction(rng) * rng.uniform(0.33, 0.5), rng)
        count = int(rng.choice([2, 2, 2, 2, 3, 3, 4, 6, 9]))
        length, stretch = rng.uniform(0.4, 0.85) / count**0.5, float(np.exp(rng.normal(0, 0.22)))
        kind, gain, mixed, touching = _pick(self.sprites, rng), _leaf_gain(rng), rng.random() < 0.4, rng.random() < 0.5
        places, laid = [0.5 + rng.uniform(-0.6, 0.6, 2) * (0.5 - length / 2)], list[Mask]()
        for _ in range(8 * count):
            trial, size = canvas.copy(), length * rng.uniform(0.75, 1.2)
            step = length * (rng.uniform(0.25, 0.9) if touching else rng.uniform(0.7, 1.5))
            place = _pick(places, rng) + _direction(rng) * step if laid else places[0]
            if np.abs(place - 0.5).max() > 0.52 - 0.4 * size:
                continue
            mask = _paste_leaf(trial, _pick(self.sprites, rng) if mixed else kind, place, size, rng, gain, stretch)
            hidden = [np.count_nonzero(mask & each) / max(1, min(int(mask.sum()), int(each.sum()))) for each in laid]
            if max(hidden, default=0) <= (0.25 if touching else 0):
                canvas, laid, places = trial, [*(each & ~mask for each in laid), mask], [*places, place]
            if len(laid) == count:
                break
        laid.sort(key=_prominence, reverse=True)
        return Scene(_develop(canvas, rng), tuple(laid), np.any([np.zeros((SIDE, SIDE), bool), *laid], axis=0))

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
        for _ in range(rng.integers(1, 5)):
            leaves |= neighbour(0.3, 0.9)
        canvas[:] = cv2.GaussianBlur(canvas, (0, 0), rng.uniform(0.3, 1.5))
        for _ in range(rng.integers(0, 5)):  # stems
            ends = (centre * SIDE + rng.normal(0, SIDE / 2, (2, 2))).astype(int).tolist()
            cv2.line(canvas, ends[0], ends[1], (rng.uniform(70, 160) * rng.uniform([0.8, 0.9, 0.4], 1.1)).tolist(), 3)
        for _ in range(rng.integers(2, 6)):
            leaves |= neighbour(0.35, 0.75)
        main = leaf(centre, length, 1.0, stretch)
        if rng.random() < 0.3:
            front = neighbour(0.6, 0.85)
            main, leaves = masks.largest(main & ~front), leaves | front
        return Scene(_develop(canvas, rng), (main,), None if in_field else leaves | main)

    def _leafless(self, rng: np.random.Generator) -> Scene:
        if rng.random() < 0.6:
            canvas = random_crop(_pick(self.things, rng), SIDE, rng, least=0.6).astype(np.float32)
            if rng.random() < 0.4:  # there are few such photos, so they are also seen in other colours
                canvas = np.ascontiguousarray(canvas[:, ::-1, rng.permutation(3)])
        else:
            canvas = self._ground(rng)
            if rng.random() < 0.65:
                self._paste_prop(canvas, rng.uniform(0.35, 0.65, 2), rng)
        return Scene(_develop(canvas, rng), (), np.zeros((SIDE, SIDE), bool))

    def _unmasked(self, rng: np.random.Generator) -> Scene:
        picture = random_crop(_pick(self.fields if rng.random() < 0.4 else self.unmasked, rng), SIDE, rng, least=0.8)
        return Scene(_develop(picture.astype(np.float32), rng), None, None)

    def _ground(self, rng: np.random.Generator) -> Array:
        luck = rng.random()
        if luck < 0.2:
            return _plain_ground(rng)
        if luck < 0.26:
            return self._lawn(rng)
        canvas = random_crop(_pick(self.grounds, rng), SIDE, rng).astype(np.float32)
        if luck < 0.42:
            props.lay_paper(canvas, rng)
        return canvas

    def _lawn(self, rng: np.random.Generator) -> Array:
        if rng.random() < 0.45:
            return (random_crop(_pick(self.lawns, rng), SIDE, rng) * rng.uniform(0.75, 1.2, 3)).astype(np.float32)
        return props.lawn(random_crop(_pick(self.grounds, rng), SIDE, rng, least=0.7).astype(np.float32), rng)

    def _paste_prop(self, canvas: Array, centre: Array, rng: np.random.Generator) -> None:
        """Something else, so that a pasted edge is no sign of a leaf."""
        alpha = cv2.ellipse(np.zeros((128, 128), np.uint8), (64, 64), (63, int(rng.integers(25, 80))), 0, 0, 360, 1, -1)
        scrap = np.dstack([random_crop(_pick(self.things, rng), 128, rng, least=0.2), 255 * alpha])
        choices = [
            (props.ruler(rng), 0.9),
            (props.label(rng), 0.35),
            (props.marker(rng), 0.25),
            (_pick(self.hands, rng), 1.0),
            (scrap, 0.7),
        ]
        sprite, longest = _pick(choices, rng)
        paste(canvas, sprite, centre, longest * rng.uniform(0.4, 1), rng)


def is_green(ground: Rgb) -> bool:
    return bool(np.mean(2.0 * ground[..., 1] - ground[..., 0] - ground[..., 2]) > 15)


def _on_paper(path: Path) -> Masked | None:
    photo = shrink(sets.read(path), 640)
    found = plain.find(photo)
    return (photo, found.mask) if found and found.plain and not found.crowded else None


def _upright(photo: Rgb, mask: Mask) -> Array:
    cutout = cut_out(photo, mask)
    return as_sprite(cutout.picture, cutout.mask)


def _solidity(sprite: Array) -> float:
    mask = sprite[..., 3] > 127
    return float(mask.sum() / cv2.contourArea(cv2.convexHull(masks.outline(mask))))


def _prominence(mask: Mask) -> float:
    """Of several leaves, the main one is the large and central one."""
    y, x = np.nonzero(mask[::4, ::4])
    return float(np.exp(-2 * ((8 * x / SIDE - 1) ** 2 + (8 * y / SIDE - 1) ** 2)).sum())


def _paste_leaf(
    canvas: Array, kind: list[Array], centre: Array, size: float, rng: np.random.Generator, gain: Array, stretch: float
) -> Mask:
    sprite, luck = _pick(kind, rng), rng.random()
    if luck < 0.1:
        sprite = with_holes(sprite, rng)
    elif luck < 0.2:
        sprite = with_spots(sprite, rng)
    elif luck < 0.27:  # as narrow as grass
        sprite = resize(sprite, max(12, int(sprite.shape[1] * rng.uniform(0.15, 0.5))), len(sprite))
    shading, stalk = rng.uniform(0, 0.15), rng.random() < 0.4
    return paste(canvas, sprite, centre, size, rng, gain=gain, stretch=stretch, shading=shading, stalk=stalk)


def _turned(photo: Rgb, mask: Mask, rng: np.random.Generator) -> tuple[Array, Mask]:
    """At the scenes' size, in any of the eight poses of a square."""
    layers = np.rot90(np.dstack([resize(photo, SIDE, SIDE), masks.scaled(mask, SIDE, SIDE)]), int(rng.integers(4)))
    layers = layers[:, :: rng.choice([-1, 1])]
    return np.ascontiguousarray(layers[..., :3], np.float32), np.ascontiguousarray(layers[..., 3] > 0)


def _plain_ground(rng: np.random.Generator) -> Array:
    colour = rng.uniform(20, 255, 3) if rng.random() < 0.35 else np.full(3, rng.uniform(150, 300))
    return cv2.resize(np.minimum(colour * rng.uniform(0.85, 1, (3, 3, 1)), 255).astype(np.float32), (SIDE, SIDE))


def _pick(items: list[T], rng: np.random.Generator) -> T:
    return items[rng.integers(len(items))]


def _direction(rng: np.random.Generator) -> Array:
    angle = rng.uniform(0, 2 * np.pi)
    return np.array([np.cos(angle), np.sin(angle)])


def _leaf_gain(rng: np.random.Generator) -> Array:
    """Indoor leaves are dark: most are brightened toward daylight, and a few turn red, brown or grey."""
    tint = rng.uniform([0.9, 0.5, 0.7], [1.7, 1, 1.5]) if rng.random() < 0.12 else rng.uniform([0.8, 0.95, 0.6], 1.2)
    return tint * rng.uniform(0.7, 1.9)


def _develop(canvas: Array, rng: np.random.Generator) -> Rgb:
    """What the camera does to the whole scene: white balance, softness or a missed focus, noise."""
    luck = rng.random()
    softness = rng.uniform(1, 5) if luck < 0.05 else rng.uniform(0.3, 0.9)
    exposure = rng.uniform(0.15, 0.6) if luck > 0.96 else rng.uniform(0.75, 1.15)
    canvas = cv2.transform(cv2.GaussianBlur(canvas, (0, 0), softness), np.diag(rng.uniform(0.9, 1.1, 3) * exposure))
    canvas += cv2.merge(3 * [rng.standard_normal((SIDE, SIDE), np.float32) * np.float32(rng.uniform(0, 3))])
    return np.clip(canvas, 0, 255).astype(np.uint8)
