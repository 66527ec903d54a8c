"""Colour, light and sharpness: what differs between cameras and days, and must not tell a model the class."""

import cv2
import numpy as np

from pomoscope.training.recipe import Recipe

LEVELS = np.arange(256, dtype=np.float32)


def recolour(pixels: np.ndarray, recipe: Recipe, rng: np.random.Generator) -> np.ndarray:
    """Shift the hue and scale saturation and value."""
    hue, saturation, value = rng.uniform(-1, 1, 3) * (recipe.hue, recipe.saturation, recipe.value)
    # Leaves of one tree and another differ widely in their green, while a lesion's orange or brown names its disease.
    green = np.interp(LEVELS, [0, 22, 45, 85, 110, 180], [0.4, 0.4, 2, 2, 1, 0.4]) if recipe.harsh else 1
    table = np.stack([(LEVELS + hue * 180 * green) % 180, LEVELS * (1 + saturation), LEVELS * (1 + value)], axis=1)
    return cv2.cvtColor(_look_up(cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV), table), cv2.COLOR_HSV2RGB)


def retone(pixels: np.ndarray, lesions: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Darken or lighten what is green, but not the lesions: a cultivar's shade must not tell the disease."""
    red, green, _ = cv2.split(cv2.blur(pixels, (3, 3)).astype(np.float32))
    leaf = ((green - red + 2) / 10).clip(0, 1) * (1 - lesions)
    if lesions.sum() < 0.5 or ((red - green) * lesions).sum() > 8 * lesions.sum():  # olive spots would be lost
        level = (green * leaf).sum() / (leaf.sum() + 1) + 1
        gain = 1 + leaf * np.float32(np.clip(rng.uniform(60, 170) / level, 0.4, 1.6) - 1)
        return cv2.multiply(pixels, cv2.merge([gain] * 3), dtype=cv2.CV_8U)
    return pixels


def harshen(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A colour cast and a tone curve, and by chance shadow, haze, blur, sharpening, noise and compression."""
    height, width = pixels.shape[:2]
    cast, gamma = np.exp(rng.normal(0, 0.06, 3) + rng.normal(0, 0.15)), np.exp(rng.uniform(-0.35, 0.5))
    haze = rng.uniform(0, 0.22) * (rng.random() < 0.3)
    pixels = _look_up(pixels, 255 * (haze + (1 - haze) * (LEVELS[:, None] / 255) ** gamma * cast))
    if rng.random() < 0.35:
        shade = np.clip(smooth_noise(rng, width, height, int(rng.integers(2, 6))) * rng.uniform(1, 10) + 0.5, 0, 1)
        gain = rng.uniform(0.4, 0.8) + shade * np.float32(rng.uniform(0.3, 0.7))
        pixels = cv2.multiply(pixels, cv2.merge([gain.astype(np.float32)] * 3), dtype=cv2.CV_8U)
    sharpness = rng.random()
    if sharpness < 0.35:
        pixels = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.4, 1.4))
    elif sharpness < 0.6:
        amount = rng.uniform(0.3, 1.5)
        pixels = cv2.addWeighted(pixels, 1 + amount, cv2.GaussianBlur(pixels, (0, 0), rng.uniform(1, 3)), -amount, 0)
    if rng.random() < 0.2:
        grain = rng.standard_normal((height, width), np.float32) * np.float32(rng.uniform(2, 9))
        pixels = cv2.add(pixels, cv2.merge([grain] * 3), dtype=cv2.CV_8U)
    if rng.random() < 0.2:
        _, packed = cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 90))])
        pixels = cv2.imdecode(packed, cv2.IMREAD_COLOR_RGB)
    return pixels


def smooth_noise(rng: np.random.Generator, width: int, height: int, cells: int) -> np.ndarray:
    """Hills and hollows of about unit height, `cells` of them across."""
    coarse = rng.standard_normal((cells, cells), np.float32)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def plain_ground(side: int, rng: np.random.Generator) -> np.ndarray:
    """Paper, a table top or a studio backdrop."""
    grey = rng.choice([255, 10, rng.uniform(60, 250), rng.uniform(150, 250)])
    colour = grey + rng.normal(0, rng.choice([0, 8, 30]), 3) + rng.normal(0, rng.choice([0, 12]), (2, 2, 1))
    return cv2.resize(colour.clip(0, 255).astype(np.uint8), (side, side))


def _look_up(pixels: np.ndarray, table: np.ndarray) -> np.ndarray:
    return cv2.LUT(pixels, table.clip(0, 255).astype(np.uint8).reshape(1, 256, 3))
