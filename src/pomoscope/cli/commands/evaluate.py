from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from pomoscope.cli.options import EncodingOption
from pomoscope.cli.output import JsonOption, print_json, progress_bar
from pomoscope.cli.score_tables import print_table

if TYPE_CHECKING:
    from pomoscope.evaluation.photo_level import PhotoEvaluation


def register(app: typer.Typer) -> None:
    app.command()(evaluate)


def evaluate(
    dataset: Annotated[Path, Argument(help="Class folders, or YOLO, VOC, COCO, LabelMe or CVAT labels.")],
    model: Annotated[str | None, Option(help="A bundled model's name, a model folder or a training run.")] = None,
    predictions: Annotated[Path | None, Option(help="A COCO results file, instead of a model.")] = None,
    split: Annotated[
        Literal["train", "val", "test", "all"] | None, Option(help="By default test, or all when there are no splits.")
    ] = None,
    out: Annotated[Path | None, Option(help="A folder for the report, the tables and the figures.")] = None,
    confidence: Annotated[float | None, Option(help="Replaces the threshold that the model ships with.")] = None,
    photo_list: Annotated[Path | None, Option(help="A table with the columns file, and split or group.")] = None,
    encoding: EncodingOption = None,
    resamples: Annotated[int, Option(min=0, help="For the intervals; 0 for none.")] = 1000,
    json: JsonOption = False,
) -> None:
    """Score a model or its predictions: COCO mAP, precision, recall, grades and areas, with intervals."""
    from pomoscope.evaluation.photo_level import PhotoEvaluation
    from pomoscope.jobs import evaluate as job

    with progress_bar("Evaluating") as progress:
        result = job.evaluate(
            dataset,
            model=model,
            predictions=predictions,
            split=split,
            out=out,
            confidence=confidence,
            photo_list=photo_list,
            encoding=encoding,
            resamples=resamples,
            progress=progress,
        )
    if json:
        return print_json(result)
    if isinstance(result, PhotoEvaluation):
        return _show_photos(result)
    subject, overall = result.subject, result.overall
    rows = [
        [
            name,
            own.labels,
            *(
                f"{e.value:.3f}" if e.value is not None else "–"
                for e in (own.ap50, own.ap50_95, own.precision, own.recall)
            ),
        ]
        for name, own in result.by_class.items()
    ]
    print_table(["class", "labels", "AP50", "AP50-95", "precision", "recall"], rows)
    lines = [
        f"\n{subject.model} on {result.photos:,} photos ({subject.split}) in {result.groups:,} groups:",
        f"mAP50 {overall.ap50:.3f}, mAP50-95 {overall.ap50_95:.3f}",
        f"At confidence {subject.confidence:.3f} ({subject.confidence_source}):",
        f"precision {overall.precision:.3f}, recall {overall.recall:.3f}, F1 {overall.f1:.3f}",
        *(
            f"Grades, {name} organs: kappa {own.kappa:.3f} on {own.graded} of {own.labels}"
            for name, own in result.grades.items()
        ),
        *(
            f"Area, {name} organs: concordance {own.concordance:.3f} on {own.measured} of {own.labels}"
            for name, own in result.areas.items()
        ),
        *(
            f"{count} false alarm(s) of {name}, which has no labels"
            for name, count in result.unlabelled_classes.items()
        ),
        *result.notes,
        f"Wrote {result.report}" if result.report else "Add --out DIR for the report and figures.",
    ]
    return typer.echo("\n".join(lines))


def _show_photos(result: "PhotoEvaluation") -> None:
    rows = [
        [name, own.photos, f"{own.recall:.3f}", f"{own.precision:.3f}", next((n for n in own.said if n != name), "–")]
        for name, own in result.by_class.items()
    ]
    print_table(["class", "photos", "recall", "precision", "most mistaken for"], rows)
    lines = [
        f"\n{result.subject.model} on {result.photos:,} photos ({result.subject.split}) in {result.groups:,} groups:",
        f"accuracy {result.accuracy:.3f}, mean recall {result.mean_recall:.3f}, by each photo's main organ",
        *result.notes,
        f"Wrote {result.report}" if result.report else "Add --out DIR for the report.",
    ]
    typer.echo("\n".join(lines))
