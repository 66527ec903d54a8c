"""`pomoscope demo`."""

from pathlib import Path
from typing import Annotated

import typer

from pomoscope.card import DEFAULT_MODEL
from pomoscope.cli.commands.detect import summary
from pomoscope.cli.options import LanguageOption
from pomoscope.cli.output import JsonOption, print_json, progress_bar


def register(app: typer.Typer) -> None:
    app.command()(demo)


def demo(
    out: Annotated[Path, typer.Option(help="Folder for the rendered photos and their results.")] = Path(
        "pomoscope-demo"
    ),
    model: Annotated[str, typer.Option(help="A bundled model's name, or a model folder.")] = DEFAULT_MODEL,
    language: LanguageOption = None,
    as_json: JsonOption = False,
) -> None:
    """Render a small orchard and run the real pipeline on it. Needs no photos."""
    from pomoscope.jobs import demo as job

    with progress_bar("Rendering and detecting") as progress:
        report = job.demo(out, model=model, language=language or "en", progress=progress)
    if as_json:
        print_json(report)
    else:
        typer.echo(f"{report.notice}\n{summary(report.detection)}")
        typer.echo(f"Survey: {report.survey.report}")
        typer.echo("Open a report in a browser. For your own photos, run: pomoscope detect FOLDER")
    raise typer.Exit(1 if report.detection.failed else 0)
