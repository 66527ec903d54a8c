"""HDR video and photos, as phones record them, in the sRGB colours that models know. Formulas: ITU-R BT.2100."""

from functools import cache
from typing import Literal

import cv2
import numpy as np

Transfer = Literal["hlg", "pq"]

WHITE_NITS = 203  # of white paper in HDR (BT.2408)
WHITE = 4096  # the same, in our 16-bit linear light
KNEE = 0.75  # light above this share of white is compressed rather than clipped
BT2020_TO_SRGB = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])
P3_TO_SRGB = np.array([[1.2249, -0.2249, 0.0], [-0.0421, 1.0421, 0.0], [-0.0196, -0.0786, 1.0983]])


def to_srgb(pixels: np.ndarray, transfer: Transfer, primaries: np.ndarray = BT2020_TO_SRGB) -> np.ndarray:
    """From RGB in uint8."""
    return _encoding().take(cv2.transform(cv2.LUT(pixels, _light(transfer)), primaries))


@cache
def _light(transfer: Transfer) -> np.ndarray:
    signal = np.linspace(0, 1, 256)
    if transfer == "hlg":
        # Scene light, as a still camera would record it; white paper gives a signal of 0.75.
        light = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        light /= np.interp(0.75, signal, light)
    else:
        root = signal ** (1 / 78.84375)
        light = ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.15930176) * 10_000 / WHITE_NITS
    return (light * WHITE).round().clip(0, 65535).astype(np.uint16)


@cache
def _encoding() -> np.ndarray:
    light = np.arange(65536) / WHITE
    light = np.where(light < KNEE, light, KNEE + (1 - KNEE) * np.tanh((light - KNEE) / (1 - KNEE)))
    return (
        (255 * np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)).round().astype(np.uint8)
    )
