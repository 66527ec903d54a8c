"""A trial's tables as a paper prints them: treatments down, dates across."""

from collections import defaultdict

from msgspec import Struct

from pomoscope.report.survey.curves import Chart, CurvePoint, chart, colours_for
from pomoscope.report.survey.sections import Section
from pomoscope.surveys.summary import Measure
from pomoscope.surveys.trials.comparisons import TreatmentRow, TrialAnalysis

MOST_DATES = 5


class TrialTable(Struct, kw_only=True):
    section: Section
    measure: Measure
    columns: list[TrialAnalysis]  # the last dates, and then AUDPC
    outcomes: list[TrialAnalysis]  # the last date and AUDPC, for efficacy and the analysis of variance
    rows: dict[str, list[TreatmentRow | None]]  # by treatment, with a cell for each column
    plots: int  # the most that a treatment has
    is_complete: bool
    is_cut_short: bool
    chart: Chart | None
    colours: dict[str, str]


def trial_tables(trial: list[TrialAnalysis], sections: list[Section]) -> list[TrialTable]:
    groups: dict[tuple[str, ...], list[TrialAnalysis]] = defaultdict(list)
    for comparison in trial:
        row = comparison.treatments[0]
        groups[row.method, row.organ, row.disease, row.measure].append(comparison)
    return [
        _table(section, measure, comparisons)
        for section in sections
        for measure in section.measures[:2]
        if (comparisons := groups.get((*section.subject, measure)))
    ]


def _table(section: Section, measure: Measure, comparisons: list[TrialAnalysis]) -> TrialTable:
    visits = [each for each in comparisons if each.treatments[0].over == "visit"]
    season = comparisons[len(visits) :]
    columns = visits[-MOST_DATES:] + season
    fullest_first = sorted(columns, key=lambda column: -len(column.treatments))
    names = list(dict.fromkeys(row.treatment for column in fullest_first for row in column.treatments))
    cells = [{row.treatment: row for row in column.treatments} for column in columns]
    counts = {row.plots for column in columns for row in column.treatments}
    curves: dict[str, list[CurvePoint]] = defaultdict(list)
    for row in (row for visit in visits for row in visit.treatments):
        if row.date:
            bar = (None, None) if row.se is None else (max(row.mean - row.se, 0), row.mean + row.se)
            curves[row.treatment].append(CurvePoint(row.date, row.audit == "audited", row.mean, *bar))
    colours = colours_for(names, names)
    return TrialTable(
        section=section,
        measure=measure,
        columns=columns,
        outcomes=visits[-1:] + season,
        rows={name: [column.get(name) for column in cells] for name in names},
        plots=max(counts),
        is_complete=len(counts) == 1,
        is_cut_short=len(visits) > MOST_DATES,
        chart=chart(curves, measure, colours),
        colours=colours,
    )
