"""`pomoscope survey`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Option

from pomoscope.cli.options import EncodingOption
from pomoscope.cli.output import JsonOption, print_json, progress_bar

if TYPE_CHECKING:
    from pomoscope.jobs.survey import SurveyReport

PLACING = "Placing photos"
MOST_LINES = 40


def register(app: typer.Typer) -> None:
    app.command()(survey)


def survey(
    sources: Annotated[
        list[Path], typer.Argument(help="Folders that detect wrote, or CSV or XLSX tables with a row for each leaf.")
    ],
    out: Annotated[Path, Option(help="Folder for the report and tables.")] = Path("pomoscope-survey"),
    control: Annotated[str | None, Option(help="The treatment or block to measure efficacy against.")] = None,
    scale: Annotated[
        str | None,
        Option(help="The tables' grades: a scale's name or YAML file.", show_default="healthy 0 to severe 3"),
    ] = None,
    date_order: Annotated[Literal["dmy", "mdy"] | None, Option(help="How to read a date like 05/06/2026.")] = None,
    coordinates: Annotated[bool, Option(help="Write maps and positions; leave them out for sharing.")] = True,
    title: Annotated[str, Option(help="The report's heading.")] = "Orchard survey",
    photo_list: Annotated[
        Path | None, Option(help="CSV or XLSX with file, and block, tree, date or treatment.", rich_help_panel=PLACING)
    ] = None,
    encoding: EncodingOption = None,
    blocks: Annotated[Path | None, Option(help="GeoJSON outlines of the blocks.", rich_help_panel=PLACING)] = None,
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
            coordinates=coordinates,
            title=title,
            progress=progress,
        )
    if as_json:
        print_json(report)
    else:
        _print(report)
    raise typer.Exit(1 if report.failed or not _any_assessed(report) else 0)


def _any_assessed(report: "SurveyReport") -> bool:
    """Leaves that are all `unknown` give rows, but show neither disease nor its absence."""
    return any(row.units != 0 for row in report.summary)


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
    console.print(table if rows else "No disease was found." if _any_assessed(report) else "Nothing could be assessed.")
    lines = [f"... and {len(rows) - MOST_LINES:,} more rows in summary.csv."] if len(rows) > MOST_LINES else []
    if scales := sorted({row.scale for row in rows if row.scale}):
        lines.append(f"Scale: {', '.join(scales)}")
    if report.accounting:
        lines.append(
            "Files: " + ", ".join(f"{count:,} {status}" for status, count in report.accounting.items() if count)
        )
    typer.echo("\n".join([*lines, *report.notes, f"Report: {report.report}"]))
