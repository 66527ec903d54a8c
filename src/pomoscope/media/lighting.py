"""Telling a picture in which no disease could be seen from one that shows none."""

import numpy as np

from pomoscope.records import Unassessed

SAMPLES_A_SIDE = 256
DARK = 32  # of 255, in every channel
GREY = 10  # between a pixel's channels; compression and noise leave a few levels of colour in a grey picture
# Stuck pixels and specks are fewer, and one small leaf on a black or white ground is more.
LEAST_SHARE = 0.0005


def unassessable(pixels: np.ndarray) -> Unassessed | None:
    """Why an H×W×3 RGB picture of uint8 cannot show disease: `dark` or `grey`. None if it can."""
    steps = (max(1, side // SAMPLES_A_SIDE) for side in pixels.shape[:2])
    red, green, blue = np.ascontiguousarray(np.moveaxis(pixels[:: next(steps), :: next(steps)], 2, 0))
    most, least = np.maximum(np.maximum(red, green), blue), np.minimum(np.minimum(red, green), blue)
    if np.mean(most >= DARK) < LEAST_SHARE:
        return "dark"
    return "grey" if np.mean(most - least > GREY) < LEAST_SHARE else None
