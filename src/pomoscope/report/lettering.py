"""Measuring and drawing a line of text on a picture, in Latin letters or in Chinese."""

import logging
from functools import cache, lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from pomoscope.errors import PomoscopeError

PLAIN = cv2.FONT_HERSHEY_SIMPLEX  # OpenCV's own, which is quicker but has only ASCII
NO_BREAK = "\u00a0"
FONT_FILE = Path(__file__).parent / "fonts" / "labels.otf"
PIXELS_PER_SIZE = 30  # at which the two fonts look equally large


def can_draw(character: str) -> bool:
    return character.isprintable() and (ord(character) < 256 or bool(character.encode("gb2312", "ignore")))


@lru_cache(maxsize=4096)
def text_width(text: str, size: float) -> int:
    if (text := text.replace(NO_BREAK, " ")).isascii():
        return cv2.getTextSize(text, PLAIN, size, 1)[0][0]
    return round(_font(_pixels(size)).getlength(_drawable(text)))


def line_height(size: float) -> int:
    return round(1.55 * cv2.getTextSize("A", PLAIN, size, 1)[0][1])


def draw_text(canvas: np.ndarray, text: str, baseline: tuple[int, int], size: float, ink: tuple[int, int, int]) -> None:
    if (text := text.replace(NO_BREAK, " ")).isascii():
        cv2.putText(canvas, text, baseline, PLAIN, size, ink, 1, cv2.LINE_AA)
        return
    pixels, (x, y) = _pixels(size), baseline
    top = max(y - pixels, 0)
    if (region := canvas[top : y + pixels // 2, x : x + text_width(text, size) + 1]).size:
        image = Image.fromarray(region)
        ImageDraw.Draw(image).text((0, y - top), _drawable(text), ink, _font(pixels), anchor="ls")
        region[:] = np.asarray(image)


def _pixels(size: float) -> int:
    return round(size * PIXELS_PER_SIZE)


def _drawable(text: str) -> str:
    return "".join(character if can_draw(character) else _spelled(character) for character in text)


@cache
def _spelled(character: str) -> str:
    """An empty box would hide which name is meant."""
    code = f"U+{ord(character):04X}"
    logging.getLogger(__name__).warning(
        "The font of the pictures' labels lacks %r, so they show [%s].", character, code
    )
    return f"[{code}]"


@cache
def _font(pixels: int) -> ImageFont.FreeTypeFont:
    try:
        return ImageFont.FreeTypeFont(FONT_FILE, pixels, layout_engine=ImageFont.Layout.BASIC)
    except (OSError, ImportError) as error:
        raise PomoscopeError(
            f"{FONT_FILE}: the labels' font cannot be loaded ({error}). Reinstall Pomoscope."
        ) from error
