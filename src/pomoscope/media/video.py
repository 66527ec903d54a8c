"""Reading video files, with their rotation, true frame times, date and place."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import av

from pomoscope.errors import PomoscopeError
from pomoscope.media.decoded import Decoded
from pomoscope.media.frames import Frame
from pomoscope.media.hdr import Transfer
from pomoscope.media.photos import open_file

# Playlists, whatever their ending, would have FFmpeg open other files and addresses.
CONTAINERS_ONLY = {"format_whitelist": "mov,matroska,avi,mpegts,mpeg", "protocol_whitelist": "none"}
MAX_FRAME_PIXELS = 8192 * 4608
FRAME_LIMIT = {"max_pixels": str(MAX_FRAME_PIXELS)}
HDR_TRANSFERS: dict[int, Transfer] = {16: "pq", 18: "hlg"}


class Video:
    """An open video file; use it in a `with`. Errors call it `name`, by default its path."""

    def __init__(self, path: Path, name: str | None = None) -> None:
        self.name = name or str(path)
        with ExitStack() as opened:
            file = opened.enter_context(open_file(path, name))
            if not file.peek(1):
                raise PomoscopeError(
                    f"{self.name}: the file is empty. Copy it from the camera again.", code="empty_file"
                )
            try:
                container = av.open(file, "r", options=FRAME_LIMIT, container_options=CONTAINERS_ONLY)
            except (av.FFmpegError, OSError) as error:
                raise self._damaged("not a video, or cut off") from error
            self._container = opened.enter_context(container)
            stream = container.streams.best("video")
            if not isinstance(stream, av.VideoStream) or stream.cctx is None:
                raise self._damaged("holds no video that can be decoded")
            if stream.cctx.width * stream.cctx.height > MAX_FRAME_PIXELS:
                raise PomoscopeError(
                    f"{self.name}: its frames are past the limit of 8K. Save a smaller copy.", code="too_large"
                )
            stream.cctx.options = {**FRAME_LIMIT}
            self._stream = stream
            self._close = opened.pop_all().close
        self.rate = float(stream.average_rate or stream.guessed_rate or 30)
        self.duration_s = self._duration_s()
        self.frame_count = stream.frames or round(self.duration_s * self.rate)  # as the header has it
        self.started = _start(container.metadata, self.duration_s)
        self.lat, self.lon = _place(container.metadata)

    def __enter__(self) -> "Video":
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def frames(self, start: int = 0) -> Iterator[Frame]:
        """Every frame from `start`. Damage is passed over, and raised after the last frame that could be read."""
        self._stream.cctx.thread_type = "AUTO"
        damage: list[Exception] = []
        held: Frame | None = None  # one behind, to know the last
        first_s: float | None = None
        time_s = shown_s = -1 / self.rate
        for index, decoded in enumerate(self._decoded(damage)):
            if first_s is None:
                first_s = decoded.time or 0
            stated_s = -1 if decoded.time is None else decoded.time - first_s
            time_s = stated_s if stated_s > time_s else time_s + 1 / self.rate
            shown_s = time_s + float((decoded.duration or 0) * (decoded.time_base or 0))
            if index < start:
                continue
            if held:
                yield held
            held = Frame(
                index=index,
                time_s=round(time_s, 4),
                stored=Decoded(decoded),
                turns=round(decoded.rotation / 90) % 4,
                stretch=min(max(float(self._stream.sample_aspect_ratio or 1), 0.25), 4),
                hdr=HDR_TRANSFERS.get(decoded.color_trc),
                moment=self.started and self.started + timedelta(seconds=min(time_s, 1e8)),
            )
        # Matroska's duration counts from zero, not from the first frame.
        cut_off = shown_s + max(first_s or 0, 0) < self.duration_s - max(0.5, 2 / self.rate)
        if held:
            held.last = not (cut_off or damage)
            yield held
        if first_s is None or cut_off or damage:
            raise self._damaged(f"damaged or cut off; read to {max(shown_s, 0):.1f} s of {self.duration_s:.1f} s")

    def _decoded(self, damage: list[Exception]) -> Iterator[av.VideoFrame]:
        try:
            for packet in self._container.demux(self._stream):
                try:
                    yield from self._stream.decode(packet)
                except av.FFmpegError as error:
                    damage[:] = [error]
        except (av.FFmpegError, OSError, IndexError) as error:
            damage[:] = [error]

    def _duration_s(self) -> float:
        stream = self._stream
        if stream.duration and stream.time_base:
            return float(stream.duration * stream.time_base)
        with suppress(KeyError, ValueError):  # Matroska
            hours, minutes, seconds = map(float, stream.metadata["DURATION"].split(":"))
            return min(max(0, 3600 * hours + 60 * minutes + seconds), 1e8)
        # The sound can outlast the pictures.
        return (self._container.duration or 0) / av.time_base if len(self._container.streams) == 1 else 0

    def _damaged(self, cause: str) -> PomoscopeError:
        return PomoscopeError(
            f"{self.name}: {cause}. Copy it from the camera again, or save it as MP4.", code="damaged"
        )


def _start(tags: dict[str, str], duration_s: float) -> datetime | None:
    with suppress(KeyError, ValueError, OverflowError, OSError):
        text = tags.get("com.apple.quicktime.creationdate") or tags["creation_time"]
        stated = datetime.fromisoformat(text.partition(";")[0])  # FFmpeg joins the values of a repeated tag
        if "com.android.version" in tags:  # which stamps the end of the recording
            stated -= timedelta(seconds=duration_s)
        if 2000 < stated.year < 9000:  # an unset clock reads 1904, 1970 or 2000
            # A time in UTC is shown in this computer's zone, so that a morning's visit keeps its date.
            return stated if stated.utcoffset() else stated.replace(tzinfo=UTC).astimezone()
    return None


def _place(tags: dict[str, str]) -> tuple[float | None, float | None]:
    text = tags.get("com.apple.quicktime.location.ISO6709") or tags.get("location", "")
    if found := re.match(r"([+-]\d{1,2}\.\d+)([+-]\d{1,3}\.\d+)", text):
        lat, lon = map(float, found.groups())
        if abs(lat) <= 90 and abs(lon) <= 180 and (lat or lon):
            return lat, lon
    return None, None
