"""Locating organs: where in a picture the leaves, fruit or lesions are."""

import math
from typing import NamedTuple

import numpy as np

from pomoscope.boxes import Detections
from pomoscope.errors import PomoscopeError
from pomoscope.inference.detector import Detector
from pomoscope.inference.tiles import detect_tiled
from pomoscope.inference.zoom import detect_zoomed
from pomoscope.media.photos import Photo
from pomoscope.records import Unit

MIN_TILE = 32


class Located(NamedTuple):
    """Boxes in the coordinates of `pixels`, which may be a smaller copy of the picture."""

    pixels: np.ndarray
    found: Detections
    scale_xy: tuple[float, float]  # from `pixels` to the full-size picture

    @classmethod
    def on(cls, photo: Photo, pixels: np.ndarray, found: Detections) -> "Located":
        return cls(pixels, found, (photo.width / pixels.shape[1], photo.height / pixels.shape[0]))


class Locator:
    """Safe to call from several threads. `tile` is as `Analyser` takes it; `crop_side` is the examiner's input."""

    def __init__(self, detector: Detector, unit: Unit, tile: int | None, crop_side: int = 0) -> None:
        if tile and tile < MIN_TILE:
            raise PomoscopeError(f"A tile of {tile} pixels is too small. Give {MIN_TILE} or more, or 0 for no tiles.")
        self.detector, self.tile, self.crop_side = detector, tile, crop_side
        self.may_tile = bool(tile) or (tile is None and unit == "lesion")

    def __call__(self, photo: Photo, confidence: float) -> Located:
        pixels = photo.pixels
        if side := self._tile_side(max(photo.width, photo.height)):
            side = max(MIN_TILE, round(side / (photo.width / pixels.shape[1])))
            return Located.on(photo, pixels, detect_tiled(self.detector, pixels, side, confidence))
        if zoom := self.detector.card.search.zoom:
            return Located.on(photo, *detect_zoomed(self.detector, photo, confidence, zoom, self.crop_side))
        return Located.on(photo, pixels, self.detector(pixels, confidence))

    def longest(self, full_longest: int) -> int:
        """The long side that the detector has use for, of a picture whose own is `full_longest`."""
        side = self._tile_side(full_longest)
        return math.ceil(self.detector.card.imgsz * (full_longest / side if side else 1))

    def _tile_side(self, longest: int) -> int:
        card = self.detector.card
        if self.tile:
            return max(self.tile, longest // card.search.max_tiles_across) if self.tile < longest else 0
        if self.may_tile and longest > 2 * card.imgsz:
            # Cameras hold little detail past half their resolution, so tiles are halved like that where they can be.
            return max(min(longest // 2, 2 * card.imgsz), longest // 8)
        return 0
