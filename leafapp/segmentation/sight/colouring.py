"""The colour step of `edges` inside a graph. The palettes are counted on every other row and column."""

import cv2
import numpy as np
from onnx import TensorProto

from leafapp.networks.builder import Tensor
from leafapp.segmentation import edges
from leafapp.segmentation.sight import planes

_BELL = cv2.getGaussianKernel(3, 0.6)


def by_colour(square: Tensor, odds: Tensor) -> Tensor:
    logarithms = (square + edges.DARKEST).op("Log")
    red, green, blue = (logarithms.slice(1, index, index + 1) for index in range(3))
    axes = zip((green - red, green - blue, green), edges.BINS, edges.BIN_SCALES, edges.BIN_OFFSETS, strict=True)
    first, second, third = ((x * scale + offset).op("Clip", 0.0, n - 1.0).op("Floor") for x, n, scale, offset in axes)
    colour = ((third * edges.BINS[0] + first) * edges.BINS[1] + second).cast(TensorProto.INT64)
    vivid, leaf = green - blue, (odds > 0).cast()
    usual = (vivid * leaf).reduce("Sum") / (leaf.reduce("Sum") + 1)
    grassy = (green > red) & (vivid > usual)
    surest = grassy.op("Where", edges.SUREST_IF_GREEN, edges.SUREST)
    prior = (edges.TRUST * odds).op("Max", -edges.SUREST).op("Min", surest) - edges.CAUTION
    some = colour.op("Slice", [0, 0], [edges.SIDE] * 2, [2, 3], [2, 2]).reshape(-1)
    for _ in range(edges.ROUNDS):
        cover = planes.pooled((odds > 0).cast(), 2)
        inner, outer = (cover > 0.9).cast() * (1.02 - planes.grown(1 - cover, 1)), 1 - planes.grown(cover, 1)
        evidence = (_palette(some, inner) / _palette(some, outer)).op("Log").op("Clip", *edges.EVIDENCE)
        looked_up = evidence.op("GatherElements", colour.reshape(-1)).reshape(1, 1, edges.SIDE, edges.SIDE)
        odds = prior + planes.smoothed(looked_up, cv2.getGaussianKernel(3, 0.8))
    return odds


def _palette(colours: Tensor, weights: Tensor) -> Tensor:
    empty = colours.builder.op("ConstantOfShape", [np.prod(edges.BINS)])
    counts = empty.op("ScatterElements", colours, weights.reshape(-1), reduction="add")
    spread = planes.smoothed(counts.reshape(edges.BINS[2], 1, *edges.BINS[:2]), _BELL)
    shares = (spread + edges.ANY_LIGHT * spread.reduce("Mean", 0)) / (weights.reduce("Sum") + 1)
    return shares.reshape(-1) + edges.RAREST
