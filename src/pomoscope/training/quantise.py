"""INT8 convolutions for a detector's graph, calibrated by NNCF. The graph stays ONNX, so the runtime needs nothing."""

import logging
from collections.abc import Sequence
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from pomoscope.card import graph_path, weights_path
from pomoscope.errors import PomoscopeError
from pomoscope.offline import silence_telemetry
from pomoscope.storage.files import replacing
from pomoscope.training.ranges import network_inputs
from pomoscope.training.weights import store_whole

# Quantisers may move through these, so that convolutions hand INT8 straight to each other.
MOVING = {"Concat", "Split", "Slice", "MaxPool", "Resize", "Relu", "Identity"}
# Gates, sampling offsets and the outputs are cheap and sensitive.
GATES = ("/inner/", "/outer/", "/offset/")


def quantise_detector(folder: Path, photos: Sequence[Path]) -> None:
    """Replace the folder's detector graph with one calibrated on the photos."""
    silence_telemetry()
    logging.getLogger("torch.utils.cpp_extension").setLevel(logging.ERROR)  # it warns when NNCF finds no CUDA
    import nncf
    import onnxruntime  # noqa: F401 (NNCF runs the graph in it; if it is missing, say so now)

    inputs = list(network_inputs(folder, "detector", photos))
    path = graph_path(folder, "detector")
    model = onnx.load_from_string(path.read_bytes())
    _widen_weights(model.graph)
    for node in model.graph.node:
        if node.input[-1:] == [""]:  # an optional input left out, which NNCF trips over
            del node.input[-1]
    nncf.set_log_level(logging.ERROR)
    try:
        with redirect_stdout(StringIO()):  # its progress bars have no switch
            model = nncf.quantize(
                model,
                nncf.Dataset(inputs, lambda image: {"images": image.transpose(0, 3, 1, 2).astype(np.float32)}),
                preset=nncf.QuantizationPreset.MIXED,
                subset_size=len(inputs),
                ignored_scope=nncf.Scope(names=_kept_in_float(model.graph), validate=False),
            )
    except Exception as error:  # its errors and ONNX Runtime's share no base class
        raise PomoscopeError(f"NNCF cannot quantise this network ({error}). Use the model as it is.") from error
    _unsign_activations(model.graph)
    if (weights := weights_path(folder, "detector")).exists():
        store_whole(weights)
    with replacing(path) as scratch:
        scratch.write_bytes(model.SerializeToString())


def _widen_weights(graph: onnx.GraphProto) -> None:
    """Undo the f16 storage: NNCF knows a kernel only when it is a plain f32 constant."""
    stored = {tensor.name: tensor for tensor in graph.initializer if tensor.data_type == onnx.TensorProto.FLOAT16}
    for node in list(graph.node):
        if node.op_type == "Cast" and (tensor := stored.get(node.input[0])):
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float32), node.output[0]))
            graph.node.remove(node)


def _kept_in_float(graph: onnx.GraphProto) -> list[str]:
    """All but the convolutions between other convolutions, and the steps that only move values."""
    feeding: set[str] = set()
    kept = []
    for node in reversed(graph.node):
        inner = not feeding.isdisjoint(node.output)
        if inner or node.op_type == "Conv":
            feeding.update(node.input)
        first = any(name.startswith("images") for name in node.input)
        if first or not inner or node.op_type not in {"Conv", *MOVING} or any(gate in node.name for gate in GATES):
            kept.append(node.name)
    return kept


def _unsign_activations(graph: onnx.GraphProto) -> None:
    """The same values from 0 to 255. OpenVINO 2026.5 gets concatenations wrong when their zero point is signed."""
    stored = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "QuantizeLinear" and node.input[0] not in stored:
            zero = stored[node.input[2]]
            if zero.data_type == onnx.TensorProto.INT8:
                shifted = np.asarray(numpy_helper.to_array(zero).astype(np.int16) + 128, np.uint8)
                zero.CopyFrom(numpy_helper.from_array(shifted, zero.name))
    del graph.value_info[:]  # it names the old types
