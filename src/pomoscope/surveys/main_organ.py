"""The one leaf or fruit that a photo was taken of."""

import math

from pomoscope.boxes import area_of
from pomoscope.records import UNKNOWN, Finding, Result

# In a close-up one box fills this much of the photo, and no other has half its area.
CLOSE_UP_SHARE = 0.15


def main_finding(result: Result, findings: list[Finding]) -> list[Finding]:
    """The largest, with a box in a corner counting a quarter. Its verdict has no say, so it may be `unknown`."""

    def prominence(finding: Finding) -> float:
        x0, y0, x1, y1 = finding.box
        size = area_of(finding.box)
        if not (result.width and result.height):
            return size
        off_centre = math.hypot((x0 + x1) / result.width - 1, (y0 + y1) / result.height - 1) / math.sqrt(2)
        return size * (1 - 0.75 * off_centre)

    return [max(findings, key=prominence)] if findings else []


def behind_main(result: Result, findings: list[Finding]) -> int:
    """How many judged organs a close-up shows beside its main one; 0 for any other picture."""
    if len(findings) < 2 or result.frame is not None or not (result.width and result.height):
        return 0
    *others, main = sorted(area_of(finding.box) for finding in findings if finding.disease != UNKNOWN) or [0]
    return len(others) if main >= max(CLOSE_UP_SHARE * result.width * result.height, 2 * max(others, default=0)) else 0
