"""`compare`: architectures by seeds under one recipe, and trained models, before one evaluator."""

from collections.abc import Sequence
from functools import partial
from importlib import import_module
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace

from pomoscope.card import bundled_names, find_model, read_card
from pomoscope.datasets.check import checked_reading
from pomoscope.datasets.folder import check_outside
from pomoscope.datasets.reading import Reading
from pomoscope.errors import PomoscopeError, needs_extra
from pomoscope.evaluation.classes import Alignment, align, common_classes
from pomoscope.evaluation.comparison import Comparison
from pomoscope.evaluation.fairness import drafted_notes, taught_notes
from pomoscope.evaluation.intervals import RESAMPLES
from pomoscope.evaluation.predictions import at_confidence, predict, read_predictions
from pomoscope.evaluation.summary import Trial, grouped, scored_split
from pomoscope.inference.analyser import Analyser
from pomoscope.inference.backend import usable_cores
from pomoscope.jobs.compared_models import Compared, entries, named_models
from pomoscope.jobs.compared_runs import ComparedRun, Terms, holding, photos_checksum, run_all, train_and_predict
from pomoscope.jobs.evaluate import PREDICTIONS_FILE
from pomoscope.networks.catalogue import VARIANTS, find_variant
from pomoscope.offline import silence_libraries
from pomoscope.records import Progress
from pomoscope.report import REPORT_FILE
from pomoscope.storage.files import write_json
from pomoscope.training.plan import dataset_checksum
from pomoscope.training.recipe import Recipe, load_recipe


def compare(
    dataset: str | Path,
    archs: Sequence[str] = (),
    *,
    models: Sequence[str | Path] = (),
    seeds: int = 3,
    recipe: str | Path | Recipe = "default",
    out: str | Path = "runs/compare",
    epochs: int | None = None,
    imgsz: int | None = None,
    batch: int | None = None,
    init: str | Path | None = None,
    photo_list: str | Path | None = None,
    encoding: str | None = None,
    accelerator: str = "auto",
    scheduler: str | None = None,
    resamples: int = RESAMPLES,
    progress: Progress | None = None,
) -> Comparison:
    """Train each architecture with each seed, and score these and the trained `models` on the test split.

    The baseline is the first architecture, or else the first model. Calling again continues. A run that fails does not
    stop the others. With `scheduler`, runs go to a Dask cluster whose workers see the dataset and `out` under the same
    paths.
    """
    archs = list(dict.fromkeys(archs))
    if not (archs or models) or seeds < 1:
        raise PomoscopeError("Nothing to compare. Give at least one --arch or --model, and one seed or more.")
    if not archs and (recipe != "default" or any(each is not None for each in (epochs, imgsz, batch, init))):
        raise PomoscopeError("Trained models run as they are. Leave out the training options, or add an --arch.")
    settings, given = load_recipe(recipe, epochs=epochs, imgsz=imgsz, batch=batch), named_models(models, archs)
    _check_installed(archs)
    from pomoscope.report.comparison import write_comparison

    reading, notes = checked_reading(dataset, photo_list=photo_list, encoding=encoding), list[str]()
    data = reading.dataset()
    check_outside(out, data.root)
    if archs and not (data.split("train") and data.split("val")):
        raise PomoscopeError(f"{dataset}: needs train and val splits. Make them with `pomoscope data split`.")
    split, samples = scored_split(data, None, notes)
    samples = reading.in_id_order(samples)
    common = common_classes(data.categories, [read_card(model).categories for model in given.values()])
    out, start = Path(out).resolve(), str(Path(init).resolve()) if init else None
    terms = Terms(
        dataset=dataset_checksum(data),
        scored_photos=photos_checksum(samples),
        recipe=settings if archs else None,
        init=start,
    )
    # Seed by seed, so that a comparison cut short is still a fair one with fewer seeds.
    numbers = range(settings.seed, settings.seed + seeds)
    runs = [ComparedRun(arch, seed, out / "runs" / arch / f"seed-{seed}") for seed in numbers for arch in archs]

    def show(before: int, done: int, total: int | None) -> None:
        """In hundredths of a run, or of a trained model."""
        if progress:
            progress(100 * before + 100 * done // (total or 1), 100 * (len(runs) + len(given)))

    with holding(out, terms):
        failed = run_all(runs, partial(train_and_predict, reading, samples, terms, accelerator), scheduler, show)
        causes = {f"{run.arch}, seed {run.seed}": cause for run, cause in failed.items()}
        if any(run.arch == archs[0] for run in failed):
            raise PomoscopeError("\n  ".join(["The baseline failed.", *map(": ".join, causes.items())]))
        grouping, groups = grouped(samples)
        relabelled = [common.relabelled(sample) for sample in samples]
        blank = Trial(samples=relabelled, predictions=[], categories=common.categories, groups=groups)
        rows = {}
        for arch in (arch for arch in archs if all(run.arch != arch for run in failed)):
            folders = [run.folder for run in runs if run.arch == arch]
            trials = [_stored_trial(folder, reading, blank, common) for folder in folders]
            rows[arch] = Compared(list(map(find_model, folders)), trials, trained_here=True)
        notes += common.notes
        for number, (name, model) in enumerate(given.items(), len(runs)):
            trial, own_notes = _model_trial(model, blank, partial(show, number))
            rows[name] = Compared([model], [trial], trained_here=False)
            if (unit := read_card(model).unit) != data.unit:
                own_notes.append(f"It boxes each {unit}, but the dataset says that it boxes each {data.unit}.")
            notes += [f"{name}: {note}" for note in own_notes]
        if given:
            notes.append("A model that was already trained does too well here if it learned from these photos.")
        if archs and seeds == 1:
            notes.append("With one seed, the intervals leave out how much training varies, and are too narrow.")
        comparison = Comparison(
            dataset=data.root.name,
            split=split,
            photos=len(samples),
            groups=len(set(groups)),
            grouping=grouping,
            seeds=seeds if archs else 1,
            recipe=msgspec.to_builtins(settings) if archs else {},
            entries=entries(rows, samples[0].path, resamples),
            failed=causes,
            notes=notes,
            report=str(out / REPORT_FILE),
        )
        write_json(out / "comparison.json", comparison)
        trained_in = {name: [model.parent for model in row.models] for name, row in rows.items()}
        write_comparison(out, comparison, {name: row.trials for name, row in rows.items()}, trained_in)
    return comparison


def _check_installed(archs: list[str]) -> None:
    """Now, and not after hours on a cluster."""
    for arch in archs:
        if arch in bundled_names() or (arch not in VARIANTS and Path(arch).is_dir()):
            raise PomoscopeError(f"{arch}: a trained model, not an architecture. Give it as --model.")
        find_variant(arch)
    if archs:
        silence_libraries()
        with needs_extra("train"):
            import_module("pomoscope.networks.variants")


def _stored_trial(folder: Path, reading: Reading, blank: Trial, common: Alignment) -> Trial:
    stored = read_predictions(folder / PREDICTIONS_FILE, reading, blank.samples)
    confidence, of_labels = read_card(find_model(folder)).detector.confidence, np.array(common.of_labels)
    found = [replace(stored[s.name], categories=of_labels[stored[s.name].categories]) for s in blank.samples]
    return replace(blank, predictions=[at_confidence(own, confidence) for own in found])


def _model_trial(model: Path, blank: Trial, progress: Progress | None) -> tuple[Trial, list[str]]:
    """With the notes on this model. Its classes that the dataset lacks come after the common ones."""
    analyser = Analyser(model, streams=min(4, usable_cores()))
    alignment = align(blank.categories, analyser.card.categories)
    found = predict(analyser, blank.samples, alignment, progress)
    notes = [*alignment.notes, *taught_notes(analyser.card, blank.samples), *drafted_notes(blank.samples, found)]
    return replace(blank, predictions=found, categories=alignment.categories), notes
