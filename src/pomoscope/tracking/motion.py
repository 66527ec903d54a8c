"""How the picture moved from one frame to the next."""

from functools import lru_cache

import cv2
import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from pomoscope.media.resizing import fit
from pomoscope.records import Box

LONGEST = 256
STILL = np.eye(2, 3)


class View(Struct):
    """What motion is measured on. Making it needs no other frame, so it can be done on any thread."""

    colour: np.ndarray
    grey: np.ndarray
    corners: np.ndarray  # N×2
    scale: float  # pixels of the frame to one of `grey`
    sharpness: float

    @property
    def size(self) -> np.ndarray:
        """The frame's width and height."""
        return np.array(self.grey.shape[::-1]) * self.scale

    def sharpness_in(self, box: Box) -> float:
        x0, y0, x1, y1 = (max(0, int(value / self.scale)) for value in box)
        return _sharpness(self.grey[y0 : y1 + 1, x0 : x1 + 1])


class Motion(Struct):
    """In pixels of the frame."""

    camera: np.ndarray  # 2×3, from the last frame to this
    points: np.ndarray  # N×2, in the last frame
    parallax: np.ndarray  # N×2, how much further each point moved than the camera explains

    @property
    def measured(self) -> bool:
        """If not, `camera` is a guess."""
        return len(self.points) > 0

    @property
    def flow(self) -> np.ndarray:
        """How far each point moved."""
        return self.shift_at(self.points) + self.parallax

    def shift_at(self, points: np.ndarray) -> np.ndarray:
        return points @ self.camera[:, :2].T + self.camera[:, 2] - points

    def carry(self, boxes: np.ndarray) -> np.ndarray:
        """Where N×4 boxes of the last frame are now. Near leaves pass faster than the orchard behind them."""
        centres, halves = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2
        inside = (np.abs(self.points - centres[:, None]) < halves[:, None]).all(2)
        moved = centres + self.shift_at(centres)
        for index in np.flatnonzero(inside.sum(1) >= 3):
            own = np.sort(self.parallax[inside[index]], axis=0)
            moved[index] += own[len(own) // 2]
        halves = halves * np.hypot(*self.camera[:, 0])
        return np.hstack([moved - halves, moved + halves])


UNMEASURED = Motion(STILL, np.empty((0, 2)), np.empty((0, 2)))


def view_of(pixels: np.ndarray, width: int) -> View:
    """`pixels` may be a shrunk copy of a frame that is `width` wide."""
    colour = fit(pixels, LONGEST).copy()  # a camera may fill the same buffer again
    grey = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)
    found = cv2.goodFeaturesToTrack(grey, 80, 0.01, 10)
    corners = np.empty((0, 2), np.float32) if found is None else found.reshape(-1, 2)
    return View(colour, grey, corners, width / grey.shape[1], _sharpness(grey))


def _sharpness(grey: np.ndarray) -> float:
    """Comparable only between pictures of the same things."""
    return float(cv2.meanStdDev(cv2.Laplacian(grey, cv2.CV_16S))[1][0, 0]) if grey.size else 0.0


def measure_motion(before: View, after: View, guess: np.ndarray = STILL) -> Motion:
    """Follow corners from where `guess`, the last camera motion, puts them; failing that, find the shift afresh."""
    if before.grey.shape != after.grey.shape or min(before.grey.shape) < 16:
        return UNMEASURED
    motion, agreeing = _follow(before, after, guess)
    if agreeing < max(8, len(before.corners) / 3):
        # At a few frames a second, or after a jerk, corners jump further than optical flow reaches.
        for shift in _shifts(before.grey, after.grey):
            other, others_agreeing = _follow(before, after, np.column_stack([np.eye(2), shift * before.scale]))
            if others_agreeing > agreeing:
                motion, agreeing = other, others_agreeing
    return motion if motion and agreeing >= 4 else replace(UNMEASURED, camera=guess)


def _follow(before: View, after: View, guess: np.ndarray) -> tuple[Motion | None, int]:
    expected = (before.corners @ guess[:, :2].T + guess[:, 2] / before.scale).astype(np.float32)
    visible = ((expected >= 0) & (expected < after.grey.shape[::-1])).all(1)
    if visible.sum() < 4:
        return None, 0
    starts = before.corners[visible]
    ends, found, errors = cv2.calcOpticalFlowPyrLK(
        before.grey,
        after.grey,
        starts,
        expected[visible],
        winSize=(11, 11),
        maxLevel=2,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.05),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    good = (found.ravel() == 1) & (errors.ravel() < 20)
    if good.sum() < 4:
        return None, 0
    starts, ends = starts[good] * before.scale, ends.reshape(-1, 2)[good] * before.scale
    camera, agree = cv2.estimateAffinePartial2D(starts, ends, ransacReprojThreshold=1.5 * before.scale, maxIters=200)
    if camera is None or not 0.6 < np.hypot(*camera[:, 0]) < 1.6:
        return None, 0
    return Motion(camera, starts, ends - starts @ camera[:, :2].T - camera[:, 2]), int(agree.sum())


def _shifts(before: np.ndarray, after: np.ndarray) -> list[np.ndarray]:
    """The shift by phase correlation, which knows it only up to a whole picture: so also its aliases."""
    window = _window(*before.shape)
    spectra = [np.fft.rfft2((grey - np.float32(grey.mean())) * window) for grey in (before, after)]
    product = spectra[1] * spectra[0].conj()
    peaks = np.fft.irfft2(product / (np.abs(product) + 1e-6), before.shape)
    (y, x), (height, width) = np.unravel_index(peaks.argmax(), peaks.shape), peaks.shape
    shifts = [np.array([dx, dy]) for dx in (x, x - width) for dy in (y, y - height)]
    return [shift for shift in shifts if (np.abs(shift) < (0.75 * width, 0.75 * height)).all()]


@lru_cache(maxsize=4)
def _window(height: int, width: int) -> np.ndarray:
    """Flat but for its rim, since after a large shift all that two frames share lies near their edges."""
    rows, columns = (np.minimum(1, np.minimum(np.arange(n), np.arange(n)[::-1]) / 8) for n in (height, width))
    return np.outer(rows, columns).astype(np.float32)
