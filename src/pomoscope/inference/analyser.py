"""A picture in, findings out: the one pipeline that commands, the page, evaluation and robots all use."""

import math
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

import numpy as np

from pomoscope import __version__
from pomoscope.boxes import Detections
from pomoscope.card import DEFAULT_MODEL, find_model, graph_path, model_checksum, read_card
from pomoscope.errors import PomoscopeError
from pomoscope.inference.backend import Engine, Precision, open_backend
from pomoscope.inference.detector import Detector
from pomoscope.inference.scales import DEFAULT_SCALE, grade_for, load_scale
from pomoscope.inference.tiles import detect_tiled
from pomoscope.media.masks import move_rings
from pomoscope.media.photos import Photo, photo_size, read_photo
from pomoscope.records import HEALTHY, UNKNOWN, Finding, Run, Scale

if TYPE_CHECKING:
    from pomoscope.inference.examiner import Examiner

EXAMINED_LONGEST = 1000  # the examiner crops from the decoded photo, so it needs more pixels than the detector
VIEWED_LONGEST = 800  # for the pictures; whether they are drawn must not change the findings
NAMING_FACTOR = 1.5  # a box is listed at the detector's threshold, and gets a verdict from this many times that
MAX_TILES_ACROSS = 40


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
        if tile and tile < 32:
            raise PomoscopeError(f"A tile of {tile} pixels is too small. Give 32 or more, or 0 for no tiles.")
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
        )

        opened = partial(open_backend, engine=engine, streams=streams, cores=cores)
        # Corners computed inside the graph would be several pixels off in bf16.
        exact: Precision = "f32" if card.detector.head == "corners" else precision
        gated = card.detector.head == "grid" and card.unit == "organ"  # lesions are found at every stride
        backend = opened(graph_path(self.folder, "detector"), precision=exact, gated=gated)
        self.detector = Detector(card.detector, backend)
        self.examiner: Examiner | None = None
        if card.examiner:
            from pomoscope.inference import examiner

            backend = opened(graph_path(self.folder, "examiner"), precision=precision)
            self.examiner = examiner.Examiner(
                card.examiner, backend, min(0.5, NAMING_FACTOR * card.detector.confidence)
            )

    def __call__(self, picture: np.ndarray | Photo | Path | str, confidence: float | None = None) -> list[Finding]:
        """The findings, largest first, in pixels of the full-size picture. An array is H×W×3, RGB, uint8."""
        return [finding for finding, _ in self.with_box_scores(picture, confidence)]

    def with_box_scores(
        self, picture: np.ndarray | Photo | Path | str, confidence: float | None = None
    ) -> list[tuple[Finding, float]]:
        """Each finding with the detector's score for its box. A finding that an examiner named has the examiner's."""
        photo = self._photo(picture)
        pixels = photo.pixels
        scale_xy = photo.width / pixels.shape[1], photo.height / pixels.shape[0]
        confidence = self.confidence if confidence is None else _checked(confidence)
        if side := self._tile_side(max(photo.width, photo.height)):
            found = detect_tiled(self.detector, pixels, max(32, round(side / scale_xy[0])), confidence)
        else:
            found = self.detector(pixels, confidence)

        if self.examiner and self.scale:
            scored = self.examiner(pixels, found, self.card.detector.categories)
            for finding, _ in scored:
                _grade(finding, self.scale)
        else:
            scored = list(zip(self._named(found), found.scores.tolist(), strict=True))
        for finding, _ in scored:
            _to_full_size(finding, scale_xy)
        return sorted(scored, key=lambda pair: -_area(pair[0]))

    def read(self, source: Path | bytes, *, name: str | None = None) -> Photo:
        """Decode a photo no larger than this model has use for."""
        tiled = self.tile or (self.tile is None and self.card.unit == "lesion")
        needed = self.longest(max(photo_size(source, name=name)) if tiled else 0)
        return read_photo(source, max(needed, VIEWED_LONGEST), name=name)

    def longest(self, full_longest: int) -> int:
        """The long side that the model has use for, of a picture whose own is `full_longest`."""
        side = self._tile_side(full_longest)
        needed = math.ceil(self.card.detector.imgsz * (full_longest / side if side else 1))
        return max(needed, EXAMINED_LONGEST) if self.examiner else needed

    def _tile_side(self, longest: int) -> int:
        imgsz = self.card.detector.imgsz
        if self.tile is not None:
            return max(self.tile, longest // MAX_TILES_ACROSS) if 0 < self.tile < longest else 0
        if self.card.unit == "lesion" and longest > 2 * imgsz:
            # Cameras hold little detail past half their resolution, so tiles are halved like that where they can be.
            return max(min(longest // 2, 2 * imgsz), longest // 8)
        return 0

    def _photo(self, picture: np.ndarray | Photo | Path | str) -> Photo:
        if isinstance(picture, Photo):
            return picture
        if isinstance(picture, Path | str):
            return self.read(Path(picture))
        pixels = np.asarray(picture)
        if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3 or not pixels.size:
            raise PomoscopeError(f"Expected an H×W×3 RGB array of uint8, but got {pixels.shape} of {pixels.dtype}.")
        return Photo(pixels=np.ascontiguousarray(pixels), width=pixels.shape[1], height=pixels.shape[0])

    def _named(self, found: Detections) -> list[Finding]:
        findings = []
        for box, score, index in zip(found.boxes.tolist(), found.scores.tolist(), found.categories, strict=True):
            category = self.card.detector.categories[index]
            # A class such as `leaf` says nothing about disease.
            disease = category.disease or (UNKNOWN if category.organ else category.name)
            grade = HEALTHY if disease == HEALTHY else category.grade
            findings.append(
                Finding(
                    organ=category.organ,
                    disease=disease,
                    confidence=score,
                    box=box,
                    grade=grade,
                    category=category.name,
                )
            )
        return findings


def _checked(confidence: float) -> float:
    if not 0 <= confidence <= 1:
        raise PomoscopeError(f"A confidence of {confidence} is out of range. Give a number from 0 to 1.")
    return float(confidence)


def _area(finding: Finding) -> float:
    x0, y0, x1, y1 = finding.box
    return (x1 - x0) * (y1 - y0)


def _grade(finding: Finding, scale: Scale) -> None:
    if finding.disease == HEALTHY:
        finding.area_pct = 0.0
    elif finding.disease == UNKNOWN:
        finding.area_pct = None
    elif finding.area_pct is not None:
        finding.area_pct = round(float(finding.area_pct), 2)  # before grading, so that the two agree as stored
    finding.grade = grade_for(scale, finding.disease, finding.area_pct)


def _to_full_size(finding: Finding, scale_xy: tuple[float, float]) -> None:
    x0, y0, x1, y1 = (round(float(value) * scale, 1) for value, scale in zip(finding.box, scale_xy * 2, strict=True))
    finding.box = x0, y0, x1, y1
    finding.confidence = round(float(finding.confidence), 4)
    finding.outline = finding.outline and move_rings(finding.outline, scale_xy)
    finding.lesions = finding.lesions and move_rings(finding.lesions, scale_xy)
