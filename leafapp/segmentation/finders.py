"""The ways from a scene to its leaves. Call them through `Scene.once` or `Scene.main`, which keep the result."""

from leafapp.segmentation import learned, plain, sight
from leafapp.segmentation.leaf import Leaf
from leafapp.segmentation.scene import Scene


def by_contrast(scene: Scene) -> tuple[Leaf, ...]:
    """Needs no network, and is only a guess off a plain background."""
    return plain.leaves(scene.once(_survey))


def by_network(scene: Scene) -> tuple[Leaf, ...]:
    """On any background."""
    survey = scene.once(_survey)
    return learned.find(scene.photo, scene.once(by_contrast) if survey and survey.plain else ())


def in_graph(scene: Scene) -> tuple[Leaf, ...]:
    """As the phone does it: the main leaf alone, with its flaws and its embedding from the same graph."""
    leaf = sight.find(scene.photo)
    return (leaf,) if leaf else ()


def _survey(scene: Scene) -> plain.Survey | None:
    return plain.survey(scene.photo)
