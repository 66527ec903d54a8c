from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from pomoscope.card import Stage
from pomoscope.cli.options import EncodingOption
from pomoscope.cli.output import JsonOption, print_json, progress_bar
from pomoscope.cli.teaching_report import print_teaching

if TYPE_CHECKING:
    from pomoscope.training.stage import Step


def register(app: typer.Typer) -> None:
    app.command()(train)


def train(
    dataset: Annotated[Path, Argument(help="Class folders, YOLO, Pascal VOC or COCO, with train and val splits.")],
    arch: Annotated[str | None, Option(help="An architecture from `pomoscope models`; dtf-yolo11n by default.")] = None,
    model: Annotated[str | None, Option(help="A bundled model or model folder to fine-tune instead.")] = None,
    init: Annotated[Path | None, Option(help="Weights for --arch: an Ultralytics .pt or a .safetensors.")] = None,
    examiner: Annotated[str | None, Option(help="Add a second stage on this backbone, such as convnext-atto.")] = None,
    stage: Annotated[Stage | None, Option(help="Train only this stage, and copy the other from --model.")] = None,
    replace_classes: Annotated[
        bool, Option("--replace-classes", help="Let --model forget the classes that the dataset lacks.")
    ] = False,
    recipe: Annotated[str | None, Option(help="default, dtf, iia, quick, field, or a YAML file.")] = None,
    examiner_recipe: Annotated[str, Option(help="The second stage's preset or YAML file.")] = "examiner",
    out: Annotated[Path, Option(help="The run's folder. The same command continues it.")] = Path("runs/train"),
    epochs: int | None = None,
    imgsz: Annotated[int | None, Option(help="The detector's input side, a multiple of 32.")] = None,
    batch: Annotated[int | None, Option(help="Pictures in a step on each device.")] = None,
    seed: int | None = None,
    encoding: EncodingOption = None,
    accelerator: Annotated[str, Option(help="auto, cpu, cuda or mps.")] = "auto",
    devices: Annotated[int, Option(min=1, help="GPUs or CPU processes on each machine.")] = 1,
    nodes: Annotated[int, Option(min=1, help="Machines.")] = 1,
    json: JsonOption = False,
) -> None:
    """Train or fine-tune a model. It ends in a folder that `detect` accepts."""
    from pomoscope.jobs.train import train
    from pomoscope.report.training import is_score

    with progress_bar("Training") as progress:

        def show(step: "Step") -> None:
            progress(step.done, step.total)
            if row := step.epoch_ended:
                figures = [f"{name} {row[name]:.3f}" for name in row if name.startswith("train_") or is_score(name)]
                speed = f"{row['pictures_per_s']:.0f} pictures/s"
                typer.echo(f"{step.stage} epoch {row['epoch']:.0f}: {', '.join([*figures, speed])}", err=True)

        report = train(
            dataset,
            arch=arch,
            model=model,
            init=init,
            examiner=examiner,
            stage=stage,
            replace_classes=replace_classes,
            recipe=recipe,
            examiner_recipe=examiner_recipe,
            out=out,
            epochs=epochs,
            imgsz=imgsz,
            batch=batch,
            seed=seed,
            encoding=encoding,
            accelerator=accelerator,
            devices=devices,
            nodes=nodes,
            on_step=show,
        )
    if json:
        print_json(report)
        return
    for name, used in report.card.training.items():
        if f"{name}_val" in report.card.results and used["share_loaded"] is not None:
            typer.echo(f"The {name} began with {used['share_loaded']:.0%} of its weights from {used['start']}.")
    if report.teaching:
        print_teaching(report.teaching)
    for note in report.notes:
        typer.echo(note)
    typer.echo("This run had already finished." if report.already_finished else "Training is finished.")
    typer.echo(f"Use it with: pomoscope detect PHOTOS --model {report.model}")
