"""Tracking leaves and fruit in frames that a program brings itself."""

import math
from collections.abc import Callable
from datetime import datetime
from numbers import Real

import numpy as np
from msgspec.structs import replace

from pomoscope.errors import PomoscopeError
from pomoscope.inference.analyser import Analyser
from pomoscope.media.frames import Frame
from pomoscope.media.photos import photo_from
from pomoscope.pipeline.following import Follower
from pomoscope.records import Finding, Result, Scale
from pomoscope.results.pooling import OpenTracks
from pomoscope.tracking.visibility import LOST_AFTER_S

# For frames without times. The rules that count seconds then suit both slower and faster cameras.
ASSUMED_GAP_S = 0.1

Time = float | datetime | None
# Called with a track's best frame, which holds only that track's pooled finding.
OnTrack = Callable[[Result], None]


class Announcer:
    """Tells of each track once, as soon as it is lost. An organ that comes back is not news."""

    def __init__(self, scale: Scale | None, on_track: OnTrack) -> None:
        self._tracks: OpenTracks[Result] = OpenTracks(scale, LOST_AFTER_S)
        self._on_track = on_track
        self._told: set[int | None] = set()

    def add(self, line: Result, given: Result | None = None) -> None:
        """`given` is the line as the caller knows it, if that differs."""
        self._tell(self._tracks.add(line, given or line))

    def finish(self) -> None:
        self._tell(self._tracks.finish())

    def _tell(self, ended: list[tuple[Result, Finding, Result]]) -> None:
        for _, finding, frame in ended:
            if finding.track not in self._told:
                self._told.add(finding.track)
                self._on_track(replace(frame, findings=[finding]))


class Watcher:
    """Call it with each frame of one camera, in order, to get findings with track numbers. Use it in a `with`.

    `on_track` is called once for each leaf or fruit, when it has been out of view for 3 s or the watcher is closed.
    """

    def __init__(
        self, analyser: Analyser, *, on_track: OnTrack | None = None, every_frame: bool = False, source: str = "frames"
    ) -> None:
        self._follower = Follower(analyser, source, every_frame)
        self._announcer = Announcer(analyser.scale, on_track) if on_track else None
        self._count = 0
        self._first_s: float | None = None
        self._last_s = 0.0

    def __enter__(self) -> "Watcher":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __call__(self, pixels: np.ndarray, time: Time = None) -> Result:
        """`pixels` are H×W×3, RGB, uint8. `time` is a datetime, or seconds on any clock; give it always or never."""
        stored = photo_from(pixels).pixels
        moment = time if not isinstance(time, datetime) or time.tzinfo else time.astimezone()
        frame = Frame(index=self._count, time_s=self._elapsed_s(time), stored=stored)
        frame.moment = moment if isinstance(moment, datetime) else None
        self._count += 1
        line = self._follower(frame)
        # A copy, so that nothing that the caller does to it changes a track.
        given = replace(
            line, findings=[replace(f) for f in line.findings], time_s=None if time is None else line.time_s
        )
        if self._announcer:
            self._announcer.add(line, given)
        return given

    def close(self) -> None:
        """Tell of the tracks that are still open."""
        if self._announcer:
            self._announcer.finish()

    def _elapsed_s(self, time: Time) -> float:
        if self._count and (time is None) != (self._first_s is None):
            raise PomoscopeError(f"Frame {self._count}: give a time with every frame, or with none.")
        if time is None:
            return round(self._count * ASSUMED_GAP_S, 4)
        now_s = time.timestamp() if isinstance(time, datetime) else time
        if not (isinstance(now_s, Real) and math.isfinite(now_s)):
            raise PomoscopeError(f"Frame {self._count}: {time!r} is not a time. Give seconds or a datetime.")
        self._first_s = float(now_s) if self._first_s is None else self._first_s
        if (elapsed_s := round(float(now_s) - self._first_s, 4)) < self._last_s:
            raise PomoscopeError(f"Frame {self._count}: is earlier than the frame before it. Give frames in order.")
        self._last_s = elapsed_s
        return elapsed_s
