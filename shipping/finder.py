"""Training the leaf finder's head. The only code that needs PyTorch (`pip install ".[finder]"`)."""

import io
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from leafapp.arrays import Array
from leafapp.networks.dinov2_graph import GRID, WIDTH
from leafapp.parallel import in_order
from leafapp.pixels import resize
from leafapp.segmentation.learned import HEAD_TAPS, MAP_SIDE, head_inputs
from shipping.scenes import Stage

SCENES = 6000
EPOCHS = 7
_BATCH = 16
_UNITS = 96


def _conv(inputs: int, outputs: int, *, stride: int = 1, dilation: int = 1) -> nn.Module:
    conv = nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU())


class Head(nn.Module):
    """Patch tokens and a small picture in; maps of the main leaf and of all leaves, and a leaf score, out.

    Attention lets a patch ask whether it belongs to the central leaf. The picture places the edge within a patch.
    """

    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Sequential(
            nn.Dropout1d(0.03), nn.Linear(len(HEAD_TAPS) * WIDTH, _UNITS), nn.LayerNorm(_UNITS)
        )
        axis = torch.linspace(-1, 1, GRID)
        y, x = torch.meshgrid(axis, axis, indexing="ij")
        self.register_buffer("places", torch.stack([x, y, 2 * (x * x + y * y) - 1], -1).reshape(-1, 3))
        self.position = nn.Linear(3, _UNITS)
        self.near = nn.ModuleList(_conv(_UNITS, _UNITS, dilation=dilation) for dilation in (1, 2, 1))
        self.far = nn.ModuleList(
            nn.TransformerEncoderLayer(_UNITS, 2, _UNITS, 0.0, batch_first=True, norm_first=True) for _ in range(2)
        )
        self.fine, self.half_fine = _conv(3, 8), _conv(8, 16, stride=2)
        self.spread = nn.Sequential(nn.Conv2d(_UNITS, 16 * 4, 1), nn.PixelShuffle(2))
        self.middle = nn.Sequential(_conv(32, 16), _conv(16, 8))
        self.maps = nn.Sequential(_conv(16, 8), nn.Conv2d(8, 2, 1))
        self.score = nn.Sequential(nn.Dropout(0.3), nn.Linear(WIDTH + _UNITS, 1))

    def forward(self, tokens: torch.Tensor, picture: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        x = self.project(tokens[:, 1:]) + self.position(self.places)
        for index, near in enumerate(self.near):
            grid = x.transpose(1, 2).reshape(-1, _UNITS, GRID, GRID)
            grid = grid + near(grid)
            x = grid.flatten(2).transpose(1, 2)
            if index < len(self.far):
                x = self.far[index](x)
        fine = self.fine(picture)
        coarse = functional.interpolate(self.spread(grid), size=MAP_SIDE // 2, mode="bilinear")
        middle = self.middle(torch.cat([coarse, self.half_fine(fine)], 1))
        maps = self.maps(torch.cat([functional.interpolate(middle, size=MAP_SIDE, mode="bilinear"), fine], 1))
        return maps, self.score(torch.cat([0.3 * tokens[:, 0, -WIDTH:], x.amax(1)], 1))[:, 0]


Example = tuple[Array, Array, Array, Array]


def examples(data: Path, count: int = SCENES) -> list[Example]:
    """Per scene: tokens, small picture, the two target maps, and (has a leaf, main known, all leaves known)."""
    stage = Stage(data)

    def example(seed: int) -> Example:
        scene = stage.scene(seed)
        inputs = head_inputs(scene.picture)
        maps = np.zeros((2, MAP_SIDE, MAP_SIDE), np.float16)
        for index, mask in enumerate((scene.main, scene.leaves)):
            if mask is not None:
                maps[index] = resize(mask.astype(np.float32), MAP_SIDE, MAP_SIDE)
        flags = np.array([scene.has_leaf, scene.main is not None, scene.leaves is not None], np.float16)
        return inputs["tokens"][0].astype(np.float16), inputs["picture"][0].astype(np.float16), maps, flags

    return list(in_order(example, range(count)))


def fit(scenes: list[Example], report: Callable[[str], None] = print) -> bytes:
    """The trained head as ONNX."""
    torch.manual_seed(0)
    head = Head().to(memory_format=torch.channels_last)
    batches = len(scenes) // _BATCH
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=EPOCHS * batches, pct_start=0.1)
    for epoch in range(EPOCHS):
        total = 0.0
        for batch in torch.randperm(len(scenes))[: batches * _BATCH].reshape(batches, _BATCH).tolist():
            columns = zip(*(scenes[index] for index in batch), strict=True)
            tokens, picture, truth, flags = (torch.from_numpy(np.stack(column)).float() for column in columns)
            maps, score = head(tokens, picture.contiguous(memory_format=torch.channels_last))
            chance = maps.sigmoid()
            dice = 1 - (2 * (chance * truth).sum((2, 3)) + 20) / ((chance + truth).sum((2, 3)) + 20)
            pixels = functional.binary_cross_entropy_with_logits(maps, truth, reduction="none").mean((2, 3))
            loss = ((2 * pixels + dice * flags[:, :1]) * flags[:, 1:] * torch.tensor([1.0, 0.3])).sum(1).mean()
            loss = loss + 0.2 * functional.binary_cross_entropy_with_logits(score, flags[:, 0] * 0.98 + 0.01)
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(head.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            total += loss.item() / batches
        report(f"finder epoch {epoch + 1} of {EPOCHS}: loss {total:.3f}")
    graph = io.BytesIO()
    torch.backends.mha.set_fastpath_enabled(False)  # the fused kernel has no ONNX form
    names = {"input_names": ["tokens", "picture"], "output_names": ["maps", "score"]}
    torch.onnx.export(head.eval(), (tokens[:1], picture[:1]), graph, opset_version=17, dynamo=False, **names)
    return graph.getvalue()
