"""Pairing the boxes of one frame with tracks."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from msgspec import Struct

from pomoscope.boxes import areas, intersections, iou, match_greedily
from pomoscope.records import Result
from pomoscope.tracking.likeness import differences
from pomoscope.tracking.motion import View
from pomoscope.tracking.patches import Patch
from pomoscope.tracking.places import Places
from pomoscope.tracking.visibility import touches_edge

MIN_MATCH = 0.2
LEAST_SIDE = 8  # pixels of a view; smaller boxes would miss each other by the error of the motion alone
# A near organ strays from where the picture's motion puts it by this many times that motion, within these shares of the
# frame.
DRIFT, LEAST_DRIFT, MOST_DRIFT = 1.5, 0.03, 0.3


class Track(Struct):
    """As it was last seen."""

    organ: str | None
    cut: bool  # its box was cut by the frame's edge
    seen_s: float
    look: int
    sightings: int
    patch: Patch
    whole: Patch | None  # of its last view that showed all of it
    centre: np.ndarray  # less the picture's position
    travel: np.ndarray  # the picture's


class Matching:
    """Each step numbers some of the boxes that are still free, with tracks that are still free."""

    def __init__(
        self,
        tracks: Mapping[int, Track],
        look: int,
        boxes: np.ndarray,
        organs: Sequence[str | None],
        frame: Result,
        view: View,
    ) -> None:
        """`look` is the last before this frame."""
        self._tracks, self._look, self._frame, self._view = tracks, look, frame, view
        self._boxes, self._organs = boxes, organs
        self._cut = np.array([touches_edge(box, frame) for box in boxes.tolist()], bool)
        self.numbers: list[int | None] = [None] * len(boxes)

    def by_overlap(self, expected: Mapping[int, np.ndarray], least: float = MIN_MATCH) -> None:
        waiting, free = self._open(expected)
        if not (waiting and free):
            return
        tracks, side = [self._tracks[number] for number in waiting], LEAST_SIDE * self._view.scale
        places = clipped(np.array([expected[number] for number in waiting]), self._frame)
        is_cut = [touches_edge(box, self._frame) for box in places.tolist()] | np.array([t.cut for t in tracks])
        scores = _overlaps(_grown(places, side), _grown(self._boxes[free], side), is_cut[:, None] | self._cut[free])
        scores *= [[1 if track.organ == self._organs[index] else 0.6 for index in free] for track in tracks]
        scores *= np.array([1 if track.look == self._look else 0.8 for track in tracks])[:, None]
        self._pair(waiting, free, scores, least)

    def by_look(self, among: Collection[int], places: Places, most: float) -> None:
        """With a track that could be there, and whose look differs by at most `most`."""
        patches = {number: whole for number in among if (whole := self._tracks[number].whole)}
        waiting, free = self._open(patches)
        if not (waiting and free):
            return
        tracks, size = [self._tracks[number] for number in waiting], self._view.size
        expected = np.array([track.centre for track in tracks]) + places.position
        travel = places.travel - np.array([track.travel for track in tracks])
        slack = np.minimum(LEAST_DRIFT * size + DRIFT * travel, MOST_DRIFT * size)
        found = differences([patches[n] for n in waiting], expected, slack, self._boxes[free], self._view)
        # Of organs that look the same, such as fruit on a belt, the nearer is the likelier.
        centres = (self._boxes[free, :2] + self._boxes[free, 2:]) / 2
        apart = np.linalg.norm((expected[:, None] - centres) / size.max(), axis=2)
        self._pair(waiting, free, np.where(found <= most, -found - apart, -np.inf), -1e9)

    def _open(self, among: Collection[int]) -> tuple[list[int], list[int]]:
        taken = set(self.numbers)
        return [n for n in among if n not in taken], [index for index, n in enumerate(self.numbers) if n is None]

    def _pair(self, waiting: list[int], free: list[int], scores: np.ndarray, least: float) -> None:
        for row, column in match_greedily(scores, least).items():
            self.numbers[free[column]] = waiting[row]


def clipped(boxes: np.ndarray, frame: Result) -> np.ndarray:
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
