"""Giving each leaf and fruit one number, also when it leaves the view and comes back."""

from collections.abc import Collection, Sequence

import numpy as np

from pomoscope.boxes import areas
from pomoscope.records import UNKNOWN, Box, Result
from pomoscope.tracking.matching import Matching, Track, clipped
from pomoscope.tracking.motion import Motion, View
from pomoscope.tracking.patches import Patch, reach_of
from pomoscope.tracking.places import Places, Recalled
from pomoscope.tracking.visibility import LOST_AFTER_S, REMEMBERED_S, is_missing_for, touches_edge

OWN_REACH = 16  # pixels of a view that an organ may move by itself in a frame, in wind or on a belt
LEAST_SHOWN = 0.2  # of a carried box, inside the frame
SURE_MATCH = 0.75  # an overlap that needs no comparison of looks
# Differences in look. The second is enough for an organ that should be in view and has found no other box.
ALIKE, NOT_UNLIKE = 0.5, 1.5
SURE_BOX = 0.5  # a weaker box without a verdict may hold half an organ, or two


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
        self._tracks: dict[int, Track] = {}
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
        boxes = clipped(self._boxes, frame).round(1)
        shown = areas(boxes) > LEAST_SHOWN * areas(self._boxes)
        rows = zip(self._carried, boxes.tolist(), shown.tolist(), strict=True)
        return {n: tuple(box) for n, box, is_shown in rows if is_shown and self._tracks[n].look == self._looks}

    def match(self, boxes: np.ndarray, organs: Sequence[str | None], frame: Result) -> list[int | None]:
        """The track of each box, or None for a new organ. The surest kind of evidence has first choice."""
        matching = Matching(self._tracks, self._looks, boxes, organs, frame, self._view)
        carried = dict(zip(self._carried, self._boxes, strict=True))
        # What was seen once may be the first glimpse of an organ that is coming back, so that one has first claim.
        known = {number: box for number, box in carried.items() if self._tracks[number].sightings > 1}
        matching.by_overlap({number: box for number, box in known.items() if self._tracks[number].whole}, SURE_MATCH)
        matching.by_look(self._tracks, self._places, ALIKE)
        matching.by_overlap(known)
        if None in matching.numbers:
            recalled = self._recall().boxes
            matching.by_overlap({n: box for n, box in recalled.items() if self._tracks[n].sightings > 1})
            matching.by_overlap(carried)
            matching.by_overlap(recalled)
            matching.by_look(self.in_view(frame), self._places, NOT_UNLIKE)
        return matching.numbers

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
            before = self._tracks.get(number)
            cut = touches_edge(finding.box, frame)
            seen[number] = Patch(self._view, np.array(finding.box, float))
            sightings, whole = (before.sightings, before.whole) if before else (0, None)
            if not cut and (finding.disease != UNKNOWN or finding.confidence >= SURE_BOX):
                whole = seen[number]
            centre = np.reshape(finding.box, (2, 2)).mean(0) - self._places.position
            self._tracks[number] = Track(
                finding.organ, cut, now_s, self._looks, sightings + 1, seen[number], whole, centre, self._places.travel
            )
        self._places.remember(self._view, now_s, seen)

        def is_missing(track: Track, limit_s: float) -> bool:
            return is_missing_for(limit_s, now_s - track.seen_s, self._looks - track.look)

        boxes |= {number: patch.box for number, patch in seen.items()}
        boxes = {n: box for n, box in boxes.items() if not is_missing(self._tracks[n], LOST_AFTER_S)}
        self._carried, self._boxes = list(boxes), np.reshape(list(boxes.values()), (-1, 4))
        self._tracks = {n: track for n, track in self._tracks.items() if not is_missing(track, REMEMBERED_S)}

    def _recall(self) -> Recalled:
        if self._recalled is None:
            self._recalled = self._places.recall(self._view, self._tracks)
        return self._recalled
