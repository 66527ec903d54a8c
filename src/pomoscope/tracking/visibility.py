"""When an organ has left the view, wholly or in part."""

from pomoscope.records import Finding, Result

# A track ends once it has been missing for both this long and this many frames.
LOST_AFTER_S = 3.0
LOST_AFTER_FRAMES = 3


def is_lost(seconds_missing: float, frames_missing: int) -> bool:
    return seconds_missing > LOST_AFTER_S and frames_missing > LOST_AFTER_FRAMES


def touches_edge(finding: Finding, frame: Result) -> bool:
    x0, y0, x1, y1 = finding.box
    width, height = frame.width or 1, frame.height or 1
    return min(x0 / width, y0 / height, 1 - x1 / width, 1 - y1 / height) < 0.015
