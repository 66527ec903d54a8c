"""MSCAM, read as the multi-scale convolutional attention module of EMCAD (CVPR 2024)."""

import torch
from torch import Tensor, nn
from ultralytics.nn.modules import Conv


class MSCAM(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        wide = 2 * channels
        self.squeeze = nn.Sequential(
            nn.Conv2d(channels, channels // 16, 1, bias=False),
            nn.ReLU(),
            nn.Conv2d(channels // 16, channels, 1, bias=False),
        )
        self.spatial = nn.Conv2d(2, 1, 7, padding=3, bias=False)
        self.expand = Conv(channels, wide, act=nn.ReLU6())
        self.scales = nn.ModuleList(Conv(wide, wide, kernel, g=wide, act=nn.ReLU6()) for kernel in (1, 3, 5))
        self.project = Conv(wide, channels, act=False)

    def forward(self, x: Tensor) -> Tensor:
        x = x * (self.squeeze(x.mean((2, 3), keepdim=True)) + self.squeeze(x.amax((2, 3), keepdim=True))).sigmoid()
        x = x * self.spatial(torch.cat([x.mean(1, keepdim=True), x.amax(1, keepdim=True)], 1)).sigmoid()
        expanded = self.expand(x)
        mixed = self.scales[0](expanded) + self.scales[1](expanded) + self.scales[2](expanded)
        shuffled = torch.cat([mixed[:, 0::2], mixed[:, 1::2]], 1)  # a channel shuffle with groups of two
        return x + self.project(shuffled)
