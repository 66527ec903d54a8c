"""Training the stage that finds boxes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from msgspec.structs import replace
from torch import nn

from pomoscope.boxes import Detections
from pomoscope.card import DetectorCard, Search, Zoom, graph_path
from pomoscope.datasets.dataset import Dataset, Sample
from pomoscope.evaluation.average_precision import average_precision, best_confidence
from pomoscope.evaluation.curves import at_best_f1
from pomoscope.inference.backend import Backend
from pomoscope.inference.detector import Detector
from pomoscope.inference.engines import open_backend
from pomoscope.networks.network import Network, Targets
from pomoscope.networks.variants import build, find_variant
from pomoscope.training.augment.scene import Scene
from pomoscope.training.augment.scenes import Scenes
from pomoscope.training.export import export_detector
from pomoscope.training.recipe import Recipe
from pomoscope.training.task import Losses, Task, Tensors, TorchBackend, as_input, draw_chances

NO_BOX = -1  # as in networks.network.Targets
SCORING_CONFIDENCE = 0.001
ORGAN_BETA = 2  # recall counts more when an examiner follows: it can reject a box, but not find a missed one
VAL_LOSS_PHOTOS = 64  # enough for a curve; the scores use every photo


class DetectorTask(Task):
    network: Network

    def __init__(self, dataset: Dataset, arch: str, recipe: Recipe, *, pretrained: bool) -> None:
        self.recipe, self.categories, self.val = recipe, dataset.categories, dataset.split("val")
        self.fresh_start = "ImageNet backbone" if find_variant(arch).pretrained else "random"
        self.network = build(arch, len(dataset.categories), pretrained=pretrained)
        self.card = DetectorCard(arch=arch, head=self.network.head, imgsz=recipe.imgsz, categories=dataset.categories)
        if recipe.crowds and dataset.unit == "organ" and self.network.head == "grid":
            self.card.search = Search(zoom=Zoom())
        train = [_with_decoys(sample) for sample in dataset.split("train")]
        self.kinds = [(sample.labels[0].category if sample.labels else None, sample.source) for sample in train]
        self.scenes = Scenes(train, draw_chances(self.kinds, recipe.balance), recipe)

    def batch(self, items: Sequence[int], epoch: int, rng: np.random.Generator) -> Tensors:
        closing = epoch >= self.recipe.epochs - self.recipe.close_mosaic
        return _stacked([self.scenes(item, rng, closing=closing) for item in items])

    def loss(self, network: nn.Module, batch: Tensors) -> Losses:
        assert isinstance(network, Network)
        return network.loss(as_input(batch[0]), Targets(*batch[1:]), self.recipe)

    def validate(self, network: nn.Module) -> dict[str, float]:
        backend = TorchBackend(network)
        found = self._predict(backend)
        precision = average_precision(self.val, found, self.categories)
        figures = {"map50": precision.map50, "map50_95": precision.map50_95, "score": precision.map50_95}
        figures["precision"], figures["recall"] = at_best_f1(self.val, found)
        spread = self.val[:: -(-len(self.val) // VAL_LOSS_PHOTOS)]
        for start in range(0, len(spread), self.recipe.batch):
            batch = _stacked([self.scenes.plain(sample) for sample in spread[start : start + self.recipe.batch]])
            with torch.no_grad():
                _, parts = self.loss(network, tuple(tensor.to(backend.device) for tensor in batch))
            for name, part in parts.items():
                figures[f"val_{name}"] = figures.get(f"val_{name}", 0) + float(part) * len(batch[0]) / len(spread)
        return figures

    def export(self, network: nn.Module, folder: Path) -> DetectorCard:
        assert isinstance(network, Network)
        export_detector(network, folder, self.recipe.imgsz)
        backend = open_backend(graph_path(folder, "detector"), precision="auto" if network.head == "grid" else "f32")
        # Chosen for finding things, whatever their class. A leaf between two grades splits its score between them, and
        # a threshold that dropped it would leave a survey with too many healthy leaves.
        samples = [replace(s, labels=[replace(label, category=0) for label in s.labels]) for s in self.val]
        found = [replace(each, categories=np.zeros_like(each.categories)) for each in self._predict(backend)]
        beta = 1 if any(category.disease for category in self.categories) else ORGAN_BETA
        self.card.confidence = round(best_confidence(samples, found, beta), 4)
        return self.card

    def _predict(self, backend: Backend) -> list[Detections]:
        detector, predictions = Detector(self.card, backend), []
        for sample in self.val:
            pixels = self.scenes.photos(sample)
            found = detector(pixels, SCORING_CONFIDENCE)
            gain = np.array([sample.width / pixels.shape[1], sample.height / pixels.shape[0]] * 2)
            predictions.append(Detections(found.boxes * gain, found.scores, found.categories))
        return predictions


def _with_decoys(sample: Sample) -> Sample:
    """They are moved and pasted like labels, but the loss takes them for background."""
    return replace(sample, labels=[*sample.labels, *(replace(decoy, category=NO_BOX) for decoy in sample.decoys)])


def _stacked(scenes: list[Scene]) -> Tensors:
    most = max(1, *(len(scene.boxes) for scene in scenes))
    boxes, categories = np.zeros((len(scenes), most, 4), np.float32), np.full((len(scenes), most), NO_BOX)
    for row, scene in enumerate(scenes):
        boxes[row, : len(scene.boxes)] = scene.boxes
        categories[row, : len(scene.boxes)] = scene.categories
    pictures, background = np.stack([s.pixels for s in scenes]), np.stack([s.background for s in scenes])
    return tuple(torch.from_numpy(array) for array in (pictures, boxes, categories, background))
