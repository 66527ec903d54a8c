"""What every library that runs a graph has in common."""

import os
from pathlib import Path
from typing import Literal, Protocol

import numpy as np

from pomoscope.errors import PomoscopeError

Engine = Literal["openvino", "onnxruntime"]
# auto: INT8 in a graph that was calibrated for it, and otherwise bf16 on processors that have it, or else f32.
Precision = Literal["auto", "f32"]


class Backend(Protocol):
    def __call__(self, images: np.ndarray) -> list[np.ndarray]:
        """The graph's outputs in order, as float32, for N×H×W×3 RGB uint8 images. Safe to call from several threads."""
        ...


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def unusable_graph(graph: Path, error: Exception) -> PomoscopeError:
    cause = str(error).strip().rpartition("\n")[2]
    return PomoscopeError(f"{graph}: not a graph that Pomoscope can run ({cause}). Copy or export the model again.")
