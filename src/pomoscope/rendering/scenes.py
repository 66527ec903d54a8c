"""Rendered photos and pans of leaves whose boxes, masks and diseased areas are known."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal

import cv2
import numpy as np
from msgspec import Struct

from pomoscope.errors import PomoscopeError
from pomoscope.media.masks import move_rings, to_rings
from pomoscope.records import HEALTHY, Finding
from pomoscope.rendering.leaves import Leaf, render_leaf
from pomoscope.rendering.symptoms import SYMPTOMS
from pomoscope.rendering.textures import blur, noise

Background = Literal["orchard", "paper"]
FOLIAGE = ((34, 56, 34), (58, 88, 46), (92, 124, 62), (136, 160, 88), (122, 104, 76), (176, 160, 122), (206, 218, 204))


class RenderedScene(Struct):
    pixels: np.ndarray  # H×W×3, RGB uint8
    truth: list[Finding]  # in the order asked for, with the areas as really drawn


def render_scene(
    leaves: Sequence[tuple[str, float]],
    *,
    size: tuple[int, int] = (1024, 768),
    background: Background = "orchard",
    seed: int = 0,
) -> RenderedScene:
    """A picture of `size` (width, height) with a leaf for each (disease, area in percent). No leaf hides another."""
    if strange := {disease for disease, _ in leaves} - {HEALTHY, *SYMPTOMS}:
        raise PomoscopeError(f"{min(strange)} cannot be rendered. Choose from: healthy, {', '.join(SYMPTOMS)}.")
    random = np.random.default_rng(seed)
    width, height = size
    pixels = _orchard(random, width, height) if background == "orchard" else _paper(random, width, height)
    count = max(1, len(leaves))
    columns = max(range(1, count + 1), key=lambda n: min(width / n, height / math.ceil(count / n)))
    cell = np.array([width / columns, height / math.ceil(count / columns)])
    truth = []
    for place, (disease, area_pct) in enumerate(leaves):
        length = max(48, round(cell.min() * random.uniform(0.86, 1.04)))
        centre = cell * (np.array([place % columns, place // columns]) + 0.5 + random.uniform(-0.03, 0.03, 2))
        leaf = render_leaf(random, length, disease, area_pct)
        blade, lesions, corner = _lay(
            pixels, leaf, centre, random.uniform(0, 360), 0.4 if background == "paper" else 0.2
        )
        truth.append(_truth(disease, blade, lesions, corner))
    return RenderedScene(pixels, truth)


def pan(pixels: np.ndarray, width: int, frames: int) -> Iterator[np.ndarray]:
    """The views, `width` wide, of a camera that slides from the left of a picture to its right."""
    for left in np.linspace(0, pixels.shape[1] - width, frames).round().astype(int):
        yield pixels[:, left : left + width]


def _lay(
    pixels: np.ndarray, leaf: Leaf, centre: np.ndarray, degrees: float, shadow: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Draw the leaf with its blade at `centre`. Returns its masks over part of the picture, and that part's corner."""
    length = leaf.blade.shape[1]
    corner = np.maximum(centre - 0.62 * length, 0).astype(int)
    region = pixels[corner[1] : int(centre[1] + 0.62 * length), corner[0] : int(centre[0] + 0.62 * length)]
    middle = np.array([0.56 * length, leaf.blade.shape[0] / 2])
    turn = cv2.getRotationMatrix2D(tuple(middle), degrees, 1)
    turn[:, 2] += centre - corner - middle
    size = region.shape[1::-1]
    turned = cv2.warpAffine(leaf.pixels, turn, size)
    cover = turned[..., 3] * np.float32(1 / 255)
    shade = cv2.blur(np.roll(cover, (length // 60, length // 90), (0, 1)), (length // 30, length // 30)) * shadow
    shaded = cv2.blendLinear(np.zeros_like(region), np.ascontiguousarray(region), shade, 1 - shade)
    region[:] = cv2.blendLinear(cv2.cvtColor(turned, cv2.COLOR_RGBA2RGB), shaded, cover, 1 - cover)
    blade, lesions = (
        cv2.warpAffine(m.view(np.uint8), turn, size, flags=cv2.INTER_NEAREST) for m in (leaf.blade, leaf.lesions)
    )
    return blade, lesions, corner


def _truth(disease: str, blade: np.ndarray, lesions: np.ndarray, corner: np.ndarray) -> Finding:
    x, y, width, height = cv2.boundingRect(blade)
    left, top = corner.tolist()
    return Finding(
        organ="leaf",
        disease=disease,
        confidence=1,
        box=(left + x, top + y, left + x + width, top + y + height),
        area_pct=100 * int(lesions.sum()) / max(1, int(blade.sum())),
        lesion_count=cv2.connectedComponents(lesions)[0] - 1,
        outline=move_rings(to_rings(blade), (1, 1), (left, top)),
        lesions=move_rings(to_rings(lesions), (1, 1), (left, top)),
    )


def _orchard(random: np.random.Generator, width: int, height: int) -> np.ndarray:
    """Foliage, soil and sky, out of focus."""
    unit = 130  # the short side that it is painted at
    across, down = (max(2, round(side * unit / min(width, height))) for side in (width, height))
    canvas = np.full((down, across, 3), FOLIAGE[1], np.uint8)
    lean = noise(random, canvas.shape, unit / 2.5)  # so that sunlit ground and dark canopy come in patches
    for _ in range(across * down // 28):
        x, y = int(random.integers(across)), int(random.integers(down))
        colour = np.array(FOLIAGE[int(np.clip(2.4 + 1.3 * lean[y, x] + random.normal(0, 1.2), 0, len(FOLIAGE) - 1))])
        axes = int(random.integers(2, 8)), int(random.integers(1, 4))
        cv2.ellipse(
            canvas, (x, y), axes, random.uniform(0, 180), 0, 360, (colour * random.uniform(0.8, 1.15)).tolist(), -1
        )
    return cv2.resize(blur(canvas, 1.1), (width, height), interpolation=cv2.INTER_CUBIC)


def _paper(random: np.random.Generator, width: int, height: int) -> np.ndarray:
    light = 1 + 0.03 * noise(random, (height // 4 + 1, width // 4 + 1), min(width, height) / 6)
    light += 0.008 * noise(random, light.shape, 1)
    return cv2.resize((light[..., None] * (216, 214, 210)).clip(0, 255).astype(np.uint8), (width, height))
