"""Average precision, precision, recall and F1 for any set of classes, each with its interval."""

from collections.abc import Hashable, Sequence
from itertools import chain

import numpy as np
from msgspec import Struct

from pomoscope.datasets.dataset import Sample
from pomoscope.evaluation.average_precision import Ranking
from pomoscope.evaluation.intervals import Estimate, estimate, resampled_weights
from pomoscope.evaluation.matching import ANY_SIZE, match
from pomoscope.evaluation.predictions import Prediction

FIGURES = ("ap50", "ap50_95", "precision", "recall", "f1")


class Scores(Struct):
    """Average precisions are means over the classes with labels. The rest pool the boxes that users see, at IoU 0.5."""

    labels: int
    found: int
    false_alarms: int
    ap50: Estimate
    ap50_95: Estimate
    precision: Estimate
    recall: Estimate
    f1: Estimate


class Resamples:
    """Each class's figures on the photos as they are, and then on each resample of their groups.

    Equal groups give equal resamples, so two models' figures are paired.
    """

    def __init__(
        self,
        samples: Sequence[Sample],
        predictions: Sequence[Prediction],
        classes: int,
        groups: Sequence[Hashable],
        resamples: int,
        area_range: tuple[float, float] = ANY_SIZE,
    ) -> None:
        ranked = match(samples, [prediction.ranked for prediction in predictions], area_range)
        shipped = match(samples, [prediction.shipped for prediction in predictions], area_range, limit=None)
        rankings = {index: Ranking(ranked, index) for index in np.unique(ranked.label_categories)}
        counts = np.zeros((len(samples), classes, 3))
        np.add.at(counts[..., 0], (shipped.label_photos, shipped.label_categories), 1)
        np.add.at(counts[..., 1], (shipped.photos, shipped.categories), shipped.hit[0])
        np.add.at(counts[..., 2], (shipped.photos, shipped.categories), shipped.false[0])
        precisions, totals = [], []
        for weights in chain([np.ones(len(samples), int)], resampled_weights(groups, resamples if rankings else 0)):
            row = np.full((classes, 2), np.nan)
            for index, ranking in rankings.items():
                if (curve := ranking.precisions(weights)) is not None:
                    row[index] = curve[0].mean(), curve.mean()
            precisions.append(row)
            totals.append(np.tensordot(weights, counts, 1))
        self.precisions, self.totals = np.array(precisions), np.array(totals)

    def figures(self, classes: Sequence[int] | slice = slice(None)) -> np.ndarray:
        """FIGURES × (1 + resamples), NaN where one does not exist."""
        precisions = self.precisions[:, classes]
        labels, found, false = self.totals[:, classes].sum(1).T
        with np.errstate(invalid="ignore"):
            means = np.nansum(precisions, 1) / np.isfinite(precisions).sum(1)
            return np.array([*means.T, found / (found + false), found / labels, 2 * found / (labels + found + false)])

    def scores(self, classes: Sequence[int] | slice = slice(None)) -> Scores:
        labels, found, false = self.totals[0, classes].sum(0).astype(int).tolist()
        return Scores(labels, found, false, *(estimate(row[0], row[1:]) for row in self.figures(classes)))
