"""Telling a picture in which no disease could be seen from one that shows none."""

import numpy as np

from pomoscope.records import Unassessed

SAMPLES_A_SIDE = 256
FIRST_ROWS = 16  # one in this many rows is enough to pass nearly every picture
DARK = 32  # of 255, in every channel
GREY = 10  # between a pixel's channels; compression and noise leave a few levels of colour in a grey picture
# Stuck pixels and specks are fewer, and one small leaf on a black or white ground is more.
LEAST_SHARE = 0.0005


def unassessable(pixels: np.ndarray) -> Unassessed | None:
    """Why an H×W×3 RGB picture of uint8 cannot show disease: `dark` or `grey`. None if it can."""
    steps = (max(1, side // SAMPLES_A_SIDE) for side in pixels.shape[:2])
    samples = pixels[:: next(steps), :: next(steps)]
    enough = LEAST_SHARE * samples.size / 3
    if min(_lit_and_coloured(samples[::FIRST_ROWS])) >= enough:
        return None
    lit, coloured = _lit_and_coloured(samples)
    return "dark" if lit < enough else "grey" if coloured < enough else None


def _lit_and_coloured(samples: np.ndarray) -> tuple[int, int]:
    red, green, blue = np.ascontiguousarray(np.moveaxis(samples, 2, 0))
    most, least = np.maximum(np.maximum(red, green), blue), np.minimum(np.minimum(red, green), blue)
    return int(np.count_nonzero(most >= DARK)), int(np.count_nonzero(most - least > GREY))
