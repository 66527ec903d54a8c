"""One frame of a video or camera."""

from datetime import datetime
from typing import TYPE_CHECKING

import cv2
import numpy as np
from msgspec import Struct

from pomoscope.media.hdr import Transfer, to_srgb
from pomoscope.media.photos import Photo
from pomoscope.media.resizing import fitted_size, resize

if TYPE_CHECKING:
    from pomoscope.media.decoded import Decoded

VIDEO_SUFFIXES = frozenset({".mp4", ".mov", ".m4v", ".3gp", ".mkv", ".webm", ".avi", ".mts", ".m2ts", ".mpg", ".mpeg"})
ROTATIONS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


class Frame(Struct, kw_only=True):
    index: int
    time_s: float  # since the first frame
    stored: "np.ndarray | Decoded"  # RGB, or not yet: full size and perhaps on its side
    turns: int = 0  # quarter turns anticlockwise that set it upright
    stretch: float = 1.0  # a pixel's width over its height
    hdr: Transfer | None = None
    moment: datetime | None = None  # with its time zone
    last: bool = False  # of a file that was read whole

    @property
    def size(self) -> tuple[int, int]:
        """Upright width and height."""
        width, height = max(1, round(self.stored.shape[1] * self.stretch)), self.stored.shape[0]
        return (height, width) if self.turns % 2 else (width, height)

    @property
    def taken_at(self) -> str | None:
        return self.moment.isoformat(timespec="milliseconds") if self.moment else None

    def photo(self, longest: int | None = None) -> Photo:
        """The upright sRGB frame, shrunk to `longest`. Shrinking comes first, so that the rest is quick."""
        width, height = self.size
        size = fitted_size(width, height, longest) if longest and longest < max(width, height) else (width, height)
        size = size[::-1] if self.turns % 2 else size
        pixels = resize(self.stored, *size) if isinstance(self.stored, np.ndarray) else self.stored.rgb(*size)
        pixels = to_srgb(pixels, self.hdr) if self.hdr else pixels
        return Photo(
            pixels=cv2.rotate(pixels, ROTATIONS[self.turns]) if self.turns else pixels,
            width=width,
            height=height,
            taken_at=self.taken_at,
            larger=self.photo,
        )
