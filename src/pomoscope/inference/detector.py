"""A picture in, boxes out: letterboxing, the network, decoding and suppression."""

from functools import lru_cache

import cv2
import numpy as np

from pomoscope.boxes import Detections, areas, suppress
from pomoscope.card import DetectorCard
from pomoscope.errors import PomoscopeError
from pomoscope.inference.backend import Backend
from pomoscope.media.resizing import fit

STRIDES = (8, 16, 32)
PAD = 114


class Detector:
    """Safe to call from several threads."""

    def __init__(self, card: DetectorCard, backend: Backend) -> None:
        self.card = card
        self.backend = backend

    def __call__(self, pixels: np.ndarray, confidence: float | None = None, longest: int | None = None) -> Detections:
        """Find boxes, one class each, in an H×W×3 RGB uint8 picture and in its coordinates.

        The picture is scaled to `longest`, by default the card's size. Only a grid head takes another.
        """
        card = self.card
        scaled = fit(pixels, longest or card.imgsz)
        height, width = scaled.shape[:2]
        below, right = (card.imgsz - side if card.head == "corners" else -side % 32 for side in (height, width))
        if below or right:
            scaled = cv2.copyMakeBorder(scaled, 0, below, 0, right, cv2.BORDER_CONSTANT, value=(PAD, PAD, PAD))
        least_logit = logit(card.confidence if confidence is None else confidence)
        gate = {"least_logit": least_logit} if getattr(self.backend, "gated", False) else {}
        logits, raw = (output[0] for output in self.backend(scaled[None], **gate)[:2])
        if logits.shape[1] != len(card.categories):
            raise PomoscopeError(
                f"The model's graph has {logits.shape[1]} classes but its card names {len(card.categories)}. "
                "Export the model again."
            )

        cells = _passing(logits, least_logit, card.search.max_candidates)
        categories = logits[cells].argmax(1)
        scores = np.exp(-np.logaddexp(0, -logits[cells, categories].astype(np.float32)))
        boxes = raw[cells].astype(np.float32)
        if card.head == "grid":
            boxes = _from_distances(boxes, _grid(*scaled.shape[:2])[cells])
        boxes = boxes.clip(0, np.array([width, height] * 2, np.float32))
        boxes *= np.array([pixels.shape[1] / width, pixels.shape[0] / height] * 2, np.float32)
        found = Detections(boxes, scores, categories)[areas(boxes) > 0]
        return found[suppress(found.boxes, found.scores, card.iou, card.search.max_boxes)]


def logit(chance: float) -> float:
    with np.errstate(divide="ignore"):
        return float(np.log(chance) - np.log1p(-chance))


def _passing(logits: np.ndarray, least_logit: float, limit: int) -> np.ndarray:
    """The cells where some class passes. Comparing logits spares a sigmoid over all cells."""
    cells = np.flatnonzero(logits >= least_logit) // logits.shape[1]
    cells = cells[np.diff(cells, prepend=-1) > 0]
    if len(cells) > limit:
        cells = cells[np.argsort(-logits[cells].max(1), kind="stable")[:limit]]
    return cells


@lru_cache(maxsize=64)
def _grid(height: int, width: int) -> np.ndarray:
    """Each cell's centre x, centre y and stride, in input pixels."""
    levels = []
    for stride in STRIDES:
        y, x = (np.indices((height // stride, width // stride)).reshape(2, -1) + 0.5) * stride
        levels.append(np.column_stack([x, y, np.full_like(x, stride)]))
    return np.concatenate(levels, dtype=np.float32)


def _from_distances(distances: np.ndarray, grid: np.ndarray) -> np.ndarray:
    if (bins := distances.shape[1] // 4) > 1:
        runs = distances.reshape(-1, 4, bins)
        weights = np.exp(runs - runs.max(2, keepdims=True))
        distances = (weights * np.arange(bins, dtype=np.float32)).sum(2) / weights.sum(2)
    centres, reach = grid[:, :2], distances * grid[:, 2:]
    return np.concatenate([centres - reach[:, :2], centres + reach[:, 2:]], axis=1)
