"""From what a person said about a photo to findings whose organ, disease, grade and area agree with one another."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import UNSET, Meta, Struct, UnsetType
from msgspec.structs import replace

from pomoscope.boxes import iou
from pomoscope.diseases import DISEASES
from pomoscope.errors import PomoscopeError
from pomoscope.records import HEALTHY, UNKNOWN, Aspect, Box, Category, Finding, Result, Run
from pomoscope.results.severities import Severities, Severity, revised_severities

Name = Annotated[str, Meta(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*\S[^\x00-\x1f]*\Z")]
Percent = Annotated[float, Meta(ge=0, le=100)]

SAME_ORGAN_IOU = 0.5  # two boxes that overlap less are around different leaves


class Edit(Struct, kw_only=True, forbid_unknown_fields=True):
    """A finding as the person wants it. One with the box of a finding corrects that; any other is new.

    `was` is the box that a moved or resized finding had. Each of two diseases keeps its grade and area unless given.
    """

    box: Box
    disease: Name
    organ: Name | None = None
    second_disease: Name | None = None
    grade: str | None = None
    area_pct: Percent | None = None
    was: Box | None = None
    first_grade: str | UnsetType | None = UNSET
    first_area_pct: Percent | UnsetType | None = UNSET
    second_grade: str | UnsetType | None = UNSET
    second_area_pct: Percent | UnsetType | None = UNSET


def apply_edits(result: Result, edits: Sequence[Edit], run: Run, current: Result | None = None) -> list[Finding]:
    """The person's findings for the model's `result`. What `edits` leaves out is deleted.

    `current` is the version that the person was shown, if it had corrections already.
    """
    models, shown = list(result.findings), list(current.findings if current else ())
    findings = []
    for edit in edits:
        own, earlier = _claim(models, edit), _claim(shown, edit)
        found = earlier or own or Finding(organ=None, disease=UNKNOWN, confidence=1, box=edit.box, edited=("box",))
        if own and _says(edit, own, found):  # which brings back the masks when an edit is undone
            findings.append(own)
        elif (earlier or own) and _says(edit, found, found):
            findings.append(found)
        else:
            findings.append(_revised(found, replace(edit, box=_inside(edit.box, result)), run))
    return findings


def fits(disease: str, organ: str | None, run: Run) -> bool:
    """Whether the disease can be on that organ. One that neither the table nor the model places fits any."""
    organs = {category.organ for category in run.categories if category.disease == disease} - {None}
    if disease in DISEASES:
        if not DISEASES[disease].organs:
            return True
        organs.update(DISEASES[disease].organs)
    return organ is None or not organs or organ in organs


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


def with_edits_marked(finding: Finding, result: Result) -> Finding:
    """0.2.0 did not record what a person set. It gave their findings a confidence of 1, and the model's are at hand."""
    if finding.edited or finding.confidence < 1:
        return finding
    # With no box of the model's, the person drew it, or its model has been replaced. Only a model draws outlines.
    new = Finding(
        organ=None, disease=UNKNOWN, confidence=1, box=finding.box, edited=() if finding.outline else ("box",)
    )
    before = next((found for found in result.findings if found.box == finding.box), new)
    if finding.lesions or finding.area_estimated:  # some model's, whatever the present one says
        before = Severities.of(finding).put_on(before)
    return replace(finding, edited=_aspects(before, finding))


def same_organ(first: Box, second: Box) -> bool:
    return bool(iou(np.array(first), np.array(second))[0, 0] >= SAME_ORGAN_IOU)


def _claim(unclaimed: list[Finding], edit: Edit) -> Finding | None:
    for box in (edit.was, edit.box):
        for index, finding in enumerate(unclaimed):
            if finding.box == box:
                return unclaimed.pop(index)
    return None


def _says(edit: Edit, finding: Finding, shown: Finding) -> bool:
    named = _names(edit) == _names(finding)
    return named and edit.box == finding.box and _asked(edit, shown) == Severities.of(finding)


def _names(verdict: Edit | Finding) -> tuple[str | None, str, str | None]:
    return verdict.organ, verdict.disease, verdict.second_disease


def _asked(edit: Edit, shown: Finding) -> Severities:
    """What the edit leaves out follows its disease, so that swapping the two swaps their grades."""
    before = Severities.of(shown)
    own = {shown.disease: before.first, shown.second_disease: before.second} if edit.second_disease else {}
    first, second = (own.get(name, Severity()) for name in (edit.disease, edit.second_disease))
    return Severities(
        Severity(edit.grade, edit.area_pct),
        _overlaid(first, edit.first_grade, edit.first_area_pct),
        _overlaid(second, edit.second_grade, edit.second_area_pct),
    )


def _overlaid(kept: Severity, grade: str | UnsetType | None, area_pct: float | UnsetType | None) -> Severity:
    return Severity(kept.grade if grade is UNSET else grade, kept.area_pct if area_pct is UNSET else area_pct)


def _revised(found: Finding, edit: Edit, run: Run) -> Finding:
    diseased = edit.disease not in (HEALTHY, UNKNOWN)
    if not diseased or edit.second_disease in (HEALTHY, UNKNOWN, edit.disease):
        edit = replace(edit, second_disease=None)
    for disease in filter(None, (edit.disease, edit.second_disease)):
        if not fits(disease, edit.organ, run):
            title = DISEASES[disease].title["en"] if disease in DISEASES else disease
            raise PomoscopeError(
                f"{title} does not occur on a {edit.organ}. Change the organ or the disease.",
                code="wrong_organ",
                field="disease",
                values={"disease": disease, "organ": edit.organ},
            )
    before, asked = Severities.of(found), _asked(edit, found)
    finding = replace(found, box=edit.box, organ=edit.organ, disease=edit.disease, second_disease=edit.second_disease)
    if edit.box != found.box and not same_organ(edit.box, found.box):
        finding.outline = finding.lesions = finding.lesion_count = None
        if asked == before and "grade" not in found.edited:  # it was measured on another leaf
            asked = Severities(Severity())
    after = revised_severities(before, asked, finding, run.scale)
    finding = after.put_on(finding)
    if finding.area_pct != found.area_pct or not diseased:  # the mask is what the person disagreed with
        finding.lesions, finding.lesion_count = None, 0 if finding.area_pct == 0 else None
        finding.area_estimated = bool(finding.area_pct)
    if finding == found:
        return found
    edited = _aspects(found, finding)
    category = None if edit.disease == UNKNOWN else category_of(finding, run.categories)
    return replace(finding, confidence=1.0, doubtful=False, edited=edited, category=category.name if category else None)


def _aspects(found: Finding, finding: Finding) -> tuple[Aspect, ...]:
    """What a person has set in `finding`, now or before."""
    diseased = finding.disease not in (HEALTHY, UNKNOWN)
    pairs = list(zip(Severities.of(found), Severities.of(finding), strict=True))
    # A total is a person's only if none of it is left from the model's.
    from_model = "area" not in found.edited and any(
        new.area_pct is not None and new.area_pct in (found.first_area_pct, found.second_area_pct)
        for _, new in pairs[1:]
    )
    changed: dict[Aspect, bool] = {
        "box": finding.box != found.box,
        "disease": _names(finding) != _names(found),
        "grade": diseased and any(new not in (old, Severity()) for old, new in pairs),
        "area": diseased and finding.area_pct not in (found.area_pct, None) and not from_model,
    }
    return tuple(aspect for aspect, is_new in changed.items() if is_new or aspect in found.edited)


def _inside(box: Box, result: Result) -> Box:
    sides = (result.width or 0, result.height or 0) * 2
    x0, y0, x1, y1 = (round(float(min(max(value, 0), side)), 1) for value, side in zip(box, sides, strict=True))
    if not (x0 < x1 and y0 < y1):
        raise PomoscopeError(
            f"{result.source}: the box {list(box)} covers none of the photo. Give x0, y0, x1, y1.",
            code="empty_box",
            field="box",
        )
    return x0, y0, x1, y1
