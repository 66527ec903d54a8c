"""Finds the yellow and cream pixels of a mosaic leaf, by colour against the green around them."""

import cv2
import numpy as np


def _disc(diameter: float) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (int(diameter) | 1,) * 2)


def chlorosis(rgb: np.ndarray, leaf: np.ndarray, reach: float, cut: float = 1) -> np.ndarray:
    """The mask of chlorotic pixels.

    Patches wider than `reach` times the leaf's size are taken for sunlight. `cut` scales the threshold.
    """
    size = np.count_nonzero(leaf) ** 0.5
    inner = cv2.erode(leaf.view(np.uint8), _disc(size / 45 + 2)) > 0  # the rim is pale on healthy leaves too
    # Glare adds to red and blue alike, so it all but cancels here.
    yellow = rgb.astype(np.float32) @ np.array([0.85, 0.15, -0.6], np.float32)
    yellow = (yellow + 40).clip(0, 255).astype(np.uint8)
    smooth = np.where(inner, cv2.medianBlur(yellow, 3), 255).astype(np.uint8)
    window = np.ones((int(reach * size) | 1,) * 2, np.uint8)
    floor = cv2.erode(smooth, window)
    green = cv2.dilate(np.where(inner, floor, 0).astype(np.uint8), window)
    rise = cv2.subtract(yellow, green) * inner
    otsu, _ = cv2.threshold(rise[inner], 0, 255, cv2.THRESH_OTSU)
    threshold = cut * max(otsu * 1.1, np.median(rise[inner]) * 0.5 + 24)
    # Veins are long, straight and thin.
    length = int(size / 9) | 1
    lines = np.zeros_like(rise)
    thick = cv2.dilate(rise, np.ones((2, 2), np.uint8))
    for angle in np.linspace(0, np.pi, 24, endpoint=False):
        step = np.array([np.cos(angle), np.sin(angle)]) * (length // 2)
        ends = [np.round(length // 2 + sign * step).astype(int).tolist() for sign in (-1, 1)]
        line = cv2.line(np.zeros((length, length), np.uint8), *ends, 1)
        lines = np.maximum(lines, cv2.morphologyEx(thick, cv2.MORPH_OPEN, line))
    veins = cv2.subtract(lines, cv2.morphologyEx(lines, cv2.MORPH_OPEN, _disc(size / 45 + 3)))
    veins[veins < threshold / 2] = 0
    rise = cv2.subtract(rise, veins)
    count, flecks, stats, _ = cv2.connectedComponentsWithStats((rise > threshold).view(np.uint8))
    vivid = np.bincount(flecks[rise > 1.3 * threshold], minlength=count) > 0
    return (vivid & (stats[:, cv2.CC_STAT_AREA] >= 5))[flecks]
