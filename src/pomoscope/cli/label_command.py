"""`pomoscope data label`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from pomoscope.card import DEFAULT_MODEL
from pomoscope.cli.options import EncodingOption
from pomoscope.cli.output import JsonOption, print_json, progress_bar
from pomoscope.datasets.dataset import Format
from pomoscope.errors import PomoscopeError


def label(
    photos: Annotated[Path, Argument(help="A folder of photos; with --from-labels, a dataset.")],
    out: Annotated[Path, Option(help="A new folder for the labelled copy.")],
    model: Annotated[
        str | None, Option(help="A bundled model's name, or a model folder.", show_default=DEFAULT_MODEL)
    ] = None,
    format: Annotated[Format, Option(help="coco for CVAT and Label Studio; voc or yolo for LabelImg.")] = "coco",
    confidence: Annotated[
        float | None, Option(help="Keep boxes from this score, 0 to 1.", show_default="the model's")
    ] = None,
    refine: Annotated[
        bool, Option("--refine", help="Outline each finding with SAM 2, which is downloaded on first use.")
    ] = False,
    from_labels: Annotated[
        bool, Option("--from-labels", help="Outline a dataset's own boxes with SAM 2, and run no other model.")
    ] = False,
    sam: Annotated[str | None, Option(help="Refine with this SAM 2 model: a folder or a Hugging Face name.")] = None,
    folder_classes: Annotated[
        bool | None,
        Option(help="Give each photo's main organ its folder's class.", show_default="if a folder names a disease"),
    ] = None,
    encoding: EncodingOption = None,
    json: JsonOption = False,
) -> None:
    """Pre-label photos with a model, to correct in LabelImg, CVAT or Label Studio."""
    from pomoscope.jobs.label import label_photos, outline_dataset

    if from_labels and (model is not None or confidence is not None):
        raise PomoscopeError("--from-labels keeps the dataset's boxes. Leave out --model and --confidence.")
    with progress_bar("Labelling") as progress:
        if from_labels:
            report = outline_dataset(photos, out=out, format=format, encoding=encoding, sam=sam, progress=progress)
        else:
            report = label_photos(
                photos,
                out=out,
                model=model or DEFAULT_MODEL,
                format=format,
                confidence=confidence,
                refine=refine,
                sam=sam,
                folder_classes=folder_classes,
                progress=progress,
            )
    if json:
        print_json(report)
    else:
        for error in report.errors:
            typer.echo(f"Failed: {error}")
        outlined = "" if report.outlined is None else f", {report.outlined:,} outlined by SAM 2"
        typer.echo(f"{sum(report.labels.values()):,} label(s) in {report.photos:,} photo(s){outlined}")
        for name, count in report.labels.items():
            typer.echo(f"{count:>7,}  {name}")
        if report.from_folders:
            typer.echo("Each main organ has its folder's class. Where none was found, its box is the whole photo.")
        typer.echo(f"Wrote {report.out}. What a model drew needs checking before you train on it.")
    raise typer.Exit(1 if report.errors else 0)
