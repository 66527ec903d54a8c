"""Triplet Attention (Misra et al., WACV 2021), without the published form's permutations of the feature map."""

import torch
from torch import Tensor, nn
from ultralytics.nn.modules import Conv

from pomoscope.networks.pooling import CHANNELS, HEIGHT, WIDTH, max_and_mean


class PlaneGate(Conv):
    """Gates the plane that is left when `axis` is pooled away.

    Kernels run over the remaining axes in their order, so the width gate's is the transpose of the authors'.
    """

    def __init__(self, axis: int) -> None:
        super().__init__(2, 1, 7, act=nn.Sigmoid())
        self.axis = axis

    def forward(self, x: Tensor) -> Tensor:
        planes = torch.stack([pooled.squeeze(self.axis) for pooled in max_and_mean(x, self.axis)], 1)
        return super().forward(planes).squeeze(1).unsqueeze(self.axis)


class TripletAttention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.height, self.width, self.channels = PlaneGate(HEIGHT), PlaneGate(WIDTH), PlaneGate(CHANNELS)

    def forward(self, x: Tensor) -> Tensor:
        height, width = (
            (gate(x) * (1 / 3)).contiguous(memory_format=torch.channels_last) for gate in (self.height, self.width)
        )
        return x * (height + width + self.channels(x) * (1 / 3))
