"""Reasons why a model may do too well on a set of labels."""

from collections.abc import Sequence

import numpy as np

from pomoscope.boxes import iou
from pomoscope.card import Card
from pomoscope.datasets.dataset import Sample
from pomoscope.evaluation.matching import label_boxes
from pomoscope.evaluation.predictions import Prediction
from pomoscope.results.sources import fingerprint_of

# Editors round boxes to whole pixels. Nobody draws many boxes this close to a model's.
SAME_PX, SAME_IOU, DRAFTED_SHARE = 1.0, 0.97, 0.2


def taught_notes(card: Card, samples: Sequence[Sample]) -> list[str]:
    taught = set(card.taught_on)
    count = sum(fingerprint_of(sample.path) in taught for sample in samples) if taught else 0
    return [f"{count:,} of these photos taught the model, so it does too well here. Score others."] if count else []


def drafted_notes(samples: Sequence[Sample], predictions: Sequence[Prediction]) -> list[str]:
    """Editors drop a label's `origin`, and it names no model. So drafts are known by being the model's own boxes."""
    total = sum(len(sample.labels) for sample in samples)
    own = sum(map(_own_boxes, samples, predictions))
    if own >= DRAFTED_SHARE * total:
        return [
            f"{own:,} of the {total:,} labels are this model's own boxes, to within a pixel, so it seems to have "
            "drafted them. It does too well here, even where a person has checked them. Score labels drawn without it."
        ]
    if drafts := sum(label.origin == "model" for sample in samples for label in sample.labels):
        return [
            f"{drafts:,} of the {total:,} labels are a model's drafts that nobody has checked. They show agreement "
            "with that model, not accuracy."
        ]
    return []


def _own_boxes(sample: Sample, prediction: Prediction) -> int:
    labelled, found = label_boxes(sample.labels), prediction.shipped.boxes
    rows, columns = np.nonzero(iou(labelled, found) >= SAME_IOU)
    near = np.abs(labelled[rows] - found[columns]).max(1, initial=0) <= SAME_PX
    # Where two sides lie on the photo's edge, everyone agrees about them.
    free = (np.abs(labelled[rows] - (0, 0, sample.width, sample.height)) > SAME_PX).sum(1) >= 3
    return len(set(rows[near & free].tolist()))
