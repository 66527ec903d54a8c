"""A survey's HTML report: what it shows, and in which order."""

import datetime
from collections import defaultdict
from pathlib import Path

from msgspec import Struct

from pomoscope.records import UNKNOWN
from pomoscope.report.html import write_html
from pomoscope.report.palette import grade_colour
from pomoscope.report.survey.curves import Chart, chart, colours_for
from pomoscope.report.survey.map import LEGEND, Map, MapFrame
from pomoscope.surveys.analysis import Survey
from pomoscope.surveys.correction import overall_status
from pomoscope.surveys.efficacy import EfficacyRow
from pomoscope.surveys.progress import ProgressRow
from pomoscope.surveys.summary import Measure, SummaryRow, Tally, figure
from pomoscope.surveys.visits import Method
from pomoscope.surveys.worst import Case

MOST_SECTIONS, MOST_ROWS, MOST_MAPS = 20, 100, 3  # the CSV files hold the rest
MEASURES: dict[Measure, str] = {
    "incidence": "Incidence, %",
    "dsi": "Severity index",
    "area": "Diseased area, %",
    "photo_share": "Photos with lesions, %",
}


class Section(Struct, kw_only=True):
    """One disease on one organ, by one method."""

    method: Method
    organ: str
    disease: str
    measures: list[Measure]
    tallies: list[Tally]
    latest: list[tuple[Tally, SummaryRow | None]]  # each block's last visit and the one before, worst first
    colours: dict[str, str]
    charts: list[Chart]
    maps: list[tuple[datetime.date | None, Map]]
    progress: list[ProgressRow]
    efficacy: list[EfficacyRow]
    cases: list[tuple[Case, str | None]]


def write_report(path: Path, survey: Survey, *, title: str, notice: str, coordinates: bool, files: list[str]) -> None:
    groups: dict[tuple[str, str, str], list[Tally]] = defaultdict(list)
    for tally in survey.tallies:
        groups[tally.row.method, tally.row.organ, tally.row.disease].append(tally)
    peaks = {key: max(_headline(tally.row) for tally in tallies) for key, tallies in groups.items()}
    found = sorted((key for key in groups if peaks[key] > 0), key=lambda key: -peaks[key])
    frame = MapFrame.around(survey) if coordinates else None
    blocks = list(dict.fromkeys(tally.label for tally in survey.tallies))
    # With no disease at all, one section still shows what was assessed and where.
    sections = [_section(survey, key, groups[key], frame, blocks) for key in found[:MOST_SECTIONS] or list(groups)[:1]]

    rows = [tally.row for tally in survey.tallies]
    totals: dict[str, int] = defaultdict(int)
    for visit in survey.visits:
        for (organ, is_unknown), count in visit.totals().items():
            kind = "lesion" if visit.place.method.unit == "lesion" else organ or UNKNOWN
            totals[UNKNOWN if is_unknown else kind] += count
    write_html(
        path,
        "survey.html",
        title=title,
        notice=notice,
        survey=survey,
        sections=sections,
        latest=sorted((pair for s in sections for pair in s.latest), key=lambda pair: -_headline(pair[0].row)),
        more_found=found[MOST_SECTIONS:],
        not_found=sorted({(row.organ, row.disease) for row in rows if row.units != 0} - {key[1:] for key in found}),
        blocks=len({row.block for row in rows}),
        dates=sorted({row.date for row in rows if row.date}),
        totals=totals,
        methods=list(dict.fromkeys(visit.place.method for visit in survey.visits)),
        audit=overall_status(row.audit for row in rows),
        caveats=list(map(str, survey.caveats)),
        hand_checked=sum(photo.reviewed and not photo.drawn for photo in survey.photos),
        waiting=sum(photo.drawn and not photo.checked for photo in survey.photos),
        set_aside=[photo for photo in survey.photos if photo.status != "used"],
        frame=frame,
        coordinates=coordinates,
        legend=LEGEND,
        files=files,
        most_rows=MOST_ROWS,
        measure_names=MEASURES,
        figure=figure,
        grade_colour=grade_colour,
    )


def _headline(row: SummaryRow) -> float:
    # A disease that was seen keeps its section, even where the audit takes its estimate to 0.
    return row.incidence_pct or row.photo_share_pct or 1e-9 * bool(row.diseased or row.lesions)


def _section(
    survey: Survey, key: tuple[str, str, str], tallies: list[Tally], frame: MapFrame | None, blocks: list[str]
) -> Section:
    by_block: dict[str, list[Tally]] = defaultdict(list)
    by_date: dict[datetime.date | None, list[Tally]] = defaultdict(list)
    for tally in tallies:
        by_block[tally.label].append(tally)
        by_date[tally.row.date].append(tally)
    dated = [[tally for tally in visits if tally.row.date] or visits for visits in by_block.values()]
    latest = [(visits[-1], visits[-2].row if len(visits) > 1 else None) for visits in dated]
    latest.sort(key=lambda pair: -_headline(pair[0].row))
    series = {tally.label: [each.row for each in by_block[tally.label]] for tally, _ in latest}
    colours = colours_for(list(series), blocks)
    measures = [measure for measure in MEASURES if any(measure in tally.estimates for tally in tallies)]

    dates = sorted(by_date, key=lambda date: date or datetime.date.min)
    dates = dates if len(dates) <= MOST_MAPS else [dates[0], dates[len(dates) // 2], dates[-1]]
    maps = [(date, frame.draw(by_date[date])) for date in dates if frame]
    return Section(
        method=tallies[0].visit.place.method,
        organ=key[1],
        disease=key[2],
        measures=measures,
        tallies=tallies,
        latest=latest,
        colours=colours,
        charts=list(filter(None, (chart(series, measure, colours) for measure in measures[:2]))),
        maps=[(date, drawn) for date, drawn in maps if drawn.dots or any(colour for _, colour in drawn.shapes)],
        progress=[
            row
            for row in survey.progress
            if (row.method, row.organ, row.disease) == key and row.measure in measures[:2]
        ],
        efficacy=[
            row
            for row in survey.efficacy
            if (row.method, row.organ, row.disease) == key and row.measure in measures[:2]
        ],
        cases=_pictured(survey.worst.get(key, [])),
    )


def _pictured(cases: list[Case]) -> list[tuple[Case, str | None]]:
    if not cases:
        return []
    from pomoscope.report.survey.crops import close_up  # a survey of tables need not load OpenCV

    return [(case, close_up(case)) for case in cases]
