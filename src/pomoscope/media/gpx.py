"""Positions from a GPX track, by time.

Not read with gpxpy, which holds the whole document in memory and expands XML entities.
"""

from codecs import BOM_UTF8
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import IO
from xml.etree.ElementTree import Element, ParseError

from defusedxml import ElementTree

from pomoscope.errors import PomoscopeError
from pomoscope.media.photos import open_file
from pomoscope.media.positions import MARGIN_S, Positions
from pomoscope.storage.decimals import parse_decimal

MAX_BYTES = 128 << 20
MAX_LEADING_BYTES = 1 << 16


class Route:
    """The timed points of a GPX file. `offset_s` is added to the camera's clock to give the GPS's."""

    def __init__(self, path: Path, offset_s: float | None = None) -> None:
        if offset_s is not None and not abs(offset_s) < 2e9:
            raise PomoscopeError(f"A clock offset of {offset_s} is out of range. Give it in seconds.")
        self.path, self.offset_s = path, offset_s
        self._positions = Positions(_read_points(path))
        if not self._positions.points:
            raise PomoscopeError(f"{path}: holds no track points with times. Export the recorded track, not a route.")

    def position(self, moment: datetime) -> tuple[float, float] | tuple[None, None]:
        """Latitude and longitude at a moment of the camera's clock."""
        return self._positions.at(moment.timestamp() + (self.offset_s or 0))

    def start_of(self, name: str, started: datetime | None, duration_s: float) -> datetime:
        """When a video began by the camera's clock. Raises if the track cannot place it."""
        first, last = (datetime.fromtimestamp(self._positions.points[end][0], UTC) for end in (0, -1))
        if started is None:
            if self.offset_s is None:
                raise PomoscopeError(
                    f"{name}: does not say when it was recorded. Give --clock-offset: "
                    f"the seconds from the first point of {self.path.name} to the start of the video."
                )
            return first.astimezone()
        begins = started + timedelta(seconds=self.offset_s or 0)
        if (begins - last).total_seconds() > MARGIN_S or (first - begins).total_seconds() > duration_s + MARGIN_S:
            raise PomoscopeError(
                f"{name}: starts at {begins.astimezone(UTC):%F %T} UTC, but {self.path.name} runs from "
                f"{first:%F %T} to {last:%F %T}. If they began together, give "
                f"--clock-offset {(first - started).total_seconds():.0f}."
            )
        return started


def _read_points(path: Path) -> list[tuple[float, float, float]]:
    points = []
    count = 0
    with open_file(path) as file:
        if path.stat().st_size > MAX_BYTES:
            raise PomoscopeError(f"{path}: past the limit of 128 MiB for a GPX file. Export one day at a time.")
        try:
            _skip_leading_space(file)
            for _, element in ElementTree.iterparse(file):
                if element.tag.rpartition("}")[2] == "trkpt":
                    count += 1
                    if time := element.findtext("{*}time", "").strip():
                        points.append(_point(element, time, f"{path}, track point {count}"))
                    element.clear()
        except (ParseError, ValueError, LookupError) as error:
            raise PomoscopeError(f"{path}: not a GPX file, or cut off ({error}). Export the track again.") from error
    return points


def _skip_leading_space(file: IO[bytes]) -> None:
    """XML allows nothing before its declaration, but Strava puts spaces there."""
    start = file.read(MAX_LEADING_BYTES)
    rest = start.removeprefix(BOM_UTF8).lstrip()
    file.seek(len(start) - len(rest) if rest.startswith(b"<") else 0)


def _point(element: Element, time: str, where: str) -> tuple[float, float, float]:
    try:
        moment = datetime.fromisoformat(time.upper())
        lat, lon = (parse_decimal(element.get(name, "")) for name in ("lat", "lon"))
        if not (abs(lat) <= 90 and abs(lon) <= 180 and 1971 <= moment.year < 3000 and len(time) > 10):
            raise ValueError(f"{lat}, {lon} at {time} is out of range")
    except ValueError as error:
        raise PomoscopeError(f"{where}: needs lat, lon and an ISO 8601 time ({error}). Export it again.") from error
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), lat, lon
