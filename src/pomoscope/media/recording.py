"""Writing H.264 video that browsers play."""

from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace

from pomoscope.media.resizing import resize

TICK = Fraction(1, 90_000)


class Recording:
    """An MP4 whose frames keep their own times; use it in a `with`. It takes its name only once it is whole."""

    def __init__(self, path: Path, rate: float = 30) -> None:
        self._path = path
        self._scratch = path.with_name(".partial.mp4")  # one fixed name, so that what a crash leaves is overwritten
        self._rate = Fraction(min(max(rate, 0.01), 1000)).limit_denominator(1001)
        self._stream: av.VideoStream | None = None
        self._tick = -1

    def __enter__(self) -> "Recording":
        return self

    def add(self, pixels: np.ndarray, time_s: float) -> None:
        """Add an RGB frame, scaled to the size of the first."""
        stream = self._stream or self._start(*pixels.shape[1::-1])
        planes = cv2.cvtColor(resize(pixels, stream.cctx.width, stream.cctx.height), cv2.COLOR_RGB2YUV_I420)
        frame = av.VideoFrame.from_numpy_buffer(planes, format="yuv420p")
        self._tick = max(self._tick + 1, round(time_s / TICK))
        frame.pts, frame.time_base = self._tick, TICK
        self._container.mux(stream.encode(frame))

    def __exit__(self, *_: object) -> None:
        if self._stream:
            try:
                with self._container:
                    self._container.mux(self._stream.encode(None))
                self._scratch.replace(self._path)
            finally:
                self._scratch.unlink(missing_ok=True)

    def _start(self, width: int, height: int) -> av.VideoStream:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._container = av.open(str(self._scratch.absolute()), "w", options={"movflags": "faststart"})
        stream = self._container.add_stream("libx264", self._rate, {"preset": "ultrafast", "crf": "27", "g": "60"})
        assert isinstance(stream, av.VideoStream)
        stream.cctx.width, stream.cctx.height, stream.cctx.pix_fmt = width + width % 2, height + height % 2, "yuv420p"
        stream.time_base = stream.cctx.time_base = TICK
        # What OpenCV's conversion makes. Untagged, browsers would take large frames for BT.709.
        stream.cctx.colorspace, stream.cctx.color_range = Colorspace.ITU601, ColorRange.MPEG
        self._stream = stream
        return stream
