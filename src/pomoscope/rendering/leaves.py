"""One rendered apple leaf, lying along the x axis with its stalk at the left."""

import cv2
import numpy as np
from msgspec import Struct

from pomoscope.records import HEALTHY
from pomoscope.rendering.symptoms import add_symptoms
from pomoscope.rendering.textures import blur, mix, noise, ramp

GREENS = np.array([(58, 104, 52), (84, 138, 62), (70, 118, 78), (98, 146, 66), (52, 92, 56)], np.float32)
STALK = 0.14  # of the canvas's length


class Leaf(Struct):
    pixels: np.ndarray  # H×W×4, RGBA uint8, with the stalk
    blade: np.ndarray  # H×W, bool
    lesions: np.ndarray


def render_leaf(random: np.random.Generator, length: int, disease: str = HEALTHY, area_pct: float = 0) -> Leaf:
    """`length` is that of blade and stalk together, in pixels."""
    shape = round(0.66 * length), length
    along = (np.arange(length, dtype=np.float32) / length - STALK) / (0.985 - STALK)  # 0 at the base, 1 at the tip
    rib = shape[0] / 2 + np.float32(random.uniform(-0.03, 0.03) * length) * np.sin(np.pi * along)
    across = np.arange(shape[0], dtype=np.float32)[:, None] - rib
    edges = [_half_width(random, along) * length * random.uniform(0.94, 1.04) for _ in range(2)]
    cover = ramp(np.where(across < 0, *edges) - np.abs(across), -0.2, 1) * ((along > 0) & (along < 1))
    blade = cover > 0.5
    veins = _veins(random, shape, rib, np.minimum(*edges))
    net = ramp(np.abs(noise(random, shape, length / 42)), 0.3, 0)

    green = GREENS[random.integers(len(GREENS))] * np.float32(random.uniform(0.9, 1.15))
    planes = green[:, None, None] * (1 + 0.05 * noise(random, shape, length / 5) + 0.07 * net)
    mix(planes, green * 1.1 + (62, 52, 34), veins * 0.85)
    lesions = np.zeros_like(blade) if disease == HEALTHY else add_symptoms(random, planes, blade, disease, area_pct)
    _light(random, planes, across, veins, net)

    stalk = ramp(np.abs(across), length / 110 + 0.8, length / 110 - 0.2) * (along < 0.03)
    mix(planes, (150, 150, 84), stalk * (1 - cover))
    planes *= 1 - 0.35 * ramp(across, -length / 200, length / 90) * (1 - cover)
    pixels = cv2.merge([*planes, np.maximum(cover, stalk) * 255])
    return Leaf(pixels.clip(0, 255).astype(np.uint8), blade, lesions)


def _half_width(random: np.random.Generator, along: np.ndarray) -> np.ndarray:
    """Ovate with a drawn-out tip and teeth that lean towards it, as a share of the length."""
    u = along.clip(0, 1)
    outline = np.sin(np.pi * u**0.92).clip(0) ** 0.62 * (1 - 0.62 * ramp(u, 0.72, 1) ** 1.6)
    outline *= 1 + 0.025 * np.sin(random.uniform(9, 16) * u + random.uniform(0, 6))
    teeth = (u * random.uniform(30, 40) + 0.4 * np.sin(23 * u)) % 1
    return (0.255 * outline + 0.008 * (teeth - 0.5) * ramp(outline, 0, 0.4)).astype(np.float32)


def _veins(random: np.random.Generator, shape: tuple[int, int], rib: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """A tapering midrib, and side veins that leave it by turns, arch towards the tip and fork."""
    length = shape[1]
    canvas = np.zeros(shape, np.uint8)

    def stroke(x: np.ndarray, y: np.ndarray, strength: int) -> None:
        points = np.rint(np.column_stack([x, y]) * 16).astype(np.int32)
        cv2.polylines(canvas, [points], False, strength, max(1, length // 450), cv2.LINE_AA, 4)

    steps = np.linspace(0, 1, 12)
    for number, start in enumerate(np.linspace(STALK + 0.02, 0.82, 13) + random.normal(0, 0.008, 13)):
        x = ((start + (0.09 * steps + 0.11 * steps**2.5) * (1.35 - start)) * length).clip(0, length - 1)
        side = 1 if number % 2 else -1
        y = rib[x.astype(int)] + side * 0.93 * reach[x.astype(int)] * np.sin(steps * np.pi / 2)
        for fork in (3, 5, 7):
            turn = random.uniform(-0.035, 0.02) * length
            stroke(x[fork] + steps * turn, y[fork] + side * steps * random.uniform(0.03, 0.06) * length, 55)
        stroke(x, y, 125)
    width = np.linspace(length / 130, length / 900, length, dtype=np.float32)
    midrib = ramp(np.abs(np.arange(shape[0], dtype=np.float32)[:, None] - rib) - width, 0.7, -0.5)
    return np.maximum(canvas * np.float32(1 / 255), midrib)


def _light(
    random: np.random.Generator, planes: np.ndarray, across: np.ndarray, veins: np.ndarray, net: np.ndarray
) -> None:
    """Shade a blade that is folded along its midrib and puckered between its veins, and add its sheen."""
    shape, length = across.shape, across.shape[1]
    height = random.uniform(0.1, 0.3) * np.abs(across) - across**2 * (0.4 / length) - 0.12 * net
    height += length / 75 * noise(random, shape, length / 3.5) + length / 700 * noise(random, shape, length / 18)
    height -= length / 55 * blur(veins, length / 70)
    down, along = np.gradient(height)
    angle = random.uniform(0, 2 * np.pi)
    facing = down * float(np.sin(angle)) + along * float(np.cos(angle))
    grit = noise(random, shape, 1.5)
    planes *= (1 + 0.62 * facing + 0.025 * grit).clip(0.5, 1.4)
    mix(planes, (205, 220, 220), ramp(facing + 0.05 * grit, 0.05, 0.8) * random.uniform(0.15, 0.4))
