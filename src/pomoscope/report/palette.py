"""Colours that colour-blind readers can tell apart. A colour never stands without its name."""

import zlib

from pomoscope.diseases import DISEASES
from pomoscope.records import HEALTHY

# Okabe and Ito's, then from Paul Tol's muted set.
SERIES = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#332288", "#F0E442", "#882255", "#999933")
# For diseases that are not listed, from Tol's other sets. No listed disease has any of these.
OWN_DISEASES = ("#44AA99", "#AA4499", "#DDCC77", "#EE3377", "#225555", "#BBCC33", "#FFAABB", "#663333", "#99DDFF")
LESION = "#FF3DF2"  # masks; no leaf or fruit has this colour
# Light to dark, so that the order shows in grey too.
RAMP = ("#FEE391", "#FEC44F", "#FB9A29", "#EC7014", "#CC4C02", "#993404", "#662506")


def disease_colour(disease: str) -> str:
    if disease in DISEASES:
        return DISEASES[disease].colour
    return OWN_DISEASES[zlib.crc32(disease.encode()) % len(OWN_DISEASES)]


def ramp_colour(share: float) -> str:
    """The colour of a severity from 0 to 1."""
    return RAMP[round(min(max(share, 0), 1) * (len(RAMP) - 1))]


def grade_colour(index: int, count: int) -> str:
    """The colour of the grade at `index` in a scale of `count`, healthy first."""
    return ramp_colour((index - 1) / max(1, count - 2)) if index else disease_colour(HEALTHY)


def rgb(colour: str) -> tuple[int, int, int]:
    red, green, blue = bytes.fromhex(colour[1:])
    return red, green, blue


def ink_on(colour: str) -> str:
    """Black or white, whichever reads better on `colour`."""
    red, green, blue = rgb(colour)
    return "#000000" if 0.299 * red + 0.587 * green + 0.114 * blue > 125 else "#FFFFFF"
