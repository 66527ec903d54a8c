"""Twigs, stalks and wires in front of an organ, which neither split it in two nor are a symptom."""

import cv2
import numpy as np

from pomoscope.training.augment.light import smooth_noise

COLOURS = np.array([(70, 55, 45), (125, 95, 70), (150, 140, 130), (120, 60, 55), (120, 150, 70), (40, 38, 35)])


def twigs(side: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """One or two bent strokes across a square: their colours and opacity."""
    mask = np.zeros((side, side), np.uint8)
    for _ in range(rng.integers(1, 3)):
        angle, steps = rng.uniform(0, np.pi), np.linspace(-1, 1, 24)[:, None]
        along, across = np.array([np.cos(angle), np.sin(angle)]), np.array([-np.sin(angle), np.cos(angle)])
        points = side * (rng.uniform(0.15, 0.85, 2) + steps * along + rng.normal(0, 0.2) * steps**2 * across)
        cv2.polylines(mask, [points.astype(np.int32)], False, 255, max(1, round(side * rng.uniform(0.01, 0.11))))
    alpha = cv2.GaussianBlur(mask, (0, 0), rng.uniform(0.5, 1.5)).astype(np.float32) / 255
    bark = 1 + rng.uniform(0, 0.2) * smooth_noise(rng, side, side, int(rng.integers(8, 48)))
    colour = rng.dirichlet([0.4] * len(COLOURS)) @ COLOURS
    return (bark[..., None] * colour.astype(np.float32)).clip(0, 255).astype(np.uint8), alpha
