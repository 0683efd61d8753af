"""A trained feed-forward network as an ONNX graph. Only weights cross a file: the graph that runs is always ours."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from leafapp.arrays import Array
from leafapp.networks import runtime

if TYPE_CHECKING:
    from sklearn.neural_network import MLPClassifier

Activation = Literal["Relu", "Tanh"]


@dataclass(frozen=True)
class Network:
    layers: tuple[tuple[Array, Array], ...]  # (weights of shape (inputs, outputs), biases); the last is linear
    activation: Activation

    def to_onnx(self) -> bytes:
        nodes, constants, value = [], [], "features"
        for index, (weights, biases) in enumerate(self.layers):
            if index:
                nodes.append(helper.make_node(self.activation, [value], [value := f"hidden{index}"]))
            constants.append(numpy_helper.from_array(weights.astype(np.float32), f"weights{index}"))
            constants.append(numpy_helper.from_array(biases.astype(np.float32), f"biases{index}"))
            inputs = [value, f"weights{index}", f"biases{index}"]
            value = "scores" if index == len(self.layers) - 1 else f"sum{index}"
            nodes.append(helper.make_node("Gemm", inputs, [value]))
        graph = helper.make_graph(
            nodes,
            "network",
            [helper.make_tensor_value_info("features", TensorProto.FLOAT, ["rows", len(self.layers[0][0])])],
            [helper.make_tensor_value_info("scores", TensorProto.FLOAT, ["rows", len(self.layers[-1][1])])],
            constants,
        )
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8).SerializeToString()

    @classmethod
    def from_onnx(cls, data: bytes, activation: Activation, inputs: int, outputs: int) -> "Network":
        """Take the weights out of a graph and ignore its nodes. Raises ValueError or KeyError if they do not fit."""
        # Reading the raw bytes, not `to_array`, means that a tensor which points at an outside file is never followed.
        tensors = {
            tensor.name: np.frombuffer(tensor.raw_data, "<f4").reshape(tuple(tensor.dims))
            for tensor in onnx.ModelProto.FromString(data).graph.initializer
        }
        layers = tuple((tensors[f"weights{index}"], tensors[f"biases{index}"]) for index in range(len(tensors) // 2))
        if not 1 <= len(layers) <= 4 or not all(np.isfinite(tensor).all() for tensor in tensors.values()):
            raise ValueError("network weights")
        for weights, biases in layers:
            if biases.ndim != 1 or weights.shape != (inputs, len(biases)):
                raise ValueError("network shape")
            inputs = len(biases)
        if inputs != outputs:
            raise ValueError("network outputs")
        return cls(layers, activation)

    @cached_property
    def _session(self) -> onnxruntime.InferenceSession:
        return runtime.session(self.to_onnx())

    def scores(self, features: Array) -> Array:
        return self._session.run(None, {"features": features.astype(np.float32)})[0]


def from_perceptron(trained: "MLPClassifier") -> Network:
    """Its scores are logits, one per class. For two classes scikit-learn keeps one logit, the gap between them."""
    layers = list(zip(trained.coefs_, trained.intercepts_, strict=True))
    if trained.n_outputs_ == 1:
        layers[-1] = tuple(part * np.array([-0.5, 0.5], np.float32) for part in layers[-1])
    return Network(tuple(layers), "Relu")
