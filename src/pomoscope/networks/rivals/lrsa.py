"""LRSA, read as the local-region self-attention of CATANet (CVPR 2025).

Queries and keys are as wide as the map, and the feed-forward part twice that. Windows shrink to fit a small map.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pomoscope.networks.rivals.tokens import at_most, attention_weights, join_heads, split_heads, to_map, to_tokens

HEADS = 4
WINDOW = 16
STEP = WINDOW - 2


class LRSA(nn.Module):
    """A whole transformer block: attention and feed-forward, each with its residual."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.channels, hidden = channels, 2 * channels
        self.attention_norm, self.feed_norm = nn.LayerNorm(channels), nn.LayerNorm(channels)
        self.qkv = nn.Linear(channels, 3 * channels, bias=False)
        self.mix = nn.Linear(channels, channels, bias=False)
        self.expand = nn.Conv2d(channels, hidden, 1)
        self.local = nn.Conv2d(hidden, hidden, 5, padding=2, groups=hidden)
        self.project = nn.Conv2d(hidden, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        rows, columns = (_windows(side, x) for side in x.shape[2:])
        (down, tall, _), (across, wide, _) = rows.shape, columns.shape
        rows, columns = rows.flatten(0, 1), columns.flatten(0, 1)
        cut = (rows @ x @ columns.T).reshape(-1, self.channels, down, tall, across, wide)
        tokens = cut.permute(0, 2, 4, 3, 5, 1).reshape(-1, tall * wide, self.channels)
        q, k, v = (split_heads(part, HEADS) for part in self.qkv(self.attention_norm(tokens)).split(self.channels, -1))
        tokens = tokens + self.mix(join_heads(attention_weights(q, k) @ v))
        cut = tokens.reshape(-1, down, across, tall, wide, self.channels).permute(0, 5, 1, 3, 2, 4)
        # Where windows overlap, their results are averaged.
        x = (rows / rows.sum(0)).T @ cut.reshape(-1, self.channels, down * tall, across * wide)
        x = x @ (columns / columns.sum(0))

        hidden = F.gelu(self.expand(to_map(self.feed_norm(to_tokens(x)), x)))
        return x + self.project(hidden + F.gelu(self.local(hidden)))


def _windows(side: int, like: Tensor) -> Tensor:
    """Windows × their length × `side`: ones that pick each window's cells. The last window moves inward to fit."""
    length = at_most(side, WINDOW)
    cells = torch.arange(side, device=like.device)
    starts = torch.arange((side - length + STEP - 1) // STEP + 1, device=like.device) * STEP
    starts = starts.minimum(cells[-1:] + 1 - length)
    return ((starts[:, None] + cells[:length])[..., None] == cells).to(like.dtype)
