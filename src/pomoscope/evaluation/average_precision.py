"""COCO's average precision, and the confidence with the best F1."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from pomoscope.boxes import Detections
from pomoscope.datasets.dataset import Sample
from pomoscope.evaluation.matching import Matches, match
from pomoscope.records import Category

RECALLS = np.linspace(0, 1, 101)
DEFAULT_CONFIDENCE = 0.25


class ClassPrecision(Struct):
    labels: int
    ap50: float | None  # None for a class without labels
    ap50_95: float | None


class AveragePrecision(Struct):
    """Means over the classes that have labels; 0 when none has."""

    map50: float
    map50_95: float
    by_class: dict[str, ClassPrecision]


class Ranking:
    """One class's predictions in order, reduced so that scoring it again with other weights is quick."""

    def __init__(self, matches: Matches, category: int) -> None:
        own = matches.categories == category
        hit, false, photos = matches.hit[:, own], matches.false[:, own], matches.photos[own]
        # Most predictions are false at every threshold, and need one running sum instead of ten.
        always_false = false.all(0)
        varying = ~always_false & (hit | false).any(0)
        self.hit, self.false, self.photos = hit[:, varying], false[:, varying], photos[varying]
        self.false_photos = photos[always_false]
        self.false_before = np.cumsum(always_false)[varying]
        self.label_photos = matches.label_photos[matches.label_categories == category]

    def precisions(self, weights: np.ndarray) -> np.ndarray | None:
        """Thresholds × recalls, with each photo counted `weights` times. None without labels."""
        if not (labels := weights[self.label_photos].sum()):
            return None
        own = weights[self.photos]
        hits = np.cumsum(self.hit * own, axis=1)
        others = np.concatenate([[0], np.cumsum(weights[self.false_photos])])[self.false_before]
        precision = np.zeros((len(hits), len(own) + 1))
        precision[:, :-1] = hits / np.maximum(hits + np.cumsum(self.false * own, axis=1) + others, 1)
        envelope = np.maximum.accumulate(precision[:, ::-1], axis=1)[:, ::-1]
        return np.array(
            [row[recall.searchsorted(RECALLS)] for row, recall in zip(envelope, hits / labels, strict=True)]
        )


def average_precision(
    samples: Sequence[Sample], predictions: Sequence[Detections], categories: Sequence[Category]
) -> AveragePrecision:
    """`predictions` has one entry for each sample, in its pixels, with indices into `categories`."""
    matches, weights = match(samples, predictions), np.ones(len(samples), int)
    by_class, scored = {}, []
    for index, category in enumerate(categories):
        ranking = Ranking(matches, index)
        by_class[category.name] = ClassPrecision(0, None, None)
        if (curve := ranking.precisions(weights)) is not None:
            scored.append((float(curve[0].mean()), float(curve.mean())))
            by_class[category.name] = ClassPrecision(len(ranking.label_photos), *scored[-1])
    map50, map50_95 = np.mean(scored or [(0, 0)], axis=0).tolist()
    return AveragePrecision(map50, map50_95, by_class)


def best_confidence(samples: Sequence[Sample], predictions: Sequence[Detections], beta: float = 1) -> float:
    """The threshold with the best F-beta at IoU 0.5, all classes pooled: midway to the next weaker prediction."""
    matches = match(samples, predictions, limit=None)
    if not matches.hit[0].any():
        return DEFAULT_CONFIDENCE
    judged = matches.hit[0] | matches.false[0]
    scores, hits = matches.scores[judged], np.cumsum(matches.hit[0, judged])
    weaker = np.append(scores[1:], 0)
    worth = hits / (np.arange(1, len(hits) + 1) + beta**2 * len(matches.label_photos))
    best = np.where(scores > weaker, worth, 0).argmax()  # no threshold parts equal scores
    return float((scores[best] + weaker[best]) / 2)
