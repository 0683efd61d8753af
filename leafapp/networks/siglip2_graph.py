"""The picture half of SigLIP 2 (base, patches of 16) as an ONNX graph, built from its published weights."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from leafapp.arrays import Array

SIDE = 224
WIDTH = 768
_PATCH = 16
_HEADS = 12
_LAYERS = 12

Tensors = Callable[[str], Array]  # a published tensor by its name under `vision_model.`


def as_input(square: Array) -> Array:
    """A (SIDE, SIDE, 3) uint8 picture as the graph's (1, 3, SIDE, SIDE) input."""
    return (square.astype(np.float32) / 127.5 - 1).transpose(2, 0, 1)[None].copy()


class _Builder:
    def __init__(self, tensors: Tensors, int8: bool) -> None:
        self.tensors, self.int8 = tensors, int8
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        self.model = helper.make_model(onnx.GraphProto(name="siglip2-picture"), opset_imports=opsets, ir_version=8)
        self.graph = self.model.graph

    def constant(self, value: Array) -> str:
        name = f"c{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(np.ascontiguousarray(value), name))
        return name

    def op(self, kind: str, *inputs: str | Array, **attributes: Any) -> str:
        name = f"t{len(self.graph.node)}"
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        self.graph.node.append(helper.make_node(kind, names, [name], **attributes))
        return name

    def pair(self, name: str) -> tuple[Array, Array]:
        return self.tensors(f"{name}.weight"), self.tensors(f"{name}.bias")

    def norm(self, x: str, name: str) -> str:
        return self.op("LayerNormalization", x, *self.pair(name), epsilon=1e-6)

    def exact(self, x: str, matrix: Array, bias: Array) -> str:
        return self.op("Add", self.op("MatMul", x, matrix.T), bias)

    def quantised(self, x: str, matrix: Array, *bias: Array) -> str:
        """Weights of seven bits, with which a processor that lacks VNNI does not saturate."""
        step = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / 63
        steps = np.rint(matrix.T / step).astype(np.int8)
        rest = ("", *bias) if bias else ()  # no zero point
        return self.op("DynamicQuantizeMatMul", x, steps, step, *rest, domain="com.microsoft")

    def dense(self, x: str, name: str) -> str:
        """The cosine to float32 is 0.84 with plain int8, 0.989 with `fc2` scaled, and 0.997 with layer 0 exact too."""
        matrix, bias = self.pair(name)
        if not self.int8 or name.startswith(("encoder.layers.0.", "head.")):
            return self.exact(x, matrix, bias)
        if not name.endswith("fc2"):
            return self.quantised(x, matrix, bias)
        # A few patches have huge values here, which would leave the others no levels. So each gets its own scale.
        scale = self.op("Max", self.op("ReduceMax", x, axes=[-1]), np.array([0.5], np.float32))
        return self.op("Add", self.op("Mul", self.quantised(self.op("Div", x, scale), matrix), scale), bias)

    def attend(self, query: str | Array, key: str, value: str) -> str:
        return self.op("MultiHeadAttention", query, key, value, num_heads=_HEADS, domain="com.microsoft")

    def mlp(self, x: str, norm: str, name: str) -> str:
        y = self.op("FastGelu", self.dense(self.norm(x, norm), f"{name}.fc1"), domain="com.microsoft")
        return self.op("Add", x, self.dense(y, f"{name}.fc2"))

    def layer(self, x: str, name: str) -> str:
        y = self.norm(x, f"{name}.layer_norm1")
        y = self.attend(*(self.dense(y, f"{name}.self_attn.{part}_proj") for part in "qkv"))
        x = self.op("Add", x, self.dense(y, f"{name}.self_attn.out_proj"))
        return self.mlp(x, f"{name}.layer_norm2", f"{name}.mlp")

    def pool(self, x: str) -> str:
        """One learned query attends to all patches."""
        matrices = np.split(self.tensors("head.attention.in_proj_weight"), 3)
        biases = np.split(self.tensors("head.attention.in_proj_bias"), 3)
        query = self.tensors("head.probe") @ matrices[0].T + biases[0]
        y = self.attend(query, self.exact(x, matrices[1], biases[1]), self.exact(x, matrices[2], biases[2]))
        return self.mlp(self.dense(y, "head.attention.out_proj"), "head.layernorm", "head.mlp")


def build(tensors: Tensors, *, int8: bool = True) -> onnx.ModelProto:
    """`pixels` in, `vector` (1, 1, WIDTH) out."""
    builder = _Builder(tensors, int8)
    x = builder.op("Conv", "pixels", *builder.pair("embeddings.patch_embedding"), strides=[_PATCH, _PATCH])
    x = builder.op("Transpose", builder.op("Reshape", x, np.array([1, WIDTH, -1], np.int64)), perm=[0, 2, 1])
    x = builder.op("Add", x, tensors("embeddings.position_embedding.weight"))
    for index in range(_LAYERS):
        x = builder.layer(x, f"encoder.layers.{index}")
    x = builder.pool(builder.norm(x, "post_layernorm"))
    builder.graph.node.append(helper.make_node("Identity", [x], ["vector"]))
    builder.graph.input.append(helper.make_tensor_value_info("pixels", TensorProto.FLOAT, [1, 3, SIDE, SIDE]))
    builder.graph.output.append(helper.make_tensor_value_info("vector", TensorProto.FLOAT, [1, 1, WIDTH]))
    return builder.model
