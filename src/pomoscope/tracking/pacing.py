"""Choosing the frames that the detector sees.

The choice rests on the pictures alone, so it can run ahead of the networks.
"""

import cv2
import numpy as np
from msgspec import Struct

from pomoscope.media.frames import Frame
from pomoscope.media.lighting import unassessable
from pomoscope.records import Unassessed
from pomoscope.tracking.motion import LONGEST, UNMEASURED, Motion, View, measure_motion, view_of
from pomoscope.tracking.visibility import TIME_LAPSE_GAP_S

NEW_SCENE = 0.12  # of the frame's width or height, so that a passing leaf is seen about eight times
LONGEST_GAP_S = 0.5
# In front of a fixed camera it is the scene that changes, as on a sorting belt.
FIXED_TRAVEL = 0.003
CHANGE_GAP_S, CHANGED_LEVELS, CHANGED_SHARE = 0.09, 25, 0.003


class Glance(Struct):
    """What is known of a frame before any network has seen it."""

    view: View
    motion: Motion  # since the frame before
    unassessed: Unassessed | None
    observed: bool


class Pacer:
    """Takes the frames of one source in order."""

    def __init__(self, every_frame: bool = False) -> None:
        self._every_frame = every_frame
        self._last: Glance | None = None
        self._last_s = self._observed_s = self._usual_sharpness = 0.0
        self._observed_grey = np.empty(0)
        self._travel = np.zeros((2, 2))

    def __call__(self, frame: Frame, observed: bool | None = None) -> Glance:
        """`observed` is what an earlier run chose for this frame."""
        small, last = frame.photo(LONGEST), self._last
        view = view_of(small.pixels, small.width)
        motion = measure_motion(last.view, view, last.motion.camera) if last else UNMEASURED
        glance = Glance(view, motion, unassessable(small.pixels), observed=True)
        if last and motion.measured:
            # Near leaves pass faster than most of the picture. Shake cancels out in the sum.
            ranked = np.sort(motion.flow, axis=0)
            step = ranked[[len(ranked) // 10, -1 - len(ranked) // 10]] / frame.size
            self._travel += step
            is_sparse = frame.time_s - self._last_s >= TIME_LAPSE_GAP_S
            is_blind = glance.unassessed or last.unassessed
            glance.observed = bool(
                self._every_frame or frame.last or is_sparse or is_blind or self._is_due(view, frame, step)
            )
        if observed is not None:
            glance.observed = observed
        if glance.observed:
            self._observed_s, self._observed_grey, self._travel = frame.time_s, view.grey, np.zeros((2, 2))
        self._usual_sharpness += (view.sharpness - self._usual_sharpness) * (0.2 if last else 1)
        self._last, self._last_s = glance, frame.time_s
        return glance

    def _is_due(self, view: View, frame: Frame, step: np.ndarray) -> bool:
        travel, waited_s = np.abs(self._travel), frame.time_s - self._observed_s
        if travel.min(0).max() < FIXED_TRAVEL and waited_s >= CHANGE_GAP_S and self._has_changed(view):
            return True
        # A sharp frame is taken a little early, and a blurred one is passed over if the next may do.
        appeal = np.clip((view.sharpness / max(self._usual_sharpness, 1e-6)) ** 3, 0.7, 1.3)
        by_next_frame = np.abs(self._travel + step).max()
        return bool(max(by_next_frame / NEW_SCENE, waited_s / LONGEST_GAP_S) * appeal >= 1)

    def _has_changed(self, view: View) -> bool:
        before, after = (cv2.blur(grey, (7, 7)) for grey in (self._observed_grey, view.grey))
        return bool(np.mean(cv2.absdiff(before, after) > CHANGED_LEVELS) > CHANGED_SHARE)
