"""How each disease marks a leaf."""

from collections.abc import Callable

import numpy as np

from pomoscope.rendering.textures import Colour, blur, mix, noise, ramp

Random = np.random.Generator


def add_symptoms(random: Random, planes: np.ndarray, blade: np.ndarray, disease: str, area_pct: float) -> np.ndarray:
    """Paint about `area_pct` of the blade in the 3×H×W planes, and return the mask of what was painted."""
    pattern, layers = SYMPTOMS[disease]
    depth = pattern(random, blade, area_pct / 100)  # positive in a lesion, and up to 1 at its centre
    grit = noise(random, blade.shape, 2)
    for colour, start, end, opacity in layers:
        mix(planes, colour, ramp(depth + 0.05 * grit, start, end) * opacity)
    return blade & (depth > 0)


def _spots(smallest: float, largest: float, ragged: float) -> Callable[[Random, np.ndarray, float], np.ndarray]:
    """Round spots whose radii are these shares of the leaf's length."""

    def pattern(random: Random, blade: np.ndarray, share: float) -> np.ndarray:
        length = blade.shape[1]
        rows, columns = np.nonzero(blur(blade.astype(np.float32), length / 60) > 0.95)
        wobble = 1 + ragged * (noise(random, blade.shape, length / 28) + 0.6 * noise(random, blade.shape, length / 80))
        depth = np.full(blade.shape, -1, np.float32)
        for _ in range(600):
            missing = share * np.count_nonzero(blade) - np.count_nonzero(blade & (depth > 0))
            if missing <= 0 or not len(rows):
                break
            radius = max(
                1.5, min(random.uniform(smallest, largest) * length, max(smallest * length, (missing / 3) ** 0.5))
            )
            pick, reach = random.integers(len(rows)), int(2.5 * radius) + 1
            y, x = rows[pick], columns[pick]
            near = np.s_[max(0, y - reach) : min(blade.shape[0], y + reach), max(0, x - reach) : min(length, x + reach)]
            down, across = np.ogrid[near]
            distance = np.hypot(down - y, (across - x) * 0.9) * wobble[near].clip(0.6) / radius
            depth[near] = np.maximum(depth[near], 1 - distance)
        return depth

    return pattern


def _mottle(fineness: float, clumping: float) -> Callable[[Random, np.ndarray, float], np.ndarray]:
    """Flecks that crowd in some parts of the blade, and run together as they spread."""

    def pattern(random: Random, blade: np.ndarray, share: float) -> np.ndarray:
        length = blade.shape[1]
        field = noise(random, blade.shape, length / fineness) + 0.5 * noise(random, blade.shape, length / 30)
        field += clumping * noise(random, blade.shape, length / 4)
        return (field - np.float32(np.quantile(field[blade], 1 - share))) / 2

    return pattern


# A pattern, and its colours from the rim inwards: each fades in between two depths, to an opacity.
Layer = tuple[Colour, float, float, float]
SYMPTOMS: dict[str, tuple[Callable[[Random, np.ndarray, float], np.ndarray], list[Layer]]] = {
    "mosaic": (_mottle(85, 0.9), [((150, 175, 80), -0.3, 0.05, 0.5), ((226, 226, 140), -0.08, 0.12, 0.92)]),
    "rust": (
        _spots(0.03, 0.06, 0.09),
        [
            ((175, 180, 50), -0.35, 0.05, 0.6),
            ((232, 178, 44), -0.06, 0.12, 0.95),
            ((214, 112, 28), 0.2, 0.5, 0.9),
            ((110, 52, 26), 0.62, 0.85, 0.7),
        ],
    ),
    "frogeye": (
        _spots(0.011, 0.026, 0.08),
        [((88, 48, 52), -0.3, 0.1, 0.9), ((150, 100, 62), 0.25, 0.42, 0.95), ((196, 160, 112), 0.45, 0.75, 0.85)],
    ),
    "scab": (_spots(0.025, 0.07, 0.26), [((98, 104, 50), -0.5, 0.1, 0.5), ((64, 58, 42), -0.15, 0.45, 0.8)]),
    "alternaria": (_spots(0.014, 0.036, 0.13), [((86, 56, 38), -0.12, 0.08, 0.9), ((158, 108, 66), 0.15, 0.45, 0.9)]),
    "powdery_mildew": (_mottle(40, 2.0), [((208, 218, 206), -0.25, 0.4, 0.72)]),
}
