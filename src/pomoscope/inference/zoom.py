"""Finding organs at any scale: a quick look at the whole picture, and closer looks only where it calls for them."""

import math

import numpy as np

from pomoscope.boxes import Detections, areas, intersections, suppress
from pomoscope.card import Zoom
from pomoscope.inference.detector import Detector
from pomoscope.media.photos import Photo

# Decoding a photo again costs more than a little enlarging does.
ENOUGH = 0.75


def detect_zoomed(
    detector: Detector, photo: Photo, confidence: float, zoom: Zoom, crop_side: int
) -> tuple[np.ndarray, Detections]:
    """The pixels that the organs need for crops of `crop_side`, and the boxes in their coordinates."""
    full, narrow = sorted((photo.width, photo.height), reverse=True)
    first = side = round(detector.card.imgsz * math.sqrt(max(1, full / narrow / zoom.widest)))
    largest = min(zoom.most * first, zoom.max_enlargement * full)
    affordable = math.sqrt(zoom.max_decoded_pixels * full / narrow)

    def look(side: int) -> Detections:
        """Boxes in pixels of the full-size photo."""
        nonlocal photo
        photo = photo.sharper(round(ENOUGH * side))
        found = detector(photo.pixels, min(confidence, zoom.hint_score), side)
        found.boxes /= _shrinkage(photo)
        return found

    found = newest = look(side)
    while 2 * side <= largest and _calls_for_more(newest, zoom, full, side, side == first):
        kept = found[_sides(found) * side / full >= zoom.small_side]
        side *= 2
        newest = look(side)
        found = _joined(kept, newest, zoom, detector.card.iou)
    found = found[found.scores >= confidence]

    # The small leaves behind a close-up's main one are not worth decoding it twice.
    if len(sure := found[found.scores >= detector.card.confidence]) and not _is_close_up(sure, zoom, full):
        wanted = ENOUGH * crop_side * full / np.quantile(_sides(sure), 0.25)
        photo = photo.sharper(round(min(wanted, affordable)))
    found.boxes *= _shrinkage(photo)
    return photo.pixels, found


def _calls_for_more(found: Detections, zoom: Zoom, full: int, side: int, is_first: bool) -> bool:
    small = _sides(found) * side / full < zoom.small_side
    hints = int(np.count_nonzero(small & (found.scores >= zoom.hint_score)))
    if _is_close_up(found, zoom, full):
        return hints >= zoom.close_up_hints
    # Organs may be too small to give even a hint, so a first look that is sure of nothing gets a second.
    return hints >= zoom.hints or (is_first and not (found.scores[~small] >= zoom.sure_score).any())


def _is_close_up(found: Detections, zoom: Zoom, full: int) -> bool:
    return bool(((_sides(found) >= zoom.close_up_share * full) & (found.scores >= zoom.sure_score)).any())


def _joined(coarse: Detections, fine: Detections, zoom: Zoom, max_iou: float) -> Detections:
    """A closer look can take a patch of a large leaf for a leaf, and a distant one can take a cluster for one."""
    inside = intersections(coarse.boxes, fine.boxes) > zoom.inside * areas(fine.boxes)
    stronger = fine.scores > coarse.scores[:, None]
    is_group = (inside & stronger).sum(1) >= zoom.members
    is_piece = (inside & ~stronger & ~is_group[:, None]).any(0)
    found = Detections.joined([coarse[~is_group], fine[~is_piece]])
    return found[suppress(found.boxes, found.scores, max_iou)]


def _sides(found: Detections) -> np.ndarray:
    return (found.boxes[:, 2:] - found.boxes[:, :2]).max(1, initial=0)


def _shrinkage(photo: Photo) -> np.ndarray:
    return np.array([photo.pixels.shape[1] / photo.width, photo.pixels.shape[0] / photo.height] * 2, np.float32)
