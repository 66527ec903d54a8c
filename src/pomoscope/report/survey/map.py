"""The geometry of the report's maps. They are drawn from outlines and positions alone, with no tiles."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict

import numpy as np
import shapely
from msgspec import Struct

from pomoscope.report.palette import RAMP
from pomoscope.report.survey.curves import round_step
from pomoscope.surveys.analysis import Survey
from pomoscope.surveys.summary import Tally, figure
from pomoscope.surveys.visits import SurveyedPhoto

WIDTH, MARGIN = 360, 26
CELL = 4  # photos closer than this share a dot
METRES_A_DEGREE = 111_320
BREAKS = (0, 10, 25, 50, 75)
LEGEND = list(
    zip(("0", "to 10", "to 25", "to 50", "to 75", "over 75%"), ("#FFFFFF", *RAMP[:3], *RAMP[4:6]), strict=True)
)


BlockCaption = tuple[float, float, str, float | None]  # x, y, and the block's name and figure


class Map(Struct):
    shapes: list[tuple[str, str | None]]  # SVG path and colour; None for a block that was not assessed
    dots: list[tuple[float, float, str]]
    labels: list[BlockCaption]
    radius: float


def shade(percent: float) -> str:
    return LEGEND[bisect_left(BREAKS, percent - 1e-9)][1]


class MapFrame:
    """One flat projection for all of a report's maps, so that they can be compared."""

    def __init__(self, survey: Survey, points: np.ndarray) -> None:
        self._survey = survey
        self._outlines = survey.outlines.all if survey.outlines else []
        self._origin = np.median(points, axis=0)
        metres = self._metres(points)
        if not self._outlines:  # one wild fix must not shrink the orchard to a dot
            distances = np.hypot(*metres.T)
            metres = metres[distances <= max(500, 20 * np.percentile(distances, 75))]
        low, high = metres.min(0), metres.max(0)
        span = np.maximum(high - low, 20)
        self._middle, self._zoom = (low + high) / 2, (WIDTH - 2 * MARGIN) / span.max()
        self.width, self.height = WIDTH, round(max(span[1] * self._zoom, 70) + 2 * MARGIN + 14)
        self.bar_m = round_step(WIDTH / 9 / self._zoom)
        self.bar = round(self.bar_m * self._zoom, 1)
        shapes = [shapely.transform(outline.shape, self._project).simplify(0.2) for outline in self._outlines]
        self._paths, index = list(map(_path, shapes)), shapely.STRtree(shapes)
        self._anchors = {
            id(outline): _anchor(shape, index) for outline, shape in zip(self._outlines, shapes, strict=True)
        }
        outside = self._project(_positions([p for p in survey.photos if p.status == "outside every block"]))
        self.outside = np.unique(np.round(outside[self._shows(outside)] / CELL) * CELL, axis=0).tolist()

    @classmethod
    def around(cls, survey: Survey) -> "MapFrame | None":
        if survey.outlines:
            return cls(survey, shapely.get_coordinates([outline.shape for outline in survey.outlines.all]))
        points = _positions([photo for visit in survey.visits for photo in visit.photos])
        points = points[~np.isnan(points[:, 0])]
        return cls(survey, points) if len(points) else None

    def draw(self, tallies: list[Tally]) -> Map:
        """One disease on one date."""
        cells: dict[tuple[int, int], np.ndarray] = defaultdict(lambda: np.zeros(4))
        colours, labels = {}, []
        outlines = [self._survey.outline_of(tally.visit.place) for tally in tallies]
        sharing = Counter(map(id, outlines))
        for tally, outline in zip(tallies, outlines, strict=True):
            value = figure(tally.row, "photo_share" if tally.row.units is None else "incidence")[0]
            points = self._project(_positions(tally.visit.photos))
            shown = np.flatnonzero(self._shows(points) & (tally.assessed[: len(points)] > 0))
            keys, groups = np.unique(points[shown] // CELL, axis=0, return_inverse=True)
            weights = tally.assessed[shown]
            for at, values in enumerate((*(points[shown].T * weights), tally.diseased[shown], weights)):
                for key, total in zip(keys.tolist(), np.bincount(groups.ravel(), values).tolist(), strict=True):
                    cells[tuple(key)][at] += total
            if outline and sharing[id(outline)] == 1:  # one colour cannot stand for several treatments
                colours[id(outline)] = None if value is None else shade(value)
                labels.append(_label(*self._anchors[id(outline)], tally.label, value))
            elif len(shown):
                labels.append(_label(*_above(points[shown]), tally.label, value))
        return Map(
            shapes=[
                (path, colours.get(id(outline))) for outline, path in zip(self._outlines, self._paths, strict=True)
            ],
            dots=[(round(x / n, 1), round(y / n, 1), shade(100 * sick / n)) for x, y, sick, n in cells.values()],
            labels=_apart(labels),
            radius=4.5 if len(cells) < 150 else 2.5,
        )

    def _metres(self, points: np.ndarray) -> np.ndarray:
        degrees = (points - self._origin + 180) % 360 - 180
        return degrees * METRES_A_DEGREE * (math.cos(math.radians(self._origin[1])), -1)

    def _project(self, points: np.ndarray) -> np.ndarray:
        return (self._metres(points) - self._middle) * self._zoom + (self.width / 2, (self.height - 14) / 2)

    def _shows(self, points: np.ndarray) -> np.ndarray:
        return np.asarray(((points >= 0) & (points <= (self.width, self.height))).all(1))


def _path(shape: shapely.Geometry) -> str:
    rings = shapely.get_rings(shapely.get_parts(shape))
    return "".join("M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in ring.coords) + "Z" for ring in rings)


def _above(points: np.ndarray) -> tuple[float, float]:
    return float(points[:, 0].min() + points[:, 0].max()) / 2, float(points[:, 1].min()) - 8


def _anchor(shape: shapely.Geometry, shapes: shapely.STRtree) -> tuple[float, float]:
    """Where a block's label stands: above it, unless it would seem to name a neighbour there."""
    x, y = _above(shapely.get_coordinates(shape))
    if not len(shapes.query(shapely.box(x - 20, y - 10, x + 20, y), "intersects")):
        return x, y
    inside = shapely.point_on_surface(shape)
    return inside.x, inside.y + 4


def _label(x: float, y: float, name: str, value: float | None) -> BlockCaption:
    half = min(_half_width(name), WIDTH / 2)
    return round(min(max(x, half), WIDTH - half), 1), round(y, 1), name, value


def _positions(photos: list[SurveyedPhoto]) -> np.ndarray:
    """N×2 longitudes and latitudes; NaN where a photo has none."""
    return np.array([(photo.lon, photo.lat) for photo in photos], float).reshape(-1, 2)


def _half_width(name: str) -> float:
    """Of a label with its figure, roughly."""
    return 3.3 * (len(name) + 5)


def _apart(labels: list[BlockCaption]) -> list[BlockCaption]:
    """Where labels would collide, the worse block keeps its own."""
    kept: list[BlockCaption] = []
    for x, y, name, value in sorted(labels, key=lambda label: -(label[3] or 0))[:100]:
        if all(
            abs(y - other[1]) > 13 or abs(x - other[0]) > _half_width(name) + _half_width(other[2]) for other in kept
        ):
            kept.append((x, y, name, value))
    return kept
