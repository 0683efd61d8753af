"""Getting the backbone onto this machine once: download, check, convert to int8, cache."""

import hashlib
import logging
import os
import tempfile
from pathlib import Path

from filelock import FileLock

from leafapp.errors import NetworkError
from leafapp.places import cache_folder

REPOSITORY = "facebook/dinov2-small"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
WEIGHTS = "model.safetensors"
SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
_GRAPH = "dinov2-small-int8-1.onnx"  # the number changes whenever the graph does


def is_ready() -> bool:
    return (cache_folder() / _GRAPH).is_file()


def weights_file(progress_bar: type | None = None) -> Path:
    """The published weights, from the folder that LEAFAPP_BACKBONE names or else from the hub."""
    from huggingface_hub import hf_hub_download

    try:
        if folder := os.environ.get("LEAFAPP_BACKBONE"):
            path = Path(folder) / WEIGHTS
        else:
            path = Path(hf_hub_download(REPOSITORY, WEIGHTS, revision=REVISION, tqdm_class=progress_bar))
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
    except Exception as error:  # the hub client raises its transport's errors as they come
        raise NetworkError("error.backbone", reason=str(error).partition("\n")[0] or type(error).__name__) from error
    if digest != SHA256:
        raise NetworkError("error.backbone_checksum", path=path)
    return path


def graph_file(progress_bar: type | None = None) -> Path:
    """The int8 graph. It appears under its name only when whole, and a second process waits for the first.

    `progress_bar` is a tqdm class that shows the download; the default prints to standard error.
    """
    target = cache_folder() / _GRAPH
    if target.is_file():
        return target
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_suffix(".lock")):
            if not target.is_file():
                weights = weights_file(progress_bar)
                with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
                    _convert(weights, Path(scratch)).replace(target)
    except OSError as error:
        raise NetworkError("error.backbone", reason=error) from error
    return target


def _convert(weights: Path, scratch: Path) -> Path:
    import onnx
    from onnxruntime.quantization import QuantType, quantize_dynamic
    from safetensors.numpy import load_file

    from leafapp.networks import dinov2_graph

    model = dinov2_graph.build(load_file(weights))
    # The first layer stays float32: quantising it too takes the cosine to float32 from 0.99 to 0.96 on white paper.
    first_layer = [node.name for node in model.graph.node if node.op_type == "MatMul"][:6]
    onnx.save(model, scratch / "float.onnx")
    # The quantiser logs through the root logger. Were that bare, it would gain a handler and repeat all our warnings.
    quiet = logging.NullHandler()
    logging.root.addHandler(quiet)
    try:
        quantize_dynamic(
            scratch / "float.onnx",
            scratch / "int8.onnx",
            op_types_to_quantize=["MatMul"],
            nodes_to_exclude=first_layer,
            per_channel=True,
            reduce_range=True,  # without it, processors that lack VNNI saturate and features differ by machine
            weight_type=QuantType.QInt8,
            extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
        )
    finally:
        logging.root.removeHandler(quiet)
    return scratch / "int8.onnx"
