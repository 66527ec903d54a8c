"""OpenVINO on the processor, compiled for each input shape: fixed shapes run much faster than open ones."""

import hashlib
import os
import platform
import re
import sys
import threading
from contextlib import nullcontext, suppress
from functools import cache as once
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import numpy as np

from pomoscope import __version__
from pomoscope.inference import cache
from pomoscope.inference.backend import Precision, unusable_graph, usable_cores

CONVERTER = "openvino.tools.ovc"
MAX_SHAPES = 16  # kept compiled in memory
WORTH_CACHING_BYTES = 1 << 18


def _import_openvino() -> Any:
    """OpenVINO without its model converter, which takes longer to import than the rest, until someone asks for it."""
    if "openvino" not in sys.modules:
        sys.modules[CONVERTER] = None  # type: ignore[assignment]
        try:
            module = import_module("openvino")
        finally:
            del sys.modules[CONVERTER]

        def missing(name: str) -> Any:
            if name != "convert_model":
                raise AttributeError(f"module 'openvino' has no attribute {name!r}")
            return import_module(CONVERTER).convert_model

        vars(module).setdefault("__getattr__", missing)
    return import_module("openvino")


ov = _import_openvino()
# OpenVINO's bindings set themselves up on first use, and deadlock if two threads get there together. So compiling, and
# the process's first inference, happen one thread at a time.
_alone = threading.RLock()
_has_run = threading.Event()


@once
def _core() -> Any:
    return ov.Core()


def _instruction_limit() -> str:
    """What the user has held oneDNN to, as when trying out a slower processor."""
    return os.environ.get("ONEDNN_MAX_CPU_ISA", "ALL").upper()


def _has_bf16() -> bool:
    # OpenVINO does not hear of that limit, and would fail to compile.
    allowed = re.search("ALL|DEFAULT|BF16|FP16|AMX|AVX10", _instruction_limit())
    return bool(allowed) and "BF16" in _core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def _gains_from_integers() -> bool:
    """Measured only on x86."""
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    return is_x86 and "INT8" in _core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


class OpenVinoBackend:
    def __init__(self, graph: Path, precision: Precision, streams: int, cores: int, gated: bool) -> None:
        self.gated = gated
        self._path = graph
        self._graph = graph.read_bytes()
        self._streams = streams
        self._integers = precision == "auto" and _gains_from_integers()
        self._config: dict[str, object] = {"NUM_STREAMS": str(streams), "ENABLE_CPU_PINNING": False}
        if streams > 1 or cores < usable_cores():  # else OpenVINO picks the cores that give the least delay
            self._config["INFERENCE_NUM_THREADS"] = max(cores, streams)
        if precision == "f32" or not _has_bf16():
            self._config["INFERENCE_PRECISION_HINT"] = "f32"  # ARM would otherwise choose f16, which can overflow
        self._requests = lru_cache(MAX_SHAPES)(self._new_requests)

    def __call__(self, images: np.ndarray, least_logit: float = -np.inf) -> list[np.ndarray]:
        """If gated, the boxes of cells whose logits are all below `least_logit` may be left at zero."""
        with nullcontext() if _has_run.is_set() else _alone:
            outputs = self._infer(images, least_logit)
            _has_run.set()
        return outputs

    def _infer(self, images: np.ndarray, least_logit: float) -> list[np.ndarray]:
        # One image at a time: on a processor batches gain little, and a result never depends on its neighbours.
        with _alone:
            requests = self._requests(*images.shape[1:3])
        request, (pixels, *gates), outputs = ready = requests.get()
        try:
            rows = []
            for gate in gates:
                gate[0] = np.clip(least_logit - 0.25, -1e4, 1e4)  # with room for rounding to bf16
            for image in images:
                pixels[0] = image
                request.infer(share_outputs=True)
                rows.append([tensor.data.astype(np.float32) for tensor in outputs])
        finally:
            requests.put(ready)
        return rows[0] if len(rows) == 1 else [np.concatenate(outputs) for outputs in zip(*rows, strict=True)]

    def _new_requests(self, height: int, width: int) -> SimpleQueue:
        compiled = self._cached(height, width)
        requests: SimpleQueue = SimpleQueue()
        for _ in range(self._streams):
            request = compiled.create_infer_request()
            requests.put((request, [tensor.data for tensor in request.input_tensors], request.output_tensors))
        return requests

    def _cached(self, height: int, width: int) -> Any:
        if len(self._graph) < WORTH_CACHING_BYTES:
            return self._compile(height, width)
        machine = [_core().get_property("CPU", name) for name in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")]
        machine.append(_instruction_limit())
        digest = hashlib.sha256(self._graph)
        choices = [height, width, self._config, self.gated, self._integers]
        digest.update(repr([ov.get_version(), __version__, machine, choices]).encode())
        if blob := cache.load(digest.hexdigest()):
            with suppress(RuntimeError):
                return _core().import_model(blob, "CPU", self._config)
        compiled = self._compile(height, width)
        cache.store(digest.hexdigest(), compiled.export_model().getvalue())
        return compiled

    def _compile(self, height: int, width: int) -> Any:
        from pomoscope.inference.integers import to_integers
        from pomoscope.inference.rewriting import norm_in_place

        try:
            model = _core().read_model(self._graph)
            model.reshape([1, 3, height, width])
            if self._integers:
                to_integers(model)
            norm_in_place(model)
            steps = ov.preprocess.PrePostProcessor(model)
            # In f32, not bytes: those OpenVINO would turn to planes and back before the first convolution.
            steps.input().tensor().set_layout(ov.Layout("NHWC"))
            steps.input().model().set_layout(ov.Layout("NCHW"))
            model = steps.build()
            if self.gated:
                from pomoscope.inference.gating import gate_boxes

                gate_boxes(model)
            return _core().compile_model(model, "CPU", self._config)
        except (RuntimeError, ValueError) as error:
            raise unusable_graph(self._path, error) from error
