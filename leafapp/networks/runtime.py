"""ONNX Runtime sessions. Each graph runs on one thread, since photos are spread over the cores."""

import os
from pathlib import Path

import cv2
import onnxruntime

cv2.setNumThreads(1)
onnxruntime.disable_telemetry_events()


def session(graph: Path | bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    source = graph if isinstance(graph, bytes) else os.fspath(graph)
    return onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])


def opens(graph: Path) -> bool:
    try:
        session(graph)
    except MemoryError:
        raise
    except Exception:  # ONNX Runtime's errors share no other base
        return False
    return True
