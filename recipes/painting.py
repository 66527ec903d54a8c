"""Rendered symptoms on real healthy leaves, for forms that the field photos lack. For training only.

The field photos show scab early and faint, and rust as a few large spots. Elsewhere scab is dark and velvety, rust
comes in dozens of small spots, and frogeye is pale and spreads into brown lobes. Damage of no known kind stands
for all that a model was never shown.
"""

import cv2
import numpy as np

from pomoscope.records import UNIDENTIFIED
from pomoscope.training.augment.light import smooth_noise
from recipes.grafting import Leaf


def paint(leaf: Leaf, disease: str, rng: np.random.Generator) -> Leaf:
    return {"scab": _scab, "rust": _rust, "frogeye": _frogeye, UNIDENTIFIED: _damage}[disease](leaf, rng)


def _depth(leaf: Leaf, rng: np.random.Generator, count: int, radius: float, ragged: float) -> np.ndarray:
    """For each pixel, how deep it lies in a spot: 1 at a centre, 0 at the rim. `radius` is a share of the leaf."""
    height, width = leaf.organ.shape
    rows, columns = np.nonzero(leaf.organ)
    size, depth = np.sqrt(len(rows)), np.full((height, width), -3, np.float32)
    for pick in rng.integers(len(rows), size=count):
        reach = max(1.3, size * radius * np.exp(rng.normal(0, 0.35)))
        y, x, far = rows[pick], columns[pick], int(4 * reach) + 1
        down, across = np.ogrid[max(y - far, 0) : min(y + far, height), max(x - far, 0) : min(x + far, width)]
        oval = np.exp(rng.normal(0, 0.15))
        near = np.hypot((down - y) * oval, (across - x) / oval + (down - y) * rng.normal(0, 0.2))
        depth[down, across] = np.maximum(depth[down, across], 1 - near / reach)
    cells = int(np.clip(0.8 * width / (size * radius), 4, width // 3))
    return depth + ragged * (
        smooth_noise(rng, width, height, cells) + 0.6 * smooth_noise(rng, width, height, 3 * cells)
    )


def _layer(leaf: Leaf, colour: np.ndarray, alpha: np.ndarray, rng: np.random.Generator, *, lesion: bool) -> Leaf:
    """Lay a colour on the leaf, keeping its veins and shading."""
    grey = cv2.cvtColor(leaf.pixels, cv2.COLOR_RGB2GRAY).astype(np.float32) + 25
    relief = grey / cv2.blur(grey, (15, 15)) * (cv2.blur(grey, (15, 15)) / 140) ** 0.45
    relief *= 1 + rng.uniform(0.02, 0.1) * smooth_noise(rng, *grey.shape[::-1], grey.shape[1] // 3)
    alpha = cv2.GaussianBlur(alpha.clip(0, 1).astype(np.float32), (0, 0), rng.uniform(0.4, 0.9))
    return leaf.covered(relief[..., None] * np.float32(colour), alpha, (alpha > 0.35) & lesion)


def _between(rng: np.random.Generator, *colours: tuple[int, int, int]) -> np.ndarray:
    return rng.dirichlet([0.6] * len(colours)) @ np.array(colours)


def _scab(leaf: Leaf, rng: np.random.Generator) -> Leaf:
    radius = np.exp(rng.uniform(np.log(0.025), np.log(0.1)))
    count = int(np.clip(rng.uniform(0.04, 0.4) / (np.pi * radius**2), 2, 60))
    depth = _depth(leaf, rng, count, radius, rng.uniform(0.15, 0.35))
    if rng.random() < 0.45:
        yellow = _between(rng, (170, 175, 60), (200, 185, 70), (140, 165, 70))
        leaf = _layer(
            leaf, yellow, ((depth + rng.uniform(0.5, 2.5)) / 2).clip(0, rng.uniform(0.2, 0.8)), rng, lesion=False
        )
    dark = _between(rng, (62, 62, 42), (38, 36, 34), (95, 72, 52), (88, 84, 74), (110, 92, 60))
    dark *= min(1, (leaf.green().mean() / 110) ** 0.7)
    return _layer(leaf, dark, (depth * rng.uniform(1.5, 5) + 0.3).clip(0, rng.uniform(0.55, 0.95)), rng, lesion=True)


def _rust(leaf: Leaf, rng: np.random.Generator) -> Leaf:
    if rng.random() < 0.35:
        return _arrested_rust(leaf, rng)
    radius = np.exp(rng.uniform(np.log(0.01), np.log(0.07)))
    count = int(np.clip(np.exp(rng.uniform(np.log(0.01), np.log(0.4))) / (np.pi * radius**2), 3, 110))
    depth = _depth(leaf, rng, count, radius, rng.uniform(0.05, 0.22))
    halo = _between(rng, (205, 200, 70), (225, 190, 60), (180, 185, 80))
    leaf = _layer(leaf, halo, (depth + rng.uniform(0.1, 0.7)).clip(0, rng.uniform(0.3, 0.9)), rng, lesion=False)
    if rng.random() < 0.2:
        leaf = _layer(leaf, _between(rng, (180, 50, 35), (200, 85, 35)), (depth + 0.25) * 4, rng, lesion=True)
    orange = _between(rng, (235, 150, 35), (225, 190, 55), (215, 160, 80), (185, 140, 70))
    leaf = _layer(leaf, orange, (depth * 4 + 0.3).clip(0, rng.uniform(0.75, 1)), rng, lesion=True)
    centre = _between(rng, (200, 100, 35), (135, 75, 40))
    return _layer(leaf, centre, ((depth - rng.uniform(0.3, 0.8)) * 3).clip(0, 0.8), rng, lesion=True)


def _arrested_rust(leaf: Leaf, rng: np.random.Generator) -> Leaf:
    """Many small dull flecks with soft edges and paler centres."""
    depth = _depth(leaf, rng, int(rng.integers(7, 45)), rng.uniform(0.012, 0.028), rng.uniform(0.15, 0.35))
    brown = _between(rng, (165, 105, 45), (150, 115, 55), (175, 125, 80))
    leaf = _layer(leaf, brown, (depth * 1.5 + 0.4).clip(0, rng.uniform(0.6, 0.9)), rng, lesion=True)
    pale = _between(rng, (220, 170, 90), (215, 185, 125), (205, 135, 65))
    return _layer(leaf, pale, ((depth - rng.uniform(0.25, 0.7)) * 3).clip(0, 0.9), rng, lesion=True)


def _frogeye(leaf: Leaf, rng: np.random.Generator) -> Leaf:
    purple = _between(rng, (75, 45, 50), (95, 55, 50), (60, 42, 40))
    flecks = _depth(leaf, rng, int(rng.integers(0, 10)), 0.007, 0.1)
    leaf = _layer(leaf, purple, (flecks * 3 + 0.4).clip(0, 0.8), rng, lesion=True)
    # Dead tissue is matt and pale, so it stands out on a dark leaf in the sun.
    lit = max(1, (125 / (leaf.green().mean() + 25)) ** 0.5)
    if rng.random() < 0.35:
        lobes = _depth(leaf, rng, int(rng.integers(1, 3)), rng.uniform(0.04, 0.12), rng.uniform(0.15, 0.35))
        leaf = _layer(leaf, purple, lobes * 8 + 0.6, rng, lesion=True)
        brown = lit * _between(rng, (150, 95, 65), (175, 135, 105), (125, 80, 60))
        rings = 0.75 + 0.25 * np.sin(lobes * rng.uniform(12, 25))
        leaf = _layer(leaf, brown, (lobes * 8 - 0.4).clip(0, 1) * rings, rng, lesion=True)
    depth = _depth(leaf, rng, int(rng.integers(1, 9)), rng.uniform(0.012, 0.035), rng.uniform(0.04, 0.15))
    leaf = _layer(leaf, purple, (depth * 4 + 0.7).clip(0, rng.uniform(0.4, 0.9)), rng, lesion=True)
    tan = lit * _between(rng, (190, 150, 110), (170, 115, 85), (205, 165, 140), (190, 145, 130))
    return _layer(leaf, tan, (depth - rng.uniform(0.05, 0.35)) * 6, rng, lesion=True)


def _damage(leaf: Leaf, rng: np.random.Generator) -> Leaf:
    kinds = (_discoloured, _scorched, _blotched, _coated, _mined)
    for index in sorted(rng.choice(len(kinds), rng.integers(1, 3), replace=False, p=(0.3, 0.2, 0.27, 0.17, 0.06))):
        leaf = kinds[index](leaf, rng)
    return leaf


def _noise(leaf: Leaf, rng: np.random.Generator, *cells: int) -> np.ndarray:
    return sum(smooth_noise(rng, *leaf.organ.shape[::-1], count) / rank for rank, count in enumerate(cells, 1))


def _discoloured(leaf: Leaf, rng: np.random.Generator) -> Leaf:
    """Yellowed, reddened or bronzed, in part or whole."""
    colours = (235, 200, 50), (225, 210, 90), (215, 165, 45), (150, 50, 50), (150, 105, 55)
    alpha = (_noise(leaf, rng, 5, 16) + rng.uniform(0, 2)) * rng.uniform(0.6, 2)
    return _layer(leaf, np.array(colours[rng.integers(len(colours))]) + rng.normal(0, 10, 3), alpha, rng, lesion=True)


def _scorched(leaf: Leaf, rng: np.random.Generator) -> Leaf:
    inward = cv2.distanceTransform(leaf.organ.view(np.uint8), cv2.DIST_L2, 3)
    depth = rng.uniform(0.1, 0.5) - inward / inward.max() + 0.22 * _noise(leaf, rng, 4, 20)
    leaf = _layer(leaf, np.array((205, 190, 70)), (depth * 5 + 0.7) * rng.random(), rng, lesion=False)
    return _layer(leaf, _between(rng, (135, 85, 50), (185, 145, 100), (55, 40, 30)), depth * 25, rng, lesion=True)


def _blotched(leaf: Leaf, rng: np.random.Generator) -> Leaf:
    depth = _depth(leaf, rng, int(rng.integers(1, 6)), rng.uniform(0.09, 0.22), rng.uniform(0.1, 0.35))
    colour = _between(rng, (45, 30, 28), (110, 60, 40), (165, 120, 80), (120, 40, 70), (215, 205, 180))
    leaf = _layer(leaf, colour, depth * rng.uniform(4, 12), rng, lesion=True)
    return _layer(leaf, colour * rng.uniform(0.5, 1.4), (depth - 0.3) * 2, rng, lesion=True)


def _coated(leaf: Leaf, rng: np.random.Generator) -> Leaf:
    """A grainy film, from soot to silver. Glare is smooth, and must stay healthy."""
    grey = rng.choice([25, 190, 215, 240])
    patches = (_noise(leaf, rng, 7, 25) + rng.uniform(0, 1.5)).clip(0, 1)
    alpha = patches * (rng.uniform(0.45, 0.7) + 0.16 * _noise(leaf, rng, leaf.organ.shape[1] // 3))
    return _layer(leaf, grey + rng.normal(0, 6, 3), alpha, rng, lesion=True)


def _mined(leaf: Leaf, rng: np.random.Generator) -> Leaf:
    trails = 1.5 - np.abs(_noise(leaf, rng, 9)) * rng.uniform(8, 20)
    return _layer(leaf, _between(rng, (215, 200, 160), (140, 95, 55)), trails, rng, lesion=True)
