"""Tiled detection, for lesions that vanish when a large photo is shrunk to the network's size."""

import math

import numpy as np

from pomoscope.boxes import Detections, areas, intersections, suppress
from pomoscope.inference.detector import Detector


def detect_tiled(detector: Detector, pixels: np.ndarray, side: int, confidence: float | None = None) -> Detections:
    """Look at overlapping tiles of `side` pixels for small things, and at the whole picture for large ones."""
    (height, width), search = pixels.shape[:2], detector.card.search
    parts = [detector(pixels, confidence)]
    if max(height, width) <= side:
        return parts[0]
    cut = [np.zeros(len(parts[0]), bool)]
    for top in _starts(height, side, search.tile_overlap):
        for left in _starts(width, side, search.tile_overlap):
            found = detector(pixels[top : top + side, left : left + side], confidence)
            found.boxes += np.array([left, top] * 2, np.float32)
            edges = np.array([left, top, left + side, top + side])
            inner = np.array([left > 0, top > 0, left + side < width, top + side < height])
            cut.append(((np.abs(found.boxes - edges) < side / 100) & inner).any(1))
            parts.append(found)
    found = Detections.joined(parts)
    in_tile = np.arange(len(found)) >= len(parts[0])
    is_cut = np.concatenate(cut)

    # A box that a tile's edge cuts off yields to any whole one.
    kept = suppress(found.boxes, found.scores - is_cut, detector.card.iou)
    found, in_tile, is_cut = found[kept], in_tile[kept], is_cut[kept]
    sizes = areas(found.boxes)
    piece = np.zeros(len(found), bool)
    for index in np.flatnonzero(in_tile):
        # A tile can show a piece of a large lesion, or take a patch of it for a lesion of its own.
        covering = intersections(found.boxes[index, None], found.boxes)[0] > search.tile_piece * sizes[index]
        covering[index] = False
        alike = (sizes > sizes[index]) & ~in_tile & (found.categories == found.categories[index])
        piece[index] = (covering & ((sizes > sizes[index]) | ~is_cut if is_cut[index] else alike)).any()
    found = found[~piece]
    return found[np.argsort(-found.scores, kind="stable")]


def _starts(length: int, side: int, overlap: float) -> list[int]:
    spare = max(0, length - side)
    return np.linspace(0, spare, math.ceil(spare / (side * (1 - overlap))) + 1).round().astype(int).tolist()
