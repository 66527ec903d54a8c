"""Finding an organ by its own pixels. On a smooth leaf, optical flow finds no corners and follows the backdrop."""

import cv2
import numpy as np

from pomoscope.tracking.motion import Motion, View

MIDDLE = 0.7  # of each side of a box, whose corners show what lies behind the organ
USUAL_PIXELS = 10  # a smaller box, such as a lesion's, is followed with what lies around it
LEAST_PIXELS = 3
# The same organ differs by less than this many levels and its own contrast; another organ, by twice its contrast.
NOISE = 14
# An organ is looked for this many pixels of a view from where the flow puts it, and further the more the picture moved.
LEAST_REACH, MOST_REACH, PARALLAX = 2, 40, 2.0


class Patch:
    """The middle of a box in one view."""

    def __init__(self, view: View, box: np.ndarray) -> None:
        self.box = box
        x0, y0, x1, y1 = (box / view.scale).tolist()
        x, y = (x0 + x1) / 2, (y0 + y1) / 2
        across, down = (max(MIDDLE * side, USUAL_PIXELS) / 2 for side in (x1 - x0, y1 - y0))
        left, top = max(0, round(x - across)), max(0, round(y - down))
        self._pixels = view.colour[top : round(y + down), left : round(x + across)].copy()
        self._limit = NOISE**2 + (float((cv2.meanStdDev(self._pixels)[1] ** 2).mean()) if self._pixels.size else 0)
        self._offset = left - x, top - y

    def find(self, view: View, expected: np.ndarray, reach: np.ndarray) -> np.ndarray | None:
        """The `expected` box, moved by up to `reach` to where the patch is. None if another thing is there."""
        difference, found = self.compare(view, expected, reach) or (0, expected)
        return found if difference <= 1 else None

    def compare(self, view: View, expected: np.ndarray, reach: np.ndarray) -> tuple[float, np.ndarray] | None:
        """The least difference within `reach`, where 1 is the most for the same organ, and the box there."""
        x0, y0, x1, y1 = (expected / view.scale).tolist()
        x, y = (x0 + x1) / 2 + self._offset[0], (y0 + y1) / 2 + self._offset[1]
        (height, width), left, top = view.grey.shape, round(x), round(y)
        visible = self._pixels[max(0, -top) : max(0, height - top), max(0, -left) : max(0, width - left)]
        if min(visible.shape[:2]) < LEAST_PIXELS:
            return None  # a sliver has no look of its own
        across, down = reach.tolist()
        from_x, from_y = max(0, left - across), max(0, top - down)
        window = view.colour[
            from_y : max(0, top) + visible.shape[0] + down, from_x : max(0, left) + visible.shape[1] + across
        ]
        least, _, (at_x, at_y), _ = cv2.minMaxLoc(cv2.matchTemplate(window, visible, cv2.TM_SQDIFF))
        shift = from_x + at_x + min(0, left) - x, from_y + at_y + min(0, top) - y
        return least / (self._limit * visible.size), expected + np.array(shift * 2) * view.scale


def reach_of(motion: Motion, view: View) -> np.ndarray:
    """Across and down. Parallax lies along the motion, and a search in other directions would find other things."""
    moved = np.abs(motion.shift_at(view.size / 2)) / view.scale
    return np.minimum(LEAST_REACH + np.rint(PARALLAX * moved).astype(int), MOST_REACH)
