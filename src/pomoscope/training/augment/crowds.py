"""Training pictures of many small organs, which few photos show: trays, heaps, and grids of photos."""

from collections.abc import Callable

import cv2
import numpy as np

from pomoscope.datasets.dataset import Label, Sample
from pomoscope.inference.detector import PAD, STRIDES
from pomoscope.training.augment import geometry
from pomoscope.training.augment.geometry import rotation, shift, stretch
from pomoscope.training.augment.light import plain_ground
from pomoscope.training.augment.scene import UNLABELLED_WEIGHT, Scene
from pomoscope.training.photo_cache import PhotoCache, to_full_size

GRID, HEAP = 0.35, 0.25  # the chances of these; the rest are trays
SIDES = (15, 90)  # of an organ, in pixels
MOST_ACROSS = 7
CUT_OUT_SIDE = 96
MAX_CUT_OUTS = 10_000  # kept in memory
MIN_SHOWN = 0.5  # of an organ under others, for it to keep its box


class Crowds:
    def __init__(self, draw: Callable[[np.random.Generator], Sample], photos: PhotoCache, side: int) -> None:
        self.draw, self.photos, self.side = draw, photos, side
        self._cut_outs: dict[tuple[str, int], np.ndarray] = {}

    def __call__(self, rng: np.random.Generator) -> Scene:
        kind = rng.random()
        return self._grid(rng) if kind < GRID else self._laid_out(rng, heaped=kind < GRID + HEAP)

    def _grid(self, rng: np.random.Generator) -> Scene:
        """Photos side by side, as in a contact sheet or, in a single row, a panorama."""
        scene, stride = Scene.on(np.full((self.side, self.side, 3), PAD, np.uint8)), STRIDES[0]
        across = int(rng.integers(2, MOST_ACROSS))
        cell = self.side // across // stride * stride
        for row in range(1 if rng.random() < 0.15 else across):
            for column in range(across):
                sample, part = self._close_up(rng), Scene.on(np.full((cell, cell, 3), PAD, np.uint8))
                gain = cell / min(sample.width, sample.height) * rng.uniform(0.85, 1.1)
                matrix = shift(cell / 2, cell / 2) @ rotation(90 * int(rng.integers(4))) @ stretch(gain, gain)
                part.add_photo(sample, self.photos(sample), matrix @ shift(-sample.width / 2, -sample.height / 2))
                x, y = column * cell, row * cell
                scene.pixels[y : y + cell, x : x + cell] = part.pixels
                scene.background[y // stride :, x // stride :][: cell // stride, : cell // stride] = part.background
                seen = (part.boxes[:, 2:] - part.boxes[:, :2]).max(1, initial=0) > stride
                scene.add_boxes(part.boxes[seen] + np.array([x, y, x, y]), part.categories[seen])
        return scene

    def _close_up(self, rng: np.random.Generator) -> Sample:
        """Of two photos the one with fewer organs, as a crowded one would shrink to specks."""
        return min(self.draw(rng), self.draw(rng), key=lambda sample: len(sample.labels) or np.inf)

    def _laid_out(self, rng: np.random.Generator, *, heaped: bool) -> Scene:
        """Cut-out organs in loose rows, which in a heap overlap."""
        side = self.side
        size = min(np.exp(rng.uniform(*np.log(SIDES))), side / 2)
        step = size * (rng.uniform(0.6, 1) if heaped else rng.uniform(0.9, 1.5))
        counts = np.minimum(np.ceil(side / step), rng.integers(3, MOST_ACROSS + 1, 2)).astype(int)
        corner = rng.random(2) * (side - counts * step)
        scene = Scene.on(self._ground(rng, corner, counts * step, heaped))
        # With a margin, so that organs may cross the picture's edge.
        margin = int(2 * size) + 2
        canvas = cv2.copyMakeBorder(scene.pixels, *[margin] * 4, cv2.BORDER_CONSTANT)
        owners, laid = np.full(canvas.shape[:2], -1, np.int16), list[tuple]()
        disorder, shadow = rng.choice([15, 180]), rng.uniform(0, 0.6) * (rng.random() < 0.7)
        for place in rng.permutation(np.indices(counts.tolist()).reshape(2, -1).T):
            sample = self.draw(rng)
            if not (outlined := [index for index, label in enumerate(sample.labels) if label.outline]):
                continue
            index = outlined[rng.integers(len(outlined))]
            organ = _turned(self._cut_out(sample, index), size * rng.uniform(0.7, 1.2), rng.uniform(-1, 1) * disorder)
            centre = corner + (place + 0.5 + rng.normal(0, 0.25 if heaped else 0.08, 2)) * step
            x, y = (centre.clip(0, side) + margin - len(organ) / 2).astype(int)
            window = np.s_[y : y + len(organ), x : x + len(organ)]
            alpha = organ[..., 3].astype(np.float32) / 255
            shade = np.roll(cv2.blur(alpha, (3, 3)), 1 + len(organ) // 30, (0, 1)) * np.float32(shadow)
            under = geometry.blend(canvas[window], np.zeros_like(canvas[window]), shade)
            canvas[window] = geometry.blend(under, np.ascontiguousarray(organ[..., :3]), alpha)
            owners[window][alpha > 0.5] = len(laid)
            laid.append((window, np.count_nonzero(alpha > 0.5), sample.labels[index].category))

        scene.pixels = np.ascontiguousarray(canvas[margin:-margin, margin:-margin])
        for number, (window, pixels, category) in enumerate(laid):
            shown = owners[window] == number
            x, y, width, height = cv2.boundingRect(shown.view(np.uint8))
            box = np.array([[x, y, x + width, y + height]]) + [window[1].start, window[0].start] * 2 - margin
            if np.count_nonzero(shown) > MIN_SHOWN * pixels:
                scene.add_boxes(box, np.array([category]))
            else:
                scene.weigh(box, UNLABELLED_WEIGHT)
        return scene

    def _ground(self, rng: np.random.Generator, corner: np.ndarray, size: np.ndarray, heaped: bool) -> np.ndarray:
        """Foliage out of focus, or a tray on a table."""
        if heaped or rng.random() < 0.2:
            small = cv2.resize(self.photos(self.draw(rng))[::4, ::4], (10, 10), interpolation=cv2.INTER_AREA)
            ground = cv2.resize(np.tile(small, (2, 2, 1)), (self.side,) * 2, interpolation=cv2.INTER_CUBIC)
        else:
            ground = plain_ground(self.side, rng)
        if not heaped:
            (x0, y0), (x1, y1) = (np.clip([corner - 4, corner + size + 4], 0, None)).astype(int)
            ground[y0:y1, x0:x1] = plain_ground(self.side, rng)[y0:y1, x0:x1]
        return ground

    def _cut_out(self, sample: Sample, index: int) -> np.ndarray:
        if (organ := self._cut_outs.get((sample.name, index))) is None:
            organ = _cut(sample, sample.labels[index], self.photos(sample))
            if len(self._cut_outs) < MAX_CUT_OUTS:
                self._cut_outs[sample.name, index] = organ
        return organ


def _cut(sample: Sample, label: Label, pixels: np.ndarray) -> np.ndarray:
    """The organ in the middle of an RGBA square, whose side is its length."""
    points = geometry.points_of(label.outline or [])
    gain = CUT_OUT_SIDE / max(np.ptp(points, axis=0).max(), 1)
    centre = (points.min(0) + points.max(0)) / 2
    matrix = shift(CUT_OUT_SIDE / 2, CUT_OUT_SIDE / 2) @ stretch(gain, gain) @ shift(*-centre)
    colours = np.full((CUT_OUT_SIDE, CUT_OUT_SIDE, 3), PAD, np.uint8)
    geometry.draw(colours, pixels, matrix @ to_full_size(sample, pixels))
    return np.dstack([colours, (255 * geometry.coverage(label.outline or [], matrix, CUT_OUT_SIDE)).astype(np.uint8)])


def _turned(organ: np.ndarray, size: float, degrees: float) -> np.ndarray:
    side, gain = int(1.3 * size) + 2, size / len(organ)
    turned = np.zeros((side, side, 4), np.uint8)
    matrix = shift(side / 2, side / 2) @ rotation(degrees) @ stretch(gain, gain) @ shift(*[-len(organ) / 2] * 2)
    geometry.draw(turned, organ, matrix)
    return turned
