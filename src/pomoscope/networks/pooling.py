"""Pooling along one axis and gating by the result, which Triplet Attention and IIA share.

On a processor, PyTorch's own gradients for these steps make many slow passes over the feature map, so training has its
own there. A GPU gets the plain forms: ours were never timed on one, and CUDA's autocast would mix their number types.
"""

from functools import reduce
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

CHANNELS, HEIGHT, WIDTH = 1, 2, 3


def max_and_mean(x: Tensor, axes: tuple[int, ...]) -> list[tuple[Tensor, Tensor]]:
    """The maximum and mean of an N×C×H×W map along each axis, which is kept at length 1."""
    if not x.is_cpu:
        return [_pool(x, axis) for axis in axes]
    if x.requires_grad:
        pooled = _Pool.apply(x, axes)
        return list(zip(pooled[::2], pooled[1::2], strict=True))
    return [_pool_for_inference(x, axis) for axis in axes]


def gated(x: Tensor, gates: list[Tensor]) -> Tensor:
    """x times the sum of the gates, each of which has length 1 along one axis."""
    return _Gate.apply(x, *gates) if x.requires_grad and x.is_cpu else x * reduce(torch.add, gates)


def _pool(x: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    return x.amax(axis, keepdim=True), x.mean(axis, keepdim=True)


def _pool_for_inference(x: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    if axis != HEIGHT:
        return _pool(x, axis)
    # OpenVINO reduces the height of a channels-last map several times faster when each row is one flat run.
    rows = x.permute(0, 2, 3, 1).flatten(2)[:, None]
    largest, mean = (
        row.reshape(-1, 1, x.shape[WIDTH], int(x.shape[CHANNELS])).permute(0, 3, 1, 2)
        for row in (rows.amax(2), rows.mean(2))
    )
    return largest, mean


def _window(x: Tensor, axis: int) -> tuple[int, int]:
    return (x.shape[HEIGHT], 1) if axis == HEIGHT else (1, x.shape[WIDTH])


def _sum(x: Tensor, axis: int) -> Tensor:
    if axis == CHANNELS:
        return x.sum(axis, keepdim=True)
    return F.avg_pool2d(x, _window(x, axis), divisor_override=1)  # vectorised for channels-last bf16; sum is not


def _channels_last(x: Tensor) -> Tensor:
    """With the strides of length-1 axes in order too: kernels go by them, and fall back to slow loops."""
    return torch.empty_like(x, memory_format=torch.channels_last).copy_(x)


class _Pool(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, axes: tuple[int, ...]) -> tuple[Tensor, ...]:
        pooled, marks = [], []
        for axis in axes:
            if axis == CHANNELS:
                largest = x.amax(axis, keepdim=True)
                mark = torch.eq(x, largest, out=torch.empty_like(x))
            else:
                largest, mark = F.max_pool2d(x, _window(x, axis), return_indices=True)
            pooled += [largest, _sum(x, axis) / x.shape[axis]]
            marks.append(mark)
        ctx.save_for_backward(*marks)
        ctx.axes, ctx.shape = axes, x.shape
        return tuple(pooled)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, None]:
        means = [_channels_last(grad / ctx.shape[axis]) for axis, grad in zip(ctx.axes, grads[1::2], strict=True)]
        total = reduce(torch.add, means).expand(ctx.shape).contiguous(memory_format=torch.channels_last)
        for axis, grad, mark in zip(ctx.axes, grads[::2], ctx.saved_tensors, strict=True):
            if axis == CHANNELS:
                total.addcmul_(mark, grad / mark.sum(axis, keepdim=True))
            else:
                # By flat positions, because scatter_add would copy the whole of a bf16 map to f32 and back.
                images = torch.arange(len(total), device=total.device).view(-1, 1, 1, 1) * total[0].numel()
                channels = torch.arange(total.shape[CHANNELS], device=total.device)
                places = mark.permute(0, 2, 3, 1) * len(channels) + (images + channels)
                total.permute(0, 2, 3, 1).view(-1).index_add_(0, places.flatten(), grad.permute(0, 2, 3, 1).flatten())
        return total, None


class _Gate(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, *gates: Tensor) -> Tensor:
        factor = reduce(torch.add, (_channels_last(gate.to(x.dtype)) for gate in gates))
        ctx.save_for_backward(x, factor)
        ctx.axes = [[axis for axis in (CHANNELS, HEIGHT, WIDTH) if gate.shape[axis] == 1] for gate in gates]
        return x * factor

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, ...]:
        x, factor = ctx.saved_tensors
        product = grad * x
        return grad * factor, *(reduce(_sum, axes, product) for axes in ctx.axes)
