"""Close-ups of the worst leaves. They are made from pixels alone, so they carry no position."""

from pathlib import Path

import cv2
import numpy as np

from pomoscope.errors import PomoscopeError
from pomoscope.media.jpeg import to_jpeg
from pomoscope.media.masks import move_rings, ring_points
from pomoscope.media.photos import read_photo
from pomoscope.media.resizing import fit
from pomoscope.report.html import data_uri
from pomoscope.report.palette import LESION, rgb
from pomoscope.results.folder import ResultFolder
from pomoscope.results.sources import fingerprint_of
from pomoscope.surveys.worst import Case

SIDE = 320
CONTEXT = 1.15


def close_up(case: Case) -> str | None:
    """A data URI, cut from the photo if it is still there and unchanged, else from `detect`'s picture of it."""
    result, (x0, y0, x1, y1) = case.result, case.finding.box
    if not (result.width and result.height and x1 > x0 and y1 > y0):
        return None
    side = CONTEXT * max(x1 - x0, y1 - y0)
    longest = min(round(SIDE * max(result.width, result.height) / max(side, 1)), 4096)
    original = Path(result.path or "")
    try:
        # The fingerprint also keeps results from elsewhere from showing whichever file they name.
        is_original = result.frame is None and original.is_file() and fingerprint_of(original) == result.fingerprint
        pixels = read_photo(
            original if is_original else ResultFolder(case.folder).picture(result), max(longest, 1)
        ).pixels
    except (PomoscopeError, OSError):
        return None
    height, width = pixels.shape[:2]
    zoom = width / result.width
    reach = round(min(max(side * zoom, 8), max(width, height)))
    left = int(np.clip((x0 + x1) / 2 * zoom - reach / 2, 0, max(width - reach, 0)))
    top = int(np.clip((y0 + y1) / 2 * zoom - reach / 2, 0, max(height - reach, 0)))
    cut = pixels[top : top + reach, left : left + reach]
    crop = np.array(fit(cut, SIDE))
    if is_original and case.finding.lesions:
        enlarged = crop.shape[1] / cut.shape[1]
        rings = move_rings(case.finding.lesions, (zoom * enlarged,) * 2, (-left * enlarged, -top * enlarged))
        outlined = cv2.polylines(crop.copy(), ring_points(rings), True, rgb(LESION), 1, cv2.LINE_AA)
        crop = cv2.addWeighted(crop, 0.55, outlined, 0.45, 0)  # faint, so that fine mottling stays visible
    return data_uri(to_jpeg(crop, 82), "image/jpeg")
