"""`compare`: architectures by seeds under one recipe and one evaluator."""

import hashlib
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import as_completed
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from pomoscope.card import find_model, graph_path, read_card
from pomoscope.datasets.check import checked_reading
from pomoscope.datasets.dataset import Sample
from pomoscope.datasets.folder import check_outside
from pomoscope.datasets.reading import Reading
from pomoscope.errors import PomoscopeError, needs_extra
from pomoscope.evaluation.classes import align
from pomoscope.evaluation.comparison import Comparison, Entry, Seeds
from pomoscope.evaluation.cost import measure_costs
from pomoscope.evaluation.intervals import RESAMPLES
from pomoscope.evaluation.predictions import at_confidence, predict, read_predictions, write_predictions
from pomoscope.evaluation.summary import Trial, grouped, scored_split
from pomoscope.inference.analyser import Analyser
from pomoscope.jobs.evaluate import PREDICTIONS_FILE
from pomoscope.jobs.train import train
from pomoscope.networks.catalogue import find_variant
from pomoscope.offline import silence_libraries
from pomoscope.pipeline.cluster import cluster
from pomoscope.records import Progress
from pomoscope.report import REPORT_FILE
from pomoscope.report.comparison import write_comparison
from pomoscope.storage.disk import owning
from pomoscope.storage.files import write_json
from pomoscope.storage.stored import read_record
from pomoscope.training.plan import dataset_checksum
from pomoscope.training.recipe import Recipe, load_recipe

TERMS_FILE = "compare.json"
TERMS_VERSION = 1
# A worker's threads share torch's random numbers, so its runs take turns.
_one_at_a_time = threading.Lock()


class Terms(Struct, kw_only=True):
    """compare.json: what all runs in a folder have in common. Architectures and seeds can be added later."""

    format_version: int = TERMS_VERSION
    dataset: str
    scored_photos: str
    recipe: Recipe
    init: str | None


class ComparedRun(Struct, frozen=True):
    arch: str
    seed: int
    folder: Path


def compare(
    dataset: str | Path,
    archs: Sequence[str],
    *,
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
    """Train each architecture with each seed, and score it on the test split. The first is the baseline.

    Calling again continues. A run that fails does not stop the others. With `scheduler`, runs go to a Dask cluster
    whose workers see the dataset and `out` under the same paths.
    """
    archs = list(dict.fromkeys(archs))
    if not archs or seeds < 1:
        raise PomoscopeError("Nothing to compare. Give at least one --arch, and one seed or more.")
    settings = load_recipe(recipe, epochs=epochs, imgsz=imgsz, batch=batch)
    silence_libraries()
    with needs_extra("train"):
        import_module("pomoscope.networks.variants")  # now, not after hours on a cluster: it counts the parameters
    for arch in archs:
        find_variant(arch)
    reading, notes = checked_reading(dataset, photo_list=photo_list, encoding=encoding), list[str]()
    data = reading.dataset()
    check_outside(out, data.root)
    if not (data.split("train") and data.split("val")):
        raise PomoscopeError(f"{dataset}: needs train and val splits. Make them with `pomoscope data split`.")
    split, samples = scored_split(data, None, notes)
    samples = reading.in_id_order(samples)
    out, start = Path(out).resolve(), str(Path(init).resolve()) if init else None
    terms = Terms(dataset=dataset_checksum(data), scored_photos=_photos_checksum(samples), recipe=settings, init=start)
    # Seed by seed, so that a comparison cut short is still a fair one with fewer seeds.
    numbers = range(settings.seed, settings.seed + seeds)
    runs = [ComparedRun(arch, seed, out / "runs" / arch / f"seed-{seed}") for seed in numbers for arch in archs]

    with _owning(out, terms):
        failed = _run_all(runs, partial(_run, reading, samples, terms, accelerator), scheduler, progress)
        causes = {f"{run.arch}, seed {run.seed}": cause for run, cause in failed.items()}
        if any(run.arch == archs[0] for run in failed):
            raise PomoscopeError("\n  ".join(["The baseline failed.", *map(": ".join, causes.items())]))
        whole = [arch for arch in archs if all(run.arch != arch for run in failed)]
        folders = {arch: [run.folder for run in runs if run.arch == arch] for arch in whole}
        grouping, groups = grouped(samples)
        blank = Trial(samples=samples, predictions=[], categories=data.categories, groups=groups)
        trials = {arch: [_trial(folder, reading, blank) for folder in own] for arch, own in folders.items()}
        if seeds == 1:
            notes.append("With one seed, the intervals leave out how much training varies, and are too narrow.")
        comparison = Comparison(
            dataset=data.root.name,
            split=split,
            photos=len(samples),
            groups=len(set(groups)),
            grouping=grouping,
            seeds=seeds,
            recipe=msgspec.to_builtins(settings),
            entries=_entries(trials, [find_model(own[0]) for own in folders.values()], samples[0].path, resamples),
            failed=causes,
            notes=notes,
            report=str(out / REPORT_FILE),
        )
        write_json(out / "comparison.json", comparison)
        write_comparison(out, comparison, trials, folders)
    return comparison


def _photos_checksum(samples: Sequence[Sample]) -> str:
    digest = hashlib.sha256()
    for sample in samples:
        digest.update(sample.name.encode() + sample.path.read_bytes())
    return digest.hexdigest()


@contextmanager
def _owning(out: Path, terms: Terms) -> Iterator[None]:
    path = out / TERMS_FILE
    if not path.exists() and out.is_dir() and any(not entry.name.startswith(".") for entry in out.iterdir()):
        raise PomoscopeError(f"{out}: holds files but no comparison. Choose a new folder with --out.")
    with owning(out, "comparison"):
        if not path.exists():
            write_json(path, terms)
        begun = read_record(path, Terms, TERMS_VERSION, "a comparison's terms", "Choose a new folder with --out")
        if changed := [name for name in terms.__struct_fields__ if getattr(begun, name) != getattr(terms, name)]:
            raise PomoscopeError(
                f"{out}: holds a comparison that differs in {' and '.join(changed).replace('_', ' ')}. "
                "Repeat its settings to continue it, or choose a new folder with --out."
            )
        yield


def _run(
    reading: Reading,
    samples: list[Sample],
    terms: Terms,
    accelerator: str,
    run: ComparedRun,
    progress: Progress | None = None,
) -> str | None:
    """Train and predict, here or on a worker. Returns why it failed, if it did."""
    data = reading.dataset()
    options: dict[str, Any] = {"on_step": lambda step: progress(step.done, step.total)} if progress else {}
    options |= {"recipe": terms.recipe, "init": terms.init, "accelerator": accelerator}
    try:
        with _one_at_a_time:
            analyser = Analyser(train(data, arch=run.arch, seed=run.seed, out=run.folder, **options).model)
            found = predict(analyser, samples, align(data.categories, analyser.card.categories))
    except (PomoscopeError, RuntimeError, MemoryError) as error:  # torch reports a full GPU as a RuntimeError
        return str(error) or "out of memory"
    write_predictions(run.folder / PREDICTIONS_FILE, reading, samples, found, data.categories)
    return None


def _run_all(
    runs: list[ComparedRun], work: Callable[..., str | None], scheduler: str | None, progress: Progress | None
) -> dict[ComparedRun, str]:
    """A run is finished once its predictions are stored. Progress is in hundredths of a run."""
    waiting = [run for run in runs if not (run.folder / PREDICTIONS_FILE).exists()]
    outcomes: dict[ComparedRun, str | None] = {}

    def show(done: int = 0, total: int | None = 1) -> None:
        if progress:
            progress(100 * (len(runs) - len(waiting) + len(outcomes)) + 100 * done // (total or 1), 100 * len(runs))

    show()
    if scheduler and waiting:
        with cluster(scheduler) as (executor, _):
            futures = {executor.submit(work, run): run for run in waiting}
            for future in as_completed(futures):
                run, error = futures[future], future.exception()
                outcomes[run] = f"{type(error).__name__} on the cluster: {error}" if error else future.result()
                if not outcomes[run] and not (run.folder / PREDICTIONS_FILE).exists():
                    outcomes[run] = "its files are not visible here. Put --out on a drive that the workers share."
                show()
    else:
        for run in waiting:
            outcomes[run] = work(run, show)
    return {run: cause for run, cause in outcomes.items() if cause}


def _trial(folder: Path, reading: Reading, blank: Trial) -> Trial:
    found = read_predictions(folder / PREDICTIONS_FILE, reading, blank.samples)
    confidence = read_card(find_model(folder)).detector.confidence
    return msgspec.structs.replace(blank, predictions=[at_confidence(found[s.name], confidence) for s in blank.samples])


def _entries(trials: dict[str, list[Trial]], models: list[Path], photo: Path, resamples: int) -> list[Entry]:
    from pomoscope.networks.size import convolution_gflops, count_parameters
    from pomoscope.networks.variants import build

    scored = [Seeds(own, resamples) for own in trials.values()]
    entries = []
    for arch, seeds, model, cost in zip(trials, scored, models, measure_costs(models, photo), strict=True):
        card = read_card(model)
        network = build(arch, len(card.categories))
        entry = Entry(
            arch=arch,
            start=card.training["detector"]["start"],
            accuracy=seeds.accuracy(scored[0]),
            ap50_by_class=seeds.ap50_by_class,
            parameters=count_parameters(network),
            gflops=convolution_gflops(network, card.detector.imgsz),
            file_mb=graph_path(model, "detector").stat().st_size / 1e6,
            latency_ms=cost.latency_ms,
            memory_mb=cost.memory_mb,
        )
        entries.append(entry)
    return entries
