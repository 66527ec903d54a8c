"""The second stage at work: from the detector's boxes to diseases, masks and diseased area."""

from collections.abc import Sequence

import cv2
import numpy as np

from pomoscope.boxes import Detections, areas, intersections
from pomoscope.card import ExaminerCard, Viewing
from pomoscope.inference.backend import Backend
from pomoscope.inference.detector import PAD
from pomoscope.inference.look import Look
from pomoscope.inference.severity import measure
from pomoscope.inference.verdicts import judge
from pomoscope.media.masks import fill_rings, move_rings
from pomoscope.media.resizing import resize
from pomoscope.records import UNKNOWN, Box, Category, Finding


class Examiner:
    """Safe to call from several threads."""

    def __init__(self, card: ExaminerCard, backend: Backend, least_score: float = 0) -> None:
        """A box that scores below `least_score` may well be bark or a bush, and stays `unknown`."""
        self.card, self.backend, self.least_score = card, backend, least_score

    def __call__(
        self, pixels: np.ndarray, found: Detections, organs: Sequence[Category]
    ) -> list[tuple[Finding, float]]:
        """A finding for each organ, in the coordinates of `pixels` and without its grade, and its box's score."""
        findings: list[tuple[Finding, float]] = []
        viewing = self.card.viewing
        shrink = viewing.overlap_side / max(pixels.shape)
        taken = np.zeros((viewing.overlap_side,) * 2, bool)  # by the outlines of stronger findings
        sure = found.boxes[found.scores >= self.least_score]
        for box, score, index in zip(found.boxes, found.scores.tolist(), found.categories, strict=True):
            finding = Finding(organ=organs[index].organ, disease=UNKNOWN, confidence=score, box=tuple(box.tolist()))
            if score < self.least_score:
                smaller = np.minimum(areas(sure), areas(box[None]))
                if (intersections(box[None], sure)[0] > viewing.nested * smaller).any():
                    continue  # a part of a surer organ, or a group that holds one
            elif can_judge(finding.box, viewing):
                self._describe(finding, self.look(pixels, finding.box))
            if finding.outline:
                mask = fill_rings(move_rings(finding.outline, (shrink, shrink)), taken.shape)
                if np.count_nonzero(mask & taken) > viewing.same_organ * np.count_nonzero(mask):
                    continue
                taken |= mask
            findings.append((finding, score))
        return findings

    def look(self, pixels: np.ndarray, box: Box) -> Look:
        """The box is stretched to a square, so the organ meant is always the one that fills the crop."""
        (height, width), margin = pixels.shape[:2], self.card.viewing.margin
        across, down = (box[2] - box[0]) * margin, (box[3] - box[1]) * margin
        x0, y0 = int(np.floor(box[0] - across)), int(np.floor(box[1] - down))
        x1, y1 = int(np.ceil(box[2] + across)), int(np.ceil(box[3] + down))
        crop = pixels[max(y0, 0) : y1, max(x0, 0) : x1]
        outside = [max(gap, 0) for gap in (-y0, y1 - height, -x0, x1 - width)]
        if any(outside):
            crop = cv2.copyMakeBorder(crop, *outside, cv2.BORDER_CONSTANT, value=(PAD, PAD, PAD))
        outputs = self.backend(np.ascontiguousarray(resize(crop, self.card.imgsz, self.card.imgsz))[None])
        return Look((x0, y0, x1, y1), *(output[0] for output in outputs))

    def _describe(self, finding: Finding, look: Look) -> None:
        card = self.card
        if not (verdict := judge(look, card)):
            return
        category = card.categories[verdict.first]
        finding.organ, finding.category = category.organ or finding.organ, category.name
        finding.disease, finding.confidence = category.disease or category.name, verdict.confidence
        finding.doubtful = card.questions is not None and verdict.confidence < card.questions.sure
        if verdict.second is not None:
            finding.second_disease = card.categories[verdict.second].disease
        measure(finding, look, verdict, card)


def can_judge(box: Box, viewing: Viewing) -> bool:
    return max(box[2] - box[0], box[3] - box[1]) >= viewing.min_side
