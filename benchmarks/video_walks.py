"""Walks past real leaves, as video. The leaves are cut from photos along people's masks; the walk is rendered.

Near leaves, far leaves and the backdrop pass at different speeds. The camera shakes, blurs what moves, speeds up and
slows down, stops, and walks back over leaves that left the view seconds before.
"""

import csv
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np

from pomoscope.media.photos import read_photo
from pomoscope.media.resizing import fit

SECONDS = 20
# The camera's place in frame widths, by the second: it stops at 7 s, and goes back from 11 s to 14 s.
PATH = {0: 0, 2: 0.6, 4: 2.0, 7: 3.0, 9: 3.0, 11: 4.0, 14: 2.0, 17: 4.2, 20: 5.5}
# Speed as a share of the camera's, a leaf's length in frame heights, and rows of leaves; furthest first.
LAYERS = ((0.7, 0.2, (0.13, 0.5, 0.87)), (1.0, 0.32, (0.28, 0.72)))
BACKDROP_SPEED = 0.4
SHUTTER_S = 1 / 120


class Leaf(NamedTuple):
    disease: str
    area_pct: float | None
    pixels: np.ndarray  # RGBA
    speed: float
    corner: np.ndarray  # in its layer


class Walk:
    def __init__(self, data, split, seed, size=(1280, 720)):
        """`data` holds `leaf-masks` and `trunks`, as for recipes.orchard."""
        self.size = width, height = size
        random = np.random.default_rng(seed)
        self._phases = random.uniform(0, 2 * np.pi, (3, 3))
        photos = _rows(data / "leaf-masks", split)
        waiting = iter(random.permutation(len(photos)))
        self.leaves = []
        for speed, length, rows in LAYERS:
            for row in rows:
                for x in np.arange(0.15, 0.7 + speed * PATH[SECONDS], 0.5):
                    photo = photos[next(waiting)]
                    pixels = _cut_out(data / "leaf-masks", photo["file"], length * height * random.uniform(0.85, 1.15))
                    centre = (np.array([x, row]) + random.uniform(0, 1, 2) * (0.25, 0.04) - (0, 0.02)) * size
                    area = float(photo["area_pct"]) if photo["area_pct"] else None
                    self.leaves.append(
                        Leaf(photo["label"], area, pixels, speed, centre - np.array(pixels.shape[1::-1]) / 2)
                    )
        # Bark and soil, a little out of focus: leaves in the backdrop would have no labels.
        trunks = _rows(data / "trunks", "val")
        panels = (read_photo(data / "trunks/images" / row["file"]).pixels for row in random.choice(trunks, 6, False))
        backdrop = np.hstack([cv2.resize(panel, (width * 2 // 3, height)) for panel in panels])
        self._backdrop = cv2.GaussianBlur(backdrop, (0, 0), height / 240)
        self._grain = random.normal(0, 2, (height + 64, width, 1)).astype(np.int16).repeat(3, 2)

    def boxes(self, time_s):
        """Of every leaf, whether it is in view or not."""
        corners = np.array([leaf.corner - self._offset(time_s, leaf.speed) for leaf in self.leaves])
        return np.hstack([corners, corners + [leaf.pixels.shape[1::-1] for leaf in self.leaves]])

    def frame(self, time_s):
        width, height = self.size
        x, y = self._offset(time_s, BACKDROP_SPEED)
        move = np.float32([[1, 0, -round(x)], [0, 1, -round(y)]])
        pixels = cv2.warpAffine(self._backdrop, move, self.size, None, cv2.INTER_NEAREST, cv2.BORDER_REFLECT)
        for leaf, box in zip(self.leaves, self.boxes(time_s), strict=True):
            left, top = np.rint(box[:2]).astype(int)
            if -leaf.pixels.shape[1] < left < width and -leaf.pixels.shape[0] < top < height:
                part = leaf.pixels[max(0, -top) : height - top, max(0, -left) : width - left]
                under = pixels[max(0, top) :, max(0, left) :][: part.shape[0], : part.shape[1]]
                alpha = part[..., 3].astype(np.float32) / 255
                under[:] = cv2.blendLinear(np.ascontiguousarray(part[..., :3]), under, alpha, 1 - alpha)
        smear = np.abs(self._offset(time_s + SHUTTER_S, 1) - self._offset(time_s, 1))
        pixels = cv2.blur(pixels, tuple(1 + 2 * round(length / 2) for length in smear))
        roll = cv2.getRotationMatrix2D((width / 2, height / 2), 0.7 * self._shake(time_s)[2], 1)
        pixels = cv2.warpAffine(pixels, roll, self.size, borderMode=cv2.BORDER_REPLICATE)
        return cv2.add(pixels, self._grain[round(time_s * 997) % 64 :][:height], dtype=cv2.CV_8U)

    def write(self, path, rate, seconds=SECONDS):
        width, height = self.size
        with av.open(str(path), "w") as container:
            stream = container.add_stream("libx264", rate, {"preset": "superfast"}, width=width, height=height)
            stream.cctx.bit_rate = 8 * width * height * rate // 30  # about 17 Mbit/s at 1080p, as phones record
            for index in range(rate * seconds):
                planes = cv2.cvtColor(self.frame(index / rate), cv2.COLOR_RGB2YUV_I420)
                container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, format="yuv420p")))
            container.mux(stream.encode(None))

    def _shake(self, time_s):
        """Across, down and in roll: a sway, the steps, and a trembling hand."""
        return np.sin(2 * np.pi * time_s * np.array([0.5, 1.9, 6.7]) + self._phases) @ (0.6, 0.5, 0.15)

    def _offset(self, time_s, speed):
        place = np.interp(time_s + np.linspace(-0.3, 0.3, 13), list(PATH), list(PATH.values())).mean()
        return (np.array([speed * place, 0]) + 0.025 * self._shake(time_s)[:2]) * self.size


def _rows(folder, split):
    with (folder / "photos.csv").open() as file:
        return [row for row in csv.DictReader(file) if row["split"] == split]


def _cut_out(folder, name, longest):
    mask = cv2.imread(str(folder / "masks" / Path(name).with_suffix(".png")), cv2.IMREAD_GRAYSCALE) > 0
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    pixels = np.dstack([read_photo(folder / "images" / name).pixels, 255 * mask.astype(np.uint8)])
    return fit(pixels[y : y + height, x : x + width], round(longest))
