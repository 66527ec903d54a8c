"""Photos as the page lists them: with their corrections, and by the filters that they pass."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from pomoscope.records import Result
from pomoscope.results.corrections import Corrections, corrected, correction_of

Review = Literal["unreviewed", "edited", "confirmed"]
Show = Literal["unreviewed", "doubtful", "edited", "confirmed", "empty", "unassessed", "unreadable"]


class Item(Struct):
    """A photo, or the best frame of some leaves in a video, with its corrections applied.

    Give `revision` back with a correction, so that it cannot wipe a newer one.
    """

    result: Result
    review: Review
    revision: str | None = None


class FilterCounts(Struct):
    """For each value of a filter, the items that it would leave, together with the other filters."""

    disease: dict[str, int]
    grade: dict[str, int]
    show: dict[str, int]


class Filter(Struct):
    """A disease and a grade must hold of one finding."""

    disease: str | None = None
    grade: str | None = None
    show: Show | None = None

    def passes(self, item: Item) -> bool:
        if self.show and self.show not in shows(item):
            return False
        return not (self.disease or self.grade) or any(
            self.disease in (None, disease) and self.grade in (None, grade) for disease, grade in verdicts(item.result)
        )

    def counts(self, items: Iterable[Item]) -> FilterCounts:
        diseases: list[str] = []
        grades: list[str] = []
        names: list[str] = []
        for item in items:
            found, its_shows = verdicts(item.result), shows(item)
            its_diseases = {disease for disease, grade in found if self.grade in (None, grade)}
            if not self.show or self.show in its_shows:
                diseases += its_diseases
                grades += {grade for disease, grade in found if grade and self.disease in (None, disease)}
            if self.disease in its_diseases if self.disease else its_diseases or not self.grade:
                names += its_shows
        return FilterCounts(Counter(diseases), Counter(grades), Counter(names))


def item_of(result: Result, corrections: Corrections) -> Item:
    if corrections and (line := correction_of(result, corrections)):
        return Item(corrected(result, corrections) or result, "confirmed" if line.confirmed else "edited")
    return Item(result, "unreviewed")


def verdicts(result: Result) -> set[tuple[str, str | None]]:
    """Each disease with its grade. Two diseases on one organ have their own, where those are known."""
    return {
        (disease, grade or finding.grade)
        for finding in result.findings
        for disease, grade in ((finding.disease, finding.first_grade), (finding.second_disease, finding.second_grade))
        if disease
    }


def shows(item: Item) -> tuple[Show, ...]:
    result = item.result
    if result.status == "error":
        return ("unreadable",)
    if result.unassessed or not result.findings:
        return item.review, "unassessed" if result.unassessed else "empty"
    return (item.review, "doubtful") if any(finding.doubtful for finding in result.findings) else (item.review,)


def public(result: Result) -> Result:
    return replace(result, path=None, stamp=None)
