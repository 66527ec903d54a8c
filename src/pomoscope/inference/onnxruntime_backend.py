"""ONNX Runtime, on TensorRT or CUDA where it has them."""

import io
import logging
from contextlib import redirect_stdout
from pathlib import Path
from threading import Lock

import numpy as np
import onnxruntime
from onnxruntime.capi.onnxruntime_pybind11_state import EPFail

from pomoscope.inference.backend import unusable_graph

# In order of preference. Others that a build lists can send work to a server.
PROVIDERS = ("TensorrtExecutionProvider", "CUDAExecutionProvider", "CPUExecutionProvider")

log = logging.getLogger(__name__)
_redirecting = Lock()  # standard output belongs to all threads


class OnnxRuntimeBackend:
    def __init__(self, graph: Path, threads: int) -> None:
        self._graph, self._threads = graph, threads
        self._session = self._open(onnxruntime.get_available_providers())

    def __call__(self, images: np.ndarray) -> list[np.ndarray]:
        planes = np.ascontiguousarray(images.transpose(0, 3, 1, 2), np.float32)
        rows = [self._run(image[None]) for image in planes]
        return [np.concatenate(outputs, dtype=np.float32) for outputs in zip(*rows, strict=True)]

    def _open(self, offered: list[str]) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self._threads
        options.log_severity_level = 3
        providers = [name for name in PROVIDERS if name in offered]
        # A GPU build offers TensorRT whether or not it is installed, and prints as it falls back, which spoils --json.
        try:
            with _redirecting, redirect_stdout(io.StringIO()) as printed:
                session = onnxruntime.InferenceSession(self._graph.read_bytes(), options, providers)
        except Exception as error:  # its errors share no base class
            raise unusable_graph(self._graph, error) from error
        if printed.getvalue():
            log.debug(printed.getvalue())
        if len(providers) > 1 and session.get_providers()[0] == PROVIDERS[-1]:
            log.warning("ONNX Runtime could not start on the GPU, and uses the processor. Check CUDA and cuDNN.")
        session.disable_fallback()  # it would print again; `_run` does the same quietly
        return session

    def _run(self, image: np.ndarray) -> list[np.ndarray]:
        session = self._session
        try:
            return session.run(None, {"images": image})
        except EPFail as error:  # TensorRT builds its engine only when it first sees a shape
            failed, *others = session.get_providers()
            if not others:
                raise unusable_graph(self._graph, error) from error
            log.warning("%s failed (%s), so ONNX Runtime goes on with %s.", failed, error, others[0])
            self._session = self._open(others)
            return self._run(image)
