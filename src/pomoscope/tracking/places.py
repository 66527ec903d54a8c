"""Knowing an organ again when the camera comes back to it.

The summed motion says which earlier views lie near. Optical flow from such a view says where its organs are now, free
of the sum's drift, and each organ's own pixels say whether it is the same one.
"""

from collections import deque
from collections.abc import Collection

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from pomoscope.tracking.motion import Motion, View, measure_motion
from pomoscope.tracking.patches import Patch, reach_of
from pomoscope.tracking.visibility import REMEMBERED_S

# Distances are shares of the frame's width and height.
APART, APART_S = 0.04, 0.4  # a view that is nearer to the last one in both is not kept
NEAR = 0.6
MOST_COMPARED = 5


class _Place(Struct):
    view: View
    position: np.ndarray
    time_s: float
    patches: dict[int, Patch]  # by track


class Recalled(Struct):
    boxes: dict[int, np.ndarray] = {}  # where each recognised track is now
    position: np.ndarray | None = None  # as the nearest view has it


class Places:
    def __init__(self) -> None:
        self.position = np.zeros(2)  # how far the picture has moved, in its pixels
        self.travel = np.zeros(2)  # the same, with the ways there and back added up
        self._places: deque[_Place] = deque()

    def move(self, motion: Motion, view: View) -> None:
        shift = motion.shift_at(view.size / 2)
        self.position, self.travel = self.position + shift, self.travel + np.abs(shift)

    def remember(self, view: View, time_s: float, patches: dict[int, Patch]) -> None:
        places = self._places
        while places and time_s - places[0].time_s > REMEMBERED_S:
            places.popleft()
        if not places or time_s - places[-1].time_s >= APART_S or self._distance(places[-1], view) >= APART:
            places.append(_Place(replace(view, colour=np.empty(0)), self.position, time_s, patches))

    def recall(self, view: View, wanted: Collection[int]) -> Recalled:
        """Look for each of the `wanted` tracks from the nearest view that showed it."""
        recalled, waiting, compared = Recalled(), set(wanted), 0
        distances = [self._distance(place, view) for place in self._places]
        for index in np.argsort(distances, kind="stable").tolist():
            place = self._places[index]
            if distances[index] > NEAR or compared == MOST_COMPARED:
                break
            if not (numbers := sorted(waiting & place.patches.keys())):
                continue
            compared += 1
            motion = measure_motion(place.view, view, np.column_stack([np.eye(2), self.position - place.position]))
            if not motion.measured:
                continue
            expected, reach = motion.carry(np.array([place.patches[n].box for n in numbers])), reach_of(motion, view)
            for number, box in zip(numbers, expected, strict=True):
                if (found := place.patches[number].find(view, box, reach)) is not None:
                    recalled.boxes[number] = found
                    waiting.remove(number)
            if recalled.boxes and recalled.position is None:
                recalled.position = place.position + motion.shift_at(view.size / 2)
        return recalled

    def _distance(self, place: _Place, view: View) -> float:
        return max(map(abs, ((self.position - place.position) / view.size).tolist()))
