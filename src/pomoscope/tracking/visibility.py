"""When an organ has left the view, wholly or in part."""

from pomoscope.records import Box, Result

# A track is lost once it has been missing for both this long and this many observed frames.
LOST_AFTER_S = 3.0
LOST_AFTER_LOOKS = 3
REMEMBERED_S = 60.0  # a lost organ that comes back within this time gets its number again
TIME_LAPSE_GAP_S = 0.25  # with frames this far apart, one may be all that a leaf gets
EDGE = 0.015  # of the frame's side; a box that comes this near to the edge may be cut by it
CUT_WEIGHT = 0.2  # of a view that the frame's edge cuts, since it may hide lesions


def is_missing_for(limit_s: float, seconds_missing: float, looks_missing: int) -> bool:
    return seconds_missing > limit_s and looks_missing > LOST_AFTER_LOOKS


def touches_edge(box: Box, frame: Result) -> bool:
    x0, y0, x1, y1 = box
    width, height = frame.width or 1, frame.height or 1
    return min(x0 / width, y0 / height, 1 - x1 / width, 1 - y1 / height) < EDGE
