"""The choice between the libraries that can run a graph."""

from pathlib import Path

from pomoscope.errors import PomoscopeError, needs_extra
from pomoscope.inference.backend import Backend, Engine, Precision, usable_cores
from pomoscope.offline import silence_telemetry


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
