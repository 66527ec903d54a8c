"""From the examiner's masks to an organ's outline, its lesions, and the area of each disease."""

import cv2
import numpy as np

from pomoscope.card import ExaminerCard, Viewing
from pomoscope.inference.detector import logit
from pomoscope.inference.look import Look
from pomoscope.inference.verdicts import Verdict
from pomoscope.media.masks import move_rings, to_rings
from pomoscope.records import HEALTHY, Finding, Rings

LEAST_AREA_PCT = 0.01  # the least that is stored, so that a diseased organ never reads as 0


def measure(finding: Finding, look: Look, verdict: Verdict, card: ExaminerCard) -> None:
    """Fill in the finding's outline and areas. An area comes from the mask where val showed that to be credible."""
    organ, lesions = draw_masks(look.masks, card)
    finding.outline = _rings(organ, look, tolerance=1.0) or None
    if finding.disease == HEALTHY:
        finding.area_pct, finding.lesion_count = 0.0, 0
        return
    named = [index for index in (verdict.first, verdict.second) if index is not None]
    measured = [card.categories[index].name in card.measured for index in named]
    on_mask = area_pct(organ, lesions, card.viewing) or 0
    if all(measured) and on_mask:
        finding.area_pct = max(on_mask, LEAST_AREA_PCT)
        finding.lesion_count = cv2.connectedComponents(lesions.view(np.uint8))[0] - 1
        finding.lesions = _rings(lesions, look, tolerance=0.5)
    elif card.questions:
        finding.area_pct, finding.area_estimated = max(look.estimated_pct, card.questions.least_area_pct), True
    if card.questions and finding.area_pct and len(named) == 2:
        finding.first_area_pct, finding.second_area_pct = _divided(
            finding.area_pct, on_mask, _first_share(look, named, lesions if on_mask else organ), measured
        )
        finding.area_pct = finding.first_area_pct + finding.second_area_pct


def _first_share(look: Look, named: list[int], region: np.ndarray) -> float:
    """How much of the region looks like the first disease rather than the second."""
    lead = cv2.resize(look.kinds[named[0]] - look.kinds[named[1]], region.shape[::-1])[region]
    return float((1 + np.tanh(lead / 2)).mean() / 2) if lead.size else 0.5


def _divided(total: float, on_mask: float, first_share: float, measured: list[bool]) -> tuple[float, float]:
    """A disease with a credible mask takes its own pixels, and one without takes the rest."""
    if on_mask and measured == [True, False]:
        first, second = on_mask * first_share, total - on_mask * first_share
    elif on_mask and measured == [False, True]:
        first, second = total - on_mask * (1 - first_share), on_mask * (1 - first_share)
    else:
        first, second = total * first_share, total * (1 - first_share)
    return min(max(first, LEAST_AREA_PCT), 100 - LEAST_AREA_PCT), min(max(second, LEAST_AREA_PCT), 100 - LEAST_AREA_PCT)


def draw_masks(logits: np.ndarray, card: ExaminerCard) -> tuple[np.ndarray, np.ndarray]:
    """The organ's visible pixels and, among them, its lesions, as booleans of the crop's size."""
    side = card.imgsz
    organ, lesions = (cv2.resize(plane, (side, side), interpolation=cv2.INTER_LINEAR) for plane in logits)
    organ = organ > 0
    # On an organ known to be diseased, a lesion that is faint but the plainest there is still the lesion.
    plainest = cv2.minMaxLoc(lesions, organ.view(np.uint8))[1]
    return organ, organ & (
        lesions > max(min(logit(card.lesion_confidence), plainest - 1), logit(card.viewing.faintest_lesion))
    )


def area_pct(organ: np.ndarray, lesions: np.ndarray, viewing: Viewing) -> float | None:
    visible = np.count_nonzero(organ)
    return 100 * np.count_nonzero(lesions) / visible if visible >= viewing.min_organ_share * organ.size else None


def _rings(mask: np.ndarray, look: Look, tolerance: float) -> Rings:
    x0, y0, x1, y1 = look.window
    return move_rings(to_rings(mask, tolerance), ((x1 - x0) / len(mask), (y1 - y0) / len(mask)), (x0, y0))
