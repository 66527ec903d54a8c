"""Feature maps as tokens, in forms that export for any size of map."""

import torch
from torch import Tensor


def at_least(size: int, floor: int) -> int:
    """Export would freeze the result of Python's max at the size that it happened to see."""
    return size + (floor - size) * (size < floor)


def at_most(size: int, ceiling: int) -> int:
    return size + (ceiling - size) * (size > ceiling)


def to_tokens(x: Tensor) -> Tensor:
    """N×C×H×W to N×(H·W)×C."""
    return x.flatten(2).transpose(1, 2)


def to_map(tokens: Tensor, like: Tensor) -> Tensor:
    return tokens.transpose(1, 2).reshape(like.shape)


def split_heads(tokens: Tensor, heads: int) -> Tensor:
    """N×L×C to N×heads×L×(C/heads)."""
    return tokens.reshape(tokens.shape[0], tokens.shape[1], heads, -1).transpose(1, 2)


def join_heads(x: Tensor) -> Tensor:
    return x.transpose(1, 2).flatten(2)


def attention_weights(queries: Tensor, keys: Tensor) -> Tensor:
    return torch.softmax(queries @ keys.transpose(-1, -2) * int(queries.shape[-1]) ** -0.5, -1)
