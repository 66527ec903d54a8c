"""Live cameras and network streams: always the newest frame, and word when the camera is lost."""

import re
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np
from msgspec import Struct

from pomoscope.errors import PomoscopeError
from pomoscope.media.frames import Frame

if TYPE_CHECKING:
    from pomoscope.media.decoded import Decoded

SCHEMES = ("rtsp", "rtsps", "rtmp", "http", "https", "udp", "tcp")
CONNECT_S = 8.0
SILENCE_S = 3.0  # without a frame for this long, the camera is lost
RETRY_S = 0.5
STREAM_OPTIONS = {
    "rtsp_transport": "tcp",
    "flags": "low_delay",
    "analyzeduration": "200000",
    "fpsprobesize": "0",
    "protocol_whitelist": "rtsp,rtsps,rtp,rtmp,http,https,tls,tcp,udp",
    "format_whitelist": "rtsp,mpegts,mpjpeg,mjpeg,flv,h264,hevc,matroska,mov",
}


def is_live(source: object) -> bool:
    """Whether `source` names a camera (0, camera:0, /dev/video0) or a stream's address."""
    if isinstance(source, str | Path) and str(source).isdigit() and Path(source).exists():
        return False  # a folder may be called 1, too
    return isinstance(source, int) or bool(re.fullmatch(r"(camera:|/dev/video)?\d{1,2}|\w{2,}://.*", str(source)))


class Lost(Struct):
    """Stands among the frames, once for each break."""

    index: int
    time_s: float
    moment: datetime
    error: str


class Camera:
    """Reads a camera on its own thread and keeps only the newest frame, so a slow reader never falls behind."""

    def __init__(self, source: str | Path | int) -> None:
        self._source = text = str(source)
        scheme, is_address, rest = text.partition("://")
        if not is_live(source) or (is_address and scheme.lower() not in SCHEMES):
            raise PomoscopeError(f"{scheme}: not a camera. Give its number, or an address of: {', '.join(SCHEMES)}.")
        self._device = None if is_address else int(re.sub(r"\D", "", text))
        # Host and port only: passwords and keys turn up in every other part of an address.
        host = re.split("[/?#]", rest.rpartition("@")[2])[0]
        host = host if re.fullmatch(r"([\w.-]+|\[[\w:]+\])(:\d+)?", host) else "stream"
        self.name = f"{scheme.lower()}://{host}" if is_address else f"camera-{self._device}"
        self._changed = threading.Condition()
        self._newest: tuple[np.ndarray | Decoded, float, datetime] | None = None
        self._failure: str | None = None

    def frames(self, stop: threading.Event | None = None, seconds: float | None = None) -> Iterator[Frame | Lost]:
        """Frames with their time of arrival, until `stop` is set or `seconds` have passed.

        A camera that never gives a frame raises. One that did is reported as `Lost` and tried again for ever.
        """
        done = threading.Event()
        self._newest = self._failure = None
        grabber = threading.Thread(target=self._grab, args=(done,), daemon=True)
        grabber.start()
        began = heard = time.monotonic()
        index, lost = 0, False
        try:
            while not (stop and stop.is_set()) and not (index and seconds and time.monotonic() - began > seconds):
                with self._changed:
                    self._changed.wait_for(lambda: self._newest or self._failure, timeout=0.1)
                    newest, self._newest = self._newest, None
                    failure = self._failure
                    if failure and index:  # it came before any frame that waits, which is therefore put back
                        self._newest, newest = newest, None
                    self._failure = None
                if newest:
                    pixels, heard, moment = newest
                    began, lost = began if index else heard, False
                    yield Frame(index=index, time_s=round(heard - began, 4), stored=pixels, moment=moment)
                    index += 1
                elif not lost and (failure or time.monotonic() - heard > (SILENCE_S if index else 2 * CONNECT_S)):
                    cause = failure or "it sends no frames"
                    if not index:
                        raise PomoscopeError(f"{self.name}: cannot be opened ({cause}). Check its cable or address.")
                    error = f"{self.name}: the camera was lost ({cause}). Reconnecting."
                    lost = True
                    yield Lost(index, round(time.monotonic() - began, 4), datetime.now().astimezone(), error)
                    index += 1
        finally:
            done.set()
            grabber.join(SILENCE_S + 1)

    def _grab(self, done: threading.Event) -> None:
        while not done.is_set():
            failure = "the stream ended"
            try:
                with closing(self._from_stream() if self._device is None else self._from_device()) as pictures:  # type: ignore[type-var]
                    for pixels in pictures:
                        with self._changed:
                            self._newest = pixels, time.monotonic(), datetime.now().astimezone()
                            self._changed.notify()
                        if done.is_set():
                            return
            except Exception as error:  # whatever it is, the reader must hear; its full text would hold the address
                failure = getattr(error, "strerror", None) or type(error).__name__
            with self._changed:
                self._newest, self._failure = None, failure
                self._changed.notify()
            done.wait(RETRY_S)

    def _from_stream(self) -> Iterator["Decoded"]:
        import av

        from pomoscope.media.decoded import Decoded
        from pomoscope.media.video import FRAME_LIMIT

        with av.open(self._source, "r", options=STREAM_OPTIONS, timeout=(CONNECT_S, SILENCE_S)) as container:
            stream = container.streams.video[0]
            stream.cctx.thread_type = "SLICE"  # frame threads would each hold a frame back
            stream.cctx.options = {**FRAME_LIMIT}
            for packet in container.demux(stream):
                try:
                    yield from map(Decoded, stream.decode(packet))
                except av.InvalidDataError:
                    continue  # usual until the first key frame

    def _from_device(self) -> Iterator[np.ndarray]:
        device = cv2.VideoCapture(self._device)
        try:
            device.set(cv2.CAP_PROP_FRAME_WIDTH, 1280)
            device.set(cv2.CAP_PROP_FRAME_HEIGHT, 720)
            while (read := device.read())[0]:
                yield cv2.cvtColor(read[1], cv2.COLOR_BGR2RGB)
            raise OSError(0, "unplugged, or in use by another program")
        finally:
            device.release()
