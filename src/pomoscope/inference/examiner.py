"""The second stage at work: from the detector's boxes to diseases, masks and diseased area."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from pomoscope.boxes import Detections, areas, intersections
from pomoscope.card import ExaminerCard, Viewing
from pomoscope.inference.backend import Backend
from pomoscope.inference.detector import PAD, logit
from pomoscope.media.masks import fill_rings, move_rings, to_rings
from pomoscope.media.resizing import resize
from pomoscope.records import HEALTHY, UNKNOWN, Box, Category, Finding, Rings


class Look(NamedTuple):
    """The network's view of one organ."""

    window: tuple[int, int, int, int]  # the crop, in the picture's pixels
    verdicts: np.ndarray  # logits
    masks: np.ndarray  # 2×h×w logits


class Verdict(NamedTuple):
    first: int
    confidence: float
    second: int | None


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
        verdicts, masks = self.backend(np.ascontiguousarray(resize(crop, self.card.imgsz, self.card.imgsz))[None])[:2]
        return Look((x0, y0, x1, y1), verdicts[0], masks[0])

    def _describe(self, finding: Finding, look: Look) -> None:
        card = self.card
        verdict = judge(look.verdicts, card.categories, card.second_confidence)
        category = card.categories[verdict.first]
        if category.disease == UNKNOWN or verdict.confidence < card.confidence:
            return
        finding.organ, finding.category = category.organ or finding.organ, category.name
        finding.disease, finding.confidence = category.disease or category.name, verdict.confidence
        named = [category]
        if verdict.second is not None:
            named.append(card.categories[verdict.second])
            finding.second_disease = named[1].disease

        organ, lesions = draw_masks(look.masks, card)
        finding.outline = _rings(organ, look, tolerance=1.0) or None
        if finding.disease == HEALTHY:
            finding.area_pct, finding.lesion_count = 0.0, 0
        elif all(each.name in card.measured for each in named) and (area := area_pct(organ, lesions, card.viewing)):
            finding.area_pct = max(area, 0.01)
            finding.lesion_count = cv2.connectedComponents(lesions.view(np.uint8))[0] - 1
            finding.lesions = _rings(lesions, look, tolerance=0.5)


def can_judge(box: Box, viewing: Viewing) -> bool:
    return max(box[2] - box[0], box[3] - box[1]) >= viewing.min_side


def judge(logits: np.ndarray, categories: Sequence[Category], second_confidence: float) -> Verdict:
    """The softmax picks the verdict. A second disease must pass on its own sigmoid, not merely be the runner-up."""
    chances = np.exp(logits - logits.max())
    chances /= chances.sum()
    first = int(logits.argmax())
    if (second := runner_up(logits, categories)) is not None and logits[second] >= logit(second_confidence):
        return Verdict(first, float(chances[first] + chances[second]), second)
    return Verdict(first, float(chances[first]), None)


def runner_up(logits: np.ndarray, categories: Sequence[Category]) -> int | None:
    """The likeliest other disease of the same organ, when the likeliest verdict is a disease."""
    first, *rest = np.argsort(-logits).tolist()
    if categories[first].disease in (HEALTHY, UNKNOWN):
        return None
    excluded = (HEALTHY, UNKNOWN, categories[first].disease)
    organ = categories[first].organ
    return next((i for i in rest if categories[i].organ == organ and categories[i].disease not in excluded), None)


def draw_masks(logits: np.ndarray, card: ExaminerCard) -> tuple[np.ndarray, np.ndarray]:
    """The organ's visible pixels and, among them, its lesions, as booleans of the crop's size."""
    side = card.imgsz
    organ, lesions = (cv2.resize(plane, (side, side), interpolation=cv2.INTER_LINEAR) for plane in logits)
    organ = organ > 0
    # On an organ known to be diseased, a lesion that is faint but the plainest there is still the lesion.
    plainest = lesions.max(initial=-np.inf, where=organ)
    return organ, organ & (
        lesions > max(min(logit(card.lesion_confidence), plainest - 1), logit(card.viewing.faintest_lesion))
    )


def area_pct(organ: np.ndarray, lesions: np.ndarray, viewing: Viewing) -> float | None:
    visible = np.count_nonzero(organ)
    return 100 * np.count_nonzero(lesions) / visible if visible >= viewing.min_organ_share * organ.size else None


def _rings(mask: np.ndarray, look: Look, tolerance: float) -> Rings:
    x0, y0, x1, y1 = look.window
    rings = [
        cv2.approxPolyDP(np.array(ring, np.float32).reshape(-1, 2), tolerance, True).ravel() for ring in to_rings(mask)
    ]
    return move_rings(rings, ((x1 - x0) / len(mask), (y1 - y0) / len(mask)), (x0, y0))
