"""A finding in words, and writing them on a picture so that each can be read and belongs plainly to its box."""

import re
from collections.abc import Sequence

import cv2
import numpy as np

from pomoscope.boxes import intersections
from pomoscope.records import HEALTHY, Finding
from pomoscope.report.palette import disease_colour, ink_on, rgb

FONT = cv2.FONT_HERSHEY_SIMPLEX
SMALLEST_FONT = 0.45
FONT_PER_PIXEL = 1 / 330  # of a box's width, at which a long name just fits


def label(finding: Finding) -> str:
    return ", ".join(_phrases(finding))


def _phrases(finding: Finding) -> list[str]:
    """What it is, and how bad."""
    name = " + ".join(name for name in (finding.disease, finding.second_disease) if name).replace("_", " ")
    remarks = [finding.organ] if finding.organ and finding.organ != "leaf" else []
    remarks += ["doubtful"] * finding.doubtful
    name = ("" if finding.track is None else f"#{finding.track} ") + name
    severity = [] if finding.grade in (HEALTHY, None) else [str(finding.grade)]
    apart = finding.second_disease and (finding.first_grade or finding.second_grade)
    if apart:
        severity = [f"{finding.first_grade or 'not graded'} + {finding.second_grade or 'not graded'}"]
    if finding.area_pct:
        severity.append(f"{'est. ' * finding.area_estimated}{_percent(finding.area_pct)}{' in all' if apart else ''}")
    return [f"{name} ({', '.join(remarks)})" if remarks else name, *severity]


def _percent(area_pct: float) -> str:
    return f"{area_pct:.{1 if area_pct >= 0.1 else 2}f}%"


def write_labels(canvas: np.ndarray, findings: Sequence[Finding], boxes: Sequence[list[int]]) -> None:
    """Above each box, or else inside it. A label is left out rather than hide another, a healthy one first."""
    all_boxes, taken = np.reshape(boxes, (-1, 4)), np.zeros((0, 4), int)
    largest = max(SMALLEST_FONT, max(canvas.shape) / 1700)
    for index in sorted(range(len(findings)), key=lambda index: findings[index].disease == HEALTHY):
        finding, (x0, y0, x1, y1) = findings[index], boxes[index]
        others = np.delete(all_boxes, index, axis=0)
        layouts = _layouts(_phrases(finding), largest, x1 - x0)
        for size, lines in layouts:
            step = round(1.55 * _measure("A", size)[1])
            pad = step // 5
            width, height = max(_measure(line, size)[0] for line in lines) + 2 * pad, step * len(lines) + pad
            left = max(0, min(x0 - 1, canvas.shape[1] - width))
            spots = np.array([(left, top, left + width, top + height) for top in (y0 - height, y0, y1 - height)])
            free = (spots[:, 1] >= 0) & ~intersections(spots, taken).any(axis=1)
            # Outside its own box, a label must not lie on a neighbour's.
            free &= ~intersections(spots, others).any(axis=1) | ((spots[:, 1] >= y0) & (width <= x1 - x0 + 2 * pad))
            if not free.any() and (size, lines) == layouts[-1]:
                free = (spots[:, 1] >= y0) & ~intersections(spots, taken).any(axis=1)
            if free.any():
                spot = spots[free.argmax()].tolist()
                colour = disease_colour(finding.disease)
                cv2.rectangle(canvas, spot[:2], (spot[2] - 1, spot[3] - 1), rgb(colour), cv2.FILLED)
                for row, line in enumerate(lines, 1):
                    baseline = left + pad, spot[1] + row * step - pad
                    cv2.putText(canvas, line, baseline, FONT, size, rgb(ink_on(colour)), 1, cv2.LINE_AA)
                taken = np.vstack([taken, spot])
                break


def _layouts(phrases: list[str], largest: float, width: int) -> list[tuple[float, list[str]]]:
    """Font sizes and lines, best first: on one line, wrapped to the box, and at last the name alone."""
    size = min(largest, max(SMALLEST_FONT, width * FONT_PER_PIXEL))
    wrapped = [line for text in (phrases[0], ", ".join(phrases[1:])) for line in _wrap(text, size, width)]
    layouts = [(size, wrapped), (SMALLEST_FONT, [phrases[0].replace(" (doubtful)", "?")])]
    whole = ", ".join(phrases)
    return [(size, [whole]), *layouts] if _measure(whole, size)[0] <= 1.5 * width else layouts


def _wrap(text: str, size: float, width: int) -> list[str]:
    lines: list[str] = []
    for word in re.split(r"(?<!est\.) (?!in all|all$)", text) if text else ():
        if lines and _measure(f"{lines[-1]} {word}", size)[0] <= width - 4:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


def _measure(text: str, size: float) -> Sequence[int]:
    return cv2.getTextSize(text, FONT, size, 1)[0]
