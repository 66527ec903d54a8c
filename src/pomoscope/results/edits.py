"""From what a person said about a photo to findings whose disease, grade and area agree with one another."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from pomoscope.errors import PomoscopeError
from pomoscope.inference.scales import grade_for
from pomoscope.records import HEALTHY, UNKNOWN, Box, Category, Finding, Result, Run

Name = Annotated[str, Meta(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*\S[^\x00-\x1f]*\Z")]


class Edit(Struct, kw_only=True, forbid_unknown_fields=True):
    """A finding as the person wants it. One with the box of a model's finding corrects that; any other is new."""

    box: Box
    disease: Name
    organ: Name | None = None
    second_disease: Name | None = None
    grade: str | None = None
    area_pct: Annotated[float, Meta(ge=0, le=100)] | None = None


def apply_edits(result: Result, edits: Sequence[Edit], run: Run) -> list[Finding]:
    """The person's findings for the model's `result`. What `edits` leaves out is deleted."""
    unclaimed = list(result.findings)
    findings = []
    for edit in edits:
        found = next((finding for finding in unclaimed if finding.box == edit.box), None)
        if found:
            unclaimed.remove(found)
        else:
            found = Finding(organ=None, disease=UNKNOWN, confidence=1, box=_inside(edit.box, result))
        findings.append(_revised(found, edit, run))
    return findings


def category_of(finding: Finding, categories: Sequence[Category]) -> Category | None:
    """The class that says what the finding says. A class without an organ or grade fits any."""
    fitting = (
        category
        for category in categories
        if (category.disease or category.name) == finding.disease
        and category.organ in (finding.organ, None)
        and category.grade in (finding.grade, None)
    )
    return max(fitting, key=lambda category: category.name == finding.category, default=None)


def _revised(found: Finding, edit: Edit, run: Run) -> Finding:
    grade, area = _severity(edit, run)
    diseased = edit.disease not in (HEALTHY, UNKNOWN)
    second = edit.second_disease if diseased and edit.second_disease not in (HEALTHY, UNKNOWN, edit.disease) else None
    finding = replace(found, organ=edit.organ, disease=edit.disease, second_disease=second, grade=grade, area_pct=area)
    if finding == found:
        return found
    if area != found.area_pct or not diseased:  # the mask is what the person disagreed with
        finding.lesions, finding.lesion_count = None, 0 if area == 0 else None
    category = None if edit.disease == UNKNOWN else category_of(finding, run.categories)
    return replace(finding, confidence=1.0, category=category.name if category else None)


def _severity(edit: Edit, run: Run) -> tuple[str | None, float | None]:
    scale = run.scale
    measures = scale is not None and scale.kind == "area"
    if edit.disease == UNKNOWN:
        return None, None
    if edit.disease == HEALTHY:
        return HEALTHY, 0.0 if measures else None
    grades = [grade.name for grade in scale.grades[1:]] if scale else []
    if edit.grade is not None and edit.grade not in grades:
        remedy = f"Choose from: {', '.join(grades)}." if grades else "This model has no grades, so leave it out."
        raise PomoscopeError(f"{edit.grade!r} is not a grade of a diseased finding. {remedy}")
    if scale and measures and edit.area_pct:
        measured = grade_for(scale, edit.disease, edit.area_pct)
        if edit.grade in (measured, None):  # else the person's grade wins, and the area is no longer known
            return measured, edit.area_pct
    return edit.grade, None


def _inside(box: Box, result: Result) -> Box:
    sides = (result.width or 0, result.height or 0) * 2
    x0, y0, x1, y1 = (round(float(min(max(value, 0), side)), 1) for value, side in zip(box, sides, strict=True))
    if not (x0 < x1 and y0 < y1):
        raise PomoscopeError(f"{result.source}: the box {list(box)} covers none of the photo. Give x0, y0, x1, y1.")
    return x0, y0, x1, y1
