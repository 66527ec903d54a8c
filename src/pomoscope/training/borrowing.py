"""Kernels that a weights file borrows from the graph beside it, so that a model's folder holds them once.

Export folds each batch norm into its convolution, so a graph's kernel is the trained one times a factor for each output
channel. The weights file then needs only those factors.
"""

import zlib
from pathlib import Path

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from msgspec import Struct
from onnx import numpy_helper

from pomoscope.errors import PomoscopeError

LEAST_SIZE = 1024
# Of a channel's largest weight. Both copies were rounded to f16, each by up to a quarter of this.
TOLERANCE = 2e-3


class Loan(Struct):
    initializer: str
    shape: list[int]
    crc32: int


def graph_kernels(graph: Path) -> dict[str, np.ndarray]:
    try:
        tensors = onnx.load_from_string(graph.read_bytes()).graph.initializer
    except (OSError, DecodeError) as error:
        raise _lost(graph) from error
    return {tensor.name: numpy_helper.to_array(tensor) for tensor in tensors if len(tensor.dims) > 1}


def borrow(kernel: np.ndarray, kernels: dict[str, np.ndarray]) -> tuple[Loan, np.ndarray] | None:
    """The graph's kernel and the factors that give `kernel` back, if there are any."""
    if kernel.size < LEAST_SIZE:
        return None
    wanted = kernel.reshape(len(kernel), -1).astype(np.float64)
    for name, other in kernels.items():
        if other.shape == kernel.shape:
            rows = other.reshape(wanted.shape).astype(np.float64)
            factors = (np.vecdot(rows, wanted) / np.vecdot(rows, rows).clip(1e-60)).astype(np.float32)
            if (np.abs(rows * factors[:, None] - wanted).max(1) <= TOLERANCE * np.abs(wanted).max(1)).all():
                return Loan(name, list(kernel.shape), zlib.crc32(other.tobytes())), factors
    return None


def rebuilt(loan: Loan, factors: np.ndarray, kernels: dict[str, np.ndarray], graph: Path) -> np.ndarray:
    kernel = kernels.get(loan.initializer)
    if kernel is None or zlib.crc32(kernel.tobytes()) != loan.crc32 or factors.shape != kernel.shape[:1]:
        raise _lost(graph)
    return (kernel.T * factors).T.astype(np.float16, order="C")


def _lost(graph: Path) -> PomoscopeError:
    return PomoscopeError(
        f"{graph}: missing or changed, and the weights beside it share its kernels. Copy the whole model folder again."
    )
