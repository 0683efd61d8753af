"""The one way from a scene to its leaves, for every job. `classic` takes it with no network.

Contrast proposes regions on a plain ground, and the network says which are leaves and mends their edges. On any other
ground the network works alone. Call a segmenter through `Scene.once` or `Scene.main`, which keep the result.
"""

from dataclasses import dataclass, replace

import numpy as np

from leafapp.networks.pooling import Pooling
from leafapp.segmentation import ground, learned, masks, plain, regions, sheet
from leafapp.segmentation.leaf import COMPARABLE, MOST_OTHERS, Detection, Leaf, SceneContents
from leafapp.segmentation.onnx_pipeline import inference
from leafapp.segmentation.patch import Patch
from leafapp.segmentation.regions import Layout, Region
from leafapp.segmentation.scene import Scene

_TRIED = 16  # regions, for naming
_CRUMB = 0.002  # of the main leaf
_MOST_LOOKS = 300  # beyond so many regions, the least prominent are judged by contrast alone
_SMALLEST = 0.0005  # of the frame, for the main leaf on a sheet; four times that on any other ground


@dataclass(frozen=True)
class Segmentation:
    """Places are pixels of the working copy."""

    leaves: tuple[Detection, ...]  # the main one first
    passed_over: tuple[Patch, ...]
    plain: bool  # the whole background is of one smooth colour
    crowded: bool  # the main leaf has others beside it, of about its size


def by_contrast(scene: Scene) -> tuple[Leaf, ...]:
    """The main leaf, then others that could as well be the subject. Only a guess off a plain background."""
    return _subjects(scene, segment(scene, network=False, every=False))


def by_network(scene: Scene) -> tuple[Leaf, ...]:
    """The same on any background."""
    return _subjects(scene, segment(scene, network=True, every=False))


@dataclass(frozen=True)
class InGraph:
    """As the phone does it: the main leaf alone or the whole plant, with its flaws and embedding from one graph."""

    pooling: Pooling

    def __call__(self, scene: Scene) -> tuple[Leaf, ...]:
        leaf = inference.find(scene.photo, self.pooling)
        return (leaf,) if leaf else ()


def segment(scene: Scene, *, network: bool, every: bool = True) -> Segmentation:
    """Every leaf of a scene, and what was passed over.

    Without `every` it does no more than naming needs: it skips things too small to be the subject, and does not trace
    a lone leaf on which contrast and the network roughly agree.
    """
    frame, layout = scene.once(frame_of), scene.once(layout_of)
    seen = scene.once(_heatmaps) if network else None
    found = SceneContents()
    if layout and layout.ground.smooth and (every or not _before_garden(layout, seen)):
        found = _on_sheet(layout, seen, every)
    if seen and not (found.leaves and _is_subject(found.leaves[0], seen, layout)):
        paper = bool(layout and found.leaves and not ground.is_mottled(layout.ground))
        found = _with_rest(learned.on_any_ground(scene.photo[frame], seen), found, on_paper=paper)
    elif not network and not found.leaves and layout and layout.regions:
        found = _guess(layout)
    shape = scene.photo[frame].shape
    if seen and every:
        found += learned.other_leaves(scene.photo[frame], seen, found, layout)
    main = found.leaves[0].patch if found.leaves else None
    crowded = main is not None and (
        any(leaf.patch.area > COMPARABLE * main.area and leaf.confirmed for leaf in found.leaves[1:])
        or bool(seen and learned.is_crowded(seen, main.whole(shape)))
    )
    corner = masks.origin(frame)
    return Segmentation(
        leaves=tuple(replace(leaf, patch=leaf.patch.moved(corner)) if corner else leaf for leaf in found.leaves),
        passed_over=tuple(thing.moved(corner) for thing in found.others),
        plain=bool(layout and layout.ground.plain),
        crowded=crowded,
    )


def layout_of(scene: Scene) -> Layout | None:
    return regions.find_layout(scene.photo[scene.once(frame_of)])


def frame_of(scene: Scene) -> masks.Window:
    return masks.inside_bars(scene.photo)


def _heatmaps(scene: Scene) -> learned.Heatmaps | None:
    picture = scene.photo[scene.once(frame_of)]
    return learned.predict(picture) if min(picture.shape[:2]) >= masks.SMALLEST_FRAME else None


def _before_garden(layout: Layout, seen: learned.Heatmaps | None) -> bool:
    """A leaf before a blurred and partly rough background. The network's mask always won there, on `on_plant`."""
    return bool(seen and seen.subjects and not layout.ground.plain and ground.is_mottled(layout.ground))


def _on_sheet(layout: Layout, seen: learned.Heatmaps | None, every: bool) -> SceneContents:
    found, main, shape = SceneContents(), None, layout.picture.shape
    for place, region in enumerate(layout.regions):
        if not every and (place >= _TRIED or _too_small(region, main, len(found.leaves))):
            continue
        if any(_belongs(region, leaf) for leaf in found.leaves):
            continue
        if seen and place < _MOST_LOOKS:
            more = sheet.by_network(layout, region, seen, exact=every)
        else:
            more = sheet.by_contrast(layout, region)
        fresh = tuple(leaf for leaf in more.leaves if all(each.patch.shares(leaf.patch) < 0.3 for each in found.leaves))
        found += SceneContents(fresh, more.others)
        if main is None and (sure := [leaf for leaf in fresh if leaf.confirmed]):
            main = max(sure, key=lambda leaf: leaf.patch.prominence(shape))
    others = [each for each in found.others if all(leaf.patch.shares(each) < 0.5 for leaf in found.leaves)]
    scraps = [
        leaf for leaf in found.leaves if main and leaf is not main and _is_scrap(layout, leaf, main, found.leaves)
    ]
    leaves = sorted((leaf for leaf in found.leaves if leaf not in scraps), key=lambda leaf: leaf is not main)
    return SceneContents(tuple(leaves), (*others, *(leaf.patch for leaf in scraps)))


def _too_small(region: Region, main: Detection | None, found: int) -> bool:
    return main is not None and (region.patch.area < 0.7 * COMPARABLE * main.patch.area or found > MOST_OTHERS)


def _is_scrap(layout: Layout, leaf: Detection, main: Detection, leaves: tuple[Detection, ...]) -> bool:
    """Tape or a corner of something at the picture's edge, a stain, a crumb, or a piece of another leaf's stalk."""
    patch, share = leaf.patch, leaf.patch.area / main.patch.area
    at_edge = leaf.flags & {"cut_off", "off_sheet", "stalk_cut_off"}
    if at_edge and (share < 0.1 or not leaf.confirmed or "faint_edge" in leaf.flags):
        return True
    rows, columns = patch.window
    height, width = layout.within.shape
    beside_frame = min(rows.start, columns.start, height - rows.stop, width - columns.stop) < 4
    if (share < _CRUMB and patch.area < sheet.CRUMB) or (share < 10 * _CRUMB and beside_frame):
        return True
    if share > 0.3 or (breadth := patch.breadth) > 20:
        return False
    near = Patch.within(window := patch.around(15, layout.within.shape), masks.grow(patch.over(window), 15))
    if any(
        each.patch.breadth > 2.5 * breadth and near.shares(each.patch) for each in leaves if each.patch.meets(window)
    ):
        return True
    speck = np.hypot(*patch.mask.shape) < 45 and (share < 0.03 or breadth < 8)
    return speck and not (breadth > 3 and ground.is_green(layout.region(patch).colour))


def _belongs(region: Region, leaf: Detection) -> bool:
    """A pale margin or a shadow of a leaf that has been found, or a faint scrap that hangs on it."""
    scrap = not region.visible and region.patch.area < 0.05 * leaf.patch.area
    return leaf.patch.shares(region.patch) > 0.5 or (scrap and leaf.patch.meets(region.patch.around(4)))


def _is_subject(leaf: Detection, seen: learned.Heatmaps, layout: Layout | None) -> bool:
    """Whether a leaf on the ground is the subject. Else that ground is a leaf itself, or the sky behind one."""
    maps = seen.subjects
    if not maps or layout is None:
        return True
    believed = maps[0] > 0.5
    if "off_sheet" in leaf.flags or not leaf.confirmed:
        return False
    size = believed.shape
    own = masks.scaled(leaf.patch.whole(layout.picture.shape), *size)
    bare, within = masks.scaled(layout.ground.bare, *size), masks.scaled(layout.within, *size)
    around = masks.grow(own, 5) & ~masks.grow(own, 2)
    if (bare & believed & ~masks.grow(own, 3)).sum() > 0.3 * bare.sum():
        return False
    differs = (own & believed).any() and masks.iou(own, believed) < 0.9 and not learned.is_intricate(own)
    if differs and ground.is_mottled(layout.ground):
        return False  # it is on its plant, before a blurred background
    same = layout.ground.plain and (own & believed).sum() > 0.5 * min(own.sum(), believed.sum())
    return bool(same or (within.mean() > 0.15 and (bare & around).sum() >= 0.4 * around.sum()))


def _with_rest(found: SceneContents, on_sheet: SceneContents, *, on_paper: bool) -> SceneContents:
    """What the network found alone, and the sheet's other leaves. One that lies whole on the sheet keeps its edge."""
    whole = [
        replace(leaf, flags=leaf.flags - {"doubtful"}, confirmed=True) for leaf in on_sheet.leaves if not leaf.cut_off
    ]

    def lying(leaf: Detection) -> Detection:
        overlap = leaf.patch.shares if on_paper else leaf.patch.iou
        return next((each for each in whole if overlap(each.patch) > 0.8), leaf)

    leaves = list(dict.fromkeys(map(lying, found.leaves)))
    rest = [leaf for leaf in on_sheet.leaves if all(leaf.patch.shares(each.patch) < 0.1 for each in leaves)]
    others = [thing for thing in on_sheet.others if all(thing.shares(each.patch) < 0.3 for each in leaves)]
    return SceneContents((*leaves, *rest), tuple(others))


def _guess(layout: Layout) -> SceneContents:
    """With no network and nothing better, the thing that stands out most, unless it is plainly no leaf."""
    region, *others = layout.regions
    patch = plain.watershed(layout, region)
    if not patch.area or region.contrast < 5 or plain.is_made(patch, region.colour):
        return SceneContents(
            others=tuple(each.patch for each in layout.regions if layout.ground.smooth and each.visible)
        )
    leaf = Detection.of(patch, layout.picture.shape, on_sheet=layout.ground.smooth)
    return SceneContents((leaf,), tuple(each.patch for each in others if each.patch.area > COMPARABLE * patch.area))


def _subjects(scene: Scene, found: Segmentation) -> tuple[Leaf, ...]:
    sure = [leaf for leaf in found.leaves if leaf.confirmed]
    if not sure or sure[0].patch.area < _SMALLEST * (1 if sure[0].on_sheet else 4) * np.prod(scene.photo.shape[:2]):
        return ()
    others = [each for each in sure[1:] if each.patch.area > COMPARABLE * sure[0].patch.area and not each.cut_off]
    return tuple(
        scene.leaf(each, plain=found.plain, crowded=found.crowded) for each in (sure[0], *others[:MOST_OTHERS])
    )
