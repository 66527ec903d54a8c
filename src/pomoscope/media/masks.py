"""Masks as rings of points, and back."""

from itertools import accumulate, pairwise

import cv2
import numpy as np

from pomoscope.records import Rings


def to_rings(mask: np.ndarray, tolerance: float = 0) -> Rings:
    """The borders of an H×W mask and of its holes, through the centres of its own pixels (so at n + 0.5).

    A lone pixel or a thin line gives a ring of one or two points. `tolerance`, in pixels, allows fewer points.
    """
    contours, _ = cv2.findContours((mask != 0).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    if tolerance:
        contours = [cv2.approxPolyDP(contour, tolerance, True) for contour in contours]
    return [(contour.ravel() + 0.5).tolist() for contour in contours]


def fill_rings(rings: Rings, shape: tuple[int, ...]) -> np.ndarray:
    """An H×W boolean mask of what lies on the rings or inside an odd number of them. Undoes `to_rings` exactly."""
    mask = np.zeros(shape[:2], np.uint8)
    if polygons := ring_points(rings):
        cv2.fillPoly(mask, polygons, 1)
    return mask.view(bool)


def ring_points(rings: Rings, scale_xy: tuple[float, float] = (1, 1)) -> list[np.ndarray]:
    """For each ring, the N×2 pixels that its points fall in, as OpenCV draws them."""
    return [np.floor(np.reshape(ring, (-1, 2)) * scale_xy).astype(np.int32) for ring in rings if len(ring)]


def move_rings(rings: Rings, scale_xy: tuple[float, float], offset_xy: tuple[float, float] = (0, 0)) -> Rings:
    """Scale, then shift, and round to a tenth of a pixel."""
    if not len(rings):
        return []
    # All at once: a leaf can have hundreds of lesions.
    values = (np.concatenate(rings).reshape(-1, 2) * scale_xy + offset_xy).round(1).ravel().tolist()
    return [values[start:end] for start, end in pairwise([0, *accumulate(map(len, rings))])]
