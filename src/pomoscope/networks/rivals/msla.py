"""MSLA, read as the multi-scale linear attention of MSLAU-Net (arXiv 2505.18823), with heads joined the usual way."""

import torch
from torch import Tensor, nn

from pomoscope.networks.rivals.tokens import join_heads, split_heads, to_map, to_tokens

HEADS = 2


class MSLA(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.quarter = quarter = channels // 4
        self.scales = nn.ModuleList(
            nn.Conv2d(quarter, quarter, k, padding=k // 2, groups=quarter) for k in (3, 5, 7, 9)
        )
        self.qkv = nn.Linear(quarter, 3 * quarter, bias=False)
        self.mix = nn.Linear(quarter, quarter)
        self.gains = nn.Parameter(torch.ones(4))
        self.project = nn.Conv2d(channels, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        results = []
        for index, (scale, part) in enumerate(zip(self.scales, x.split(self.quarter, 1), strict=True)):
            tokens = to_tokens((part + scale(part)).relu())
            q, k, v = (split_heads(third, HEADS) for third in self.qkv(tokens).split(self.quarter, -1))
            attended = q.softmax(-2) @ (k.softmax(-1).transpose(-1, -2) @ v)
            results.append(self.gains[index] * to_map(self.mix(join_heads(attended)), part))
        return self.project(torch.cat(results, 1))
