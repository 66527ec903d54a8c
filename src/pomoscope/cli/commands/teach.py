from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from pomoscope.card import DEFAULT_MODEL
from pomoscope.cli.options import EncodingOption
from pomoscope.cli.output import JsonOption, print_json, progress_bar
from pomoscope.cli.teaching_report import print_teaching


def register(app: typer.Typer) -> None:
    app.command()(teach)


def teach(
    examples: Annotated[list[Path], Argument(help="Folders named after classes, datasets, or reviewed results.")],
    out: Annotated[Path, Option(help="A new folder for the model.")],
    model: Annotated[str, Option(help="The model to start from: a bundled name or a folder.")] = DEFAULT_MODEL,
    even_if_worse: Annotated[
        bool, Option("--even-if-worse", help="Write the model even if the checks find it worse than before.")
    ] = False,
    photos: Annotated[Path | None, Option(help="Where the photos of reviewed results are now, if moved.")] = None,
    encoding: EncodingOption = None,
    json: JsonOption = False,
) -> None:
    """Teach a model a new disease or a new orchard from about ten photos a class. It needs no torch."""
    from pomoscope.jobs.teach import WorseModel, teach

    show = print_json if json else print_teaching
    try:
        with progress_bar("Looking at the examples") as progress:
            report = teach(
                examples,
                out=out,
                model=model,
                even_if_worse=even_if_worse,
                photos=photos,
                encoding=encoding,
                progress=progress,
            )
    except WorseModel as error:
        show(error.report)
        raise
    show(report)
    if not json:
        typer.echo(f"Use it with: pomoscope detect PHOTOS --model {report.model}")
