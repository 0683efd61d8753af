"""The leaves in one region of a plain ground, by contrast alone or with the network."""

from dataclasses import replace

import numpy as np

from leafapp.segmentation import contacts, edge_repair, ground, learned, masks, plain, scale
from leafapp.segmentation.closeup import Closeup, LeafMap
from leafapp.segmentation.leaf import Detection, SceneContents
from leafapp.segmentation.patch import Patch
from leafapp.segmentation.regions import Layout, Region

_OFF_SHEET = 0.3  # of a leaf's breadth, lying along the sheet's edge; a stalk that comes in from the plant is less
_SCRAP = 0.08  # of a leaf: a smaller piece that the refiner takes off it is not looked at again
CRUMB = 150  # pixels; a smaller thing that the network does not know gets no row
_OVERRULES = 0.85  # the leaf score that overrules an earlier look
_CERTAIN, _LARGE = 0.97, 0.03  # the same for a thing that is not green, and takes that share of the picture
_POSSIBLE = 0.04  # the leaf score from which a larger one gets a row, with a flag


def by_contrast(layout: Layout, region: Region) -> SceneContents:
    sharp = plain.watershed(layout, region)
    if not sharp.area or not region.visible:
        return SceneContents(others=(region.patch,))
    foreign, colour = plain.foreign_to(layout, region.patch), region.colour
    if foreign:
        rest = sharp.mask & ~masks.grow(np.any([each.over(sharp.window) for each in foreign], axis=0), 1)
        sharp = Patch.of(rest, sharp.origin) if rest.any() else sharp
        colour = layout.region(sharp).colour
    beside_green = any(ground.is_green(each.colour) and 4 * each.patch.area > sharp.area for each in layout.regions)
    if not plain.may_be_leaf(layout, sharp, colour, beside_green):
        return SceneContents(others=(region.patch,))
    leaves = (_meeting(_detection(layout, part, flags), foreign) for part, flags in contacts.part(sharp))
    return SceneContents(tuple(leaves), tuple(foreign))


def by_network(
    layout: Layout, region: Region, seen: learned.Heatmaps | None, *, exact: bool, depth: int = 2
) -> SceneContents:
    """`seen` is a look at the whole picture, which spares a closer one where it shows this region as its one leaf."""
    if plain.is_cast(layout, region):
        return SceneContents()
    shape, sharp = layout.picture.shape, plain.watershed(layout, region)
    sharp = sharp if sharp.area else region.patch
    if seen and len(maps := seen.subjects) == 1 and learned.agrees(sharp.whole(shape), maps[0]):
        if not exact and not contacts.is_forked(sharp):
            return SceneContents((_detection(layout, sharp, frozenset()),))
        beliefs = [LeafMap(maps[0], scale.resizing(maps[0].shape, shape))]
    else:
        beliefs, score = _look_closer(
            layout, region, sharp, denied=seen is not None and seen.score < learned.LEAF_SCORE
        )
        if not beliefs:
            return _unconfirmed(layout, region, sharp, possible=score > _POSSIBLE or _among_leaves(seen, sharp, shape))
    if not (leaves := _refined(layout, sharp, beliefs)):
        return SceneContents(others=(region.patch,))
    # Contrast left these out.
    foreign = [each for each in plain.foreign_to(layout, region.patch) if each.shares(sharp) < 0.5]
    found = SceneContents(tuple(_meeting(leaf, foreign) for leaf in leaves), tuple(foreign))
    rest = sharp.mask & ~masks.grow(np.any([leaf.patch.over(sharp.window) for leaf in leaves], axis=0), 2)
    for piece in Patch.pieces(rest, _SCRAP * max(leaf.patch.area for leaf in leaves)) if depth else ():
        thing = replace(layout.region(piece.moved(sharp.origin)), placed=True)
        if not plain.is_shadow(layout, thing):
            found = _beside(found, by_network(layout, thing, None, exact=exact, depth=depth - 1), thing.patch)
    return found


def _look_closer(layout: Layout, region: Region, sharp: Patch, *, denied: bool) -> tuple[list[LeafMap], float]:
    """`denied` says that the whole picture showed no leaf. A second look is wider: squeezed, a leaf can seem a coin."""
    plain_to_see = denied and sharp.area > _LARGE * layout.within.size and not ground.is_green(region.colour)
    least = _CERTAIN if plain_to_see else _OVERRULES
    beliefs, score = _closer(layout, region, wide=False, least=least if denied else 0)
    if beliefs or not region.visible or plain.is_made(sharp, region.colour):
        return beliefs, score
    return _closer(layout, region, wide=True, least=least)


def _unconfirmed(layout: Layout, region: Region, sharp: Patch, *, possible: bool) -> SceneContents:
    """What the network does not take for a leaf still gets a row if it is green, or `possible` and no shadow."""
    green = ground.is_green(region.colour) and region.colour[1] < -0.35 * region.colour[2] and region.contrast > 15
    likely = green or (possible and region.visible and not plain.is_shadow(layout, region, 4, 50))
    if not likely or sharp.area <= CRUMB or plain.is_made(sharp, region.colour):
        return SceneContents(others=(region.patch,) if region.visible else ())
    doubt = set() if green and not plain.is_regular(sharp) else {"doubtful"}
    leaves = (_detection(layout, part, flags | doubt) for part, flags in contacts.part(sharp))
    return SceneContents(tuple(replace(leaf, confirmed=False) for leaf in leaves))


def _refined(layout: Layout, sharp: Patch, beliefs: list[LeafMap]) -> tuple[Detection, ...]:
    parts = contacts.part(sharp, [belief.patch(layout.picture.shape) for belief in beliefs])
    lit = [part for part, _ in parts if len(parts) > 1 and not plain.is_shadow(layout, layout.region(part), 6)]
    if len(lit) == 1:  # the head took a hard shadow for a second leaf
        parts, beliefs = [(sharp, frozenset())], [LeafMap.of(lit[0])]
    leaves = []
    for part, flags in parts:
        others = Patch(sharp.mask & ~part.over(sharp.window), sharp.origin) if len(parts) > 1 else None
        patch, doubts = edge_repair.refined(
            layout, part, LeafMap.of(part) if others or len(beliefs) > 1 else beliefs[0], others
        )
        leaves += [_detection(layout, patch, flags | doubts)] if patch.area else []
    return tuple(leaves)


def _among_leaves(seen: learned.Heatmaps | None, patch: Patch, shape: tuple[int, ...]) -> bool:
    """Whether the look at the whole picture took it for a leaf."""
    own = masks.scaled(patch.whole(shape), learned.SHORT_SIDE, learned.SHORT_SIDE)
    return bool(seen and seen.score > learned.LEAF_SCORE and own.any() and seen.leaves[own].mean() > 0.85)


def _closer(layout: Layout, region: Region, *, wide: bool, least: float) -> tuple[list[LeafMap], float]:
    """The leaves that the head sees in a close-up of a region, and its leaf score."""
    close = Closeup.of(layout.picture, region.patch, wide=wide)
    inside = masks.scaled(masks.grow(close.take_patch(region.patch), 6), learned.SHORT_SIDE, learned.SHORT_SIDE)
    seen = learned.predict(close.picture)
    to_picture = close.to_picture @ scale.resizing(inside.shape, close.picture.shape)
    maps = learned.subjects_in(seen, inside) if seen.score > least else []
    return [LeafMap(each, to_picture) for each in maps], seen.score


def _beside(found: SceneContents, more: SceneContents, thing: Patch) -> SceneContents:
    """With what the refiner took off the leaves, and a flag on each leaf that meets it."""
    if any(leaf.patch.shares(other.patch) > 0.3 for leaf in more.leaves for other in found.leaves):
        more = SceneContents(others=(thing,))  # looking at the thing, the network saw the same leaves again
    earlier = [leaf.patch for leaf in found.leaves]
    leaves = (*(_meeting(leaf, [thing]) for leaf in found.leaves), *(_meeting(leaf, earlier) for leaf in more.leaves))
    return SceneContents(leaves, found.others + more.others)


def _meeting(leaf: Detection, things: list[Patch]) -> Detection:
    seam = max((contacts.seam(leaf.patch, thing) for thing in things), default=0)
    return replace(leaf, flags=leaf.flags | contacts.flags_of(seam, leaf.patch.breadth)) if seam else leaf


def _detection(layout: Layout, patch: Patch, flags: frozenset[str]) -> Detection:
    at_rim = plain.at_rim(layout, patch)
    edge = {"off_sheet"} if at_rim > _OFF_SHEET * patch.breadth else {"stalk_cut_off"} if at_rim else set()
    return Detection.of(patch, layout.picture.shape, on_sheet=layout.ground.smooth, flags=flags | edge)
