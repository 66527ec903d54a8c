"""Giving each leaf and fruit one number, also when it leaves the view and comes back."""

from collections.abc import Collection, Sequence

import numpy as np
from msgspec import Struct

from pomoscope.boxes import areas, intersections, iou, match_greedily
from pomoscope.records import Box, Result
from pomoscope.tracking.motion import Motion, View
from pomoscope.tracking.patches import Patch, reach_of
from pomoscope.tracking.places import Places, Recalled
from pomoscope.tracking.visibility import LOST_AFTER_S, REMEMBERED_S, is_missing_for, touches_edge

MIN_MATCH = 0.2
OWN_REACH = 16  # pixels of a view that an organ may move by itself in a frame, in wind or on a belt
LEAST_SIDE = 8  # pixels of a view; smaller boxes would miss each other by the error of the motion alone
LEAST_SHOWN = 0.2  # of a carried box, inside the frame


class _Track(Struct):
    organ: str | None
    cut: bool  # its box was cut by the frame's edge
    seen_s: float
    look: int  # the last that showed it
    sightings: int
    patch: Patch


class Tracker:
    """Leaves stay where they are and the camera moves, so tracks are carried by the picture's own motion.

    Call `advance` for every frame and `commit` for each observed one. Nothing else changes the tracker, so the stored
    lines of a stopped run bring it back to the same state.
    """

    def __init__(self) -> None:
        self._count = self._looks = 0
        self._view: View
        self._recalled: Recalled | None = None
        self.forget()

    def forget(self) -> None:
        """End all tracks, after a break in which the camera may have gone anywhere."""
        self._tracks: dict[int, _Track] = {}
        self._carried: list[int] = []  # those that are not lost
        self._boxes = np.empty((0, 4))
        self._places = Places()

    @property
    def numbers(self) -> Collection[int]:
        """The tracks that may still be seen again."""
        return self._tracks.keys()

    def advance(self, view: View, motion: Motion) -> None:
        self._view, self._recalled = view, None
        self._places.move(motion, view)
        self._boxes = motion.carry(self._boxes)
        reach = reach_of(motion, view)
        for index in np.flatnonzero(areas(self._boxes.clip(0, np.tile(view.size, 2)))).tolist():
            track, expected = self._tracks[self._carried[index]], self._boxes[index]
            found = track.patch.find(view, expected, reach)
            if found is None and track.look == self._looks:
                found = track.patch.find(view, expected, reach + OWN_REACH)
            self._boxes[index] = expected if found is None else found

    def in_view(self, frame: Result) -> dict[int, Box]:
        """Where the organs of the last observed frame are now."""
        boxes = _clipped(self._boxes, frame).round(1)
        shown = areas(boxes) > LEAST_SHOWN * areas(self._boxes)
        rows = zip(self._carried, boxes.tolist(), shown.tolist(), strict=True)
        return {n: tuple(box) for n, box, is_shown in rows if is_shown and self._tracks[n].look == self._looks}

    def match(self, boxes: np.ndarray, organs: Sequence[str | None], frame: Result) -> list[int | None]:
        """The track of each box, or None for a new organ."""
        numbers: list[int | None] = [None] * len(boxes)
        cut = [touches_edge(box, frame) for box in boxes.tolist()]

        least = LEAST_SIDE * self._view.scale

        def assign(expected: dict[int, np.ndarray]) -> None:
            waiting = [number for number in expected if number not in numbers]
            free = [index for index, number in enumerate(numbers) if number is None]
            if waiting and free:
                tracks = [self._tracks[number] for number in waiting]
                places = _clipped(np.array([expected[number] for number in waiting]), frame)
                is_cut = [touches_edge(box, frame) for box in places.tolist()] | np.array([t.cut for t in tracks])
                scores = _overlaps(
                    _grown(places, least), _grown(boxes[free], least), is_cut[:, None] | np.array(cut)[free]
                )
                scores *= [[1 if track.organ == organs[index] else 0.6 for index in free] for track in tracks]
                scores *= np.array([1 if track.look == self._looks else 0.8 for track in tracks])[:, None]
                for row, column in match_greedily(scores, MIN_MATCH).items():
                    numbers[free[column]] = waiting[row]

        carried = dict(zip(self._carried, self._boxes, strict=True))
        assign({number: box for number, box in carried.items() if self._tracks[number].sightings > 1})
        if None in numbers:
            # What was seen once may be the first glimpse of an organ that is coming back, so that one has first claim.
            recalled = self._recall().boxes
            assign({number: box for number, box in recalled.items() if self._tracks[number].sightings > 1})
            assign(carried)
            assign(recalled)
        return numbers

    def commit(self, frame: Result) -> None:
        """Take in the findings of an observed frame, and number those that have no track."""
        now_s, boxes = frame.time_s or 0, dict(zip(self._carried, self._boxes, strict=True))
        is_back = any(finding.track in self._tracks and finding.track not in boxes for finding in frame.findings)
        if is_back and (position := self._recall().position) is not None:
            self._places.position = position
        self._looks += 1
        seen = {}
        for finding in frame.findings:
            number = finding.track = finding.track or self._count + 1
            self._count = max(self._count, number)
            sightings = self._tracks[number].sightings if number in self._tracks else 0
            cut = touches_edge(finding.box, frame)
            seen[number] = Patch(self._view, np.array(finding.box, float))
            self._tracks[number] = _Track(finding.organ, cut, now_s, self._looks, sightings + 1, seen[number])
        self._places.remember(self._view, now_s, seen)

        def is_missing(track: _Track, limit_s: float) -> bool:
            return is_missing_for(limit_s, now_s - track.seen_s, self._looks - track.look)

        boxes |= {number: patch.box for number, patch in seen.items()}
        boxes = {n: box for n, box in boxes.items() if not is_missing(self._tracks[n], LOST_AFTER_S)}
        self._carried, self._boxes = list(boxes), np.reshape(list(boxes.values()), (-1, 4))
        self._tracks = {n: track for n, track in self._tracks.items() if not is_missing(track, REMEMBERED_S)}

    def _recall(self) -> Recalled:
        if self._recalled is None:
            self._recalled = self._places.recall(self._view, self._tracks)
        return self._recalled


def _clipped(boxes: np.ndarray, frame: Result) -> np.ndarray:
    return boxes.clip(0, np.array([frame.width, frame.height] * 2))


def _grown(boxes: np.ndarray, least_side: float) -> np.ndarray:
    """Boxes without area, which are outside the frame, stay so."""
    sides = boxes[:, 2:] - boxes[:, :2]
    margins = (least_side - sides).clip(0) / 2 * (areas(boxes) > 0)[:, None]
    return boxes + np.hstack([-margins, margins])


def _overlaps(expected: np.ndarray, boxes: np.ndarray, cut: np.ndarray) -> np.ndarray:
    # A leaf that enters or leaves shows a sliver in one frame and much more in the next.
    within = intersections(expected, boxes) / np.minimum(areas(expected)[:, None], areas(boxes)).clip(1)
    return np.maximum(iou(expected, boxes), 0.4 * within * cut)
