"""INT8 convolutions, made from a float graph as it is compiled.

The graph stays in floats for every other use. It only carries, as ONNX metadata, what each convolution's input held on
some training pictures. A graph without that is left as it is.
"""

import msgspec
import numpy as np
import openvino as ov
from msgspec import Struct
from openvino import opset13 as op

RANGES_KEY = "pomoscope_ranges_1"  # another layout needs another key, which older versions then pass over
# Without VNNI, x86 adds two products in 16 bits, which weights of eight bits could overflow.
WEIGHT_STEPS = 63
# Each channel's step is a compromise: at 1 all inputs fill their 256 levels, and at 0 all weights are equally large.
INPUT_SHARE = 0.25
ROOM = 1.25  # for pictures that go further than those seen


class ChannelRanges(Struct):
    least: list[float]
    most: list[float]
    mean: list[float]


def inner_convolutions(model: ov.Model) -> list[ov.Node]:
    """Those between other convolutions. The first and the last are cheap and sensitive."""
    feeding: set[int] = set()
    found = []
    for node in reversed(model.get_ordered_ops()):
        is_inner, is_convolution = node.get_instance_id() in feeding, node.get_type_name() == "Convolution"
        if is_inner or is_convolution:
            feeding.update(value.get_node().get_instance_id() for value in node.input_values())
        if is_inner and is_convolution and (kernel := _kernel(node)) is not None and kernel.shape[1] > 3:
            found.append(node)
    return found


def to_integers(model: ov.Model) -> int:
    """Rewrite a fixed-shape graph. Returns how many convolutions now take integers."""
    if not model.has_rt_info(["framework", RANGES_KEY]):
        return 0
    ranges = msgspec.json.decode(
        model.get_rt_info(["framework", RANGES_KEY]).astype(str), type=dict[str, ChannelRanges]
    )
    known = [(node, ranges[name]) for node in inner_convolutions(model) if (name := input_name(node)) in ranges]
    count = sum(_quantise(node, seen) for node, seen in known)
    model.validate_nodes_and_infer_types()
    return count


def input_name(convolution: ov.Node) -> str:
    return min(convolution.input_value(0).get_names(), default="")


def _quantise(node: ov.Node, seen: ChannelRanges) -> bool:
    kernel = _kernel(node)
    assert kernel is not None
    least, most, mean = (np.array(values, np.float32).reshape(1, -1, 1, 1) for values in msgspec.structs.astuple(seen))
    settings = node.get_attributes()
    is_padded = any(settings["pads_begin"] + settings["pads_end"])
    if is_padded and least.min() < 0:
        return False  # the padding is level 0, which must then stand for zero
    needed = np.maximum(most if is_padded else most - least, 1e-3)
    strength = np.sqrt(np.square(kernel).mean((0, 2, 3), keepdims=True)).clip(1e-6)
    span = needed**INPUT_SHARE / strength ** (1 - INPUT_SHARE)
    span *= ROOM * (needed / span).max()
    low = np.zeros_like(span) if is_padded else least - (span - needed) / 2
    levels = op.fake_quantize(node.input_value(0), low, low + span, np.float32(0), np.float32(255), 256)

    # The input's step and offset move into the kernel and a bias, so the processor sees plain bytes.
    scaled = kernel * span / 255
    step = np.abs(scaled).max((1, 2, 3), keepdims=True).clip(1e-12) / WEIGHT_STEPS
    weights = np.rint(scaled / step).astype(np.int8)
    # This bias also takes back what the rounding of the weights adds on average.
    bias = (kernel * mean - weights * step * (mean - low) * 255 / span).sum((1, 2, 3)).reshape(1, -1, 1, 1)
    integer = op.convolution(
        levels,
        op.multiply(op.convert(op.constant(weights), np.float32), step),
        *(settings[name] for name in ("strides", "pads_begin", "pads_end", "dilations")),
    )
    node.output(0).replace(op.add(integer, bias).output(0))
    return True


def _kernel(convolution: ov.Node) -> np.ndarray | None:
    stored = convolution.input_value(1).get_node()
    stored = stored.input_value(0).get_node() if stored.get_type_name() == "Convert" else stored
    is_fixed = stored.get_type_name() == "Constant" and len(stored.shape) == 4
    return stored.get_data().astype(np.float32) if is_fixed else None
