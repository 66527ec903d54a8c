"""Describing organs: the disease, area and grade of what has been located."""

from collections.abc import Sequence

from pomoscope.boxes import area_of
from pomoscope.inference.examiner import Examiner
from pomoscope.inference.locator import Located
from pomoscope.inference.scales import grade_for
from pomoscope.media.masks import move_rings
from pomoscope.records import HEALTHY, UNKNOWN, Box, Category, Finding, Scale


class Describer:
    """Without an examiner, the detector's `categories` say all. Safe to call from several threads."""

    def __init__(self, categories: Sequence[Category], examiner: Examiner | None, scale: Scale | None) -> None:
        self.categories, self.examiner, self.scale = categories, examiner, scale

    def __call__(self, located: Located) -> list[tuple[Finding, float]]:
        """Each finding and its box's score, largest first, in pixels of the full-size picture."""
        found = located.found
        if self.examiner and self.scale:
            scored = self.examiner(located.pixels, found, self.categories)
            for finding, _ in scored:
                _grade(finding, self.scale)
        else:
            rows = zip(found.boxes.tolist(), found.scores.tolist(), found.categories, strict=True)
            scored = [(_by_class(self.categories[index], box, score), score) for box, score, index in rows]
        for finding, _ in scored:
            _to_full_size(finding, located.scale_xy)
        return sorted(scored, key=lambda pair: -area_of(pair[0].box))


def _by_class(category: Category, box: Box, score: float) -> Finding:
    # A class such as `leaf` says nothing about disease.
    disease = category.disease or (UNKNOWN if category.organ else category.name)
    grade = HEALTHY if disease == HEALTHY else category.grade
    return Finding(
        organ=category.organ, disease=disease, confidence=score, box=box, grade=grade, category=category.name
    )


def _grade(finding: Finding, scale: Scale) -> None:
    def graded(area_pct: float | None) -> tuple[float | None, str | None]:
        # Rounded before grading, so that the two agree as stored.
        area_pct = None if area_pct is None else round(float(area_pct), 2)
        return area_pct, grade_for(scale, finding.disease, area_pct)

    finding.area_pct, finding.grade = graded(finding.area_pct)
    if finding.second_disease:
        finding.first_area_pct, finding.first_grade = graded(finding.first_area_pct)
        finding.second_area_pct, finding.second_grade = graded(finding.second_area_pct)


def _to_full_size(finding: Finding, scale_xy: tuple[float, float]) -> None:
    x0, y0, x1, y1 = (round(float(value) * scale, 1) for value, scale in zip(finding.box, scale_xy * 2, strict=True))
    finding.box = x0, y0, x1, y1
    finding.confidence = round(float(finding.confidence), 4)
    finding.outline = finding.outline and move_rings(finding.outline, scale_xy)
    finding.lesions = finding.lesions and move_rings(finding.lesions, scale_xy)
