"""Gives every leaf a look from one range, whatever its source.

A random change around each photo's own look leaves the sources apart: one orchard's leaves stay pale, and a stock
photo's stay vivid. A model then tells apple leaves from other plants by their vividness.
"""

import string

import cv2
import numpy as np

from pomoscope.training.augment.light import LEVELS, look_up

GREEN = (30, 85)  # OpenCV's hues, from 0 to 180
HUES, SATURATIONS, VALUES, SPREADS = (36, 68), (60, 235), (60, 200), (12, 50)
MOST_HUE_SHIFT = 16
LEAST_GREEN = 0.15  # of the organ; a red apple or a dead leaf keeps its colours


def restyle(pixels: np.ndarray, organ: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
    """Move the organ's green towards a drawn hue, saturation, brightness and contrast. Lesions change less."""
    colours = cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV)
    edge = len(pixels) // 5
    if organ is None or organ.mean() < 0.05:
        own = colours[edge:-edge:4, edge:-edge:4].reshape(-1, 3)
    else:
        own = colours[::4, ::4][organ[::4, ::4] > 0.5]
    green = own[(own[:, 0] >= GREEN[0]) & (own[:, 0] <= GREEN[1]) & (own[:, 1] > 25)]
    if len(green) <= LEAST_GREEN * len(own):
        return pixels
    hue, saturation, value = np.median(green, axis=0)
    turn = np.clip(rng.uniform(*HUES) - hue, -MOST_HUE_SHIFT, MOST_HUE_SHIFT)
    hues = np.interp(LEVELS, [0, 22, hue, 105, 255], [0, 22, np.clip(hue + turn, 24, 100), 105, 255])
    # Gains, so that a white film stays paler than the leaf under it.
    vivid = np.clip(rng.uniform(*SATURATIONS) / saturation, 0.4, 3)
    wanted = np.clip(rng.uniform(*VALUES), 0.45 * value, 1.8 * value)
    contrast = np.clip(rng.uniform(*SPREADS) / (own[:, 2].std() + 1), 0.65, 1.9)
    low, high = value - min(0.6 * value, 0.85 * wanted / contrast), value + 0.6 * (255 - value)
    tones = [0, wanted - (value - low) * contrast, wanted, min(250, wanted + (high - value) * contrast), 255]
    values = np.interp(LEVELS, [0, low, value, high, 255], tones)
    gains = vivid ** np.interp(LEVELS, [16, GREEN[0], GREEN[1], 100], [0.35, 1, 1, 0.35])  # by hue
    saturations = colours[..., 1] * cv2.LUT(colours[..., 0], gains.astype(np.float32))
    changed = look_up(colours, np.stack([hues, LEVELS, values], axis=1))
    changed[..., 1] = np.minimum(saturations, 150 + saturations / 3).clip(max=255)
    return cv2.cvtColor(changed, cv2.COLOR_HSV2RGB)


def letter(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A watermark, a caption or a camera's date."""
    side, written = len(pixels), pixels.copy()
    text = "".join(rng.choice(list(string.ascii_lowercase + string.digits), rng.integers(1, 12)))
    corner, size = rng.uniform((-0.2, 0.1), (0.7, 1)) * side, rng.uniform(0.002, 0.008) * side
    grey = int(rng.choice([255, 255, 128, 0]))
    font, thickness = int(rng.choice([0, 2, 3])), int(rng.integers(1, int(2 + 2 * size)))
    cv2.putText(written, text, corner.astype(int).tolist(), font, size, (grey,) * 3, thickness, cv2.LINE_AA)
    opacity = rng.uniform(0.2, 0.8)
    return cv2.addWeighted(written, opacity, pixels, 1 - opacity, 0)
