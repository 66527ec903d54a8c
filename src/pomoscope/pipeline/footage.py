"""From a video file or a camera to a line for each frame, with its leaves and fruit tracked."""

import threading
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from itertools import chain, repeat
from pathlib import Path
from typing import TypeVar

import numpy as np
from msgspec import Struct

from pomoscope.errors import PomoscopeError
from pomoscope.inference.analyser import Analyser
from pomoscope.media.camera import Camera, Lost
from pomoscope.media.chapters import chapter_start
from pomoscope.media.flights import flight_beside
from pomoscope.media.frames import Frame
from pomoscope.media.gpx import Route
from pomoscope.media.video import Video
from pomoscope.pipeline.following import Follower, Sighting
from pomoscope.pipeline.watching import Announcer, OnTrack, Time, Watcher
from pomoscope.records import Result
from pomoscope.results.sources import Input, fingerprint_of, printable, stamp_of
from pomoscope.tracking.pacing import Glance

SHOWN_LONGEST = 1280
FRAMES_AHEAD = 12  # enough to decode on while the examiner works

Item = TypeVar("Item")
# Each frame's line and, if asked for, the frame at a size for people.
Frames = Generator[tuple[Result, np.ndarray | None], None, None]


class Footage(Struct):
    analyser: Analyser
    route: Route | None = None
    show: bool = False
    every_frame: bool = False

    def video(self, video: Video, item: Input, stored: Iterable[Result], executor: Executor) -> Frames:
        """`stored` are the first frames' lines from an earlier run, which spare the model that work."""
        path = Path(item.file)
        stamp, fingerprint = stamp_of(path), fingerprint_of(path, item.name)
        started, notes = chapter_start(path, video)
        if self.route and notes and self.route.offset_s is None:
            raise PomoscopeError(
                f"{item.name}: is a later chapter of a GoPro recording, and may carry the first one's time. Put the "
                "earlier chapters beside it, or give their seconds as --clock-offset (0 if its time is right)."
            )
        if self.route:
            started = self.route.start_of(item.name, started, video.duration_s)
        flight = None if self.route else flight_beside(path)
        follower = Follower(self.analyser, item.name, self.every_frame, executor.map)

        def sight(frame: Frame, glance: Glance, known: Result | None) -> tuple[Sighting, np.ndarray | None]:
            frame.moment = started and started + timedelta(seconds=min(frame.time_s, 1e8))
            sighting = follower.sight(frame, glance, known)
            line = sighting.line
            line.lat, line.lon = flight.at(frame.time_s) if flight else self._position(frame, (video.lat, video.lon))
            line.path, line.fingerprint = printable(item.file), fingerprint
            line.stamp = stamp if frame.last else None
            line.notes += [] if known else notes
            return sighting, self._shown(frame)

        begun = (
            executor.submit(sight, frame, follower.glance(frame, known.observed if known else None), known)
            for frame, known in zip(video.frames(), chain(stored, repeat(None)), strict=False)
        )
        with closing(_read_ahead(begun, FRAMES_AHEAD + self.analyser.streams)) as futures:
            for future in futures:
                sighting, shown = future.result()
                yield follower.follow(sighting), shown

    def live(
        self, camera: Camera, name: str, stop: threading.Event | None = None, seconds: float | None = None
    ) -> Frames:
        """One frame at a time, always the newest. A lost camera is an error line."""
        follower = Follower(self.analyser, name, self.every_frame)
        for frame in camera.frames(stop, seconds):
            if isinstance(frame, Lost):
                follower.forget()
                lost = Result(
                    source=name,
                    status="error",
                    error=frame.error,
                    error_code="camera_lost",
                    frame=frame.index,
                    time_s=frame.time_s,
                )
                lost.taken_at = frame.moment.isoformat(timespec="milliseconds")
                yield lost, None
            else:
                line = follower(frame)
                line.lat, line.lon = self._position(frame, (None, None))
                yield line, self._shown(frame)

    def _position(
        self, frame: Frame, otherwise: tuple[float | None, float | None]
    ) -> tuple[float | None, float | None]:
        return self.route.position(frame.moment) if self.route and frame.moment else otherwise

    def _shown(self, frame: Frame) -> np.ndarray | None:
        return frame.photo(SHOWN_LONGEST).pixels if self.show else None


def watch(
    source: str | int | Iterable[np.ndarray | tuple[np.ndarray, Time]],
    analyser: Analyser,
    *,
    stop: threading.Event | None = None,
    seconds: float | None = None,
    on_track: OnTrack | None = None,
    every_frame: bool = False,
) -> Iterator[Result]:
    """Tracked findings, with nothing written to disk.

    `source` is a camera's number, a stream's address, or an iterable of RGB arrays or of (array, time) pairs. For
    these and `on_track`, see `Watcher`.
    """
    if isinstance(source, str | int | Path):
        camera = Camera(source)
        frames = Footage(analyser, every_frame=every_frame).live(camera, camera.name, stop, seconds)
        return _announced(frames, Announcer(analyser.scale, on_track) if on_track else None)
    return _watch_own(source, Watcher(analyser, on_track=on_track, every_frame=every_frame), stop, seconds)


def _announced(frames: Frames, announcer: Announcer | None) -> Iterator[Result]:
    with closing(frames):
        try:
            for line, _ in frames:
                if announcer and line.status == "ok":
                    announcer.add(line)
                elif announcer:
                    announcer.finish()
                yield line
        finally:
            if announcer:
                announcer.finish()


def _watch_own(
    frames: Iterable[np.ndarray | tuple[np.ndarray, Time]],
    watcher: Watcher,
    stop: threading.Event | None,
    seconds: float | None,
) -> Iterator[Result]:
    began = time.monotonic()
    with watcher:
        for frame in frames:
            yield watcher(*frame) if isinstance(frame, tuple | list) and len(frame) == 2 else watcher(np.asarray(frame))
            if (stop and stop.is_set()) or (seconds and time.monotonic() - began > seconds):
                break


def _read_ahead(items: Iterator[Item], ahead: int) -> Generator[Item, None, None]:
    """The items, taken on a thread of their own. A failure is raised after the items that came before it."""
    reader = ThreadPoolExecutor(1)
    try:
        pending: deque[Future[Item | None]] = deque(reader.submit(next, items, None) for _ in range(ahead))
        while (item := pending.popleft().result()) is not None:
            pending.append(reader.submit(next, items, None))
            yield item
    finally:
        reader.shutdown(cancel_futures=True)
