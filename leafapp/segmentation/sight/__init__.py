"""From pixels to a leaf's outline, flaws and embedding in one ONNX graph, which also runs in a browser."""

import threading
from dataclasses import dataclass
from functools import reduce
from operator import or_

import cv2
import numpy as np
import onnx
from cachetools import cached
from onnx import TensorProto

from leafapp.arrays import Array, Rgb
from leafapp.networks import dinov2_graph, runtime, store
from leafapp.networks.builder import Builder, Signature, concat, vector
from leafapp.photos.reading import WORKING_SIDE
from leafapp.pixels import shrink
from leafapp.segmentation import quality
from leafapp.segmentation.leaf import Leaf
from leafapp.segmentation.sight import cutting, finding, judging, planes

SIDE = WORKING_SIDE
FLAWS = (*quality.MEASURES, "cut_off", "crowded")
BACKBONE_PREFIX = "backbone/"  # of the initializers that no model and no training of the finder changes
INPUTS: dict[str, Signature] = {
    "pixels": (TensorProto.UINT8, (SIDE, SIDE, 4)),  # RGBA, the photo at the top left; alpha and the rest are ignored
    "size": (TensorProto.INT32, (2,)),  # the photo's height and width
}
OUTPUTS: dict[str, Signature] = {
    "embedding": (TensorProto.FLOAT, (4 * dinov2_graph.WIDTH,)),
    "mask": (TensorProto.UINT8, (finding.MASK_SIDE, finding.MASK_SIDE)),  # 0 or 255, to be stretched over the box
    "box": (TensorProto.FLOAT, (4,)),  # left, top, right and bottom, in the photo's pixels
    "found": (TensorProto.BOOL, ()),  # if not, the other outputs mean nothing
    "usable": (TensorProto.BOOL, ()),
    "plain": (TensorProto.BOOL, ()),
    "flaws": (TensorProto.BOOL, (len(FLAWS),)),
}


def graph() -> onnx.ModelProto:
    backbone, builder = onnx.load(store.BACKBONE.fetch()), Builder("sight/")
    colours, corner = finding.frame(*(builder.input(*each) for each in INPUTS.items()))
    look = finding.look(colours, dinov2_graph.shortened(backbone), BACKBONE_PREFIX)
    leaf = finding.trace(colours, look)
    measured, plain = judging.measures(leaf), judging.is_plain(look)
    flaws = {flaw: measured[name] < getattr(quality.POOR, name) for flaw, name in quality.MEASURES.items()}
    flaws |= {"cut_off": judging.is_cut_off(leaf, planes.size_of(colours)), "crowded": look.crowded}
    hopeless = reduce(or_, (value < getattr(quality.HOPELESS, name) for name, value in measured.items()))
    found = look.found & (leaf.mask.reduce("Max") > 0)
    results = {
        "embedding": cutting.embed(*cutting.cut_out(leaf), backbone, BACKBONE_PREFIX),
        "mask": (255 * leaf.mask[0][0]).cast(TensorProto.UINT8),
        "box": concat([corner + leaf.start, corner + leaf.stop]).op("Gather", [1, 0, 3, 2]),
        "found": found,
        "usable": found & ~(hopeless | look.rival | (look.crowded & ~plain & flaws["small"])),
        "plain": plain,
        "flaws": vector(*(flaws[name] for name in FLAWS)),
    }
    return builder.model(results, OUTPUTS)


def inputs(photo: Rgb) -> dict[str, Array]:
    photo, pixels = shrink(photo, SIDE), np.zeros((SIDE, SIDE, 4), np.uint8)
    height, width = photo.shape[:2]
    pixels[:height, :width] = cv2.cvtColor(photo, cv2.COLOR_RGB2RGBA)
    return {"pixels": pixels, "size": np.array([height, width], np.int32)}


@dataclass(frozen=True, eq=False, kw_only=True)
class SightedLeaf(Leaf):
    """A leaf as the graph judged it."""

    seen_flaws: tuple[str, ...]
    seen_usable: bool

    @property
    def flaws(self) -> tuple[str, ...]:
        return self.seen_flaws

    @property
    def usable(self) -> bool:
        return self.seen_usable


@cached({}, condition=threading.Condition())
def _session() -> runtime.Session:
    return runtime.session(graph().SerializeToString())


def find(photo: Rgb) -> Leaf | None:
    """The main leaf of a working copy, with its embedding among its stages."""
    seen = dict(zip(OUTPUTS, _session().run(list(OUTPUTS), inputs(photo)), strict=True))
    left, top, right, bottom = seen["box"].astype(int).tolist()
    mask = np.zeros(photo.shape[:2], bool)
    mask[top:bottom, left:right] = cv2.resize(seen["mask"], (right - left, bottom - top)) > 127
    if not seen["found"] or not mask.any():
        return None
    flaws = tuple(name for name, present in zip(FLAWS, seen["flaws"], strict=True) if present)
    return SightedLeaf(
        photo=photo,
        mask=mask,
        plain=bool(seen["plain"]),
        crowded="crowded" in flaws,
        cut_off="cut_off" in flaws,
        stages={"embedding": seen["embedding"]},
        seen_flaws=flaws,
        seen_usable=bool(seen["usable"]),
    )
