"""One training picture for a detector, with its boxes."""

from dataclasses import dataclass

import numpy as np

from pomoscope.boxes import areas
from pomoscope.datasets.dataset import Sample
from pomoscope.evaluation.matching import label_boxes
from pomoscope.inference.detector import STRIDES
from pomoscope.training.augment import geometry
from pomoscope.training.augment.geometry import moved_boxes
from pomoscope.training.photo_cache import to_full_size

# Where only some organs are labelled, the rest of the photo counts this much as background. At 1 a model learns to
# pass over every leaf but the main one; at 0 it never learns that grass and bark are not leaves.
UNLABELLED_WEIGHT = 0.15
MIN_VISIBLE = 0.1  # of a box cut by the picture's edge


@dataclass
class Scene:
    pixels: np.ndarray
    boxes: np.ndarray
    categories: np.ndarray
    background: np.ndarray  # as in networks.network.Targets

    @classmethod
    def on(cls, pixels: np.ndarray) -> "Scene":
        cells = len(pixels) // STRIDES[0]
        return cls(pixels, np.zeros((0, 4)), np.zeros(0, int), np.ones((cells, cells), np.float32))

    def add_photo(self, sample: Sample, pixels: np.ndarray, matrix: np.ndarray) -> None:
        """`matrix` maps the full-size photo onto the scene; `pixels` may be a smaller copy."""
        geometry.draw(self.pixels, pixels, matrix @ to_full_size(sample, pixels))
        boxes = moved_boxes(label_boxes(sample.labels), matrix)
        if not sample.complete:
            self.weigh(moved_boxes(np.array([[0, 0, sample.width, sample.height]]), matrix), UNLABELLED_WEIGHT)
        if sample.crowds:
            self.weigh(moved_boxes(label_boxes(sample.crowds), matrix), 0)
        self.weigh(boxes, 1)
        self.add_boxes(boxes, np.array([label.category for label in sample.labels], int))

    def add_boxes(self, boxes: np.ndarray, categories: np.ndarray) -> None:
        inside = boxes.clip(0, len(self.pixels))
        kept = (areas(inside) > MIN_VISIBLE * areas(boxes)) & (inside[:, 2:] - inside[:, :2] > 2).all(1)
        self.boxes = np.concatenate([self.boxes, inside[kept]])
        self.categories = np.concatenate([self.categories, categories[kept]])

    def weigh(self, boxes: np.ndarray, weight: float) -> None:
        for x0, y0, x1, y1 in (boxes / STRIDES[0]).round().clip(0).astype(int):
            self.background[y0:y1, x0:x1] = weight
