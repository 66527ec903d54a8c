"""Layer norms over channels, without the transposes that ONNX needs for them: a fifth of a ConvNeXt's time."""

import numpy as np
import openvino as ov
from openvino import opset13 as op

STEPS = ("Transpose", "MVN", "Multiply", "Add", "Transpose")


def norm_in_place(model: ov.Model) -> int:
    """Rewrite a fixed-shape graph. Returns how many norms it had."""
    chains = [chain for node in model.get_ordered_ops() if (chain := _channel_norm(node))]
    for first, norm, scale, shift, last in chains:
        planes = first.input_value(0)
        centred = op.subtract(planes, op.reduce_mean(planes, [1], True))
        variance = op.reduce_mean(op.multiply(centred, centred), [1], True)
        normed = op.divide(centred, op.sqrt(op.add(variance, np.float32(norm.get_attributes()["eps"]))))
        weight, bias = (op.reshape(node.input_value(1), [1, -1, 1, 1], False) for node in (scale, shift))
        last.output(0).replace(op.add(op.multiply(normed, weight), bias).output(0))
    model.validate_nodes_and_infer_types()
    return len(chains)


def _channel_norm(node: ov.Node) -> list[ov.Node] | None:
    """The steps from `node` on, if they are such a norm and nothing else reads them."""
    if node.get_type_name() != STEPS[0]:
        return None
    chain = [node]
    for name in STEPS[1:]:
        readers = list(chain[-1].output(0).get_target_inputs())
        if len(readers) != 1 or readers[0].get_index() or readers[0].get_node().get_type_name() != name:
            return None
        chain.append(readers[0].get_node())
    first, norm, scale, shift, last = chain
    settings, channels = norm.get_attributes(), first.input_value(0).get_shape()[1]
    fits = (
        (_constant(first), _constant(last)) == ([0, 2, 3, 1], [0, 3, 1, 2])
        and _constant(norm) in ([3], [-1])
        and (settings["normalize_variance"], settings["eps_mode"].upper()) == (True, "INSIDE_SQRT")
        and all([n for n in step.input_value(1).get_shape() if n > 1] == [channels] for step in (scale, shift))
        and all(step.input_value(1).get_shape()[-1] == channels for step in (scale, shift))
    )
    return chain if fits else None


def _constant(node: ov.Node) -> list[int] | None:
    """The node's second input, if it is a constant or a range between constants."""
    value = node.input_value(1).get_node()
    parts = [each.get_node() for each in value.input_values()] if value.get_type_name() == "Range" else [value]
    if any(part.get_type_name() != "Constant" for part in parts):
        return None
    return list(range(*(int(part.get_data()) for part in parts))) if len(parts) == 3 else value.get_data().tolist()
