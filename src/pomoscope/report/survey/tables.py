"""A survey's tidy tables, as CSV files and as one workbook."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import Struct, structs

from pomoscope.report.csv_file import write_csv
from pomoscope.report.workbook import write_workbook
from pomoscope.surveys.analysis import Survey
from pomoscope.surveys.summary import SummaryRow, Tally
from pomoscope.surveys.visits import RECORDED, SurveyedPhoto, Visit

TABLE_NAMES = ("summary", "progress", "efficacy", "agreement", "trees", "photos", "leaves")
WORKBOOK_FILE = "survey.xlsx"
SHEET_ROWS = 20_000  # longer tables are slow to write and to open as sheets, and are left to their CSV files
PLACE = ("block", "treatment", "tree", "date")

Row = Sequence[object]


class Sheet(NamedTuple):
    header: Sequence[str]
    rows: Callable[[], Iterable[Row]]


def write_tables(out: Path, survey: Survey, about: Sequence[str], coordinates: bool) -> list[str]:
    """Write each table that has rows, and the summary always. Returns the files' names."""
    sheets, names, about = [], [], list(about)
    for name, (header, rows) in _sheets(survey, coordinates).items():
        start = list(islice(rows(), SHEET_ROWS + 1))
        if start or name == "summary":
            names.append(f"{name}.csv")
            write_csv(out / names[-1], header, rows() if len(start) > SHEET_ROWS else start)
            if len(start) <= SHEET_ROWS or name == "summary":
                sheets.append((name, header, list(islice(rows(), 1_000_000)) if len(start) > SHEET_ROWS else start))
            else:
                about.append(f"The table of {name} has more than {SHEET_ROWS:,} rows: see {name}.csv.")
    write_workbook(out / WORKBOOK_FILE, [*sheets, ("about", ["About these figures"], [[line] for line in about])])
    return [*names, WORKBOOK_FILE]


def flat(record: Struct) -> dict[str, object]:
    """A record's columns. Each grade's count has one of its own."""
    cells: dict[str, object] = {}
    for name, value in structs.asdict(record).items():
        if name == "details":
            cells |= {_detail_column(heading): text for heading, text in value.items()}
        elif isinstance(value, dict):
            cells |= {f"n_{grade}": count for grade, count in value.items()}
        else:
            cells[name] = round(value, 5) + 0.0 if isinstance(value, float) else value
    return cells


def _detail_column(heading: str) -> str:
    """A user's column never takes the name of one of ours."""
    is_taken = heading in (*SummaryRow.__struct_fields__, *PLACE) or heading.startswith("n_")
    return f"{heading} (given)" if is_taken else heading


def photo_columns(coordinates: bool) -> list[str]:
    hidden = {"rank"} if coordinates else {"rank", "lat", "lon"}
    return [name for name in SurveyedPhoto.__struct_fields__ if name not in hidden]


def photo_rows(photos: Iterable[SurveyedPhoto], columns: list[str]) -> Iterator[Row]:
    cells, at = attrgetter(*columns), columns.index("reason")
    for photo in photos:
        row = cells(photo)
        yield (*row[:at], str(photo.reason), *row[at + 1 :]) if photo.reason else row


def _sheets(survey: Survey, coordinates: bool) -> dict[str, Sheet]:
    summary, columns = [tally.row for tally in survey.tallies], photo_columns(coordinates)
    header = list(SummaryRow.__struct_fields__)
    at = header.index("grades")
    header[at : at + 1] = dict.fromkeys(f"n_{grade}" for row in summary for grade in row.grades)
    details = list(dict.fromkeys(heading for row in summary for heading in row.details))
    header[header.index("details") :] = map(_detail_column, details)
    trees = (*PLACE, "disease", "organ", "units", "diseased", "incidence_pct", "dsi", "scale", "method")
    leaves = (
        *PLACE,
        "disease",
        "grade",
        "organ",
        "second_disease",
        "area_pct",
        "scale",
        "method",
        "source",
        "reviewed",
        "second_grade",
        "second_area_pct",
        "area_estimated",
    )
    return {
        "summary": Sheet(header, partial(_records, header, summary)),
        **{
            name: Sheet(rows[0].__struct_fields__, partial(_records, rows[0].__struct_fields__, rows))
            for name in ("progress", "efficacy", "agreement")
            if (rows := getattr(survey, name))
        },
        "trees": Sheet(
            (*trees, *map(_detail_column, details)),
            lambda: (row for tally in survey.tallies for row in _trees(tally, details)),
        ),
        "photos": Sheet(columns, lambda: photo_rows(survey.photos, columns)),
        "leaves": Sheet(leaves, lambda: (row for visit in survey.visits for row in _leaves(visit))),
    }


def _records(header: Sequence[str], records: Sequence[Struct]) -> Iterator[Row]:
    return (list(map(flat(record).get, header)) for record in records)


def _trees(tally: Tally, details: list[str]) -> Iterator[Row]:
    """As recorded: an audit says too little about any one tree."""
    row, visit = tally.row, tally.visit
    if row.units is None:
        return
    units, diseased = (visit.by_cluster(values).tolist() for values in (tally.assessed, tally.diseased))
    scores = None if tally.scores is None else visit.by_cluster(tally.scores).tolist()
    for at, tree in visit.trees:
        if count := round(units[at]):
            index = None if scores is None else round(100 * scores[at] / count, 3)
            figures = count, round(diseased[at]), round(100 * diseased[at] / count, 3), index
            about = row.scale, row.method, *(map(visit.details_of(tree).get, details) if details else ())
            yield row.block, row.treatment, tree, row.date, row.disease, row.organ, *figures, *about


def _leaves(visit: Visit) -> Iterator[Row]:
    """Every organ that was counted in photos, in the form of a leaf table."""
    method, block, treatment, date = visit.place
    if not method.is_model or method.unit != "organ":
        return
    scale = method.scale
    names: dict[int | None, str] = dict(enumerate(grade.name for grade in scale.grades)) if scale else {}
    said = [(v.disease, names.get(v.grade), v.organ, v.second_disease) for v in visit.verdicts]
    more = [(names.get(v.second_grade), v.area_estimated) for v in visit.verdicts]
    kept = np.array([verdict.accounts & RECORDED for verdict in visit.verdicts], bool)[visit.unit_verdict]
    areas = (
        np.where(np.isnan(each), None, each)  # type: ignore[call-overload]
        for each in (visit.unit_area, visit.unit_second_area.astype(float).round(3))
    )
    how = scale and scale.name, method.name
    columns = (values[kept].tolist() for values in (visit.unit_sample, visit.unit_verdict, *areas))
    for sample, verdict, area, second_area in zip(*columns, strict=True):
        photo, (second_grade, estimated) = visit.photos[sample], more[verdict]
        last = photo.source, photo.reviewed, second_grade, second_area, estimated
        yield block, treatment, photo.tree, date, *said[verdict], area, *how, *last
