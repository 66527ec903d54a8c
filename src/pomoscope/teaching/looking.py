"""Turning labelled photos into examples: finding the organ that a label means, and looking at it a few ways."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pomoscope.boxes import area_of, areas, intersections
from pomoscope.datasets.class_folders import names_organ
from pomoscope.datasets.dataset import Dataset, Label, Sample
from pomoscope.inference.analyser import Analyser
from pomoscope.inference.examiner import can_judge
from pomoscope.inference.locator import Located
from pomoscope.inference.main_organ import main_box
from pomoscope.media.photos import Photo
from pomoscope.records import HEALTHY, UNKNOWN, Box, Category

WEAKEST_BOX = 0.05  # the label says that there is an organ, so a box that `detect` would drop will do
VIEWS = (
    lambda crop: crop,
    lambda crop: crop[:, ::-1],
    lambda crop: np.rot90(crop),
    lambda crop: np.rot90(crop[:, ::-1], 3),
)


class Sighting(NamedTuple):
    """One labelled organ as the graph sees it. The first view is the one that `detect` takes."""

    said: list[Category]  # as the dataset has them: the class, and any second disease
    organ: str | None  # by the detector, if it was asked
    reached: bool  # `detect` would examine this organ
    embeddings: np.ndarray  # views×E
    logits: np.ndarray  # views×(trained categories + 2)


class _Target(NamedTuple):
    pixels: np.ndarray
    box: Box
    organ: str | None = None
    reached: bool = True


class Looker:
    """Safe to call from several threads."""

    def __init__(self, analyser: Analyser, views: int = len(VIEWS)) -> None:
        assert analyser.examiner
        self.analyser, self.examiner, self.views = analyser, analyser.examiner, VIEWS[:views]
        self.organs = [category.organ for category in analyser.card.detector.categories]

    def __call__(self, dataset: Dataset, sample: Sample, photo: Photo) -> Iterator[Sighting]:
        """Labels whose class names no disease teach nothing, and neither do organs too small to judge."""
        for label, target in self._targets(dataset, sample, photo):
            if can_judge(target.box, self.examiner.card.viewing):
                crop, window = self.examiner.crop(target.pixels, target.box)
                looks = [self.examiner.run(view(crop), window) for view in self.views]
                said = [dataset.categories[i] for i in (label.category, label.second_category) if i is not None]
                embeddings, logits = np.array([look.embedding for look in looks]), np.array([k.logits for k in looks])
                yield Sighting(said, target.organ, target.reached, embeddings, logits)

    def _targets(self, dataset: Dataset, sample: Sample, photo: Photo) -> Iterator[tuple[Label, _Target]]:
        categories = dataset.categories
        labels = [label for label in sample.labels if categories[label.category].disease]
        unboxed = [label for label in labels if categories[label.category].organ not in (None, *self.organs)]
        if unboxed:  # the picture is judged as a whole, and is diseased if any part is
            label = max(unboxed, key=lambda it: (categories[it.category].disease != HEALTHY, area_of(it.box)))
            yield label, _Target(photo.pixels, whole_box(photo.pixels), reached=not self._is_dominated(photo))
        labels = [label for label in labels if label not in unboxed]
        if labels and dataset.photo_labels:
            yield labels[0], self._main_organ(photo, categories[labels[0].category])
        elif labels and dataset.unit == "lesion":
            yield from self._around_lesions(photo, labels)
        else:
            for label in labels:
                wanted = self.examiner.card.imgsz * max(sample.width, sample.height) / _side(label.box)
                photo = photo.sharper(round(wanted))
                yield label, _Target(photo.pixels, box_in(photo, label.box))

    def _is_dominated(self, photo: Photo) -> bool:
        located = self.analyser.locate(photo, self.analyser.confidence)
        scored = self.examiner(located.pixels, located.found, self.analyser.card.detector.categories)
        known = [finding for finding, _ in scored if finding.organ in self.organs]
        return self.examiner.is_dominated(located.pixels, known)

    def _main_organ(self, photo: Photo, category: Category) -> _Target:
        """Where the detector finds nothing, the whole picture stands in, and counts as missed."""
        located = self.analyser.locate(photo, WEAKEST_BOX)
        possible = {category.organ} if category.organ else set(self.organs)
        if not names_organ(category.name):  # `scab` and `healthy` are on leaves and on fruit
            possible |= {c.organ for c in self.examiner.card.categories if c.disease == category.disease}
        found = located.found[[i for i, own in enumerate(located.found.categories) if self.organs[own] in possible]]
        if len(found):
            target = self._boxed(located._replace(found=found), main_box(found.boxes, found.scores))
            if can_judge(target.box, self.examiner.card.viewing):
                return target
        return _Target(photo.pixels, whole_box(photo.pixels), reached=category.disease == UNKNOWN)

    def _around_lesions(self, photo: Photo, lesions: list[Label]) -> Iterator[tuple[Label, _Target]]:
        """Each organ that holds a lesion takes the class of its largest."""
        located = self.analyser.locate(photo, self.analyser.confidence)
        holders: dict[int, Label] = {}
        for label in sorted(lesions, key=lambda label: area_of(label.box)):
            box = np.array([label.box]) / (located.scale_xy * 2)
            holds = intersections(box, located.found.boxes)[0] > areas(box) / 2
            if holds.any():
                holders[int(holds.argmax())] = label
        return ((label, self._boxed(located, index)) for index, label in holders.items())

    def _boxed(self, located: Located, index: int) -> _Target:
        found = located.found
        reached = found.scores[index] >= max(self.examiner.least_score, self.analyser.confidence)
        box = tuple(found.boxes[index].tolist())
        return _Target(located.pixels, box, self.organs[found.categories[index]], bool(reached))


def box_in(photo: Photo, box: Box) -> Box:
    """A box of the full-size photo, in its decoded pixels."""
    x0, y0, x1, y1 = (value * photo.pixels.shape[1] / photo.width for value in box)
    return x0, y0, x1, y1


def whole_box(pixels: np.ndarray) -> Box:
    return 0, 0, pixels.shape[1], pixels.shape[0]


def _side(box: Box) -> float:
    return max(box[2] - box[0], box[3] - box[1], 1)
