"""Pairing the boxes that users see with labels whatever their classes: what is taken for what, and the worst photos."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from pomoscope.boxes import Detections, areas, intersections, iou, match_greedily
from pomoscope.datasets.dataset import Sample
from pomoscope.evaluation.matching import IOU_THRESHOLDS, label_boxes, unjudged
from pomoscope.evaluation.predictions import Prediction
from pomoscope.records import Category

BACKGROUND = "background"
# A label's position and a prediction's; None on one side for a miss or a false alarm.
Pair = tuple[int | None, int | None]


class Confusion(Struct):
    names: list[str]  # the last is the background
    counts: list[list[int]]  # a row for each predicted class, a column for each true one


class Mistakes(Struct):
    photo: str
    missed: int
    false_alarms: int
    wrong_class: int


def pair_up(sample: Sample, found: Detections) -> list[Pair]:
    """Strongest first, each prediction takes the free label that it overlaps most, from IoU 0.5."""
    overlaps = iou(found.boxes, label_boxes(sample.labels))
    in_crowd = (intersections(found.boxes, label_boxes(sample.crowds)) >= areas(found.boxes)[:, None] / 2).any(1)
    ignored = unjudged(sample, found.boxes) | in_crowd
    order = np.argsort(-found.scores, kind="stable")
    label_of = match_greedily(overlaps, IOU_THRESHOLDS[0], order)
    pairs: list[Pair] = [(label_of.get(row), row) for row in order.tolist() if row in label_of or not ignored[row]]
    return pairs + [(label, None) for label in sorted(set(range(len(sample.labels))) - set(label_of.values()))]


def confusion(
    samples: Sequence[Sample],
    predictions: Sequence[Prediction],
    pairs: Sequence[list[Pair]],
    categories: Sequence[Category],
) -> tuple[Confusion, list[Mistakes]]:
    """The matrix, and the photos with mistakes, worst first: a confident wrong class weighs most."""
    counts = np.zeros((len(categories) + 1,) * 2, int)
    weighed = []
    for sample, prediction, own in zip(samples, predictions, pairs, strict=True):
        mistakes, weight = Mistakes(sample.name, 0, 0, 0), 0.0
        for label, row in own:
            true = -1 if label is None else sample.labels[label].category
            said = -1 if row is None else prediction.shipped.categories[row]
            counts[said, true] += 1
            if row is None:
                mistakes.missed += 1
                weight += 1
            elif label is None:
                mistakes.false_alarms += 1
                weight += prediction.shipped.scores[row]
            elif said != true:
                mistakes.wrong_class += 1
                weight += 1 + prediction.shipped.scores[row]
        if weight:
            weighed.append((weight, mistakes))
    shown = [*np.flatnonzero((counts.sum(0) + counts.sum(1))[:-1]), -1]
    names = [*(categories[index].name for index in shown[:-1]), BACKGROUND]
    worst = [mistakes for _, mistakes in sorted(weighed, key=lambda item: -item[0])]
    return Confusion(names, counts[np.ix_(shown, shown)].tolist()), worst
