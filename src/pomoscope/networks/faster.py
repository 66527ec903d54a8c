"""FasterBlock, from FasterNet (Chen et al., CVPR 2023), without layer scale or stochastic depth."""

import torch
from torch import Tensor, nn
from ultralytics.nn.modules import Conv


class PartialConv(nn.Module):
    """A 3×3 convolution of the first quarter of the channels; the rest pass unchanged."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.widths = [channels // 4, channels - channels // 4]
        self.conv = nn.Conv2d(channels // 4, channels // 4, 3, padding=1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        mixed, kept = x.split(self.widths, 1)
        return torch.cat([self.conv(mixed), kept], 1)


class FasterBlock(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.partial = PartialConv(channels)
        self.expand = Conv(channels, 2 * channels, act=nn.ReLU())
        self.project = nn.Conv2d(2 * channels, channels, 1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.project(self.expand(self.partial(x)))
