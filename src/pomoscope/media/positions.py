"""Where a camera was at any time, from where it was at some."""

import math
from bisect import bisect_left
from collections.abc import Iterable

MAX_GAP_S = 60  # across a longer break in the track, the position is not known
MARGIN_S = 5  # this near to a point, its position holds


class Positions:
    def __init__(self, points: Iterable[tuple[float, float, float]]) -> None:
        """Each point is a time in seconds, a latitude and a longitude."""
        self.points = sorted(points)

    def at(self, now: float) -> tuple[float, float] | tuple[None, None]:
        index = bisect_left(self.points, (now,))
        before, after = self.points[max(index - 1, 0)], self.points[min(index, len(self.points) - 1)]
        if 0 < (gap := after[0] - before[0]) <= MAX_GAP_S:
            share = (now - before[0]) / gap
            lon = math.remainder(before[2] + share * math.remainder(after[2] - before[2], 360), 360)
            return round(before[1] + share * (after[1] - before[1]), 7), round(lon, 7)
        nearest = min(before, after, key=lambda point: abs(point[0] - now))
        return nearest[1:] if abs(nearest[0] - now) <= MARGIN_S else (None, None)
