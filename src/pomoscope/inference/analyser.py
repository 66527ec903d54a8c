"""A picture in, findings out: the one pipeline that commands, the page, evaluation and robots all use."""

from functools import partial
from pathlib import Path
from typing import TypedDict

import numpy as np

from pomoscope import __version__
from pomoscope.card import DEFAULT_MODEL, find_model, graph_path, model_checksum, read_card
from pomoscope.errors import PomoscopeError
from pomoscope.inference.adjustment import read_adjustment
from pomoscope.inference.backend import Engine, Precision
from pomoscope.inference.describer import Describer
from pomoscope.inference.detector import Detector
from pomoscope.inference.engines import open_backend
from pomoscope.inference.examiner import Examiner
from pomoscope.inference.locator import Locator
from pomoscope.inference.scales import DEFAULT_SCALE, load_scale
from pomoscope.media.photos import Photo, photo_from, photo_size, read_photo
from pomoscope.records import Finding, Run, Scale


class Settings(TypedDict, total=False):
    """The options of `Analyser` that can change its findings."""

    confidence: float | None
    scale: str | Path | Scale
    tile: int | None
    engine: Engine
    precision: Precision


class Analyser:
    """Finds and grades the leaves, fruit or lesions in one picture. Safe to call from several threads.

    `confidence` replaces the detector's threshold from the card. `scale` grades measured areas. `tile` is the side of
    a tile in the photo's pixels: 0 for no tiles, and by default lesion models tile large photos. `cores`, by default
    all, are divided between `streams` calls at once; 1 gives the least delay.
    """

    def __init__(
        self,
        model: str | Path = DEFAULT_MODEL,
        *,
        confidence: float | None = None,
        scale: str | Path | Scale = DEFAULT_SCALE,
        tile: int | None = None,
        engine: Engine = "openvino",
        precision: Precision = "auto",
        streams: int = 1,
        cores: int | None = None,
    ) -> None:
        self.folder = find_model(model)
        self.card = card = read_card(self.folder)
        self.confidence = card.detector.confidence if confidence is None else _checked(confidence)
        if not card.examiner and scale not in (DEFAULT_SCALE, load_scale()):
            raise PomoscopeError(f"{card.name} measures no area, so an area scale has no use. Leave the scale out.")
        self.scale = load_scale(scale) if card.examiner else card.scale
        self.tile = tile
        self.streams = streams
        self.run = Run(
            pomoscope_version=__version__,
            model=card.name,
            model_checksum=model_checksum(self.folder, card),
            unit=card.unit,
            categories=card.categories,
            scale=self.scale,
            settings={"confidence": self.confidence, "tile": tile, "engine": engine, "precision": precision},
            taught_on=card.taught_on,
        )

        opened = partial(open_backend, engine=engine, streams=streams, cores=cores)
        # Corners computed inside the graph would be several pixels off in bf16.
        exact: Precision = "f32" if card.detector.head == "corners" else precision
        gated = card.detector.head == "grid" and card.unit == "organ"  # lesions are found at every stride
        backend = opened(graph_path(self.folder, "detector"), precision=exact, gated=gated)
        self.detector = Detector(card.detector, backend)
        self.examiner: Examiner | None = None
        if card.examiner:
            viewing = card.examiner.viewing
            least_score = min(viewing.naming_score, viewing.naming_factor * card.detector.confidence)
            backend = opened(graph_path(self.folder, "examiner"), precision=precision)
            self.examiner = Examiner(card.examiner, backend, least_score, read_adjustment(self.folder, card.examiner))
        self.locate = Locator(self.detector, card.unit, tile, card.examiner.imgsz if card.examiner else 0)
        self.describe = Describer(card.detector.categories, self.examiner, self.scale)

    def __call__(self, picture: np.ndarray | Photo | Path | str, confidence: float | None = None) -> list[Finding]:
        """The findings, largest first, in pixels of the full-size picture. An array is H×W×3, RGB, uint8."""
        return [finding for finding, _ in self.with_box_scores(picture, confidence)]

    def with_box_scores(
        self, picture: np.ndarray | Photo | Path | str, confidence: float | None = None
    ) -> list[tuple[Finding, float]]:
        """Each finding with the detector's score for its box. A finding that an examiner named has the examiner's."""
        confidence = self.confidence if confidence is None else _checked(confidence)
        return self.describe(self.locate(self._photo(picture), confidence))

    def read(self, source: Path | bytes, *, name: str | None = None) -> Photo:
        """Decode a photo no larger than this model has use for."""
        needed = self.longest(max(photo_size(source, name=name)) if self.locate.may_tile else 0)
        return read_photo(source, max(needed, self.card.detector.search.decoded_side), name=name)

    def longest(self, full_longest: int) -> int:
        """The long side that the model has use for, of a picture whose own is `full_longest`."""
        return max(self.locate.longest(full_longest), self.examiner.card.viewing.decoded_side if self.examiner else 0)

    def _photo(self, picture: np.ndarray | Photo | Path | str) -> Photo:
        if isinstance(picture, Photo):
            return picture
        if isinstance(picture, Path | str):
            return self.read(Path(picture))
        return photo_from(picture)


def _checked(confidence: float) -> float:
    if not 0 <= confidence <= 1:
        raise PomoscopeError(f"A confidence of {confidence} is out of range. Give a number from 0 to 1.")
    return float(confidence)
