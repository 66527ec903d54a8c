"""What stands on a map: the dots of trees, and where their names and those of blocks have room."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np
import shapely
from rich.cells import cell_len

from pomoscope.boxes import intersections
from pomoscope.report.palette import RAMP

WIDTH = 360
BREAKS = (0, 10, 25, 50, 75)
LEGEND = list(zip((*BREAKS, 100), ("#FFFFFF", *RAMP[:3], *RAMP[4:6]), strict=True))  # upper bounds and colours
MOST_NAMES = 300

BlockCaption = tuple[float, float, str, float | None]  # x, y, and the block's name and figure


class Dot(NamedTuple):
    """A tree, or photos of no known tree that lie together."""

    percent: float
    x: float
    y: float
    name: str = ""

    @property
    def colour(self) -> str:
        return shade(self.percent)


def shade(percent: float) -> str:
    return LEGEND[bisect_left(BREAKS, percent - 1e-9)][1]


def above(points: np.ndarray) -> tuple[float, float]:
    return float(points[:, 0].min() + points[:, 0].max()) / 2, float(points[:, 1].min()) - 10


def anchor(shape: shapely.Geometry, shapes: shapely.STRtree) -> tuple[float, float]:
    """Where a block's label stands: above it, unless it would seem to name a neighbour there."""
    x, y = above(shapely.get_coordinates(shape))
    if not len(shapes.query(shapely.box(x - 20, y - 10, x + 20, y), "intersects")):
        return x, y
    inside = shapely.point_on_surface(shape)
    return inside.x, inside.y + 4


def caption(x: float, y: float, name: str, value: float | None) -> BlockCaption:
    half = min(_half_width(name), WIDTH / 2)
    return round(min(max(x, half), WIDTH - half), 1), round(y, 1), name, value


def _half_width(name: str) -> float:
    """Of a label with its figure, roughly."""
    return 3 * (cell_len(name) + 5)


def apart(labels: list[BlockCaption]) -> list[BlockCaption]:
    """Where labels would collide, the worse block keeps its own."""
    kept: list[BlockCaption] = []
    for x, y, name, value in sorted(labels, key=lambda label: -(label[3] or 0))[:100]:
        if all(
            abs(y - other[1]) > 13 or abs(x - other[0]) > _half_width(name) + _half_width(other[2]) for other in kept
        ):
            kept.append((x, y, name, value))
    return kept


def tree_names(dots: list[Dot], radius: float, labels: list[BlockCaption]) -> list[tuple[float, float, str]]:
    """Below, above or beside each tree, worst first, wherever the name covers no dot and no other name."""
    taken = np.reshape(
        [(dot.x - radius, dot.y - radius, dot.x + radius, dot.y + radius) for dot in dots]
        + [(x - _half_width(name), y - 9, x + _half_width(name), y + 2) for x, y, name, _ in labels],
        (-1, 4),
    )
    names = []
    for dot in [dot for dot in reversed(dots) if dot.name][:MOST_NAMES]:
        half, gap = 2.4 * cell_len(dot.name), radius + 0.5
        for x, y in ((dot.x, dot.y + gap + 4), (dot.x + gap + half, dot.y), (dot.x, dot.y - gap - 4)):
            box = np.array([(x - half, y - 4, x + half, y + 4)])
            if half <= x <= WIDTH - half and not intersections(box, taken).any():
                taken = np.vstack([taken, box])
                names.append((round(x, 1), round(y + 3, 1), dot.name))
                break
    return names
