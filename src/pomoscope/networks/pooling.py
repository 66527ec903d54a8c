"""The maximum and mean along one axis, which Triplet Attention and IIA both gate on."""

from torch import Tensor
from torch.nn import functional as F

CHANNELS, HEIGHT, WIDTH = 1, 2, 3


def max_and_mean(x: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    """Both keep the axis, at length 1."""
    if not x.requires_grad:
        return x.amax(axis, keepdim=True), x.mean(axis, keepdim=True)
    # The same values with far cheaper gradients: pooling remembers where the maximum was, where amax searches for it
    # again, and a sum's gradient is a view, where a mean's is a full-size division.
    if axis == CHANNELS:
        largest = x.gather(axis, x.argmax(axis, keepdim=True))
    else:
        largest = F.max_pool2d(x, (x.shape[HEIGHT], 1) if axis == HEIGHT else (1, x.shape[WIDTH]))
    return largest, x.sum(axis, keepdim=True) / x.shape[axis]
