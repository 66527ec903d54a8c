"""How large a network is."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from pomoscope.networks.iia import AxisGate
from pomoscope.networks.network import Network


def count_parameters(network: nn.Module) -> int:
    """Unfused, and with the 16 frozen DFL weights, as the papers count."""
    return sum(parameter.numel() for parameter in network.parameters())


def convolution_gflops(network: Network, imgsz: int) -> float:
    """Twice the convolutions' multiply-accumulates on one square image. Attention and sampling are not counted."""
    operations = 0

    def count(module: Any, _: object, output: Tensor) -> None:
        nonlocal operations
        # IIA's 1×1 convolution of two planes is written as arithmetic.
        operations += output.numel() * (2 if isinstance(module, AxisGate) else math.prod(module.weight.shape[1:]))

    training = network.training
    counted = [module for module in network.modules() if isinstance(module, nn.Conv2d | AxisGate)]
    hooks = [module.register_forward_hook(count) for module in counted]
    try:
        with torch.no_grad():
            _, boxes = network.eval()(next(network.parameters()).new_zeros(1, 3, imgsz, imgsz))
    finally:
        network.train(training)
        for hook in hooks:
            hook.remove()
    if boxes.shape[-1] > 4:  # Ultralytics takes the mean of the distance bins by a convolution
        operations += boxes.numel()
    return 2 * operations / 1e9
