"""Skipping the box branch of every stride at which no class score passes. It is a sixth of a YOLO's work."""

import numpy as np
import openvino as ov
from openvino import opset13 as op


def gate_boxes(model: ov.Model) -> None:
    """Give a fixed-shape detector a second input, the least logit of interest. Boxes that it rules out become zeros.

    A graph whose `logits` and `boxes` are not joined from matching strides is left as it is.
    """
    logits, boxes = (model.output(index).get_node().input_value(0).get_node() for index in (0, 1))
    if any(node.get_type_name() != "Concat" for node in (logits, boxes)):
        return
    if [part.get_shape()[1] for part in logits.input_values()] != [
        part.get_shape()[1] for part in boxes.input_values()
    ]:
        return
    varying = {parameter.get_instance_id() for parameter in model.get_parameters()}
    for node in model.get_ordered_ops():
        if any(value.get_node().get_instance_id() in varying for value in node.input_values()):
            varying.add(node.get_instance_id())
    always_run = varying & set(_ancestors(logits, set()))
    branches = [_ancestors(part.get_node(), always_run) for part in boxes.input_values()]
    own = [varying & set(branch) for branch in branches]
    if not all(own) or sum(map(len, own)) > len(set().union(*own)):
        return

    least = op.parameter([1], np.float32)
    for scores, joined, branch in zip(logits.input_values(), boxes.inputs(), branches, strict=True):
        choice = op.if_op(op.greater_equal(op.reduce_max(scores, [0, 1, 2]), least).output(0))
        features = []
        for port in (port for node in branch.values() for port in node.inputs()):
            if (outer := port.get_source_output()).get_node().get_instance_id() in always_run:
                outer, inner, value = _passed_in(outer)
                features.append((outer, inner))
                port.replace_source_output(value.output(0))
        computed = op.result(joined.get_source_output())
        skipped = op.result(op.constant(np.zeros(joined.get_shape(), np.float32)))
        choice.set_then_body(ov.Model([computed], [inner for _, inner in features]).clone())
        choice.set_else_body(ov.Model([skipped], []))
        body = choice.get_then_body()
        for (outer, _), inner in zip(features, body.get_parameters(), strict=True):
            choice.set_input(outer, inner, None)
        joined.replace_source_output(choice.set_output(body.get_results()[0], skipped))
    model.add_parameters([least])
    model.validate_nodes_and_infer_types()


def _passed_in(outer: ov.Output) -> tuple[ov.Output, ov.Node, ov.Node]:
    """What a branch is handed, its parameter for that, and its own copy of `outer`.

    INT8 features cross as bytes and are scaled inside, or the branch's first convolution would fall back to floats.
    """
    scale = outer.get_node()
    shift = scale.input_value(0).get_node() if scale.get_type_name() == "Multiply" else None
    if shift and shift.get_type_name() == "Subtract" and shift.input_value(0).get_node().get_type_name() == "Convert":
        outer = shift.input_value(0).get_node().input_value(0)
        inner = op.parameter(outer.get_partial_shape(), outer.get_element_type())
        shifted = op.subtract(op.convert(inner, np.float32), shift.input_value(1))
        return outer, inner, op.multiply(shifted, scale.input_value(1))
    inner = op.parameter(outer.get_partial_shape(), outer.get_element_type())
    return outer, inner, inner


def _ancestors(node: ov.Node, stop: set[int]) -> dict[int, ov.Node]:
    """The node and all that feeds it, short of the nodes in `stop`."""
    found, waiting = {}, [node]
    while waiting:
        node = waiting.pop()
        if (key := node.get_instance_id()) not in found and key not in stop:
            found[key] = node
            waiting += (value.get_node() for value in node.input_values())
    return found
