"""What the loop needs to know about a stage: its network, its batches, its loss and its score."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from pomoscope.records import Category
from pomoscope.training.recipe import Recipe

Tensors = tuple[Tensor, ...]
Losses = tuple[Tensor, dict[str, Tensor]]


class Task(ABC):
    network: nn.Module
    recipe: Recipe
    categories: list[Category]  # of the network's class outputs
    fresh_start: str  # where a new network's weights come from, for the card
    kinds: list[tuple[Hashable, Hashable]]  # the class and source of each item to train on

    @abstractmethod
    def batch(self, items: Sequence[int], epoch: int, rng: np.random.Generator) -> Tensors:
        """Augmented tensors, the first being N×H×W×3 uint8 pictures."""

    @abstractmethod
    def loss(self, network: nn.Module, batch: Tensors) -> Losses:
        """The loss summed over the batch, and its parts for one picture."""

    @abstractmethod
    def validate(self, network: nn.Module) -> dict[str, float]:
        """Figures on val. `score` picks the best epoch."""

    @abstractmethod
    def export(self, network: nn.Module, folder: Path) -> Any:
        """Write the stage's graph and weights, choose its thresholds on val, and return its part of the card."""


def draw_chances(kinds: Sequence[tuple[Hashable, Hashable]], balance: float) -> np.ndarray:
    """Each item's chance of being drawn. At balance 1 classes are equally likely, and so are a class's sources."""
    sizes = Counter(kinds)
    sources = Counter(category for category, _ in sizes)
    chances = np.array([sizes[kind] * sources[kind[0]] for kind in kinds], float) ** -balance
    return chances / chances.sum()


def as_input(pictures: Tensor) -> Tensor:
    """N×H×W×3 uint8 as a network's input. Only the type changes: this is channels-last already."""
    return pictures.permute(0, 3, 1, 2).float()


class TorchBackend:
    """A network in training behind the runtime's interface, so that validation scores the pipeline that users run."""

    def __init__(self, network: nn.Module) -> None:
        self.network = network
        self.device = next(network.parameters()).device

    @torch.no_grad()
    def __call__(self, images: np.ndarray) -> list[np.ndarray]:
        outputs = self.network(as_input(torch.tensor(images, device=self.device)))
        return [output.float().cpu().numpy() for output in outputs]
