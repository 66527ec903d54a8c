"""What runs a graph, and the choice between the libraries that can."""

import os
from pathlib import Path
from typing import Literal, Protocol

import numpy as np

from pomoscope.errors import PomoscopeError, needs_extra
from pomoscope.offline import silence_telemetry

Engine = Literal["openvino", "onnxruntime"]
# auto: bf16 on processors that have it, otherwise f32.
Precision = Literal["auto", "f32"]


class Backend(Protocol):
    def __call__(self, images: np.ndarray) -> list[np.ndarray]:
        """The graph's outputs in order, as float32, for N×H×W×3 RGB uint8 images. Safe to call from several threads."""
        ...


def open_backend(
    graph: Path,
    *,
    engine: Engine = "openvino",
    precision: Precision = "auto",
    streams: int = 1,
    cores: int | None = None,
    gated: bool = False,
) -> Backend:
    """Open an ONNX graph. `cores` (by default all) are divided between `streams` calls at once: 1 gives least delay.

    `gated` lets a detector's graph skip the boxes of strides at which nothing is found, if the engine can.
    """
    cores = cores or usable_cores()
    silence_telemetry()
    if engine == "openvino":
        from pomoscope.inference.openvino_backend import OpenVinoBackend

        return OpenVinoBackend(graph, precision, streams, cores, gated)
    if engine == "onnxruntime":
        with needs_extra("onnxruntime"):
            from pomoscope.inference.onnxruntime_backend import OnnxRuntimeBackend

        return OnnxRuntimeBackend(graph, max(1, cores // streams))
    raise PomoscopeError(f"{engine}: no such engine. Choose openvino or onnxruntime.")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def unusable_graph(graph: Path, error: Exception) -> PomoscopeError:
    cause = str(error).strip().rpartition("\n")[2]
    return PomoscopeError(f"{graph}: not a graph that Pomoscope can run ({cause}). Copy or export the model again.")
