"""The two ways from a scene to its leaves. Call them through `Scene.once` or `Scene.main`, which keep the result."""

from dataclasses import replace

from leafapp.segmentation import learned, plain
from leafapp.segmentation.found import Found
from leafapp.segmentation.leaf import Leaf
from leafapp.segmentation.scene import Scene


def by_contrast(scene: Scene) -> tuple[Leaf, ...]:
    """Needs no network, and is only a guess off a plain background."""
    found = plain.find(scene.photo)
    return (Leaf(scene.photo, found.mask, found.plain, found.crowded, found.cut_off),) if found else ()


def by_network(scene: Scene) -> tuple[Leaf, ...]:
    """On any background."""
    guess = scene.main(by_contrast)
    found = learned.find(scene.photo, guess and Found(guess.mask, guess.plain, guess.crowded, guess.cut_off))
    if found is None:
        return ()
    if guess and found.mask is guess.mask:
        return (replace(guess, crowded=found.crowded),)
    return (Leaf(scene.photo, found.mask, found.plain, found.crowded, found.cut_off),)
