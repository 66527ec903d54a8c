"""What the attention blocks do to a picture."""

from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pomoscope.inference.detector import PAD, STRIDES
from pomoscope.networks.attended import AttendedC3k2
from pomoscope.networks.network import Network


def attention_blocks(network: Network) -> dict[str, nn.Module]:
    """Those that weigh a map place by place: Triplet Attention, IIA and MSCAM."""
    return {
        f"{type(block).__name__.removesuffix('Attention')}, layer {name.removeprefix('model.')}": block
        for name, layer in network.named_modules()
        if isinstance(layer, AttendedC3k2)
        for block in (layer.inner, layer.outer)
        if not isinstance(block, nn.Identity)
    }


@torch.no_grad()
def attention_gains(network: Network, pixels: np.ndarray) -> dict[str, np.ndarray]:
    """For each block and cell of the picture, the size of its output over that of its input, across all channels."""
    height, width = pixels.shape[:2]
    padding = (0, -width % STRIDES[-1], 0, -height % STRIDES[-1])
    images = F.pad(torch.tensor(pixels).permute(2, 0, 1)[None].float(), padding, value=PAD)
    gains = {}

    def keep(name: str, _: nn.Module, inputs: tuple[Tensor], output: Tensor) -> None:
        gain = output.abs().sum(1, keepdim=True) / inputs[0].abs().sum(1, keepdim=True).clamp(min=1e-9)
        gains[name] = F.interpolate(gain, images.shape[2:])[0, 0, :height, :width].numpy()

    hooks = [block.register_forward_hook(partial(keep, name)) for name, block in attention_blocks(network).items()]
    try:
        network(images)
    finally:
        for hook in hooks:
            hook.remove()
    return gains
