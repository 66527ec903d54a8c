"""Simulated hard conditions for scoring. They share no code with the training augmentation, but are of its kinds."""

import cv2
import numpy as np

from pomoscope.records import Box


def backlight(pixels: np.ndarray, box: Box, rng: np.random.Generator) -> np.ndarray:
    """The organ at half its brightness under a veil of glare, and its surroundings burnt out."""
    inside = _ellipse(pixels, box, 0.55, blur=0.04)
    return _bytes(pixels * (0.5 * inside + 1.5 * (1 - inside)) + 25)


def overexposure(pixels: np.ndarray, box: Box, rng: np.random.Generator) -> np.ndarray:
    """One stop too much light."""
    return _bytes(pixels * 2 ** (1 / 2.2))


def shadow(pixels: np.ndarray, box: Box, rng: np.random.Generator) -> np.ndarray:
    """A soft straight edge through the organ's centre, with half the brightness beyond it."""
    angle, (y, x) = rng.uniform(0, 2 * np.pi), np.indices(pixels.shape[:2])
    beyond = (x - (box[0] + box[2]) / 2) * np.cos(angle) + (y - (box[1] + box[3]) / 2) * np.sin(angle)
    return _bytes(pixels * (0.75 - 0.25 * np.tanh(beyond / (0.01 * len(pixels))))[..., None])


def occlusion(pixels: np.ndarray, box: Box, rng: np.random.Generator) -> np.ndarray:
    """A twig a tenth as thick as the organ is wide, across it off centre."""
    size, angle = min(box[2] - box[0], box[3] - box[1]), rng.uniform(0, 2 * np.pi)
    normal = np.array([np.cos(angle), np.sin(angle)])
    through = np.add(box[:2], box[2:]) / 2 + normal * size * 0.25
    ends = [(through + sign * normal[::-1] * (1, -1) * 4 * size).astype(int).tolist() for sign in (-1, 1)]
    return cv2.line(pixels.copy(), *ends, (96, 78, 62), max(2, int(size / 10)), cv2.LINE_AA)


def blur(pixels: np.ndarray, box: Box, rng: np.random.Generator) -> np.ndarray:
    """A Gaussian of one pixel for each 256 of the short side."""
    return cv2.GaussianBlur(pixels, (0, 0), min(pixels.shape[:2]) / 256)


def edge(pixels: np.ndarray, box: Box, rng: np.random.Generator) -> np.ndarray:
    """The picture cut on one side so that a fifth of the organ's box is lost."""
    x0, y0, x1, y1 = box
    across, down = (x1 - x0) / 5, (y1 - y0) / 5
    cuts = np.s_[:, int(x0 + across) :], np.s_[:, : int(x1 - across)], np.s_[int(y0 + down) :], np.s_[: int(y1 - down)]
    return pixels[cuts[rng.integers(4)]]


CONDITIONS = (backlight, overexposure, shadow, occlusion, blur, edge)


def _ellipse(pixels: np.ndarray, box: Box, share: float, blur: float) -> np.ndarray:
    centre, axes = np.add(box[:2], box[2:]) / 2, np.subtract(box[2:], box[:2]) * share
    mask = np.zeros(pixels.shape[:2], np.float32)
    cv2.ellipse(mask, centre.astype(int).tolist(), axes.astype(int).tolist(), 0, 0, 360, 1, -1)
    return cv2.blur(mask, (int(4 * blur * len(mask)),) * 2)[..., None]


def _bytes(values: np.ndarray) -> np.ndarray:
    return values.clip(0, 255).astype(np.uint8)
