"""The one interface through which training and export use every architecture."""

from typing import NamedTuple, Protocol

import torch
from torch import Tensor, nn

from pomoscope.card import Head


class Targets(NamedTuple):
    """The labels of a batch, padded to the image with the most boxes."""

    boxes: Tensor  # N×M×4: x0, y0, x1, y1 in input pixels
    categories: Tensor  # N×M, long; -1 is padding
    # N×H/8×W/8: how much an anchor without a box counts as background. 1, or 0 where unlabelled organs may be.
    background: Tensor


class LossGains(Protocol):
    @property
    def box(self) -> float: ...
    @property
    def cls(self) -> float: ...
    @property
    def dfl(self) -> float: ...


class Gains(NamedTuple):
    """Weights of the parts of the YOLO loss. Any object with these three attributes will do."""

    box: float = 7.5
    cls: float = 0.5
    dfl: float = 1.5


class Network(nn.Module):
    """A detector. Images are float N×3×H×W, RGB, 0 to 255."""

    head: Head

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """Logits N×A×classes and boxes N×A×K, to be read as `card.Head` says."""
        raise NotImplementedError

    def loss(self, images: Tensor, targets: Targets, gains: LossGains) -> tuple[Tensor, dict[str, Tensor]]:
        """The f32 loss summed over the batch, and its detached parts for one image."""
        raise NotImplementedError


def summed(parts: dict[str, Tensor], batch: int) -> tuple[Tensor, dict[str, Tensor]]:
    """What `Network.loss` returns, from parts that are means over the batch."""
    return torch.stack(list(parts.values())).sum() * batch, {name: part.detach() for name, part in parts.items()}
