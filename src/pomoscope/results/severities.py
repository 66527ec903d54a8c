"""Keeping a finding's grades and areas in agreement: those of the whole organ, and of each of two diseases."""

from typing import NamedTuple

from msgspec.structs import replace

from pomoscope.errors import PomoscopeError
from pomoscope.inference.scales import grade_for
from pomoscope.records import HEALTHY, UNKNOWN, Finding, Scale


class Severity(NamedTuple):
    grade: str | None = None
    area_pct: float | None = None


class Severities(NamedTuple):
    whole: Severity
    first: Severity = Severity()
    second: Severity = Severity()

    @classmethod
    def of(cls, finding: Finding) -> "Severities":
        return cls(
            Severity(finding.grade, finding.area_pct),
            Severity(finding.first_grade, finding.first_area_pct),
            Severity(finding.second_grade, finding.second_area_pct),
        )

    def put_on(self, finding: Finding) -> Finding:
        return replace(
            finding,
            grade=self.whole.grade,
            area_pct=self.whole.area_pct,
            first_grade=self.first.grade,
            first_area_pct=self.first.area_pct,
            second_grade=self.second.grade,
            second_area_pct=self.second.area_pct,
        )


def revised_severities(before: Severities, asked: Severities, finding: Finding, scale: Scale | None) -> Severities:
    """What a person `asked` for the diseases of `finding`. Where two values disagree, the one that changed wins."""
    if finding.disease == UNKNOWN:
        return Severities(Severity())
    if finding.disease == HEALTHY:
        return Severities(Severity(HEALTHY, 0.0 if scale and scale.kind == "area" else None))
    if before.whole.grade == HEALTHY and asked.whole.area_pct == 0:  # left over from when it was healthy
        asked = asked._replace(whole=Severity(asked.whole.grade))
    whole = _settled(before.whole, asked.whole, finding.disease, scale)
    if not (finding.second_disease and scale):
        return Severities(whole)
    first = _settled(before.first, asked.first, finding.disease, scale)
    second = _settled(before.second, asked.second, finding.second_disease, scale)
    ranks = {None: 0} | {grade.name: rank for rank, grade in enumerate(scale.grades)}
    if {first, second} == {before.first, before.second} or first == second == Severity():
        # Parts that were measured with another whole no longer add up to it.
        return Severities(whole, first, second) if whole == before.whole else Severities(whole)
    if first.area_pct is not None and second.area_pct is not None:
        area = round(min(100.0, first.area_pct + second.area_pct), 2)
        return Severities(Severity(grade_for(scale, finding.disease, area), area), first, second)
    worst = max(first.grade, second.grade, key=ranks.__getitem__)
    # The whole stands if the person gave it, or if a disease without a grade may account for it.
    stands = whole != before.whole or not (first.grade and second.grade) or whole.grade == worst
    room = whole.area_pct is None or whole.area_pct >= (first.area_pct or second.area_pct or 0)
    return Severities(
        whole if stands and room and ranks[whole.grade] >= ranks[worst] else Severity(worst), first, second
    )


def _settled(before: Severity, asked: Severity, disease: str, scale: Scale | None) -> Severity:
    grades = [grade.name for grade in scale.grades[1:]] if scale else []
    if asked.grade is not None and asked.grade not in grades:
        remedy = f"Choose from: {', '.join(grades)}." if grades else "This model has no grades, so leave it out."
        raise PomoscopeError(
            f"{asked.grade!r} is not a grade of a diseased finding. {remedy}",
            code="no_such_grade",
            field="grade",
            values={"grade": asked.grade},
        )
    if not scale or scale.kind != "area" or asked.area_pct is None:
        return Severity(asked.grade)
    if asked.area_pct == 0 and before.area_pct != 0:
        raise PomoscopeError(
            "An area of 0 means that there is no disease. Choose healthy, or give an area above 0.",
            code="zero_area",
            field="area_pct",
        )
    measured = grade_for(scale, disease, asked.area_pct)
    # If the person's grade wins, the area is no longer known.
    return (
        Severity(measured, asked.area_pct) if asked.grade in (measured, None, before.grade) else Severity(asked.grade)
    )
