"""Pairing predictions with labels by COCO's rules, once, so that every statistic and resample is only sums."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from pomoscope.boxes import Detections, areas, intersections
from pomoscope.datasets.dataset import Label, Sample

IOU_THRESHOLDS = np.linspace(0.5, 0.95, 10)
MAX_DETECTIONS = 100  # of one class in one photo, as in COCO
ANY_SIZE = (0.0, 1e10)


class Matches(Struct):
    """Parallel arrays for the predictions, strongest first, and for the labels that count."""

    photos: np.ndarray  # N, positions in the samples
    categories: np.ndarray  # N
    scores: np.ndarray  # N
    hit: np.ndarray  # thresholds × N: it found a label
    false: np.ndarray  # thresholds × N: it is a false alarm. What is neither is ignored.
    label_photos: np.ndarray
    label_categories: np.ndarray


def label_boxes(labels: Sequence[Label]) -> np.ndarray:
    return np.array([label.box for label in labels], float).reshape(-1, 4)


def unjudged(sample: Sample, boxes: np.ndarray) -> np.ndarray:
    """Which boxes lie where nobody looked: they touch no label of a photo that is only partly labelled."""
    if sample.complete:
        return np.zeros(len(boxes), bool)
    return intersections(boxes, label_boxes(sample.labels)).sum(1) == 0


def match(
    samples: Sequence[Sample],
    predictions: Sequence[Detections],
    area_range: tuple[float, float] = ANY_SIZE,
    limit: int | None = MAX_DETECTIONS,
) -> Matches:
    """Labels outside `area_range` (px²) are neither missed nor found."""
    parts = [_match_photo(sample, found, area_range, limit) for sample, found in zip(samples, predictions, strict=True)]
    parts.append((np.zeros(0, int), np.zeros(0), *np.zeros((2, len(IOU_THRESHOLDS), 0), bool), np.zeros(0, int)))
    categories, scores, hit, false, truth = (np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True))
    photos, label_photos = (np.repeat(np.arange(len(parts)), [len(part[at]) for part in parts]) for at in (0, 4))
    order = np.argsort(-scores, kind="stable")
    return Matches(photos[order], categories[order], scores[order], hit[:, order], false[:, order], label_photos, truth)


def _match_photo(
    sample: Sample, found: Detections, area_range: tuple[float, float], limit: int | None
) -> tuple[np.ndarray, ...]:
    found = found[np.argsort(-found.scores, kind="stable")]
    if limit and len(found) > limit:
        ranks = np.zeros(len(found), int)
        for category in np.unique(found.categories):
            same = found.categories == category
            ranks[same] = np.arange(same.sum())
        found = found[ranks < limit]
    labels = sample.labels + sample.crowds
    boxes, truth = found.boxes.astype(float).reshape(-1, 4), label_boxes(labels)
    classes = np.array([label.category for label in labels], int)
    crowd = np.arange(len(labels)) >= len(sample.labels)
    low, high = area_range
    sizes = np.array([label.area or size for label, size in zip(labels, areas(truth), strict=True)])
    counted = ~crowd & (low <= sizes) & (sizes <= high)

    shared, own = intersections(boxes, truth), areas(boxes)
    unions = np.where(crowd, own[:, None], own[:, None] + areas(truth) - shared)
    overlaps = shared / np.maximum(unions, 1e-12) * (found.categories[:, None] == classes)
    hit = np.zeros((len(IOU_THRESHOLDS), len(found)), bool)
    false = np.tile((low <= own) & (own <= high) & ~unjudged(sample, boxes), (len(IOU_THRESHOLDS), 1))
    # Each prediction's candidates, best first: labels that count, then by overlap, then the later one.
    rows, columns = np.nonzero(overlaps >= IOU_THRESHOLDS[0])
    order = np.lexsort((-columns, -overlaps[rows, columns], ~counted[columns], rows))
    rows, columns = rows[order], columns[order]
    pairs = list(zip(rows.tolist(), columns.tolist(), overlaps[rows, columns].tolist(), strict=True))
    for step, threshold in enumerate(IOU_THRESHOLDS.tolist()):
        taken, done = set(), -1
        for row, column, overlap in pairs:
            if overlap >= threshold and row != done and column not in taken:
                done = row
                hit[step, row], false[step, row] = counted[column], False
                if not crowd[column]:
                    taken.add(column)
    return found.categories.astype(int), found.scores.astype(float), hit, false, classes[counted]
