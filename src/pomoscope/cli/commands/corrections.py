"""`pomoscope corrections`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from pomoscope.cli.commands.data import Format
from pomoscope.cli.output import JsonOption, print_json


def register(app: typer.Typer) -> None:
    app.command()(corrections)


def corrections(
    results: Annotated[list[Path], typer.Argument(help="Result folders that were reviewed on the page.")],
    out: Annotated[Path, Option(help="A new folder for the dataset.")],
    format: Annotated[Format, Option(help="The dataset's layout.")] = "yolo",
    photos: Annotated[Path | None, Option(help="The folder that holds the photos now, if they were moved.")] = None,
    seed: Annotated[int, Option(min=0, help="For the split.")] = 0,
    as_json: JsonOption = False,
) -> None:
    """Export corrected and confirmed photos as a dataset for train."""
    from pomoscope.jobs.corrections import export_corrections

    report = export_corrections(results, out=out, format=format, photos=photos, seed=seed)
    if as_json:
        print_json(report)
    else:
        counts = f"{report.labels:,} label(s) in {report.photos:,} photo(s): {report.out}"
        typer.echo("\n".join([*report.notes, counts]))
