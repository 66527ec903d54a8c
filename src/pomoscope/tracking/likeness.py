"""Telling which track a box belongs to by its shape and pixels, where the motion leaves that open.

Near and far leaves pass at different speeds, so a track that was carried far may lie on its neighbour.
"""

from collections.abc import Sequence

import numpy as np

from pomoscope.boxes import areas
from pomoscope.tracking.motion import View
from pomoscope.tracking.patches import Patch
from pomoscope.tracking.visibility import EDGE

SAME_SHAPE = 0.65  # the IoU of two boxes of one organ, when one is laid on the other
REACH = np.array([3, 3])  # pixels of a view, by which the detector's boxes wobble


def differences(
    patches: Sequence[Patch], expected: np.ndarray, slack: np.ndarray, boxes: np.ndarray, view: View
) -> np.ndarray:
    """For each patch of a whole organ and each box, as `Patch.compare` has it. Infinite if it cannot be that organ.

    An organ is within its `slack` of its `expected` centre.
    """
    sides = np.array([patch.box[2:] - patch.box[:2] for patch in patches])[:, None]
    laid = _laid_on(boxes, sides, view.size)
    shown = laid.clip(0, np.tile(view.size, 2))
    shared = (np.minimum(shown[..., 2:], boxes[:, 2:]) - np.maximum(shown[..., :2], boxes[:, :2])).clip(0).prod(2)
    is_same_shape = shared > SAME_SHAPE * ((shown[..., 2:] - shown[..., :2]).prod(2) + areas(boxes) - shared)
    is_near = (np.abs(laid[..., :2] + sides / 2 - expected[:, None]) <= slack[:, None]).all(2)
    found = np.full(is_near.shape, np.inf)
    for row, column in np.argwhere(is_same_shape & is_near).tolist():
        if compared := patches[row].compare(view, laid[row, column], REACH):
            found[row, column] = compared[0]
    return found


def _laid_on(boxes: np.ndarray, sides: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Boxes of the given sides, centred on `boxes`. Where the frame cuts one of those, they share its other edge."""
    starts, ends = boxes[:, :2], boxes[:, 2:]
    corners = np.where(ends > (1 - EDGE) * size, starts, (starts + ends - sides) / 2)
    corners = np.where(starts < EDGE * size, ends - sides, corners)
    return np.concatenate([corners, corners + sides], axis=2)
