"""Giving each leaf and fruit one number for as long as it is in view."""

import numpy as np
from msgspec import Struct

from pomoscope.boxes import areas, intersections, iou, match_greedily
from pomoscope.records import Result
from pomoscope.tracking.motion import STILL, View, measure_motion
from pomoscope.tracking.visibility import is_lost, touches_edge

MIN_MATCH = 0.2


class _Track(Struct):
    number: int
    organ: str | None
    cut: bool  # its box was cut by the frame's edge
    seen_s: float
    missed: int = 0


class Tracker:
    """Leaves stay where they are and the camera moves, so tracks are carried by the picture's own motion."""

    def __init__(self) -> None:
        self._count = 0
        self.forget()

    def forget(self) -> None:
        """End all tracks, after a break in which the camera may have gone anywhere."""
        self._tracks: list[_Track] = []
        self._boxes = np.empty((0, 4))
        self._view: View | None = None
        self._camera = STILL

    def update(self, frame: Result, view: View) -> None:
        """Set `track` in each finding of the next frame."""
        if self._view and self._tracks:
            motion = measure_motion(self._view, view, self._camera)
            self._boxes, self._camera = motion.carry(self._boxes), motion.camera
        self._view = view
        now_s = frame.time_s or 0
        seen = [_Track(0, finding.organ, touches_edge(finding, frame), now_s) for finding in frame.findings]
        boxes = np.array([finding.box for finding in frame.findings]).reshape(-1, 4)

        matched = self._match(seen, boxes, frame) if seen and self._tracks else set()
        for track, finding in zip(seen, frame.findings, strict=True):
            if not track.number:
                self._count = track.number = self._count + 1
            finding.track = track.number
        waiting = []
        for index, track in enumerate(self._tracks):
            track.missed += 1
            if index not in matched and not is_lost(now_s - track.seen_s, track.missed):
                waiting.append(index)
        self._tracks = seen + [self._tracks[index] for index in waiting]
        self._boxes = np.vstack([boxes, self._boxes[waiting]])

    def _match(self, seen: list[_Track], boxes: np.ndarray, frame: Result) -> set[int]:
        """Pass numbers on to `seen`, best pairs first, and return the positions of the tracks that did."""
        expected = self._boxes.clip(0, np.array([frame.width, frame.height] * 2))
        scores = iou(expected, boxes)
        # A leaf that enters or leaves shows a sliver in one frame and much more in the next.
        within = intersections(expected, boxes) / np.minimum(areas(expected)[:, None], areas(boxes)).clip(1)
        cut = np.array([track.cut for track in self._tracks])[:, None] | [track.cut for track in seen]
        scores = np.maximum(scores, 0.4 * within * cut)
        scores *= [[1 if old.organ == new.organ else 0.6 for new in seen] for old in self._tracks]
        scores *= np.array([0.8 if track.missed else 1 for track in self._tracks])[:, None]
        pairs = match_greedily(scores, MIN_MATCH)
        for old, new in pairs.items():
            seen[new].number = self._tracks[old].number
        return set(pairs)
