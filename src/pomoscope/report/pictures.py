"""Annotated pictures and videos. They are made from pixels alone, so they carry no position or other metadata."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from pomoscope.media.jpeg import to_jpeg
from pomoscope.media.masks import ring_points
from pomoscope.media.resizing import fit
from pomoscope.records import HEALTHY, Finding, Result
from pomoscope.report.palette import LESION, disease_colour, ink_on, rgb
from pomoscope.results.folder import ResultFolder

SMALLEST, LARGEST = 640, 2048  # long sides
FONT = cv2.FONT_HERSHEY_SIMPLEX


def remove_pictures(folder: Path, results: Iterable[Result]) -> None:
    for result in results:
        if result.frame is None:
            with suppress(FileNotFoundError, NotADirectoryError):
                ResultFolder(folder).picture(result).unlink()
        else:
            shutil.rmtree(ResultFolder(folder).video(result.source).parent, ignore_errors=True)


def picture(pixels: np.ndarray, result: Result) -> bytes:
    """The annotated picture as a JPEG."""
    return to_jpeg(annotate(pixels, result), 85)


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


def annotate(pixels: np.ndarray, result: Result) -> np.ndarray:
    """A copy of the RGB `pixels`, which show the whole photo at any size, with boxes, masks and labels."""
    longest = min(max(*pixels.shape[:2], SMALLEST), LARGEST)
    canvas = pixels.copy() if longest == max(pixels.shape[:2]) else fit(pixels, longest)
    height, width = canvas.shape[:2]
    scale_xy = width / (result.width or width), height / (result.height or height)
    line = max(2, round(longest / 450))
    boxes = [np.rint(np.multiply(finding.box, scale_xy * 2)).astype(int).tolist() for finding in result.findings]
    for finding, (x0, y0, x1, y1) in zip(result.findings, boxes, strict=True):
        cv2.rectangle(canvas, (x0, y0), (x1, y1), rgb(disease_colour(finding.disease)), line)
        if outline := ring_points(finding.outline or [], scale_xy):
            cv2.polylines(canvas, outline, True, (255, 255, 255), line // 2, cv2.LINE_AA)
        if lesions := ring_points(finding.lesions or [], scale_xy):
            _tint(canvas, lesions)
    taken: list[tuple[int, int, int, int]] = []
    for finding, box in zip(result.findings, boxes, strict=True):
        _write_label(canvas, finding, box, taken)
    return canvas


def label(finding: Finding) -> str:
    parts = [" + ".join(name for name in (finding.disease, finding.second_disease) if name).replace("_", " ")]
    if finding.organ not in ("leaf", None):
        parts[0] += f" ({finding.organ})"
    if finding.grade not in (HEALTHY, None):
        parts.append(str(finding.grade))
    if finding.area_pct:
        parts.append(f"{finding.area_pct:.{1 if finding.area_pct >= 0.1 else 2}f}%")
    return ("" if finding.track is None else f"#{finding.track} ") + ", ".join(parts)


def _tint(canvas: np.ndarray, rings: list[np.ndarray]) -> None:
    """Lightly, so that a person can still see what lies under the mask."""
    x, y, width, height = cv2.boundingRect(np.concatenate(rings).clip(0))
    if (region := canvas[y : y + height, x : x + width]).size:
        filled = cv2.fillPoly(region.copy(), rings, rgb(LESION), offset=(-x, -y))
        region[:] = cv2.addWeighted(region, 0.8, filled, 0.2, 0)
    cv2.polylines(canvas, rings, True, rgb(LESION), 1, cv2.LINE_AA)


def _write_label(canvas: np.ndarray, finding: Finding, box: list[int], taken: list[tuple[int, int, int, int]]) -> None:
    """Above the box or else inside it. In a crowd a label is left out rather than hide another."""
    text, size = label(finding), max(0.45, max(canvas.shape) / 1700)
    (width, height), _ = cv2.getTextSize(text, FONT, size, 1)
    pad = max(3, height // 3)
    width, tall = width + 2 * pad, height + 2 * pad
    left = max(0, min(box[0] - 1, canvas.shape[1] - width))
    for top in (box[1] - tall, box[1], box[3] - tall):
        spot = left, top, left + width, top + tall
        if top >= 0 and not any(
            spot[0] < x1 and x0 < spot[2] and top < y1 and y0 < spot[3] for x0, y0, x1, y1 in taken
        ):
            colour = disease_colour(finding.disease)
            cv2.rectangle(canvas, spot[:2], spot[2:], rgb(colour), cv2.FILLED)
            baseline = left + pad, top + tall - round(1.4 * pad)
            cv2.putText(canvas, text, baseline, FONT, size, rgb(ink_on(colour)), 1, cv2.LINE_AA)
            taken.append(spot)
            return
