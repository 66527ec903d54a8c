"""`pomoscope survey`."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Option

from pomoscope.cli.options import EncodingOption, LanguageOption
from pomoscope.cli.output import JsonOption, print_json, progress_bar
from pomoscope.errors import PomoscopeError

if TYPE_CHECKING:
    from pomoscope.jobs.survey import SurveyReport
    from pomoscope.surveys.decisions import DecisionRow
    from pomoscope.surveys.reading import Reading
    from pomoscope.surveys.trials.efficacy import EfficacyRow

PLACING, TABLES = "Placing photos", "Reading tables"
MOST_LINES, MOST_PLOTS = 40, 12


def register(app: typer.Typer) -> None:
    app.command()(survey)


def survey(
    sources: Annotated[
        list[Path], typer.Argument(help="Folders that detect wrote, or CSV or XLSX tables of leaves or fruit.")
    ],
    out: Annotated[Path, Option(help="Folder for the report and tables.")] = Path("pomoscope-survey"),
    control: Annotated[str | None, Option(help="The treatment or block to measure efficacy against.")] = None,
    scale: Annotated[
        str | None,
        Option(
            help="The tables' grades, like 0-5 or 0/1/3/5/7/9, or a scale's name or YAML file.",
            show_default="healthy 0 to severe 3",
            rich_help_panel=TABLES,
        ),
    ] = None,
    column: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=ROLE",
            help="What a column holds, such as grade, area_pct, count, tree, keep or ignore. Can be repeated.",
            rich_help_panel=TABLES,
        ),
    ] = None,
    fill: Annotated[
        list[str] | None,
        Option(
            metavar="WHAT=VALUE",
            help="The block, date, disease or organ of tables without that column. Can be repeated.",
            rich_help_panel=TABLES,
        ),
    ] = None,
    blanks: Annotated[
        Literal["zero", "unscored"] | None, Option(help="What an empty grade or area means.", rich_help_panel=TABLES)
    ] = None,
    main_only: Annotated[bool, Option("--main-only", help="Count only the main leaf or fruit of each photo.")] = False,
    date_order: Annotated[Literal["dmy", "mdy"] | None, Option(help="How to read a date like 05/06/2026.")] = None,
    coordinates: Annotated[bool, Option(help="Write maps and positions; leave them out for sharing.")] = True,
    thresholds: Annotated[
        Path | None, Option(help="Your action thresholds: CSV or XLSX with disease, organ and threshold.")
    ] = None,
    title: Annotated[str | None, Option(help="The report's heading.", show_default="Orchard survey")] = None,
    comment: Annotated[str | None, Option(help="The adviser's comment, for the first page.")] = None,
    language: LanguageOption = None,
    photo_list: Annotated[
        Path | None, Option(help="CSV or XLSX with file, and block, tree, date or treatment.", rich_help_panel=PLACING)
    ] = None,
    encoding: EncodingOption = None,
    blocks: Annotated[
        Path | None, Option(help="Outlines of the blocks: GeoJSON, KML or KMZ.", rich_help_panel=PLACING)
    ] = None,
    folders: Annotated[
        str | None,
        Option(help="What the photos' folders name, like block/tree/date; _ skips a level.", rich_help_panel=PLACING),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Turn results or a table of leaves into incidence, severity index, maps and progress curves."""
    from pomoscope.jobs import survey as job

    with progress_bar("Reading") as progress:
        report = job.survey(
            sources,
            out=out,
            photo_list=photo_list,
            encoding=encoding,
            blocks=blocks,
            folders=folders,
            scale=scale,
            control=control,
            date_order=date_order,
            columns=_pairs(column, "--column", "n=count"),
            fill=_pairs(fill, "--fill", "disease=scab"),
            blanks=blanks,
            main_only=main_only,
            coordinates=coordinates,
            thresholds=thresholds or (),
            title=title,
            comment=comment,
            language=language or "en",
            progress=progress,
        )
    if as_json:
        print_json(report)
    else:
        _print(report)
    raise typer.Exit(1 if report.failed or not _any_assessed(report) else 0)


def _pairs(given: list[str] | None, option: str, example: str) -> dict[str, str]:
    pairs = [text.rpartition("=") for text in given or ()]
    if not all(name and value for name, _, value in pairs):
        raise PomoscopeError(f"{option} needs a name and a value. Write it like {option} {example}.")
    return {name.strip(): value.strip() for name, _, value in pairs}


def _any_assessed(report: "SurveyReport") -> bool:
    """Leaves that are all `unknown` give rows, but show neither disease nor its absence."""
    return any(row.units != 0 for row in report.summary)


def _as_read(reading: "Reading") -> list[str]:
    lines = [str(table) for table in reading.tables]
    plots: dict[str, list[str]] = {}
    for visit in reading.visits:
        counts = {"tree": visit.trees, "photo": visit.photos}
        said = [f"{count:,} {name}{'s' * (count != 1)}" for name, count in counts.items() if count]
        plot = " / ".join(filter(None, (visit.block, visit.treatment)))
        plots.setdefault(plot, []).append(
            f"{visit.date or 'no date'} ({', '.join([*said, f'{visit.units:,} counted'])})"
        )
    lines += [f"{plot}: {'; '.join(visits[:4])}{'; ...' * (len(visits) > 4)}" for plot, visits in plots.items()][
        :MOST_PLOTS
    ]
    lines += [f"... and {len(plots) - MOST_PLOTS:,} more, in the report."] * (len(plots) > MOST_PLOTS)
    return ["Read as:", *(f"  {line}" for line in lines)]


def _efficacy(row: "EfficacyRow") -> str:
    measure = "index" if row.measure == "dsi" else row.measure.replace("_", " ")
    said = f"Efficacy of {row.treatment} against {row.disease} on {row.organ}, {row.date or 'no date'}, by {measure}: "
    if row.efficacy_low is not None:
        return f"{said}{row.efficacy_pct:.1f}% ({row.efficacy_low:.0f} to {row.efficacy_high:.0f})"
    return said + ("the data cannot tell" if row.efficacy_high is not None else f"{row.efficacy_pct:.1f}%")


def _verdicts(decisions: "list[DecisionRow]") -> list[str]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for row in decisions:
        counts[f"{row.disease} on {row.organ} ({row.measure} {row.threshold_pct:g})"][row.verdict] += 1
    return [
        f"Blocks against the threshold for {name}: " + ", ".join(f"{n} {word}" for word, n in sorted(verdicts.items()))
        for name, verdicts in counts.items()
    ]


def _print(report: "SurveyReport") -> None:
    from rich.console import Console
    from rich.table import Column, Table

    from pomoscope.surveys.summary import figure

    def shown(value: float | None, low: float | None, high: float | None) -> str:
        return "-" if value is None else f"{value:.1f}" + ("" if low is None else f" ({low:.1f}-{high:.1f})")

    rows = [row for row in report.summary if row.diseased or row.lesions]
    several = len({row.method for row in rows}) > 1
    numbers = (Column(title, justify="right") for title in ("Diseased", "Incidence % (95%)", "Index"))
    table = Table("Block", "Date", "Disease", *numbers, box=None, pad_edge=False)
    for row in rows[:MOST_LINES]:
        remarks = ", ".join([row.organ] * (row.organ != "leaf") + [row.method] * several)
        table.add_row(
            " / ".join(filter(None, (row.block, row.treatment))),
            str(row.date or "-"),
            row.disease + (f" ({remarks})" if remarks else ""),
            f"{row.lesions:,} lesions" if row.units is None else f"{row.diseased:,}/{row.units:,}",
            shown(*figure(row, "incidence"))
            if row.units is not None
            else f"in {shown(row.photo_share_pct, None, None)}% of photos",
            shown(row.dsi, None, None),
        )
    console = Console(markup=False, highlight=False, emoji=False)
    typer.echo("\n".join([*_as_read(report.reading), ""]))
    console.print(table if rows else "No disease was found." if _any_assessed(report) else "Nothing could be assessed.")
    lines = [f"... and {len(rows) - MOST_LINES:,} more rows in summary.csv."] if len(rows) > MOST_LINES else []
    if scales := sorted({row.scale for row in rows if row.scale and row.dsi is not None}):
        lines.append(f"Scale: {', '.join(scales)}")
    lines += [_efficacy(row) for row in report.efficacy if row.efficacy_pct is not None][-MOST_PLOTS:]
    lines += _verdicts(report.thresholds)
    if report.accounting:
        lines.append(
            "Files: " + ", ".join(f"{count:,} {status}" for status, count in report.accounting.items() if count)
        )
    typer.echo("\n".join([*lines, *report.notes, f"Report: {report.report}"]))
