"""Noise and blending, on float32 planes."""

import cv2
import numpy as np

Colour = tuple[float, float, float]


def noise(random: np.random.Generator, shape: tuple[int, ...], grain: float) -> np.ndarray:
    """Smooth noise of about unit spread, with features about `grain` pixels wide."""
    cells = [int(side / max(grain, 1)) + 2 for side in shape[:2]]
    return cv2.resize(random.standard_normal(cells, np.float32), shape[1::-1], interpolation=cv2.INTER_CUBIC)


def ramp(plane: np.ndarray, start: float, end: float) -> np.ndarray:
    """0 at `start` and 1 at `end`, held beyond them."""
    return ((plane - start) / (end - start)).clip(0, 1).astype(np.float32, copy=False)


def blur(plane: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(plane, (0, 0), max(sigma, 0.3))


def mix(planes: np.ndarray, colour: Colour | np.ndarray, cover: np.ndarray) -> None:
    """Lay a colour over 3×H×W planes, in place."""
    for plane, value in zip(planes, colour, strict=True):
        plane += (value - plane) * cover
