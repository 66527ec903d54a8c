"""Affine maps as 3×3 matrices, on coordinates in which a pixel's centre is at n + 0.5."""

import cv2
import numpy as np

from pomoscope.records import Rings


def shift(x: float, y: float) -> np.ndarray:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], float)


def stretch(x: float, y: float) -> np.ndarray:
    return np.diag([x, y, 1.0])


def rotation(degrees: float) -> np.ndarray:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


def moved(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Points (…×2) after the map."""
    return points @ matrix[:2, :2].T + matrix[:2, 2]


def moved_boxes(boxes: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """The upright boxes around N×4 boxes after the map."""
    corners = moved(boxes[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2), matrix)
    return np.concatenate([corners.min(1), corners.max(1)], axis=1)


def points_of(rings: Rings) -> np.ndarray:
    return np.concatenate(rings).reshape(-1, 2)


def draw(canvas: np.ndarray, pixels: np.ndarray, matrix: np.ndarray) -> None:
    """Map `pixels` onto `canvas`, which stays as it is where they do not reach."""
    while abs(np.linalg.det(matrix)) < 0.3 and min(pixels.shape[:2]) > 8:  # bilinear sampling alone would alias
        half = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        pixels, matrix = half, matrix @ stretch(2, 2)
    by_index = shift(-0.5, -0.5) @ matrix @ shift(0.5, 0.5)
    cv2.warpAffine(pixels, by_index[:2], canvas.shape[1::-1], canvas, cv2.INTER_LINEAR, cv2.BORDER_TRANSPARENT)


def coverage(rings: Rings, matrix: np.ndarray, side: int) -> np.ndarray:
    """How much of each pixel of a square lies inside the mapped rings, from 0 to 1."""
    fine = np.zeros((2 * side, 2 * side), np.uint8)
    polygons = [np.floor(moved(np.reshape(ring, (-1, 2)), matrix) * 2).astype(np.int32) for ring in rings if ring]
    if polygons:
        # Rings run through the centres of border pixels, so the border's outer half is added back.
        cv2.fillPoly(fine, polygons, 255)
        if (reach := round(np.sqrt(abs(np.linalg.det(matrix))) - 0.5)) > 0:
            fine = cv2.dilate(fine, np.ones((2 * reach + 1,) * 2, np.uint8))
    return cv2.resize(fine, (side, side), interpolation=cv2.INTER_AREA).astype(np.float32) / 255


def blend(under: np.ndarray, over: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    return cv2.blendLinear(over, under, alpha, 1 - alpha)
