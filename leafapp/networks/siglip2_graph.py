"""The picture half of SigLIP 2 (base, patches of 16) as an ONNX graph, built from its published weights."""

from collections.abc import Callable
from typing import BinaryIO

import numpy as np
import onnx
from onnx import TensorProto, numpy_helper

from leafapp.arrays import Array
from leafapp.networks.builder import Builder, Tensor
from leafapp.networks.siglip2 import SIDE, WIDTH

_PATCH = 16
_HEADS = 12
_LAYERS = 12

Published = Callable[[str], Array]  # a tensor by its name under `vision_model.`


def write(published: Published, file: BinaryIO, *, int8: bool = True) -> None:
    """Write the graph: `pixels` in, `vector` (1, 1, WIDTH) out."""
    layers = _Layers(published, file, int8)
    x = layers.patches(layers.builder.input("pixels", (TensorProto.FLOAT, [1, 3, SIDE, SIDE])))
    for index in range(_LAYERS):
        x = layers.block(x, f"encoder.layers.{index}")
    x = layers.pool(layers.norm(x, "post_layernorm"))
    model = layers.builder.model({"vector": x}, {"vector": (TensorProto.FLOAT, [1, 1, WIDTH])})
    file.write(model.SerializeToString())


class _Layers:
    def __init__(self, published: Published, file: BinaryIO, int8: bool) -> None:
        self.published, self.file, self.int8 = published, file, int8
        self.builder = Builder("siglip2/")

    def stored(self, matrix: Array) -> Tensor:
        """Written at once and let go. Protobuf merges the messages that follow each other in a file into one."""
        weight = numpy_helper.from_array(np.ascontiguousarray(matrix), f"w{self.file.tell()}")
        self.file.write(onnx.ModelProto(graph=onnx.GraphProto(initializer=[weight])).SerializeToString())
        return Tensor(self.builder, weight.name)

    def pair(self, name: str) -> tuple[Array, Array]:
        return self.published(f"{name}.weight"), self.published(f"{name}.bias")

    def norm(self, x: Tensor, name: str) -> Tensor:
        return x.op("LayerNormalization", *self.pair(name), epsilon=1e-6)

    def exact(self, x: Tensor, matrix: Array, bias: Array) -> Tensor:
        return x @ self.stored(matrix.T) + bias

    def quantised(self, x: Tensor, matrix: Array, bias: Array | None = None) -> Tensor:
        """Weights of seven bits, with which a processor that lacks VNNI does not saturate."""
        step = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / 63
        steps = self.stored(np.rint(matrix.T / step).astype(np.int8))
        return x.op("DynamicQuantizeMatMul", steps, step, None, bias, domain="com.microsoft")

    def dense(self, x: Tensor, name: str) -> Tensor:
        """The cosine to float32 is 0.84 with plain int8, 0.989 with `fc2` scaled, and 0.997 with layer 0 exact too."""
        matrix, bias = self.pair(name)
        if not self.int8 or name.startswith(("encoder.layers.0.", "head.")):
            return self.exact(x, matrix, bias)
        if not name.endswith("fc2"):
            return self.quantised(x, matrix, bias)
        # A few patches have huge values here, which would leave the others no levels. So each gets its own scale.
        scale = x.op("ReduceMax", [-1]).op("Max", 0.5)
        return self.quantised(x / scale, matrix) * scale + bias

    def attend(self, query: Tensor | Array, key: Tensor, value: Tensor) -> Tensor:
        return self.builder.op("MultiHeadAttention", query, key, value, num_heads=_HEADS, domain="com.microsoft")

    def mlp(self, x: Tensor, norm: str, name: str) -> Tensor:
        y = self.dense(self.norm(x, norm), f"{name}.fc1").op("FastGelu", domain="com.microsoft")
        return x + self.dense(y, f"{name}.fc2")

    def patches(self, pixels: Tensor) -> Tensor:
        x = pixels.op("Conv", *self.pair("embeddings.patch_embedding"), strides=[_PATCH, _PATCH])
        x = x.reshape(1, WIDTH, -1).op("Transpose", perm=[0, 2, 1])
        return x + self.published("embeddings.position_embedding.weight")

    def block(self, x: Tensor, name: str) -> Tensor:
        y = self.norm(x, f"{name}.layer_norm1")
        y = self.attend(*(self.dense(y, f"{name}.self_attn.{part}_proj") for part in "qkv"))
        return self.mlp(x + self.dense(y, f"{name}.self_attn.out_proj"), f"{name}.layer_norm2", f"{name}.mlp")

    def pool(self, x: Tensor) -> Tensor:
        """One learned query attends to all patches."""
        matrices = np.split(self.published("head.attention.in_proj_weight"), 3)
        biases = np.split(self.published("head.attention.in_proj_bias"), 3)
        query = self.published("head.probe") @ matrices[0].T + biases[0]
        y = self.attend(query, self.exact(x, matrices[1], biases[1]), self.exact(x, matrices[2], biases[2]))
        return self.mlp(self.dense(y, "head.attention.out_proj"), "head.layernorm", "head.mlp")
