"""The moving average of the weights, which is what gets validated and shipped."""

import copy
import math

import torch
from torch import Tensor, nn

DECAY = 0.9999
RAMP_UPDATES = 2000  # Ultralytics' values, which both papers used


class WeightAverage:
    def __init__(self, network: nn.Module) -> None:
        self.network = copy.deepcopy(network).eval().requires_grad_(False)
        self._averaged, self._live = _floats(self.network), _floats(network)

    @torch.no_grad()
    def update(self, updates: int) -> None:
        """Take in the live weights after their `updates`-th change."""
        torch._foreach_lerp_(self._averaged, self._live, 1 - decay(updates))


def decay(updates: int) -> float:
    """Ultralytics' ramp, but never so low that the average spans less than a tenth of the run so far."""
    return min(DECAY, max(1 - math.exp(-updates / RAMP_UPDATES), 1 - 10 / (10 + updates)))


def _floats(network: nn.Module) -> list[Tensor]:
    return [tensor for tensor in network.state_dict().values() if tensor.is_floating_point()]
