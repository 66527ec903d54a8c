"""A finding as a dataset's label. A dataset's masks and areas are scored as the truth, so each says whose it is."""

from pomoscope.datasets.dataset import Label, Origin
from pomoscope.records import HEALTHY, Finding


def model_label(finding: Finding, category: int, second_category: int | None) -> Label:
    """With the model's masks, for a person to correct."""
    return Label(
        category=category,
        second_category=second_category,
        box=finding.box,
        outline=[ring for ring in finding.outline or () if len(ring) >= 6] or None,
        lesions=finding.lesions,
        origin="model",
    )


def reviewed_label(finding: Finding, category: int, second_category: int | None, *, confirmed: bool) -> Label:
    """With only the grades and area that a person gave. Nobody draws masks in a review, so it has none."""
    label = Label(category=category, second_category=second_category, box=finding.box)
    label.origin = _origin(finding, confirmed)
    if finding.disease == HEALTHY and label.origin != "model":
        label.area_pct, label.lesions = 0.0, []
    elif "area" in finding.edited:
        label.grade, label.area_pct = finding.grade, finding.area_pct
    elif "grade" in finding.edited and finding.area_pct is None:
        label.grade = finding.grade
    if "grade" in finding.edited:  # a grade that still has its area is the model's
        label.first_grade = finding.first_grade if label.area_pct or finding.first_area_pct is None else None
        label.second_grade = finding.second_grade if label.area_pct or finding.second_area_pct is None else None
    return label


def _origin(finding: Finding, confirmed: bool) -> Origin:
    if "box" in finding.edited:
        return "drawn"
    return "corrected" if finding.edited else "confirmed" if confirmed else "model"
