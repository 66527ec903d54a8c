"""A result as arrays, for programs that hold the picture themselves."""

from typing import NamedTuple

import numpy as np

from pomoscope.errors import PomoscopeError
from pomoscope.media.masks import fill_rings
from pomoscope.media.photos import photo_from
from pomoscope.phrases import Language
from pomoscope.records import HEALTHY, Result, Rings
from pomoscope.report.pictures import annotate_at


class Masks(NamedTuple):
    """H×W booleans at the picture's full size. None where the model drew no mask, which is not an empty one."""

    organ: np.ndarray | None
    lesions: np.ndarray | None


def masks(result: Result) -> list[Masks]:
    """The masks of each finding, in the order of `result.findings`."""

    def filled(rings: Rings | None) -> np.ndarray | None:
        return None if rings is None else fill_rings(rings, (result.height or 0, result.width or 0))

    return [
        Masks(filled(f.outline), filled([] if f.outline and f.disease == HEALTHY else f.lesions))
        for f in result.findings
    ]


def draw(result: Result, pixels: np.ndarray, language: Language = "en") -> np.ndarray:
    """A copy of the RGB picture, at its own size, with the result's boxes, masks and labels."""
    photo = photo_from(pixels)
    if result.width and result.height and abs(photo.width * result.height / (photo.height * result.width) - 1) > 0.02:
        raise PomoscopeError(
            f"{result.source}: is {result.width} × {result.height} px, but the array is {photo.width} × "
            f"{photo.height}. Give the whole picture, upright."
        )
    return annotate_at(photo.pixels, result, max(photo.width, photo.height), language)
