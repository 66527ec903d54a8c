"""`pomoscope export`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from pomoscope.cli.options import EncodingOption
from pomoscope.cli.output import JsonOption, print_json, progress_bar


def register(app: typer.Typer) -> None:
    app.command()(export)


def export(
    source: Annotated[str, typer.Argument(help="A training run, a model, or a stock Ultralytics .pt file.")],
    out: Annotated[Path, Option(help="A new or empty folder.")],
    imgsz: Annotated[
        int | None, Option(help="The detector's input size, a multiple of 32.", show_default="as trained")
    ] = None,
    int8: Annotated[bool, Option("--int8", help="Quantise the model, unless that changes its results.")] = False,
    data: Annotated[Path | None, Option(help="Your labelled photos, to calibrate and check --int8 on.")] = None,
    encoding: EncodingOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a model folder that detect accepts."""
    from pomoscope.jobs import export as job

    with progress_bar("Exporting") as progress:
        report = job.export(source, out=out, imgsz=imgsz, int8=int8, dataset=data, encoding=encoding, progress=progress)
    if as_json:
        print_json(report)
        return
    card = report.card
    typer.echo(f"{card.detector.arch} at {card.detector.imgsz} px, {len(card.categories)} classes: {report.out}")
    if drift := report.drift:
        typer.echo(
            f"mAP50-95 on {drift.photos} val photos: {drift.f32.map50_95:.3f} in f32, {drift.int8.map50_95:.3f} in INT8"
        )
