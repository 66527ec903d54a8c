"""The one leaf or fruit that a photo was taken of."""

import math

from pomoscope.records import Finding, Result


def main_finding(result: Result, findings: list[Finding]) -> list[Finding]:
    """The largest, with a box in a corner counting a quarter. Its verdict has no say, so it may be `unknown`."""

    def prominence(finding: Finding) -> float:
        x0, y0, x1, y1 = finding.box
        size = (x1 - x0) * (y1 - y0)
        if not (result.width and result.height):
            return size
        off_centre = math.hypot((x0 + x1) / result.width - 1, (y0 + y1) / result.height - 1) / math.sqrt(2)
        return size * (1 - 0.75 * off_centre)

    return [max(findings, key=prominence)] if findings else []
