"""A finding in words, and writing them on a picture so that each can be read and belongs plainly to its box."""

import re
from collections.abc import Sequence

import cv2
import numpy as np

from pomoscope.boxes import intersections
from pomoscope.phrases import Language
from pomoscope.phrases.voice import Voice
from pomoscope.records import HEALTHY, Finding
from pomoscope.report.lettering import NO_BREAK, draw_text, line_height, text_width
from pomoscope.report.palette import disease_colour, ink_on, rgb

BREAKS = re.compile(r"(?= )|(?=（)|(?<=，)")  # the catalogue joins words that belong together with a no-break space
SMALLEST_FONT = 0.45
FONT_PER_PIXEL = 1 / 330  # of a box's width, at which a long name just fits


def label(finding: Finding, language: Language = "en") -> str:
    say = Voice(language)
    return say.join(_phrases(finding, say), "clause").replace(NO_BREAK, " ")


def _phrases(finding: Finding, say: Voice, is_brief: bool = False) -> list[str]:
    """What it is, and how bad."""
    name = " + ".join(say.word(name) for name in (finding.disease, finding.second_disease) if name)
    name = ("" if finding.track is None else f"#{finding.track} ") + name + "?" * (is_brief and finding.doubtful)
    remarks = [say.word(finding.organ)] if finding.organ and finding.organ != "leaf" else []
    remarks += [say("labels.doubtful")] * (finding.doubtful and not is_brief)
    severity = [] if finding.grade in (HEALTHY, None) else [say.word(str(finding.grade))]
    own = finding.first_grade, finding.second_grade
    if apart := finding.second_disease and any(own):
        severity = [" + ".join(say.word(grade) if grade else say("labels.ungraded") for grade in own)]
    if finding.area_pct:
        area = f"{finding.area_pct:.{1 if finding.area_pct >= 0.1 else 2}f}%"
        area = say("labels.estimated", area=area) if finding.area_estimated else area
        severity.append(say("labels.in_all", area=area) if apart else area)
    return [say("format.aside", text=name, aside=remarks) if remarks else name, *severity]


def write_labels(
    canvas: np.ndarray, findings: Sequence[Finding], boxes: Sequence[list[int]], language: Language
) -> None:
    """Above each box, or else inside it. A label is left out rather than hide another, a healthy one first."""
    all_boxes, taken = np.reshape(boxes, (-1, 4)), np.zeros((0, 4), int)
    say = Voice(language)
    largest = max(SMALLEST_FONT, max(canvas.shape) / 1700)
    for index in sorted(range(len(findings)), key=lambda index: findings[index].disease == HEALTHY):
        finding, (x0, y0, x1, y1) = findings[index], boxes[index]
        others = np.delete(all_boxes, index, axis=0)
        layouts = _layouts(finding, say, largest, x1 - x0)
        for size, lines in layouts:
            step = line_height(size)
            pad = step // 5
            width, height = max(text_width(line, size) for line in lines) + 2 * pad, step * len(lines) + pad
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
                    draw_text(canvas, line, baseline, size, rgb(ink_on(colour)))
                taken = np.vstack([taken, spot])
                break


def _layouts(finding: Finding, say: Voice, largest: float, width: int) -> list[tuple[float, list[str]]]:
    """Font sizes and lines, best first: on one line, wrapped to the box, and at last the name alone."""
    phrases = _phrases(finding, say)
    size = min(largest, max(SMALLEST_FONT, width * FONT_PER_PIXEL))
    wrapped = [line for text in (phrases[0], say.join(phrases[1:], "clause")) for line in _wrap(text, size, width)]
    layouts = [(size, wrapped), (SMALLEST_FONT, _phrases(finding, say, is_brief=True)[:1])]
    whole = say.join(phrases, "clause")
    return [(size, [whole]), *layouts] if text_width(whole, size) <= 1.5 * width else layouts


def _wrap(text: str, size: float, width: int) -> list[str]:
    lines: list[str] = []
    for word in BREAKS.split(text) if text else ():
        if lines and text_width(lines[-1] + word, size) <= width - 4:
            lines[-1] += word
        else:
            lines.append(word.lstrip(" "))
    return lines
