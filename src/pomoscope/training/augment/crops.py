"""The examiner's training pictures: one organ, turned, cut, moved to another background, covered and relit."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from pomoscope.card import Viewing
from pomoscope.datasets.dataset import Label, Sample
from pomoscope.inference.detector import PAD
from pomoscope.records import HEALTHY, UNKNOWN, Category
from pomoscope.training.augment import geometry
from pomoscope.training.augment.geometry import moved, moved_boxes, rotation, shift, stretch
from pomoscope.training.augment.light import harshen, plain_ground, recolour, retone
from pomoscope.training.augment.twigs import twigs
from pomoscope.training.photo_cache import PhotoCache, to_full_size
from pomoscope.training.recipe import Recipe

# Chances, each times the recipe's `harsh`.
PARTIAL, COVERED, COARSE, SMEARED = 0.35, 0.2, 0.45, 0.025
MACRO = 0.15  # of partial views: one lesion, from very near
MIN_LESIONS_LEFT = 0.4  # a cut or cover that hides more would make the label wrong


class Crop(NamedTuple):
    pixels: np.ndarray
    organ: np.ndarray | None  # coverage from 0 to 1; None when it was not drawn
    lesions: np.ndarray | None
    second_lesions: np.ndarray | None = None
    whole: bool = True  # all of the organ shows, so a share stated for it still holds
    unreadable: bool = False


class Crops:
    def __init__(self, items: Sequence[tuple[Sample, Label]], categories: Sequence[Category], recipe: Recipe) -> None:
        self.items, self.categories, self.recipe, self.side = items, categories, recipe, recipe.imgsz
        self.photos = PhotoCache(4 * recipe.imgsz)

    def __call__(self, item: int, rng: np.random.Generator) -> Crop:
        sample, label = self.items[item]
        recipe, side = self.recipe, self.side
        matrix = self._framing(label, rng)
        if not (whole := rng.random() >= PARTIAL * recipe.harsh):
            matrix = self._closer(label, matrix, rng)
        pixels = self._drawn(sample, matrix)
        organ = geometry.coverage(label.outline, matrix, side) if label.outline else None
        lesions = None if label.lesions is None else geometry.coverage(label.lesions, matrix, side)
        second = None if label.second_lesions is None else geometry.coverage(label.second_lesions, matrix, side)
        if self.categories[label.category].disease == HEALTHY:
            lesions = np.zeros((side, side), np.float32)

        if recipe.foliage and lesions is not None and rng.random() < recipe.foliage:
            pixels = retone(pixels, lesions, rng)
        if organ is not None and rng.random() < recipe.paste:
            pixels = geometry.blend(self._ground(rng), pixels, cv2.GaussianBlur(organ, (3, 3), 0))
        cover = self._cover(rng) if rng.random() < COVERED * recipe.harsh else None
        if recipe.twigs and rng.random() < recipe.twigs:
            cover = twigs(side, rng)
        if cover:
            over, alpha = cover
            if lesions is None or (lesions * (1 - alpha)).sum() >= MIN_LESIONS_LEFT * lesions.sum():
                pixels = geometry.blend(pixels, over, alpha)
                organ, lesions, second = (None if m is None else m * (1 - alpha) for m in (organ, lesions, second))

        if rng.random() < COARSE * recipe.harsh:  # or a source's resolution would tell its classes
            small = cv2.resize(pixels, (int(side * rng.uniform(0.3, 0.9)),) * 2, interpolation=cv2.INTER_AREA)
            pixels = cv2.resize(small, (side, side))
        pixels = recolour(pixels, recipe, rng)
        if rng.random() < SMEARED * recipe.harsh:
            return Crop(cv2.GaussianBlur(pixels, (0, 0), side * rng.uniform(0.025, 0.06)), None, None, unreadable=True)
        return Crop(harshen(pixels, rng) if rng.random() < recipe.harsh else pixels, organ, lesions, second, whole)

    def _framing(self, label: Label, rng: np.random.Generator) -> np.ndarray:
        """From the photo to the crop, as a detector's imperfect box would frame the organ."""
        recipe = self.recipe
        angle = rng.uniform(-recipe.degrees, recipe.degrees)
        # Only an outline says how large the box is after an odd turn. Some crops stay upright all the same, so that
        # the photo's own edges and pixel grid are seen as they will be in use.
        upright = not label.outline or rng.random() < 0.3
        turn = rotation(90 * round(angle / 90) if upright else angle) @ stretch(
            -1 if rng.random() < recipe.flip else 1, 1
        )
        if label.outline and not upright:
            points = moved(geometry.points_of(label.outline), turn)
            box = np.concatenate([points.min(0), points.max(0)])
        else:
            box = moved_boxes(np.array([label.box]), turn)[0]
        size = np.maximum(box[2:] - box[:2], 1)
        centre = (box[:2] + box[2:]) / 2 + size * rng.uniform(-recipe.translate, recipe.translate, 2)
        size = size * (1 + 2 * Viewing().margin + rng.uniform(-recipe.scale, recipe.scale, 2))
        return shift(self.side / 2, self.side / 2) @ stretch(*self.side / size) @ shift(*-centre) @ turn

    def _closer(self, label: Label, matrix: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Show part of the organ, as a close-up or the picture's edge does, while its symptoms stay in view."""
        if label.lesions and rng.random() < MACRO:
            points, zoom = geometry.points_of(label.lesions), rng.uniform(2, 4)
            centre = moved(points[rng.integers(len(points))], matrix)
            return shift(*rng.uniform(0.35, 0.65, 2) * self.side) @ stretch(zoom, zoom) @ shift(*-centre) @ matrix
        spread = label.lesions is None and self.categories[label.category].disease not in (HEALTHY, UNKNOWN)
        share = rng.uniform(0.7 if spread else 0.45, 1, 2)
        closer = stretch(*1 / share) @ shift(*-rng.uniform(0, 1 - share) * self.side) @ matrix
        if label.lesions:
            points = moved(geometry.points_of(label.lesions), closer)
            if ((points > 0) & (points < self.side)).all(1).mean() < MIN_LESIONS_LEFT:
                return matrix
        return closer

    def _drawn(self, sample: Sample, matrix: np.ndarray) -> np.ndarray:
        canvas, pixels = np.full((self.side, self.side, 3), PAD, np.uint8), self.photos(sample)
        geometry.draw(canvas, pixels, matrix @ to_full_size(sample, pixels))
        return canvas

    def _ground(self, rng: np.random.Generator) -> np.ndarray:
        if rng.random() < 0.35:
            return plain_ground(self.side, rng)
        pixels = self.photos(self.items[int(rng.integers(len(self.items)))][0])
        extent = max(1, int(min(pixels.shape[:2]) * rng.uniform(0.4, 1)))
        y, x = (rng.integers(length - extent + 1) for length in pixels.shape[:2])
        return cv2.resize(pixels[y : y + extent, x : x + extent], (self.side, self.side))

    def _cover(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray] | None:
        """Another organ reaching in from one side, and its opacity."""
        sample, label = self.items[int(rng.integers(len(self.items)))]
        if not label.outline:
            return None
        angle, reach = rng.uniform(0, 2 * np.pi), rng.uniform(0.55, 0.8) * self.side
        matrix = shift(reach * np.cos(angle), reach * np.sin(angle)) @ self._framing(label, rng)
        return self._drawn(sample, matrix), geometry.coverage(label.outline, matrix, self.side)
