"""Precision against recall, and precision, recall and F1 against confidence, all at IoU 0.5."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from pomoscope.boxes import Detections
from pomoscope.datasets.dataset import Sample
from pomoscope.evaluation.average_precision import Ranking
from pomoscope.evaluation.matching import Matches, match
from pomoscope.evaluation.predictions import Prediction
from pomoscope.records import Category

CONFIDENCES = np.linspace(0, 1, 201)


class Curves(Struct):
    by_recall: np.ndarray  # precision at each of RECALLS
    precision: np.ndarray  # at each of CONFIDENCES; NaN where nothing is predicted
    recall: np.ndarray
    f1: np.ndarray


def curves(
    samples: Sequence[Sample], predictions: Sequence[Prediction], categories: Sequence[Category]
) -> tuple[Curves, dict[str, Curves]]:
    """For all classes, and for each that has labels. The first's mean height is mAP50; its other curves are pooled."""
    matches, weights = match(samples, [prediction.ranked for prediction in predictions]), np.ones(len(samples), int)
    by_class = {}
    for index, category in enumerate(categories):
        ranking = Ranking(matches, index)
        if (precisions := ranking.precisions(weights)) is not None:
            own = matches.categories == index
            by_class[category.name] = Curves(precisions[0], *_by_confidence(matches, own, len(ranking.label_photos)))
    mean = np.mean([found.by_recall for found in by_class.values()], axis=0)
    everything = np.ones(len(matches.scores), bool)
    return Curves(mean, *_by_confidence(matches, everything, len(matches.label_photos))), by_class


def at_best_f1(samples: Sequence[Sample], found: Sequence[Detections]) -> tuple[float, float]:
    """Precision and recall of all classes pooled. Both are 0 while nothing is found."""
    matches = match(samples, found)
    precision, recall, f1 = np.nan_to_num(
        _by_confidence(matches, np.ones(len(matches.scores), bool), len(matches.label_photos))
    )
    return float(precision[f1.argmax()]), float(recall[f1.argmax()])


def _by_confidence(matches: Matches, which: np.ndarray, labels: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    hits, false = (
        np.searchsorted(-matches.scores[which & kind[0]], -CONFIDENCES, "right")
        for kind in (matches.hit, matches.false)
    )
    with np.errstate(invalid="ignore"):
        return hits / (hits + false), hits / labels, 2 * hits / (labels + hits + false)
