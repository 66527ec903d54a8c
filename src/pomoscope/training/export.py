"""From a trained module to the ONNX graph that the runtime loads."""

import copy
import io
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import nn

from pomoscope.card import graph_path, weights_path
from pomoscope.networks.network import Network
from pomoscope.networks.yolo import LayerList
from pomoscope.storage.files import replacing
from pomoscope.training.weights import save_weights

OPSET = 17
# Smaller tensors stay f32: biases and the first kernel cost little room and matter most.
MIN_HALVED_SIZE = 1024


def export_detector(network: Network, folder: Path, imgsz: int) -> None:
    """Write detector.onnx and detector.safetensors."""
    export_graph(network, graph_path(folder, "detector"), imgsz, ["logits", "boxes"], any_size=network.head == "grid")
    save_weights(network, weights_path(folder, "detector"))


def export_graph(
    module: nn.Module, path: Path, imgsz: int, outputs: list[str], *, any_size: bool, halve: bool = True
) -> None:
    """Write a graph from `images` (N×3×imgsz×imgsz, or any height and width) to `outputs`. The module is untouched.

    `halve` stores the kernels in f16.
    """
    module = copy.deepcopy(module).cpu().float().to(memory_format=torch.contiguous_format).eval()
    module.requires_grad_(False)
    if isinstance(module, LayerList):
        module.simplify()
    axes = {name: {0: "batch"} for name in ["images", *outputs]}
    if any_size:
        axes["images"] |= {2: "height", 3: "width"}
    traced = io.BytesIO()
    # The tracing exporter takes a second where the default takes many, and it folds batch norms into convolutions.
    with warnings.catch_warnings(action="ignore"), torch.no_grad(), torch.autocast("cpu", enabled=False):
        torch.onnx.export(
            module,
            (torch.zeros(1, 3, imgsz, imgsz),),
            traced,  # type: ignore[arg-type]
            input_names=["images"],
            output_names=outputs,
            dynamic_axes=axes,
            opset_version=OPSET,
            dynamo=False,
        )
    model = onnx.load_from_string(traced.getvalue())
    _fold_input_scale(model.graph)
    _drop_unused(model.graph)
    if halve:
        _halve_weights(model.graph)
    helper.strip_doc_string(model)
    with replacing(path) as scratch:
        scratch.write_bytes(model.SerializeToString())


def _fold_input_scale(graph: onnx.GraphProto) -> None:
    """Move the scaling of `images` into the first convolution.

    A shift stays as one subtraction: the convolution pads with zeros after it, so a bias would change the borders.
    """
    constants = {tensor.name: tensor for tensor in graph.initializer}
    constants |= {node.output[0]: node.attribute[0].t for node in graph.node if node.op_type == "Constant"}
    scale, shift = np.ones((1, 3, 1, 1)), np.zeros((1, 3, 1, 1))
    chain, name = [], "images"
    while True:
        users = [node for node in graph.node if name in node.input]
        if len(users) != 1 or users[0].input[0] != name or len(users[0].input) < 2:
            return
        node = users[0]
        if node.input[1] not in constants:
            return
        value = numpy_helper.to_array(constants[node.input[1]])
        if node.op_type == "Conv" and value.shape[1] == 3:
            break
        if node.op_type not in ("Mul", "Div", "Sub") or (value.size > 1 and value.shape[-3:] != (3, 1, 1)):
            return
        if node.op_type == "Sub":
            shift = shift + value / scale
        else:
            scale = scale * value if node.op_type == "Mul" else scale / value
        chain.append(node)
        name = node.output[0]

    graph.initializer.append(numpy_helper.from_array((value * scale).astype(np.float32), "images.kernel"))
    node.input[:2] = ["images.centred" if shift.any() else "images", "images.kernel"]
    for step in chain:
        graph.node.remove(step)
    if shift.any():
        graph.initializer.append(numpy_helper.from_array(shift.astype(np.float32), "images.mean"))
        graph.node.insert(0, helper.make_node("Sub", ["images", "images.mean"], ["images.centred"]))


def _used_names(graph: onnx.GraphProto) -> set[str]:
    branches = [attribute.g for node in graph.node for attribute in node.attribute if attribute.HasField("g")]
    own = {name for node in graph.node for name in node.input} | {output.name for output in graph.output}
    return own.union(*map(_used_names, branches))


def _drop_unused(graph: onnx.GraphProto) -> None:
    used = _used_names(graph)
    for tensor in [tensor for tensor in graph.initializer if tensor.name not in used]:
        graph.initializer.remove(tensor)
    for node in [node for node in graph.node if used.isdisjoint(node.output)]:
        graph.node.remove(node)


def _halve_weights(graph: onnx.GraphProto) -> None:
    """Store large weights in f16 behind a cast, which runtimes fold as they load."""
    kernels = {node.input[1] for node in graph.node if node.op_type in ("Conv", "ConvTranspose", "MatMul", "Gemm")}
    for tensor in graph.initializer:
        name, value = tensor.name, numpy_helper.to_array(tensor)
        if name in kernels and value.size >= MIN_HALVED_SIZE and np.abs(value).max() < np.finfo(np.float16).max:
            tensor.CopyFrom(numpy_helper.from_array(value.astype(np.float16), f"{name}.f16"))
            graph.node.insert(0, helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT))
