"""Faster gradients for depthwise convolutions on a processor.

In channels-last bf16, oneDNN falls back to plain loops for the input's gradient at stride 2, and for both gradients
past 3×3. Those took a third of a MobileNet's training step. Both are rewritten as cases that it does well.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def speed_up_depthwise(network: nn.Module) -> None:
    """Switch the slow cases over in place. Values, parameters and their names stay as they are."""
    for conv in network.modules():
        if type(conv) is nn.Conv2d and conv.groups == conv.in_channels == conv.out_channels > 1:
            plain = conv.dilation == (1, 1) and conv.padding_mode == "zeros" and isinstance(conv.padding, tuple)
            if plain and (conv.stride != (1, 1) or min(conv.kernel_size) > 3):
                conv.__class__ = DepthwiseConv


class DepthwiseConv(nn.Conv2d):
    def forward(self, x: Tensor) -> Tensor:
        if x.requires_grad and x.is_cpu and (x.dtype == torch.bfloat16 or torch.is_autocast_enabled("cpu")):
            y = Depthwise.apply(x.bfloat16(), self.weight.bfloat16(), self.stride, self.padding)
            return y if self.bias is None else y + self.bias.bfloat16()[:, None, None]
        return super().forward(x)


class Depthwise(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, kernel: Tensor, stride: tuple[int, int], padding: tuple[int, int]) -> Tensor:
        ctx.save_for_backward(x, kernel)
        ctx.stride, ctx.padding = stride, padding
        return F.conv2d(x, kernel, None, stride, padding, groups=len(kernel))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor | None, None, None]:
        (x, kernel), stride, padding = ctx.saved_tensors, ctx.stride, ctx.padding
        batch, channels, height, width = x.shape
        rows, columns = kernel.shape[2:]

        spread = grad
        if stride != (1, 1):  # as if at stride 1, with no gradient from the skipped places
            shape = (batch, height + 2 * padding[0] - rows + 1, width + 2 * padding[1] - columns + 1, channels)
            spread = grad.new_zeros(shape).permute(0, 3, 1, 2)
            spread[:, :, :: stride[0], :: stride[1]] = grad
        margin = rows - 1 - padding[0], columns - 1 - padding[1]
        to_input = F.conv2d(spread, kernel.flip(2, 3), None, 1, margin, groups=channels)
        if not ctx.needs_input_grad[1]:
            return to_input, None, None, None
        if columns <= 3 <= min(height, width):  # on smaller maps oneDNN leaves garbage in the unused taps
            settings = None, stride, padding, (1, 1), False, (0, 0), channels, (False, True, False)
            return to_input, torch.ops.aten.convolution_backward(grad, x, kernel, *settings)[1], None, None

        # The kernel's gradient is a forward convolution of each image's channel with that channel's gradient.
        planes = x.permute(2, 3, 0, 1).reshape(1, height, width, -1).permute(0, 3, 1, 2)
        taps = F.conv2d(planes, grad.reshape(-1, 1, *grad.shape[2:]), None, 1, padding, stride, batch * channels)
        taps = taps[..., :rows, :columns].reshape(batch, *kernel.shape).sum(0)
        return to_input, taps, None, None
