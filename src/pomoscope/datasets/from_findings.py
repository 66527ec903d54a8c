"""A finding as a dataset's label."""

from pomoscope.datasets.dataset import Label
from pomoscope.records import Finding


def to_label(finding: Finding, category: int, second_category: int | None, *, reviewed: bool) -> Label:
    """Only a finding that a person `reviewed` keeps its area, because a dataset's `area_pct` is scored as the truth."""
    area_pct = finding.area_pct if reviewed else None
    return Label(
        category=category,
        second_category=second_category,
        box=finding.box,
        outline=[ring for ring in finding.outline or () if len(ring) >= 6] or None,
        lesions=[] if area_pct == 0 else finding.lesions,
        area_pct=area_pct,
    )
