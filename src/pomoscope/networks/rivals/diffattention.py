"""DiffAttention, read as the attention of the Differential Transformer (ICLR 2025), with four heads."""

import torch
from torch import Tensor, nn

from pomoscope.networks.rivals.tokens import attention_weights, join_heads, split_heads, to_map, to_tokens

HEADS = 4
LAMBDA_START = 0.8


class DiffAttention(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.channels = channels
        self.qkv = nn.Linear(channels, 3 * channels, bias=False)
        self.lambdas = nn.Parameter(torch.randn(2, 2, channels // (2 * HEADS)) * 0.1)
        self.gain = nn.Parameter(torch.ones(channels // HEADS))
        self.project = nn.Linear(channels, channels, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = self.qkv(to_tokens(x)).split(self.channels, -1)
        weights = attention_weights(split_heads(q, 2 * HEADS), split_heads(k, 2 * HEADS))
        terms = (self.lambdas[0] * self.lambdas[1]).sum(-1).exp()
        heads = (weights[:, 0::2] - (terms[0] - terms[1] + LAMBDA_START) * weights[:, 1::2]) @ split_heads(v, HEADS)
        heads = heads * torch.rsqrt((heads * heads).mean(-1, keepdim=True) + 1e-5) * self.gain
        return to_map(self.project(join_heads(heads * (1 - LAMBDA_START))), x)
