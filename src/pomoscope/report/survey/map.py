"""The geometry of the report's maps. They are drawn from outlines and positions alone, with no tiles."""

import datetime
import math
from collections import Counter

import numpy as np
import shapely
from msgspec import Struct

from pomoscope.report.survey.curves import round_step
from pomoscope.report.survey.map_marks import WIDTH, BlockCaption, Dot, above, anchor, apart, caption, shade, tree_names
from pomoscope.surveys.analysis import Survey
from pomoscope.surveys.summary import Tally, curves_of, figure
from pomoscope.surveys.visits import SurveyedPhoto

MARGIN, CLOSE_UPS = 26, 2
CELL = 4  # photos closer than this share a dot
METRES_A_DEGREE = 111_320


class Map(Struct, kw_only=True):
    frame: "MapFrame"
    dates: list[datetime.date | None]
    plot: str = ""  # of a close-up
    shapes: list[tuple[str, str | None]]  # SVG path and colour; None for a block that was not assessed
    dots: list[Dot]  # the worst last, and so on top
    names: list[tuple[float, float, str]]  # of the trees that there is room for
    labels: list[BlockCaption]
    radius: float


def maps_of(survey: Survey, frame: "MapFrame", tallies: list[Tally], latest: list[Tally]) -> list[Map]:
    """The latest visits and the first, and the worst blocks alone if their trees had no room for names."""
    first = [curve[0] for curve in curves_of(tallies) if len(curve) > 1]
    maps = [frame.draw(visits) for visits in (latest, first) if visits]
    sick = [tally for tally in latest if tally.row.trees_affected and tally.visit.tree_positions]
    if len(latest) > 1 and len(maps[0].names) < sum(len(tally.visit.tree_positions) for tally in latest):
        for tally in sick[:CLOSE_UPS]:
            maps.append(MapFrame(survey, np.array(list(tally.visit.tree_positions.values())), False).draw([tally]))
            maps[-1].plot, maps[-1].labels = tally.label, []
    return [drawn for drawn in maps if drawn.dots or any(colour for _, colour in drawn.shapes)]


class MapFrame:
    """One flat projection for all of a report's maps, so that they can be compared."""

    def __init__(self, survey: Survey, points: np.ndarray, is_whole: bool = True) -> None:
        self._survey = survey
        self._outlines = survey.outlines.all if survey.outlines and is_whole else []
        self._origin = np.median(points, axis=0)
        metres = self._metres(points)
        if not self._outlines:  # one wild fix must not shrink the orchard to a dot
            distances = np.hypot(*metres.T)
            metres = metres[distances <= max(500, 20 * np.percentile(distances, 75))]
        low, high = metres.min(0), metres.max(0)
        span = np.maximum(high - low, 20)
        self._middle, self._zoom = (low + high) / 2, (WIDTH - 2 * MARGIN) / span.max()
        self.width, self.height = WIDTH, round(max((high - low)[1] * self._zoom, 70) + 2 * MARGIN + 14)
        self.bar_m = round_step(WIDTH / 9 / self._zoom)
        self.bar = round(self.bar_m * self._zoom, 1)
        shapes = [shapely.transform(outline.shape, self._project).simplify(0.2) for outline in self._outlines]
        self._paths, index = list(map(_path, shapes)), shapely.STRtree(shapes)
        self._anchors = {
            id(outline): anchor(shape, index) for outline, shape in zip(self._outlines, shapes, strict=True)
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
        """One disease, with one visit for each plot."""
        dots, colours, labels = list[Dot](), {}, []
        outlines = [self._survey.outline_of(tally.visit.place) if self._outlines else None for tally in tallies]
        sharing = Counter(map(id, outlines))
        for tally, outline in zip(tallies, outlines, strict=True):
            value, own = figure(tally.row, tally.headline)[0], self._dots(tally)
            dots += own
            if outline and sharing[id(outline)] == 1:  # one colour cannot stand for several treatments
                colours[id(outline)] = None if value is None else shade(value)
                labels.append(caption(*self._anchors[id(outline)], tally.label, value))
            elif own:
                labels.append(caption(*above(np.array([dot[1:3] for dot in own])), tally.label, value))
        # Of dots that would cover each other, the worst is kept.
        dots = sorted({(dot.x // CELL, dot.y // CELL): dot for dot in sorted(dots)}.values())
        radius, labels = 4.5 if len(dots) < 150 else 2.5, apart(labels)
        names = tree_names(dots, radius, labels)
        return Map(
            frame=self,
            dates=list({tally.row.date for tally in tallies}),
            shapes=[
                (path, colours.get(id(outline))) for outline, path in zip(self._outlines, self._paths, strict=True)
            ],
            dots=dots,
            # A few names among many blocks would only hide the dots.
            names=names if len(tallies) == 1 or len(names) > 0.7 * sum(bool(dot.name) for dot in dots) else [],
            labels=labels,
            radius=radius,
        )

    def _dots(self, tally: Tally) -> list[Dot]:
        visit, dots = tally.visit, []
        sick, seen = (visit.by_cluster(values).tolist() for values in (tally.diseased, tally.assessed))
        if trees := {at: point for at, point in visit.tree_positions.items() if seen[at]}:
            points = self._project(np.array(list(trees.values())))
            for at, (x, y), shows in zip(trees, points.round(1).tolist(), self._shows(points), strict=True):
                dots += [Dot(100 * sick[at] / seen[at], x, y, visit.clusters[at].name)] * bool(shows)
        loose = np.array([at for at, photo in enumerate(visit.photos) if not photo.tree], int)
        points = self._project(_positions([visit.photos[at] for at in loose.tolist()]))
        shown = self._shows(points) & (tally.assessed[loose] > 0)
        groups = np.unique(points[shown] // CELL, axis=0, return_inverse=True)[1].ravel()
        weights = tally.assessed[loose[shown]]
        sums = (
            np.bincount(groups, each).tolist()
            for each in (*(points[shown].T * weights), tally.diseased[loose[shown]], weights)
        )
        return dots + [
            Dot(100 * count / n, round(x / n, 1), round(y / n, 1)) for x, y, count, n in zip(*sums, strict=True)
        ]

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


def _positions(photos: list[SurveyedPhoto]) -> np.ndarray:
    """N×2 longitudes and latitudes; NaN where a photo has none."""
    return np.array([(photo.lon, photo.lat) for photo in photos], float).reshape(-1, 2)
