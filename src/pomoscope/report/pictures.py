"""Annotated pictures and videos. They are made from pixels alone, so they carry no position or other metadata."""

from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from pomoscope.errors import PomoscopeError
from pomoscope.media.jpeg import to_jpeg
from pomoscope.media.masks import ring_points
from pomoscope.media.photos import Photo
from pomoscope.media.resizing import fit
from pomoscope.phrases import LANGUAGES, Language
from pomoscope.records import Result
from pomoscope.report.labels import write_labels
from pomoscope.report.palette import LESION, disease_colour, rgb
from pomoscope.results.folder import ResultFolder

SMALLEST, LARGEST = 640, 2048  # long sides
CROWD, ROOMY_BOX = 10, 200  # findings; and the width in pixels that each of so many should have


def side_for(result: Result) -> int:
    """The long side of a picture on which the boxes of a crowded photo have room for their labels."""
    if len(result.findings) < CROWD or not (result.width and result.height):
        return SMALLEST
    usual = float(np.median([finding.box[2] - finding.box[0] for finding in result.findings]))
    return min(max(round(ROOMY_BOX * max(result.width, result.height) / max(usual, 1)), SMALLEST), LARGEST)


def read_language(folder: Path) -> Language:
    """That of a result folder's pictures and report."""
    with suppress(FileNotFoundError):
        stored = ResultFolder(folder).language.read_bytes().strip()
        return next((language for language in LANGUAGES if language.encode() == stored), "en")
    return "en"


def picture(pixels: np.ndarray, result: Result, language: Language = "en") -> bytes:
    """The annotated picture as a JPEG."""
    return to_jpeg(annotate(pixels, result, side_for(result), language), 85)


def picture_of(photo: Photo, result: Result, language: Language) -> bytes:
    """As `picture`, from as many of the original's pixels as it needs."""
    with suppress(PomoscopeError):
        photo = photo.sharper(side_for(result))
    return picture(photo.pixels, result, language)


def save_picture(folder: Path, result: Result, jpeg: bytes) -> None:
    path = ResultFolder(folder).picture(result)
    path.parent.mkdir(parents=True, exist_ok=True)
    # Renamed, so that it is whole or absent, but not synced: a picture can be drawn again.
    scratch = path.with_name(".partial.jpg")
    try:
        scratch.write_bytes(jpeg)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def annotate(pixels: np.ndarray, result: Result, smallest: int = SMALLEST, language: Language = "en") -> np.ndarray:
    """A copy of the RGB `pixels`, which show the whole photo at any size, with boxes, masks and labels."""
    return annotate_at(pixels, result, min(max(*pixels.shape[:2], smallest), LARGEST), language)


def annotate_at(pixels: np.ndarray, result: Result, longest: int, language: Language) -> np.ndarray:
    canvas = pixels.copy() if longest == max(pixels.shape[:2]) else fit(pixels, longest)
    height, width = canvas.shape[:2]
    scale_xy = width / (result.width or width), height / (result.height or height)
    line = 2 if len(result.findings) >= CROWD else max(2, round(longest / 450))
    boxes = [np.rint(np.multiply(finding.box, scale_xy * 2)).astype(int).tolist() for finding in result.findings]
    for finding, (x0, y0, x1, y1) in zip(result.findings, boxes, strict=True):
        colour = rgb(disease_colour(finding.disease))
        if finding.doubtful:
            _dashed_box(canvas, [x0, y0, x1, y1], colour, line)
        else:
            cv2.rectangle(canvas, (x0, y0), (x1, y1), colour, line)
        if outline := ring_points(finding.outline or [], scale_xy):
            cv2.polylines(canvas, outline, True, (255, 255, 255), line // 2, cv2.LINE_AA)
        if lesions := ring_points(finding.lesions or [], scale_xy):
            _tint(canvas, lesions)
    write_labels(canvas, result.findings, boxes, language)
    return canvas


def _tint(canvas: np.ndarray, rings: list[np.ndarray]) -> None:
    """Lightly, so that a person can still see what lies under the mask."""
    x, y, width, height = cv2.boundingRect(np.concatenate(rings).clip(0))
    if (region := canvas[y : y + height, x : x + width]).size:
        filled = cv2.fillPoly(region.copy(), rings, rgb(LESION), offset=(-x, -y))
        region[:] = cv2.addWeighted(region, 0.8, filled, 0.2, 0)
    cv2.polylines(canvas, rings, True, rgb(LESION), 1, cv2.LINE_AA)


def _dashed_box(canvas: np.ndarray, box: list[int], colour: tuple[int, int, int], line: int) -> None:
    x0, y0, x1, y1 = box
    dash = 3 * line
    across = [[(x, y), (min(x + dash, x1), y)] for y in (y0, y1) for x in range(x0, x1 + 1, 2 * dash + line)]
    down = [[(x, y), (x, min(y + dash, y1))] for x in (x0, x1) for y in range(y0, y1 + 1, 2 * dash + line)]
    cv2.polylines(canvas, list(np.array(across + down, np.int32)), False, colour, line)
