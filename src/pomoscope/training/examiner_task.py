"""Training the stage that names diseases and draws masks."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from pomoscope.card import ExaminerCard, Questions, Viewing, graph_path, weights_path
from pomoscope.datasets.dataset import Dataset, Label, Sample, Split
from pomoscope.errors import PomoscopeError
from pomoscope.inference.backend import Backend
from pomoscope.inference.engines import open_backend
from pomoscope.inference.examiner import Examiner, can_judge
from pomoscope.networks.examiner import EMBEDDING_WIDTH, MASK_STRIDE, OUTPUTS, ExaminerNetwork
from pomoscope.networks.network import summed
from pomoscope.records import HEALTHY, UNIDENTIFIED, UNKNOWN, Category
from pomoscope.teaching.memory import save_memory
from pomoscope.training.augment.crops import Crop, Crops
from pomoscope.training.calibration import Examined, calibrate, figures
from pomoscope.training.examiner_loss import Lessons, examiner_losses
from pomoscope.training.export import export_graph
from pomoscope.training.keeping import UNREADABLE
from pomoscope.training.recipe import Recipe
from pomoscope.training.task import Losses, Task, Tensors, TorchBackend, as_input
from pomoscope.training.weights import save_weights


class ExaminerTask(Task):
    """A label's second category names a second disease. On another plant, or on an organ whose class names no
    disease, it only says whether the organ is damaged."""

    fresh_start = "ImageNet backbone"

    def __init__(self, dataset: Dataset, arch: str, recipe: Recipe, *, pretrained: bool) -> None:
        self.recipe, self.dataset, self.labelled = recipe, dataset, dataset.categories
        self.categories = _verdicts(dataset.categories)
        names = [category.name for category in self.categories]
        self.outputs = {old: names.index(c.name) for old, c in enumerate(dataset.categories) if c.disease}
        self.train, self.val = (self._items(dataset, split) for split in ("train", "val"))
        self.kinds = [(label.category, sample.source) for sample, label in self.train]
        self.crops = Crops(self.train, dataset.categories, recipe)
        self.network = ExaminerNetwork(arch, len(self.categories), pretrained=pretrained)
        self.card = ExaminerCard(arch=arch, imgsz=recipe.imgsz, categories=self.categories, questions=Questions())

    def _items(self, dataset: Dataset, split: Split) -> list[tuple[Sample, Label]]:
        # A class that names only an organ teaches the detector, and says nothing about disease.
        pairs = ((sample, label) for sample in dataset.split(split) for label in sample.labels)
        if items := [(s, label) for s, label in pairs if self._said(label) and can_judge(label.box, Viewing())]:
            return items
        raise PomoscopeError(
            f"{dataset.root}: no organ in {split} has a disease class and is large enough to judge. "
            "Label some, or train with --stage detector."
        )

    def _said(self, label: Label) -> list[int]:
        return [self.outputs[index] for index in (label.category, label.second_category) if index in self.outputs]

    def _named(self, label: Label) -> list[int]:
        """The verdicts that are right; none if the label does not tell."""
        disease = self.labelled[label.category].disease
        return self._said(label)[: 1 if disease == UNKNOWN else 2] if disease else []

    def _answers(self, label: Label) -> tuple[bool, bool | None]:
        """Whether the organ can be judged, and whether it is damaged."""
        diseases = {self.categories[index].disease for index in self._said(label)}
        return UNKNOWN not in diseases, HEALTHY not in diseases if diseases - {UNKNOWN} else None

    def batch(self, items: Sequence[int], epoch: int, rng: np.random.Generator) -> Tensors:
        crops = [self.crops(item, rng) for item in items]
        rows = [self._lesson(self.train[item][1], crop) for item, crop in zip(items, crops, strict=True)]
        lessons = Lessons(*(torch.from_numpy(np.stack(column)) for column in zip(*rows, strict=True)))
        pictures = torch.from_numpy(np.stack([crop.pixels for crop in crops]))
        return pictures, *lessons._replace(masks=F.avg_pool2d(lessons.masks, MASK_STRIDE))

    def _lesson(self, label: Label, crop: Crop) -> tuple[np.ndarray, ...]:
        """One row of `Lessons`."""
        verdicts = [len(self.categories) - 1] if crop.unreadable else self._named(label)
        named = np.zeros(len(self.categories), np.float32)
        named[verdicts] = 1
        answers = (False, None, None) if crop.unreadable else (*self._answers(label), _share(label, crop))
        masks = np.full((3, *crop.pixels.shape[:2]), np.nan, np.float32)
        for plane, mask in enumerate((crop.organ, crop.lesions, crop.second_lesions if len(verdicts) > 1 else 0)):
            if mask is not None:
                masks[plane] = mask
        embedding = np.full(EMBEDDING_WIDTH, np.nan, np.float32)
        if label.embedding and not crop.unreadable:
            embedding[:] = label.embedding
        return named, np.array(answers, np.float32), masks, np.resize(verdicts or [0], 2), embedding

    def loss(self, network: nn.Module, batch: Tensors) -> Losses:
        return summed(examiner_losses(network(as_input(batch[0])), Lessons(*batch[1:])), len(batch[0]))

    def validate(self, network: nn.Module) -> dict[str, float]:
        return figures(self.card, self._examine(TorchBackend(network)))

    def export(self, network: nn.Module, folder: Path) -> ExaminerCard:
        graph = graph_path(folder, "examiner")
        export_graph(network, graph, self.recipe.imgsz, OUTPUTS, any_size=False)
        save_weights(network, weights_path(folder, "examiner"))
        backend = open_backend(graph, cores=torch.get_num_threads())
        save_memory(folder, Examiner(self.card, backend), self.dataset)
        return calibrate(self.card, self._examine(backend))

    def _examine(self, backend: Backend) -> list[Examined]:
        examiner, examined = Examiner(self.card, backend), []
        for sample, label in self.val:
            if named := self._named(label):
                pixels = self.crops.photos(sample)
                x0, y0, x1, y1 = (value * pixels.shape[1] / sample.width for value in label.box)
                examined.append(Examined(sample, label, named, examiner.look(pixels, (x0, y0, x1, y1))))
        return examined


def _verdicts(labelled: list[Category]) -> list[Category]:
    """The dataset's own, `unidentified` for each organ, and last UNREADABLE."""
    own = [category for category in labelled if category.disease and category.name != UNREADABLE.name]
    organs = dict.fromkeys(category.organ for category in own if category.disease != UNKNOWN)
    lacking = [organ for organ in organs if not any((c.organ, c.disease) == (organ, UNIDENTIFIED) for c in own)]
    names = {organ: f"{organ or 'organ'}_{UNIDENTIFIED}".removeprefix("leaf_") for organ in lacking}
    return [*own, *(Category(name, organ, UNIDENTIFIED) for organ, name in names.items()), UNREADABLE]


def _share(label: Label, crop: Crop) -> float | None:
    if crop.lesions is not None and (crop.organ is not None or not crop.lesions.any()):
        return min(1, float(crop.lesions.sum() / (1 + (0 if crop.organ is None else crop.organ.sum()))))
    return label.area_pct / 100 if label.area_pct is not None and crop.whole else None
