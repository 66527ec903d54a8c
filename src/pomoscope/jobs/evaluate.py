"""`evaluate`: score a model, or another program's predictions, against a labelled dataset."""

import hashlib
from pathlib import Path

import msgspec
from msgspec import Struct

from pomoscope.datasets.class_folders import check_boxed
from pomoscope.datasets.dataset import Dataset
from pomoscope.datasets.faults import raise_on_faults
from pomoscope.datasets.folder import check_outside
from pomoscope.datasets.read import inspect_dataset
from pomoscope.datasets.reading import Reading
from pomoscope.datasets.write import check_empty
from pomoscope.errors import PomoscopeError
from pomoscope.evaluation.average_precision import DEFAULT_CONFIDENCE, best_confidence
from pomoscope.evaluation.classes import align
from pomoscope.evaluation.fairness import drafted_notes, taught_notes
from pomoscope.evaluation.intervals import RESAMPLES
from pomoscope.evaluation.photo_level import PhotoEvaluation, name_photos, summarise_photos
from pomoscope.evaluation.predictions import at_confidence, predict, read_predictions, write_predictions
from pomoscope.evaluation.summary import Evaluation, Subject, Trial, grouped, labels_checksum, scored_split, summarise
from pomoscope.records import HEALTHY, Progress
from pomoscope.report import REPORT_FILE
from pomoscope.storage.files import write_json

EVALUATION_FILE = "evaluation.json"
PREDICTIONS_FILE = "predictions.json"


class _Earlier(Struct):
    subject: Subject


def evaluate(
    dataset: str | Path,
    *,
    model: str | Path | None = None,
    predictions: str | Path | None = None,
    split: str | None = None,
    out: str | Path | None = None,
    confidence: float | None = None,
    photo_list: str | Path | None = None,
    encoding: str | None = None,
    resamples: int = RESAMPLES,
    progress: Progress | None = None,
) -> Evaluation | PhotoEvaluation:
    """Score the test split, or every photo of a dataset without splits. With `out`, write the report there too.

    `predictions` is a COCO results file. `confidence` replaces the threshold that the model ships with.
    Class folders are scored by photo, and give a `PhotoEvaluation`.
    """
    if (model is None) == (predictions is None):
        raise PomoscopeError("Give either --model or --predictions.")
    if confidence is not None and not 0 <= confidence <= 1:
        raise PomoscopeError(f"A confidence of {confidence} is out of range. Give a number from 0 to 1.")
    reading = inspect_dataset(dataset, labels_only=model is None, photo_list=photo_list, encoding=encoding)
    raise_on_faults(dataset, reading.faults)
    data, notes = reading.dataset(), list[str]()
    split, samples = scored_split(data, split, notes)
    samples = reading.in_id_order(samples)
    grouping, groups = grouped(samples)
    trial = Trial(samples=samples, predictions=[], categories=data.categories, groups=groups, scale=data.scale)
    run, source = None, "as asked"
    if model is not None:
        from pomoscope.inference.analyser import Analyser
        from pomoscope.inference.backend import usable_cores

        analyser = Analyser(model, confidence=confidence, streams=min(4, usable_cores()))
        alignment = align(data.categories, analyser.card.categories)
        trial.samples, trial.categories = [alignment.relabelled(sample) for sample in samples], alignment.categories
        names_grades = any(category.grade not in (None, HEALTHY) for category in analyser.card.categories)
        trial.scale = data.scale if data.scale and names_grades else analyser.scale
        notes += alignment.notes
        notes += taught_notes(analyser.card, samples)
        if analyser.examiner and not data.photo_labels:
            notes.append(
                "The threshold applies to the detector's score. Average precision, the curves and predictions.json "
                "rank each box by that score times the examiner's confidence."
            )
        if analyser.card.unit != data.unit and not data.photo_labels:
            notes.append(
                f"The model boxes each {analyser.card.unit}, but the dataset says that it boxes each {data.unit}."
            )
        name, checksum, run = analyser.card.name, analyser.run.model_checksum, analyser.folder.parent
        source = "shipped with the model" if confidence is None else source
        confidence = analyser.confidence
    elif predictions is not None:
        check_boxed(data)
        path = Path(predictions)
        confidence, source = _from_file(trial, path, reading, data, confidence)
        name, checksum = path.name, hashlib.sha256(path.read_bytes()).hexdigest()
    subject = Subject(
        dataset=data.root.name if Path(dataset).is_dir() else f"{data.root.name}/{Path(dataset).name}",
        labels_checksum=labels_checksum(samples),
        split=split,
        model=name,
        checksum=checksum,
        confidence=confidence or 0.0,
        confidence_source=source,
        grouping=grouping,
        resamples=resamples,
    )
    if out is not None:
        check_outside(out, dataset)
        _check_out(Path(out), subject)
    if data.photo_labels:
        labelled = {sample.name: trial.categories[sample.labels[0].category].name for sample in trial.samples}
        names = name_photos(analyser, samples, alignment, progress)
        return _saved(summarise_photos(labelled, names, groups, subject, notes), out)
    if out is not None:
        from pomoscope.report.evaluation import write_evaluation  # it needs an extra: say so before the slow part
    if model is not None:
        trial.predictions = predict(analyser, samples, alignment, progress)
        notes += drafted_notes(samples, trial.predictions)
    evaluation = summarise(trial, subject, notes)
    if out is not None:
        out = Path(out)
        evaluation.report = str(out / REPORT_FILE)
        write_json(out / EVALUATION_FILE, evaluation)
        if model is not None:
            write_predictions(out / PREDICTIONS_FILE, reading, samples, trial.predictions, trial.categories)
        write_evaluation(out, evaluation, trial, run)
    return evaluation


def _saved(evaluation: PhotoEvaluation, out: str | Path | None) -> PhotoEvaluation:
    if out is not None:
        from pomoscope.report.photo_evaluation import write_photo_evaluation

        evaluation.report = str(Path(out, REPORT_FILE))
        write_json(Path(out, EVALUATION_FILE), evaluation)
        write_photo_evaluation(Path(out), evaluation)
    return evaluation


def _from_file(
    trial: Trial, path: Path, reading: Reading, data: Dataset, confidence: float | None
) -> tuple[float, str]:
    """Fill in the trial's predictions. The threshold is never chosen on the photos that are scored."""
    found = read_predictions(path, reading, trial.samples)
    source, val = "as asked", data.split("val")
    if confidence is None:
        confidence, source = DEFAULT_CONFIDENCE, "a default, for want of predictions on a separate val split"
        if any(len(found[sample.name]) for sample in val) and all(sample.split != "val" for sample in trial.samples):
            confidence, source = best_confidence(val, [found[sample.name] for sample in val]), "the best F1 on val"
    trial.predictions = [at_confidence(found[sample.name], confidence) for sample in trial.samples]
    return confidence, source


def _check_out(out: Path, subject: Subject) -> None:
    """The same evaluation may be written again. No other is overwritten."""
    try:
        same = msgspec.json.decode((out / EVALUATION_FILE).read_bytes(), type=_Earlier).subject == subject
    except (OSError, msgspec.DecodeError):
        same = False
    if not same:
        check_empty(out)
