"""The second stage at work: from the detector's boxes to diseases, masks and diseased area."""

from collections.abc import Collection, Sequence

import cv2
import numpy as np

from pomoscope.boxes import Detections, areas, intersections
from pomoscope.card import ExaminerCard, Taught, Viewing
from pomoscope.inference.adjustment import Adjustment
from pomoscope.inference.backend import Backend
from pomoscope.inference.detector import PAD
from pomoscope.inference.look import Look, Window
from pomoscope.inference.severity import measure
from pomoscope.inference.verdicts import judge
from pomoscope.media.masks import fill_rings, move_rings
from pomoscope.media.resizing import resize
from pomoscope.records import UNKNOWN, Box, Category, Finding


class Examiner:
    """Safe to call from several threads."""

    def __init__(
        self, card: ExaminerCard, backend: Backend, least_score: float = 0, adjustment: Adjustment | None = None
    ) -> None:
        """A box that scores below `least_score` may well be bark or a bush, and stays `unknown`."""
        self.card, self.backend, self.least_score, self.adjustment = card, backend, least_score, adjustment
        self.taught_organs = card.taught_organs

    def __call__(
        self, pixels: np.ndarray, found: Detections, organs: Sequence[Category]
    ) -> list[tuple[Finding, float]]:
        """A finding for each organ, in the coordinates of `pixels` and without its grade, and its box's score."""
        findings: list[tuple[Finding, float]] = []
        viewing = self.card.viewing
        shrink = viewing.overlap_side / max(pixels.shape)
        taken = np.zeros((viewing.overlap_side,) * 2, bool)  # by the outlines of stronger findings
        unboxed = self.taught_organs - {category.organ for category in organs}
        sure = found.boxes[found.scores >= self.least_score]
        rows = zip(found.boxes, found.scores.tolist(), found.categories, self._touching(found, shrink), strict=True)
        for box, score, index, touches in rows:
            finding = Finding(organ=organs[index].organ, disease=UNKNOWN, confidence=score, box=tuple(box.tolist()))
            if score < self.least_score:
                smaller = np.minimum(areas(sure), areas(box[None]))
                if (intersections(box[None], sure)[0] > viewing.nested * smaller).any():
                    continue  # a part of a surer organ, or a group that holds one
            elif can_judge(finding.box, viewing):
                self._describe(finding, self.look(pixels, finding.box), unless=unboxed)
            if finding.outline and touches:
                mask = fill_rings(move_rings(finding.outline, (shrink, shrink)), taken.shape)
                if np.count_nonzero(mask & taken) > viewing.same_organ * np.count_nonzero(mask):
                    continue
                taken |= mask
            findings.append((finding, score))
        if unboxed and (whole := self._whole_picture(pixels, [finding for finding, _ in findings], unboxed)):
            # Boxes that could not be judged are then pieces of it.
            return [(whole, 1.0), *(pair for pair in findings if pair[0].disease != UNKNOWN)]
        return findings

    def _touching(self, found: Detections, shrink: float) -> np.ndarray:
        """Whether each box's crop may share a pixel with another's. Only then need their masks be compared."""
        margins = (found.boxes[:, 2:] - found.boxes[:, :2]) * self.card.viewing.margin + 1 + 1 / shrink
        windows = found.boxes + np.hstack([-margins, margins])
        return np.count_nonzero(intersections(windows, windows), axis=1) > 1

    def _whole_picture(self, pixels: np.ndarray, findings: list[Finding], organs: Collection[str]) -> Finding | None:
        """The picture as a close-up of one of the `organs`, which the detector does not know."""
        height, width = pixels.shape[:2]
        whole = Finding(organ=None, disease=UNKNOWN, confidence=0, box=(0, 0, width, height))
        if can_judge(whole.box, self.card.viewing) and not self.is_dominated(pixels, findings):
            self._describe(whole, self.look(pixels, whole.box))
        return whole if whole.organ in organs else None

    def is_dominated(self, pixels: np.ndarray, findings: Sequence[Finding]) -> bool:
        judged = np.reshape([finding.box for finding in findings if finding.disease != UNKNOWN], (-1, 4))
        share = (self.card.taught or Taught(trained=0)).dominant_share
        return bool(areas(judged).sum() >= share * pixels.shape[0] * pixels.shape[1])

    def look(self, pixels: np.ndarray, box: Box) -> Look:
        look = self.run(*self.crop(pixels, box))
        return self.adjustment(look) if self.adjustment else look

    def crop(self, pixels: np.ndarray, box: Box) -> tuple[np.ndarray, Window]:
        """The box is stretched to a square, so the organ meant is always the one that fills the crop."""
        (height, width), margin = pixels.shape[:2], self.card.viewing.margin
        across, down = (box[2] - box[0]) * margin, (box[3] - box[1]) * margin
        x0, y0 = int(np.floor(box[0] - across)), int(np.floor(box[1] - down))
        x1, y1 = int(np.ceil(box[2] + across)), int(np.ceil(box[3] + down))
        crop = pixels[max(y0, 0) : y1, max(x0, 0) : x1]
        outside = [max(gap, 0) for gap in (-y0, y1 - height, -x0, x1 - width)]
        if any(outside):
            crop = cv2.copyMakeBorder(crop, *outside, cv2.BORDER_CONSTANT, value=(PAD, PAD, PAD))
        return resize(crop, self.card.imgsz, self.card.imgsz), (x0, y0, x1, y1)

    def run(self, crop: np.ndarray, window: Window) -> Look:
        """The graph's own outputs, whatever was taught."""
        return Look(window, *(output[0] for output in self.backend(np.ascontiguousarray(crop)[None])))

    def _describe(self, finding: Finding, look: Look, unless: Collection[str] = ()) -> None:
        """`unless` are the organs that this look cannot stand for."""
        card = self.card
        if not (verdict := judge(look, card)) or card.categories[verdict.first].organ in unless:
            return
        category = card.categories[verdict.first]
        finding.organ, finding.category = category.organ or finding.organ, category.name
        finding.disease, finding.confidence = category.disease or category.name, verdict.confidence
        finding.doubtful = bool(card.questions and min(verdict.confidence, look.judgeable) < card.questions.sure)
        if verdict.second is not None:
            finding.second_disease = card.categories[verdict.second].disease
        if category.organ not in self.taught_organs:
            measure(finding, look, verdict, card)


def can_judge(box: Box, viewing: Viewing) -> bool:
    return max(box[2] - box[0], box[3] - box[1]) >= viewing.min_side
