"""A frame as its decoder left it. Most frames are needed only small, so they are shrunk before they become RGB."""

import threading
from functools import lru_cache

import av
import numpy as np
from av.video.plane import VideoPlane
from av.video.reformatter import VideoReformatter

from pomoscope.media.resizing import resize

# What phones, drones and action cameras record, and the type of a sample.
PLANAR = {"yuv420p": np.uint8, "yuvj420p": np.uint8, "yuv420p10le": np.uint16}


class Decoded:
    def __init__(self, frame: av.VideoFrame) -> None:
        self._frame = frame
        self.shape = frame.height, frame.width

    def rgb(self, width: int, height: int) -> np.ndarray:
        frame = self._frame
        if (sample := PLANAR.get(frame.format.name)) and width < frame.width:
            small = av.VideoFrame(width + width % 2, height + height % 2, frame.format.name)
            small.colorspace, small.color_range = frame.colorspace, frame.color_range
            for source, target in zip(frame.planes, small.planes, strict=True):
                _samples(target, sample)[:] = resize(_samples(source, sample), target.width, target.height)
            frame = small
        return resize(to_rgb(frame), width, height)


def to_rgb(frame: av.VideoFrame) -> np.ndarray:
    converter = _converter(threading.get_ident(), frame.width)
    return converter.reformat(frame, format="rgb24", src_color_range=frame.color_range, threads=1).to_ndarray()


@lru_cache(maxsize=64)
def _converter(_thread: int, _width: int) -> VideoReformatter:
    """A converter is slow to set up for another size, and two threads cannot share one."""
    return VideoReformatter()


def _samples(plane: VideoPlane, sample: type) -> np.ndarray:
    return np.frombuffer(memoryview(plane), sample).reshape(plane.height, -1)[:, : plane.width]
