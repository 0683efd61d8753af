"""Writing an ONNX graph as array code, around other graphs that may share their weights."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

OPSET = 21
Signature = tuple[int, Sequence[int]]  # an element type of TensorProto, and a shape


class Builder:
    """Collects nodes. Every name that it makes starts with `prefix`."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._nodes: list[onnx.NodeProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._constants: dict[str, TensorProto] = {}

    def input(self, name: str, signature: Signature) -> "Tensor":
        self._inputs.append(helper.make_tensor_value_info(name, *signature))
        return Tensor(self, name)

    def constant(self, value: Any) -> "Tensor":
        """Floats become float32, and Python's integers int64."""
        array, name = np.asarray(value), f"{self._prefix}c{len(self._constants)}"
        self._constants[name] = numpy_helper.from_array(array.astype("f") if array.dtype.kind == "f" else array, name)
        return Tensor(self, name)

    def op(self, kind: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> "Tensor":
        """The first output of a new node. None leaves an optional input out."""
        names = ["" if x is None else (x if isinstance(x, Tensor) else self.constant(x)).name for x in inputs]
        name = f"{self._prefix}t{len(self._nodes)}"
        results = [name, *(f"{name}.{index}" for index in range(1, outputs))]
        self._nodes.append(helper.make_node(kind, names, results, name, **attributes))
        return Tensor(self, name)

    def call(self, model: onnx.ModelProto, weights_prefix: str, **inputs: "Tensor") -> list["Tensor"]:
        """Inline a graph. A weight that an earlier call stored under the same prefix is used again."""
        scope, names = f"{self._prefix}g{len(self._nodes)}/", {"": ""} | {key: x.name for key, x in inputs.items()}
        for weight in model.graph.initializer:
            name = f"{weights_prefix}{weight.name}.{'x'.join(map(str, weight.dims))}"
            if name not in self._constants:
                self._constants[name] = numpy_helper.from_array(numpy_helper.to_array(weight), name)
            names[weight.name] = name
        for node in model.graph.node:
            taken, made = ([names.get(name, scope + name) for name in side] for side in (node.input, node.output))
            self._nodes.append(helper.make_node(node.op_type, taken, made, made[0], domain=node.domain))
            self._nodes[-1].attribute.extend(node.attribute)
        return [Tensor(self, scope + output.name) for output in model.graph.output]

    def model(self, results: Mapping[str, "Tensor"], signatures: Mapping[str, Signature]) -> onnx.ModelProto:
        nodes = [*self._nodes, *(helper.make_node("Identity", [x.name], [name]) for name, x in results.items())]
        outputs = [helper.make_tensor_value_info(name, *signature) for name, signature in signatures.items()]
        graph = helper.make_graph(nodes, self._prefix.strip("/"), self._inputs, outputs, list(self._constants.values()))
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def _binary(kind: str, *, swapped: bool = False) -> Any:
    """A bare number beside a tensor is taken as a float."""

    def method(self: "Tensor", other: Any) -> "Tensor":
        other = float(other) if isinstance(other, int) else other
        return self.builder.op(kind, *((other, self) if swapped else (self, other)))

    return method


@dataclass(frozen=True, eq=False)
class Tensor:
    builder: Builder
    name: str

    __add__ = __radd__ = _binary("Add")
    __mul__ = __rmul__ = _binary("Mul")
    __sub__, __rsub__ = _binary("Sub"), _binary("Sub", swapped=True)
    __truediv__, __rtruediv__ = _binary("Div"), _binary("Div", swapped=True)
    __lt__, __gt__ = _binary("Less"), _binary("Greater")
    __and__, __or__, __matmul__ = _binary("And"), _binary("Or"), _binary("MatMul")

    def __invert__(self) -> "Tensor":
        return self.op("Not")

    def __getitem__(self, index: "int | Tensor") -> "Tensor":
        return self.op("Gather", index)

    def op(self, kind: str, *others: Any, **attributes: Any) -> "Tensor":
        return self.builder.op(kind, self, *others, **attributes)

    def cast(self, kind: int = TensorProto.FLOAT) -> "Tensor":
        return self.op("Cast", to=kind)

    def reshape(self, *shape: int) -> "Tensor":
        return self.op("Reshape", np.array(shape, np.int64))

    def slice(self, axis: int, start: int, stop: int) -> "Tensor":
        return self.op("Slice", [start], [stop], [axis])

    def reduce(self, kind: str, *axes: int) -> "Tensor":
        """Sum, Mean, Min or Max over some axes, or over all."""
        return self.op(f"Reduce{kind}", *([list(axes)] if axes else []), keepdims=0)

    def argmax(self, *, last: bool = False) -> "Tensor":
        return self.reshape(-1).op("ArgMax", keepdims=0, select_last_index=int(last))


def concat(parts: Sequence[Tensor], axis: int = 0) -> Tensor:
    return parts[0].op("Concat", *parts[1:], axis=axis)


def vector(*scalars: Tensor) -> Tensor:
    return concat([each.reshape(1) for each in scalars])
