from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from pomoscope.cli.options import EncodingOption
from pomoscope.cli.output import JsonOption, print_json, progress_bar
from pomoscope.cli.score_tables import print_table


def register(app: typer.Typer) -> None:
    app.command()(compare)


def compare(
    dataset: Annotated[Path, Argument(help="A dataset with boxes. For --arch, it needs train and val splits.")],
    arch: Annotated[
        list[str] | None, Option(help="An architecture to train; repeat for each. The first is the baseline.")
    ] = None,
    model: Annotated[
        list[str] | None, Option(help="A bundled model, model folder or training run to score as it is; repeatable.")
    ] = None,
    seeds: Annotated[int, Option(min=1, help="Runs of each architecture.")] = 3,
    recipe: Annotated[str, Option(help="A preset of `train`, or a YAML file.")] = "default",
    out: Annotated[Path, Option(help="The comparison's folder. The same command continues it.")] = Path("runs/compare"),
    epochs: int | None = None,
    imgsz: int | None = None,
    batch: int | None = None,
    init: Annotated[Path | None, Option(help="Weights that every run starts from, as far as they fit.")] = None,
    photo_list: Annotated[Path | None, Option(help="A table with the columns file, and split or group.")] = None,
    encoding: EncodingOption = None,
    accelerator: Annotated[str, Option(help="auto, cpu, cuda or mps.")] = "auto",
    scheduler: Annotated[str | None, Option(help="The address of a Dask scheduler to send the runs to.")] = None,
    json: JsonOption = False,
) -> None:
    """Compare the accuracy and cost of architectures, trained alike, and of trained models."""
    from pomoscope.jobs import compare as job

    with progress_bar("Comparing") as progress:
        result = job.compare(
            dataset,
            arch or (),
            models=model or (),
            seeds=seeds,
            recipe=recipe,
            out=out,
            epochs=epochs,
            imgsz=imgsz,
            batch=batch,
            init=init,
            photo_list=photo_list,
            encoding=encoding,
            accelerator=accelerator,
            scheduler=scheduler,
            progress=progress,
        )
    if json:
        print_json(result)
    else:
        from pomoscope.report.comparison import HEADER, table_caption, table_row

        rows = [HEADER, *map(table_row, result.entries)]
        for columns in (slice(2, 6), slice(6, None)):  # two tables, to fit a terminal
            header, *body = ([row[0], *row[columns]] for row in rows)
            print_table(header, body)
            typer.echo()
        typer.echo("\n".join([table_caption(result), *result.notes, f"Wrote {result.report}"]))
    for run, cause in result.failed.items():
        typer.echo(f"Error: {run}: {cause}", err=True)
    raise typer.Exit(1 if result.failed else 0)
