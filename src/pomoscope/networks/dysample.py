"""DySample (Liu et al., ICCV 2023): ×2 upsampling at learned positions. LP style, four groups, no dynamic scope."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

GROUPS = 4


class DySample(nn.Module):
    """A fresh block is close to bilinear upsampling."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.offset = nn.Conv2d(channels, 2 * GROUPS * 4, 1)
        nn.init.normal_(self.offset.weight, std=0.001)
        nn.init.zeros_(self.offset.bias)

    def forward(self, x: Tensor) -> Tensor:
        _, channels, height, width = x.shape
        shift = F.pixel_shuffle(self.offset(x), 2).float()
        columns = (torch.arange(2 * width, device=x.device) + 0.5 + shift[:, :GROUPS] / 2) / width - 1
        rows = (torch.arange(2 * height, device=x.device)[:, None] + 0.5 + shift[:, GROUPS:] / 2) / height - 1
        grid = torch.stack([columns, rows], -1).flatten(0, 1)
        groups = x.reshape(-1, channels // GROUPS, height, width).float()
        sampled = F.grid_sample(groups, grid, padding_mode="border", align_corners=False)
        return sampled.reshape(-1, channels, 2 * height, 2 * width).to(x.dtype, memory_format=torch.channels_last)
