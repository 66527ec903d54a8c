"""Videos of coloured rectangles for `support.models`, with their truth known."""

import struct
from fractions import Fraction

import av
import cv2
import numpy as np

from pomoscope.card import Viewing, read_card, write_card
from support.models import GREEN, RED, YELLOW, colour_model

# How phones store "show this turned clockwise by so many degrees".
MATRICES = {90: (0, 1, -1, 0), 180: (-1, 0, 0, -1), 270: (0, -1, 1, 0)}


def write_video(path, frames, times=None, *, rate=30, tags=None, clockwise=0, options=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", options=options or {}) as container:
        container.metadata.update(tags or {})
        stream = container.add_stream("libx264", rate, {"preset": "ultrafast", "crf": "20", "threads": "1"})
        stream.time_base = stream.cctx.time_base = Fraction(1, 3000)
        for index, pixels in enumerate(frames):
            if not index:
                stream.cctx.height, stream.cctx.width = pixels.shape[:2]
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), format="rgb24")
            frame.pts, frame.time_base = round(3000 * (times[index] if times else index / rate)), Fraction(1, 3000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    if clockwise:
        data = bytearray(path.read_bytes())
        a, b, c, d = (value << 16 for value in MATRICES[clockwise])
        struct.pack_into(">5i", data, data.rindex(b"tkhd") + 44, a, b, 0, c, d)
        path.write_bytes(data)
    return path


def examining_model(folder):
    """The colour model with an examiner that judges leaves as small as those of `row_of_leaves`."""
    card = read_card(colour_model(folder, examiner=True))
    card.examiner.viewing = Viewing(min_side=8)
    write_card(folder, card)
    return folder


def backdrop(width, height, seed=0):
    """Grey texture that the colour model ignores and optical flow can follow."""
    cells = np.random.default_rng(seed).integers(120, 230, (height // 10, width // 10), np.uint8)
    return np.repeat(cv2.resize(cells, (width, height), interpolation=cv2.INTER_CUBIC)[..., None], 3, 2)


def row_of_leaves(count, seed=0):
    """Boxes and colours of rectangles in two rows, 35 pixels apart on average, in a picture 192 high."""
    random = np.random.default_rng(seed)
    leaves = []
    for index in range(count):
        x, y = 30 + 35 * index + int(random.integers(0, 12)), 22 + 84 * (index % 2) + int(random.integers(0, 16))
        box = x, y, x + int(random.integers(30, 46)), y + int(random.integers(30, 46))
        leaves.append((box, (GREEN, YELLOW, RED)[index % 3]))
    return leaves


def walk_past(leaves, frames, *, shake=0, parallax=1.0, seed=0, path=(0, 1), blur=False):
    """256×192 views from left to right. The backdrop moves at `parallax` times the leaves' speed.

    `path` gives the share of the row that has been walked, at even times.
    """
    width = max(box[2] for box, _ in leaves) + 30
    behind = backdrop(max(width, 256) + 100, 192 + 100, seed)
    random = np.random.default_rng(seed)
    lefts = np.interp(np.linspace(0, len(path) - 1, frames), range(len(path)), path) * max(0, width - 256)
    for index, left in enumerate(lefts):
        dx, dy = random.integers(-shake, shake + 1, 2)
        start = 50 + round(left * parallax) + dx
        view = behind[50 + dy : 242 + dy, start : start + 256].copy()
        for (x0, y0, x1, y1), colour in leaves:
            shift = round(left) + dx
            view[max(0, y0 - dy) : y1 - dy, max(0, x0 - shift) : max(0, x1 - shift)] = colour
        yield cv2.blur(view, (5, 1)) if blur and index % 3 else view
