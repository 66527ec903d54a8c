"""The report's section for each disease, most important first."""

from collections import defaultdict

from msgspec import Struct

from pomoscope.diseases import DISEASES
from pomoscope.phrases.voice import Message, message
from pomoscope.report.survey.curves import Chart, chart, colours_for, readings
from pomoscope.report.survey.map import Map, MapFrame, maps_of
from pomoscope.surveys.analysis import Survey
from pomoscope.surveys.names import ANY_DISEASE
from pomoscope.surveys.progress import ProgressRow
from pomoscope.surveys.summary import Measure, Tally, figure, latest_of, measures_of
from pomoscope.surveys.trials.efficacy import EfficacyRow
from pomoscope.surveys.visits import Method
from pomoscope.surveys.worst import KEPT, Case

MOST_SECTIONS = 20  # the CSV files hold the rest

Subject = tuple[str, str, str]  # a method's name, an organ and a disease
Pictured = tuple[Case, str | None]


class Section(Struct, kw_only=True):
    """One disease on one organ, by one method."""

    method: Method
    organ: str
    disease: str
    measures: list[Measure]
    tallies: list[Tally]
    latest: list[Tally]  # each plot's last visit, worst first
    colours: dict[str, str]
    charts: list[Chart]
    maps: list[Map]
    progress: list[ProgressRow]
    efficacy: list[EfficacyRow]
    cases: list[Pictured]
    is_ranked: bool  # the cases have a severity to be ordered by

    @property
    def subject(self) -> Subject:
        return self.method.name, self.organ, self.disease

    @property
    def title(self) -> Message:
        if self.disease == ANY_DISEASE:
            return message("survey.no_disease", organ=self.organ)
        return disease_on(self.disease, self.organ)


def disease_on(disease: str, organ: str) -> Message:
    """The titles of diseases that only fruit have say so already."""
    is_plain = disease in DISEASES and DISEASES[disease].organs == ("fruit",) == (organ,)
    return message("survey.plain_subject" if is_plain else "survey.subject", disease=disease, organ=organ)


def cases_in(tallies: list[Tally]) -> int:
    return sum(tally.row.diseased or tally.row.lesions or 0 for tally in tallies)


def by_importance(survey: Survey) -> dict[Subject, list[Tally]]:
    """Diseases above a threshold, and then by how much of each was counted at the latest visits, or else before."""
    groups: dict[Subject, list[Tally]] = defaultdict(list)
    for tally in survey.tallies:
        groups[tally.row.method, tally.row.organ, tally.row.disease].append(tally)
    above = {(row.method, row.organ, row.disease) for row in survey.decisions if row.verdict == "above"}

    def importance(key: Subject) -> tuple[int, ...]:
        now = latest_of(groups[key])
        # One leaf can have many lesions, so they count by the photos that show them.
        count = sum(tally.row.diseased or tally.row.photos_affected or bool(tally.row.lesions) for tally in now)
        return key in above, count, cases_in(groups[key])

    return {key: groups[key] for key in sorted(groups, key=importance, reverse=True)}


def worst_first(tallies: list[Tally]) -> list[Tally]:
    """By what each is sure to have, so that one fruit of one does not come before 24 leaves of 100."""

    def badness(tally: Tally) -> float:
        return (figure(tally.row, tally.headline)[0] or 0) * (count := cases_in([tally])) / (count + 4)

    return sorted(tallies, key=badness, reverse=True)


def section_of(survey: Survey, key: Subject, tallies: list[Tally], frame: MapFrame | None, plots: list[str]) -> Section:
    by_plot: dict[str, list[Tally]] = defaultdict(list)
    for tally in tallies:
        by_plot[tally.label].append(tally)
    latest, measures = worst_first(latest_of(tallies)), measures_of(tallies)
    colours = colours_for([tally.label for tally in latest], plots)
    charts = (
        chart({t.label: readings([each.row for each in by_plot[t.label]], measure) for t in latest}, measure, colours)
        for measure in measures[:2]
    )
    cases = survey.worst.get(key, [])
    graded = [case for case in cases if case.finding.grade or case.finding.area_pct]

    def own(row: ProgressRow | EfficacyRow) -> bool:
        return (row.method, row.organ, row.disease) == key and row.measure in measures[:2]

    return Section(
        method=tallies[0].visit.place.method,
        organ=key[1],
        disease=key[2],
        measures=measures,
        tallies=tallies,
        latest=latest,
        colours=colours,
        charts=list(filter(None, charts)),
        maps=maps_of(survey, frame, tallies, latest) if frame else [],
        progress=[row for row in survey.progress if own(row)],
        efficacy=[row for row in survey.efficacy if own(row)],
        cases=pictured((graded or cases)[:KEPT]),
        is_ranked=bool(graded),
    )


def pictured(cases: list[Case]) -> list[Pictured]:
    if not cases:
        return []
    from pomoscope.report.survey.crops import close_up  # a survey of tables need not load OpenCV

    return [(case, close_up(case)) for case in cases]
