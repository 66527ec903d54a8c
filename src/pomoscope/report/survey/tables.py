"""A survey's tidy tables, as CSV files and as one workbook."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct, structs

from pomoscope.phrases import Language
from pomoscope.phrases.voice import Voice
from pomoscope.report.csv_file import write_csv
from pomoscope.report.survey.leaves import LEAF_COLUMNS, leaf_rows, write_leaves
from pomoscope.report.survey.translating import cells, heading
from pomoscope.report.workbook import write_workbook
from pomoscope.surveys.analysis import Survey
from pomoscope.surveys.summary import SummaryRow, Tally, free_of
from pomoscope.surveys.visits import SurveyedPhoto

TABLE_NAMES = (
    *("summary", "overall", "thresholds", "trial", "anova", "tukey"),
    *("progress", "efficacy", "agreement", "trees", "photos", "leaves"),
)
WORKBOOK_FILE = "survey.xlsx"
SHEET_ROWS = 20_000  # longer tables are slow to write and to open as sheets, and are left to their CSV files
PLACE = ("block", "treatment", "tree", "date")

OVERALL = (
    *("block", "treatment", "date", "organ", "units", "free", "free_pct", "free_low", "free_high"),
    *("trees", "trees_affected", "tree_share_pct", "tree_share_low", "tree_share_high"),
    *("photos", "photos_affected", "photo_share_pct", "photo_share_low", "photo_share_high", "method", "audit"),
)

Row = Sequence[object]


class OutputTable(NamedTuple):
    header: Sequence[str]
    rows: Callable[[], Iterable[Row]]


def write_tables(out: Path, survey: Survey, coordinates: bool) -> dict[str, OutputTable | None]:
    """Write each table that has rows, and the summary always. Returns their sheets, or None for a long one."""
    written: dict[str, OutputTable | None] = {}
    for name, (header, rows) in _sheets(survey, coordinates).items():
        start = list(islice(rows(), SHEET_ROWS + 1))
        if start or name == "summary":
            is_long = len(start) > SHEET_ROWS
            path = out / f"{name}.csv"
            if name == "leaves":
                write_leaves(path, survey.visits)
            else:
                write_csv(path, header, cells(name, header, rows() if is_long else start, Voice("en")))
            written[name] = (
                OutputTable(header, rows if is_long else start.copy) if name == "summary" or not is_long else None
            )
    return written


def write_sheets(path: Path, tables: dict[str, OutputTable | None], about: Sequence[str], language: Language) -> None:
    say = Voice(language)
    sheets = [
        (
            say(f"sheets.{name}"),
            [heading(column, say) for column in sheet.header],
            list(cells(name, sheet.header, islice(sheet.rows(), 1_000_000), say)),
        )
        for name, sheet in tables.items()
        if sheet
    ]
    about = [*about, *(say("survey.long_table", name=name, n=SHEET_ROWS) for name in tables if not tables[name])]
    sheets.append((say("sheets.about"), [say("survey.about")], [[line] for line in about]))
    write_workbook(path, sheets, in_full=[heading(name, say) for name in ("lat", "lon", "p")])


def flat(record: Struct) -> dict[str, object]:
    """A record's columns. Each grade's count has one of its own."""
    cells: dict[str, object] = {}
    for name, value in structs.asdict(record).items():
        if name == "details":
            cells |= {_detail_column(title): text for title, text in value.items()}
        elif isinstance(value, dict):
            cells |= {f"n_{grade}": count for grade, count in value.items()}
        else:
            cells[name] = round(value, 5) + 0.0 if isinstance(value, float) else value
    return cells


def _detail_column(title: str) -> str:
    """A user's column never takes the name of one of ours."""
    is_taken = title in (*SummaryRow.__struct_fields__, *PLACE) or title.startswith("n_")
    return f"{title} (given)" if is_taken else title


def photo_columns(coordinates: bool) -> list[str]:
    hidden = {"rank"} if coordinates else {"rank", "lat", "lon"}
    return [name for name in SurveyedPhoto.__struct_fields__ if name not in hidden]


def _sheets(survey: Survey, coordinates: bool) -> dict[str, OutputTable]:
    summary, columns = [tally.row for tally in survey.tallies], photo_columns(coordinates)
    header = list(SummaryRow.__struct_fields__)
    at = header.index("grades")
    header[at : at + 1] = dict.fromkeys(f"n_{grade}" for row in summary for grade in row.grades)
    details = details_in(survey)
    header[header.index("details") :] = map(_detail_column, details)
    records: dict[str, Sequence[Struct]] = {
        "thresholds": survey.decisions,
        "trial": [row for comparison in survey.trial for row in comparison.treatments],
        "anova": [row for comparison in survey.trial for row in comparison.anova],
        "tukey": [row for comparison in survey.trial for row in comparison.tukey],
        "progress": survey.progress,
        "efficacy": survey.efficacy,
        "agreement": survey.agreement,
    }
    return {
        "summary": OutputTable(header, partial(_records, header, summary)),
        "overall": OutputTable(OVERALL, lambda: (_overall(tally.row) for tally in survey.overall)),
        **{
            name: OutputTable(rows[0].__struct_fields__, partial(_records, rows[0].__struct_fields__, rows))
            for name, rows in records.items()
            if rows
        },
        "trees": OutputTable(
            tree_columns(details),
            lambda: (row for tally in survey.tallies for _, row in tree_rows(tally, details)),
        ),
        "photos": OutputTable(columns, lambda: map(attrgetter(*columns), survey.photos)),
        "leaves": OutputTable(LEAF_COLUMNS, partial(leaf_rows, survey.visits)),
    }


def _records(header: Sequence[str], records: Sequence[Struct]) -> Iterator[Row]:
    return (list(map(flat(record).get, header)) for record in records)


def _overall(row: SummaryRow) -> Row:
    free = (None if each is None else round(each, 5) for each in free_of(row))
    own = dict(
        zip(("free", "free_pct", "free_low", "free_high"), ((row.units or 0) - (row.diseased or 0), *free), strict=True)
    )
    return list(map((flat(row) | own).get, OVERALL))


def details_in(survey: Survey) -> list[str]:
    return list(dict.fromkeys(name for tally in survey.tallies for name in tally.row.details))


def tree_columns(details: list[str]) -> list[str]:
    figures = ("disease", "organ", "units", "diseased", "incidence_pct", "dsi", "scale", "method")
    return [*PLACE, *figures, *map(_detail_column, details)]


def tree_rows(tally: Tally, details: list[str]) -> Iterator[tuple[int, Row]]:
    """Each with its place among the clusters. As recorded: an audit says too little about any one tree."""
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
            yield at, (row.block, row.treatment, tree, row.date, row.disease, row.organ, *figures, *about)
