"""Resizing that is quick and does not alias."""

import cv2
import numpy as np


def resize(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
    """Halve while the picture is twice too large, then interpolate: near to area averaging, and far quicker."""
    while pixels.shape[1] >= 2 * width and pixels.shape[0] >= 2 * height:
        pixels = cv2.resize(pixels, (pixels.shape[1] // 2, pixels.shape[0] // 2), interpolation=cv2.INTER_LINEAR)
    if pixels.shape[:2] == (height, width):
        return pixels
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR)


def fit(pixels: np.ndarray, longest: int) -> np.ndarray:
    """Scale, up or down, so that the long side has `longest` pixels."""
    return resize(pixels, *fitted_size(pixels.shape[1], pixels.shape[0], longest))


def fitted_size(width: int, height: int, longest: int) -> tuple[int, int]:
    factor = longest / max(width, height)
    return max(1, round(width * factor)), max(1, round(height * factor))
