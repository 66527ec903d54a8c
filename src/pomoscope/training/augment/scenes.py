"""A detector's training pictures: one photo or a mosaic of four, moved, pasted on and relit.

Each photo is mapped straight onto the final square, so no double-size mosaic is ever drawn.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from pomoscope.boxes import areas
from pomoscope.datasets.dataset import Sample
from pomoscope.evaluation.matching import label_boxes
from pomoscope.inference.detector import PAD
from pomoscope.training.augment import geometry
from pomoscope.training.augment.crowds import Crowds
from pomoscope.training.augment.geometry import moved, rotation, shift, stretch
from pomoscope.training.augment.light import harshen, plain_ground, recolour
from pomoscope.training.augment.scene import Scene
from pomoscope.training.augment.twigs import twigs
from pomoscope.training.photo_cache import PhotoCache, to_full_size
from pomoscope.training.recipe import Recipe

MAX_COVERED = 0.45  # of a box under pasted organs
# With `crowds`, photos are also shown as a detector's closer look sees them: mostly those of small organs.
SMALL_ORGANS = 0.17  # their median side, as a share of the photo's
CLOSER_IF_SMALL, CLOSER_OTHERWISE = 0.7, 0.08


class Scenes:
    def __init__(self, samples: Sequence[Sample], chances: np.ndarray, recipe: Recipe) -> None:
        self.samples, self.recipe = samples, recipe
        self.side = recipe.crop or recipe.imgsz
        self.photos = PhotoCache(round(recipe.imgsz * (1 + recipe.scale) * (2 if recipe.crowds else 1)))
        self._bounds = np.cumsum(chances)[:-1]
        self._crowds = Crowds(self._any, self.photos, self.side)

    def __call__(self, item: int, rng: np.random.Generator, *, closing: bool) -> Scene:
        recipe = self.recipe
        crowded = recipe.crowds and rng.random() < recipe.crowds
        scene = self._crowds(rng) if crowded else self._arranged(item, rng, closing)
        if recipe.twigs and rng.random() < recipe.twigs:
            scene.pixels = geometry.blend(scene.pixels, *twigs(self.side, rng))
        scene.pixels = recolour(scene.pixels, recipe, rng)
        if rng.random() < recipe.harsh:
            scene.pixels = harshen(scene.pixels, rng)
        return scene

    def _arranged(self, item: int, rng: np.random.Generator, closing: bool) -> Scene:
        recipe, side = self.recipe, self.side
        scene = Scene.on(np.full((side, side, 3), PAD, np.uint8))
        mosaic = not closing and rng.random() < recipe.mosaic
        zoom = rng.uniform(1 - recipe.scale, 1 + recipe.scale)
        turn = rng.uniform(-recipe.degrees, recipe.degrees) + 90 * rng.integers(1, 4) * (rng.random() < recipe.turn)
        view = shift(*(0.5 + rng.uniform(-recipe.translate, recipe.translate, 2)) * side)
        view = view @ rotation(turn) @ stretch(-zoom if rng.random() < recipe.flip else zoom, zoom)
        if mosaic:
            view = view @ shift(*rng.uniform(-0.5, 0.5, 2) * recipe.imgsz)
            samples = [self.samples[item], *(self._any(rng) for _ in range(3))]
            for index, corner in zip(rng.permutation(4).tolist(), [(0, 0), (0, 1), (1, 0), (1, 1)], strict=True):
                self._place(scene, samples[index], view, np.array(corner))
        elif recipe.crowds and rng.random() < _chance_of_closer(self.samples[item]):
            self._place(scene, self.samples[item], view @ stretch(2.2, 2.2), rng.uniform(0.25, 0.75, 2))
        else:
            self._place(scene, self.samples[item], view, self._anchor(self.samples[item], rng))
        return self._pasted(scene, rng) if not mosaic and rng.random() < recipe.paste else scene

    def plain(self, sample: Sample) -> Scene:
        """The photo as it is, for the validation loss."""
        scene = Scene.on(np.full((self.recipe.imgsz, self.recipe.imgsz, 3), PAD, np.uint8))
        self._place(scene, sample, np.eye(3), np.zeros(2))
        return scene

    def _any(self, rng: np.random.Generator) -> Sample:
        return self.samples[int(np.searchsorted(self._bounds, rng.random()))]

    def _anchor(self, sample: Sample, rng: np.random.Generator) -> np.ndarray:
        """The point of the photo to centre on, in shares of its sides. A small window goes near a label."""
        if not self.recipe.crop or not sample.labels:
            return np.full(2, 0.5)
        x0, y0, x1, y1 = sample.labels[rng.integers(len(sample.labels))].box
        slack = rng.uniform(-0.3, 0.3, 2) * self.side / self.recipe.imgsz
        return np.array([(x0 + x1) / sample.width, (y0 + y1) / sample.height]) / 2 + slack

    def _place(self, scene: Scene, sample: Sample, view: np.ndarray, anchor: np.ndarray) -> None:
        size = np.array([sample.width, sample.height])
        gain = self.recipe.imgsz / size.max()
        scene.add_photo(sample, self.photos(sample), view @ stretch(gain, gain) @ shift(*-anchor * size))

    def _pasted(self, scene: Scene, rng: np.random.Generator) -> Scene:
        """Lay organs from other photos on the scene, on its blur, or on a plain ground."""
        side, ground = self.side, rng.random()
        if ground < 0.25:
            scene = Scene.on(plain_ground(side, rng))
        elif ground < 0.45:
            small = cv2.resize(scene.pixels, (12, 12), interpolation=cv2.INTER_AREA)
            scene = Scene.on(cv2.resize(small, (side, side), interpolation=cv2.INTER_CUBIC))
        count = int(rng.integers(1, 9))
        covered = np.zeros(len(scene.boxes))
        for _ in range(count):
            sample = self._any(rng)
            if not (outlined := [label for label in sample.labels if label.outline]):
                continue
            label = outlined[rng.integers(len(outlined))]
            assert label.outline
            points = moved(geometry.points_of(label.outline), turn := rotation(rng.uniform(0, 360)))
            extent = int(side * min(0.95, rng.uniform(0.45, 1.15) / np.sqrt(count)))
            gain = np.array([1, rng.uniform(0.7, 1)]) * extent / max(np.ptp(points, axis=0).max(), 1)
            if gain[0] > 2.5:  # too few pixels to enlarge so far
                continue
            matrix = stretch(*gain) @ shift(*-points.min(0)) @ turn
            alpha = geometry.coverage(label.outline, matrix, extent)
            x, y = rng.integers(0, side - extent + 1, 2)
            hidden = covered + _shares_under(scene.boxes - (x, y, x, y), alpha)
            if (hidden > MAX_COVERED).any():
                continue
            window, pixels = scene.pixels[y : y + extent, x : x + extent], self.photos(sample)
            organ = window.copy()
            geometry.draw(organ, pixels, matrix @ to_full_size(sample, pixels))
            window[:] = geometry.blend(window, organ, cv2.GaussianBlur(alpha, (3, 3), 0))
            width, height = np.ptp(points, axis=0) * gain
            scene.add_boxes(np.array([[x, y, x + width, y + height]]), np.array([label.category]))
            covered = np.pad(hidden, (0, len(scene.boxes) - len(hidden)))
        return scene


def _chance_of_closer(sample: Sample) -> float:
    boxes = label_boxes(sample.labels)
    sides = (boxes[:, 2:] - boxes[:, :2]).max(1, initial=0) / max(sample.width, sample.height)
    return CLOSER_OTHERWISE if len(sides) and np.median(sides) > SMALL_ORGANS else CLOSER_IF_SMALL


def _shares_under(boxes: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    under = [alpha[y0:y1, x0:x1].sum() for x0, y0, x1, y1 in boxes.round().clip(0).astype(int)]
    return np.array(under) / areas(boxes)
