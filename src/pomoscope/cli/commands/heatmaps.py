"""`pomoscope heatmaps`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from pomoscope.cli.output import JsonOption, print_json, progress_bar
from pomoscope.cli.score_tables import print_table


def register(app: typer.Typer) -> None:
    app.command()(heatmaps)


def heatmaps(
    photos: Annotated[list[Path], Argument(help="A few photos, or a folder of them.")],
    out: Annotated[Path, Option(help="A new or empty folder.")],
    model: Annotated[
        list[str] | None, Option(help="A bundled model, model folder or run; repeatable.", show_default="orchard")
    ] = None,
    json: JsonOption = False,
) -> None:
    """Show what models look at, and whether they read the background."""
    from pomoscope.jobs import heatmaps as job

    with progress_bar("Covering patches") as progress:
        result = job.heatmaps(photos, out=out, models=model or [job.DEFAULT_MODEL], progress=progress)
    if json:
        return print_json(result)
    rows = [
        [row.photo, row.model, row.finding, f"{row.confidence:.2f}", f"{row.without_background:.2f}"]
        if row.finding
        else [row.photo, row.model, "–", "–", "–"]
        for row in result.rows
    ]
    print_table(["photo", "model", "finding", "confidence", "without background"], rows)
    return typer.echo("\n".join([*result.notes, f"Wrote {result.report}"]))
