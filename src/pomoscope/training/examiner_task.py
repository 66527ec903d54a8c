"""Training the stage that names diseases and draws masks."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pomoscope.card import ExaminerCard, Viewing, graph_path, weights_path
from pomoscope.datasets.dataset import Dataset, Label, Sample, Split
from pomoscope.errors import PomoscopeError
from pomoscope.inference.backend import Backend
from pomoscope.inference.engines import open_backend
from pomoscope.inference.examiner import Examiner, can_judge
from pomoscope.networks.examiner import MASK_STRIDE, ExaminerNetwork
from pomoscope.networks.grid_loss import summed
from pomoscope.records import UNKNOWN, Category
from pomoscope.training.augment.crops import Crops
from pomoscope.training.calibration import Examined, calibrate, figures
from pomoscope.training.export import export_graph
from pomoscope.training.recipe import Recipe
from pomoscope.training.task import Batch, Losses, Task, TorchBackend, as_input
from pomoscope.training.weights import save_weights

UNREADABLE = Category("unreadable", disease=UNKNOWN)  # too blurred to judge; its examples are made as training goes
SMOOTHING = 0.05


class ExaminerTask(Task):
    fresh_start = "ImageNet backbone"

    def __init__(self, dataset: Dataset, arch: str, recipe: Recipe, *, pretrained: bool) -> None:
        self.recipe = recipe
        # A class that names only an organ teaches the detector, and says nothing about disease.
        named = {old: category for old, category in enumerate(dataset.categories) if category.disease}
        self.categories = [*(c for c in named.values() if c.name != UNREADABLE.name), UNREADABLE]
        names = [category.name for category in self.categories]
        self.outputs = {old: names.index(category.name) for old, category in named.items()}
        self.train, self.val = (self._items(dataset, split) for split in ("train", "val"))
        self.kinds = [(label.category, sample.source) for sample, label in self.train]
        self.crops = Crops(self.train, dataset.categories, recipe)
        self.network = ExaminerNetwork(arch, len(self.categories), pretrained=pretrained)
        self.card = ExaminerCard(arch=arch, imgsz=recipe.imgsz, categories=self.categories)

    def _items(self, dataset: Dataset, split: Split) -> list[tuple[Sample, Label]]:
        pairs = ((sample, label) for sample in dataset.split(split) for label in sample.labels)
        if items := [
            (s, label) for s, label in pairs if label.category in self.outputs and can_judge(label.box, Viewing())
        ]:
            return items
        raise PomoscopeError(
            f"{dataset.root}: no organ in {split} has a disease class and is large enough to judge. "
            "Label some, or train with --stage detector."
        )

    def _named(self, label: Label) -> list[int]:
        return [self.outputs[index] for index in (label.category, label.second_category) if index in self.outputs]

    def batch(self, items: Sequence[int], epoch: int, rng: np.random.Generator) -> Batch:
        side = self.recipe.imgsz
        pictures = np.empty((len(items), side, side, 3), np.uint8)
        wanted = np.zeros((len(items), len(self.categories)), np.float32)
        masks, drawn = np.zeros((len(items), 2, side, side), np.float32), np.zeros((len(items), 2), np.float32)
        for row, item in enumerate(items):
            crop = self.crops(item, rng)
            pictures[row] = crop.pixels
            wanted[row, -1 if crop.unreadable else self._named(self.train[item][1])] = 1
            for plane, mask in enumerate((crop.organ, crop.lesions)):
                if mask is not None:
                    masks[row, plane], drawn[row, plane] = mask, 1
        tensors = [torch.from_numpy(array) for array in (pictures, wanted, masks, drawn)]
        return tensors[0], tensors[1], F.avg_pool2d(tensors[2], MASK_STRIDE), tensors[3]

    def loss(self, network: nn.Module, batch: Batch) -> Losses:
        pictures, wanted, masks, drawn = batch
        verdicts, logits = (output.float() for output in network(as_input(pictures)))
        with torch.autocast(pictures.device.type, enabled=False):
            # The softmax ranks the verdicts; the sigmoids say whether each holds, which a second disease needs.
            ranking = F.cross_entropy(verdicts, wanted / wanted.sum(1, keepdim=True), label_smoothing=SMOOTHING)
            holding = F.binary_cross_entropy_with_logits(verdicts, wanted, reduction="sum") / len(wanted)
            organ, lesions = _mask_losses(logits, masks, drawn)
            return summed({"verdict": ranking + 0.5 * holding, "organ": organ, "lesions": lesions}, len(pictures))

    def validate(self, network: nn.Module) -> dict[str, float]:
        return figures(self.card, self._examine(TorchBackend(network)))

    def export(self, network: nn.Module, folder: Path) -> ExaminerCard:
        graph = graph_path(folder, "examiner")
        export_graph(network, graph, self.recipe.imgsz, ["verdicts", "masks"], any_size=False)
        save_weights(network, weights_path(folder, "examiner"))
        return calibrate(self.card, self._examine(open_backend(graph)))

    def _examine(self, backend: Backend) -> list[Examined]:
        examiner, examined = Examiner(self.card, backend), []
        for sample, label in self.val:
            pixels = self.crops.photos(sample)
            x0, y0, x1, y1 = (value * pixels.shape[1] / sample.width for value in label.box)
            examined.append(Examined(sample, label, self._named(label), examiner.look(pixels, (x0, y0, x1, y1))))
        return examined


def _mask_losses(logits: Tensor, masks: Tensor, drawn: Tensor) -> tuple[Tensor, Tensor]:
    """Cross-entropy for both masks, and Dice too for lesions, which are a few pixels in a hundred."""
    entropy = F.binary_cross_entropy_with_logits(logits, masks, reduction="none").mean((2, 3))
    found, lesions = logits[:, 1].sigmoid(), masks[:, 1]
    dice = 1 - (2 * (found * lesions).sum((1, 2)) + 8) / ((found + lesions).sum((1, 2)) + 8)
    return 2 * (entropy[:, 0] * drawn[:, 0]).mean(), ((8 * entropy[:, 1] + dice) * drawn[:, 1]).mean()
