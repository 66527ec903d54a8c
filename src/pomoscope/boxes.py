"""Boxes as N×4 arrays of x0, y0, x1, y1."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct


class Detections(Struct):
    """Parallel arrays, strongest first. Index it like an array, with a mask or a list of positions."""

    boxes: np.ndarray  # N×4, float32
    scores: np.ndarray  # N, 0 to 1
    categories: np.ndarray  # N, indices into the card's categories

    @classmethod
    def joined(cls, parts: Sequence["Detections"]) -> "Detections":
        """In the order given, so not yet strongest first."""
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in cls.__struct_fields__))

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, which: np.ndarray | slice | list[int]) -> "Detections":
        return Detections(self.boxes[which], self.scores[which], self.categories[which])


def area_of(box: Sequence[float]) -> float:
    """Of one box, where an array would cost more than the product."""
    return (box[2] - box[0]) * (box[3] - box[1])


def areas(boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, 2] - boxes[:, 0]).clip(0) * (boxes[:, 3] - boxes[:, 1]).clip(0)


def intersections(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The N×M areas that pairs of boxes share."""
    widths = np.minimum(a[:, None, 2], b[:, 2]) - np.maximum(a[:, None, 0], b[:, 0])
    heights = np.minimum(a[:, None, 3], b[:, 3]) - np.maximum(a[:, None, 1], b[:, 1])
    return np.maximum(widths, 0) * np.maximum(heights, 0)


def iou(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The N×M matrix of intersection over union; 0 for boxes without area."""
    a, b = np.reshape(a, (-1, 4)), np.reshape(b, (-1, 4))
    shared = intersections(a, b)
    return shared / np.maximum(areas(a)[:, None] + areas(b) - shared, 1e-12)


def suppress(boxes: np.ndarray, scores: np.ndarray, max_iou: float, limit: int | None = None) -> np.ndarray:
    """Positions of the boxes that no stronger kept box overlaps by more than `max_iou`, whatever their classes.

    Strongest first, ties in the given order, at most `limit`.
    """
    waiting = np.argsort(-scores, kind="stable")
    sizes = areas(boxes)
    kept: list[int] = []
    while len(waiting) and len(kept) != limit:
        best, waiting = waiting[0], waiting[1:]
        kept.append(best)
        shared = intersections(boxes[best, None], boxes[waiting])[0]
        waiting = waiting[shared <= max_iou * (sizes[best] + sizes[waiting] - shared)]
    return np.array(kept, np.intp)


def match_greedily(overlaps: np.ndarray, least: float, order: np.ndarray | None = None) -> dict[int, int]:
    """Pair rows with columns of an N×M matrix, one to one, where they overlap by `least` or more.

    The best pair is made first. With `order`, the rows instead take their best free column in that order. Ties go to
    the earlier row, then to the earlier column. Returns the column of each row that got one.
    """
    rows, columns = np.nonzero(overlaps >= least)
    turns = np.zeros(len(rows)) if order is None else np.argsort(order)[rows]
    ranked = np.lexsort((-overlaps[rows, columns], turns))
    pairs: dict[int, int] = {}
    taken = set()
    for row, column in zip(rows[ranked].tolist(), columns[ranked].tolist(), strict=True):
        if row not in pairs and column not in taken:
            pairs[row] = column
            taken.add(column)
    return pairs
