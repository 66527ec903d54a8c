"""ONNX Runtime, on TensorRT or CUDA where it has them."""

from pathlib import Path

import numpy as np
import onnxruntime

from pomoscope.inference.backend import unusable_graph

# In order of preference. Others that a build lists can send work to a server.
PROVIDERS = ("TensorrtExecutionProvider", "CUDAExecutionProvider", "CPUExecutionProvider")


class OnnxRuntimeBackend:
    def __init__(self, graph: Path, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        providers = [name for name in PROVIDERS if name in onnxruntime.get_available_providers()]
        try:
            self._session = onnxruntime.InferenceSession(graph.read_bytes(), options, providers)
        except Exception as error:  # its errors share no base class
            raise unusable_graph(graph, error) from error

    def __call__(self, images: np.ndarray) -> list[np.ndarray]:
        planes = np.ascontiguousarray(images.transpose(0, 3, 1, 2), np.float32)
        rows = [self._session.run(None, {"images": image[None]}) for image in planes]
        return [np.concatenate(outputs, dtype=np.float32) for outputs in zip(*rows, strict=True)]
