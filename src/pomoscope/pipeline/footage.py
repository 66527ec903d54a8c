"""From a video file or a camera to a line for each frame, with its leaves and fruit tracked."""

import threading
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Executor
from datetime import timedelta
from itertools import chain, repeat
from pathlib import Path

import numpy as np
from msgspec import Struct

from pomoscope.inference.analyser import Analyser
from pomoscope.media.camera import Camera, Lost
from pomoscope.media.frames import Frame
from pomoscope.media.gpx import Route
from pomoscope.media.video import Video
from pomoscope.pipeline.photos import in_order, result_of
from pomoscope.records import Result
from pomoscope.results.sources import Input, fingerprint_of, printable, stamp_of
from pomoscope.tracking.motion import View, view_of
from pomoscope.tracking.tracker import Tracker

SHOWN_LONGEST = 1280

# Each frame's line and, if asked for, the frame at a size for people.
Frames = Generator[tuple[Result, np.ndarray | None], None, None]


class Footage(Struct):
    analyser: Analyser
    route: Route | None = None
    show: bool = False

    def video(self, video: Video, item: Input, stored: Iterable[Result], executor: Executor) -> Frames:
        """`stored` are the first frames' lines from an earlier run, which spare the model that work."""
        path = Path(item.file)
        stamp, fingerprint = stamp_of(path), fingerprint_of(path, item.name)
        started = self.route.start_of(item.name, video.started, video.duration_s) if self.route else video.started

        def look(pair: tuple[Frame, Result | None]) -> tuple[Result, View, np.ndarray | None]:
            frame, known = pair
            if started and not frame.moment and self.route:  # an undated video, timed by the track
                frame.moment = started + timedelta(seconds=frame.time_s)
            result, view, shown = self._look(item.name, frame, known)
            if not self.route:
                result.lat, result.lon = video.lat, video.lon
            result.path, result.fingerprint = printable(item.file), fingerprint
            result.stamp = stamp if frame.last else None
            return result, view, shown

        tracker = Tracker()
        pairs = zip(video.frames(), chain(stored, repeat(None)), strict=False)
        for result, view, shown in in_order(look, pairs, executor, 2 * self.analyser.streams + 2):
            tracker.update(result, view)
            yield result, shown

    def live(
        self, camera: Camera, name: str, stop: threading.Event | None = None, seconds: float | None = None
    ) -> Frames:
        """One frame at a time, always the newest. A lost camera is an error line."""
        tracker = Tracker()
        for frame in camera.frames(stop, seconds):
            if isinstance(frame, Lost):
                tracker.forget()
                lost = Result(source=name, status="error", error=frame.error, frame=frame.index, time_s=frame.time_s)
                lost.taken_at = frame.moment.isoformat(timespec="milliseconds")
                yield lost, None
            else:
                result, view, shown = self._look(name, frame, None)
                tracker.update(result, view)
                yield result, shown

    def _look(self, name: str, frame: Frame, known: Result | None) -> tuple[Result, View, np.ndarray | None]:
        needed = self.analyser.longest(max(frame.size))
        # The examiner's crops are scaled anyway, so a small saving is not worth a resize.
        photo = frame.photo(None if self.analyser.examiner and max(frame.size) < 1.5 * needed else needed)
        result = result_of(name, photo, known.findings if known else self.analyser(photo))
        result.frame, result.time_s = frame.index, frame.time_s
        if self.route and frame.moment:
            result.lat, result.lon = self.route.position(frame.moment)
        return result, view_of(photo.pixels, photo.width), frame.photo(SHOWN_LONGEST).pixels if self.show else None


def watch(
    source: str | int, analyser: Analyser, *, stop: threading.Event | None = None, seconds: float | None = None
) -> Iterator[Result]:
    """Tracked findings from a camera's number or a stream's address, with nothing written to disk."""
    camera = Camera(source)
    return (result for result, _ in Footage(analyser).live(camera, camera.name, stop, seconds))
