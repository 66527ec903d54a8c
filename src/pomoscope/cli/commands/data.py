from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from pomoscope.cli.label_command import label
from pomoscope.cli.options import EncodingOption
from pomoscope.cli.output import JsonOption, print_json, progress_bar
from pomoscope.cli.score_tables import print_table
from pomoscope.datasets.dataset import Format

if TYPE_CHECKING:
    from pomoscope.jobs.data import DataReport

DatasetArgument = Annotated[Path, Argument(help="Class folders, or YOLO, VOC, COCO, LabelMe or CVAT labels.")]
NewFolder = Annotated[Path, Option(help="A new folder for the copy.")]
WARNINGS_SHOWN = 5  # of each kind


def register(app: typer.Typer) -> None:
    data = typer.Typer(no_args_is_help=True, help="Check, count, split, convert and pre-label datasets.")
    for command in (check, stats, split, convert, label, template):
        data.command()(command)
    app.add_typer(data, name="data")


def check(dataset: DatasetArgument, encoding: EncodingOption = None, json: JsonOption = False) -> None:
    """List every fault in a dataset, with its file, line and remedy."""
    from pomoscope.jobs.data import check_data

    with progress_bar("Checking") as progress:
        report = check_data(dataset, encoding=encoding, progress=progress)
    if json:
        print_json(report)
    else:
        kinds: Counter[str] = Counter()
        for warning in report.warnings:
            kinds[warning.kind] += 1
            if kinds[warning.kind] <= WARNINGS_SHOWN:
                typer.echo(f"Warning: {warning}")
        if hidden := sum(max(0, count - WARNINGS_SHOWN) for count in kinds.values()):
            typer.echo(f"{hidden} more warnings of these kinds; --json lists them all.")
        for fault in report.faults:
            typer.echo(f"Fault: {fault}")
        typer.echo(
            f"{report.photos:,} photos and {report.labels:,} labels ({report.format}): "
            f"{len(report.faults)} fault(s), {len(report.warnings)} warning(s)."
        )
    raise typer.Exit(0 if report.ok else 1)


def stats(
    dataset: DatasetArgument,
    out: Annotated[Path | None, Option(help="A folder for the page, the table and the figures.")] = None,
    encoding: EncodingOption = None,
    json: JsonOption = False,
) -> None:
    """Count photos and labels, and plot the boxes."""
    from pomoscope.jobs.data import data_statistics

    _show(data_statistics(dataset, out=out, encoding=encoding), json)


def split(
    dataset: DatasetArgument,
    out: NewFolder,
    shares: Annotated[tuple[float, float, float], Option(help="Of train, val and test.")] = (70, 15, 15),
    seed: Annotated[int, Option(min=0)] = 0,
    group_by: Annotated[
        list[str] | None,
        Option(
            help="Keep together photos with the same folder, date, source, or column of the photo list. Repeatable."
        ),
    ] = None,
    photo_list: Annotated[Path | None, Option(help="A table with a `file` column and the columns to group by.")] = None,
    encoding: EncodingOption = None,
    offline_copies: Annotated[
        bool, Option("--offline-copies", help="Add a mirrored and a noisy copy of each photo, as the DTF paper did.")
    ] = False,
    format: Annotated[Format | None, Option("--format", "--to", help="By default, the dataset's own.")] = None,
    json: JsonOption = False,
) -> None:
    """Copy a dataset into seeded, stratified splits that keep near-duplicates and groups together."""
    from pomoscope.jobs.data import split_data

    with progress_bar("Comparing photos") as progress:
        report = split_data(
            dataset,
            out=out,
            shares=shares,
            seed=seed,
            group_by=group_by or (),
            photo_list=photo_list,
            encoding=encoding,
            offline_copies=offline_copies,
            format=format,
            progress=progress,
        )
    _show(report, json)


def convert(
    dataset: DatasetArgument,
    out: NewFolder,
    format: Annotated[Format, Option("--format", "--to", help="The format to write.")],
    encoding: EncodingOption = None,
    json: JsonOption = False,
) -> None:
    """Copy a dataset into another format, losing nothing."""
    from pomoscope.jobs.data import convert_data

    _show(convert_data(dataset, out=out, format=format, encoding=encoding), json)


def template(
    name: Annotated[str, Argument(help="dtf, iia or iia-organs.")],
    out: Annotated[Path, Option(help="The folder of the dataset to be.")],
    json: JsonOption = False,
) -> None:
    """Start a dataset with a paper's classes and their organs."""
    from pomoscope.jobs.data import data_template

    folder = data_template(name, out=out)
    if json:
        print_json({"out": folder})
    else:
        typer.echo(f"Wrote data.yaml and classes.txt in {folder}. Put the photos and their labels there.")


def _show(report: "DataReport", json: bool) -> None:
    if json:
        return print_json(report)
    counts = report.counts
    rows = [[own.category.name, own.category.organ or "–", *own.labels.values()] for own in counts.classes]
    print_table(["labels", "organ", *counts.photos], [*rows, ["(photos)", "", *counts.photos.values()]])
    return typer.echo(f"Wrote {report.out}" if report.out else "Add --out DIR for the figures.")
