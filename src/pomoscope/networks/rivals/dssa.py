"""DSSA, read as the dual sparse selection attention of MedFormer (arXiv 2507.02488).

On small maps a region is at least one cell, and a query keeps at least one token.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pomoscope.networks.rivals.tokens import at_least, at_most, join_heads, split_heads

HEADS = 8
REGIONS_PER_SIDE = 7
KEPT_REGIONS = 4


class DSSA(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.channels = channels
        self.qkv = nn.Conv2d(channels, 3 * channels, 1)
        self.local = nn.Conv2d(channels, channels, 3, padding=1, groups=channels)
        self.project = nn.Conv2d(channels, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        batch, _, height, width = x.shape
        channels = self.channels
        tall, wide = at_least(height // REGIONS_PER_SIDE, 1), at_least(width // REGIONS_PER_SIDE, 1)
        rows, columns = (height + tall - 1) // tall, (width + wide - 1) // wide
        qkv = self.qkv(x)
        tiled = F.pad(qkv, (0, columns * wide - width, 0, rows * tall - height))
        tiled = tiled.reshape(batch, 3 * channels, rows, tall, columns, wide).permute(0, 2, 4, 3, 5, 1)
        q, k, v = tiled.reshape(batch, rows * columns, tall * wide, 3 * channels).split(channels, -1)

        affinity = q.detach().mean(2) @ k.detach().mean(2).transpose(1, 2)
        chosen = affinity.topk(at_most(rows * columns, KEPT_REGIONS)).indices
        chosen = (chosen + torch.arange(batch, device=x.device)[:, None, None] * (rows * columns)).flatten()
        k, v = (part.flatten(0, 1)[chosen].reshape(batch * rows * columns, -1, channels) for part in (k, v))
        q, k, v = (split_heads(part, HEADS) for part in (q.flatten(0, 1), k, v))

        scores = q @ k.transpose(-1, -2) * channels**-0.5
        best = scores.topk(at_least(scores.shape[-1] // 8, 1))
        weights = torch.zeros_like(scores).scatter(-1, best.indices, best.values.softmax(-1).to(scores.dtype))
        result = join_heads(weights @ v).reshape(batch, rows, columns, tall, wide, channels).permute(0, 5, 1, 3, 2, 4)
        result = result.reshape(batch, channels, rows * tall, columns * wide)[:, :, :height, :width]
        return self.project(result + self.local(qkv[:, 2 * channels :]))
