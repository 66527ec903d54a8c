"""The folder and the training runs of a comparison, here or on a cluster."""

import hashlib
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import as_completed
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from pomoscope.datasets.dataset import Sample
from pomoscope.datasets.reading import Reading
from pomoscope.errors import PomoscopeError
from pomoscope.evaluation.classes import align
from pomoscope.evaluation.predictions import predict, write_predictions
from pomoscope.inference.analyser import Analyser
from pomoscope.jobs.evaluate import PREDICTIONS_FILE
from pomoscope.jobs.train import train
from pomoscope.pipeline.cluster import cluster
from pomoscope.records import Progress
from pomoscope.storage.disk import owning
from pomoscope.storage.files import write_json
from pomoscope.storage.stored import read_record
from pomoscope.training.recipe import Recipe

TERMS_FILE = "compare.json"
TERMS_VERSION = 1
# A worker's threads share torch's random numbers, so its runs take turns.
_one_at_a_time = threading.Lock()


class Terms(Struct, kw_only=True):
    """compare.json: what all runs in a folder have in common. Architectures and seeds can be added later."""

    format_version: int = TERMS_VERSION
    dataset: str
    scored_photos: str
    recipe: Recipe | None  # None until an architecture is trained
    init: str | None


class ComparedRun(Struct, frozen=True):
    arch: str
    seed: int
    folder: Path


def photos_checksum(samples: Sequence[Sample]) -> str:
    digest = hashlib.sha256()
    for sample in samples:
        digest.update(sample.name.encode() + sample.path.read_bytes())
    return digest.hexdigest()


@contextmanager
def holding(out: Path, terms: Terms) -> Iterator[None]:
    path = out / TERMS_FILE
    if not path.exists() and out.is_dir() and any(not entry.name.startswith(".") for entry in out.iterdir()):
        raise PomoscopeError(f"{out}: holds files but no comparison. Choose a new folder with --out.")
    with owning(out, "comparison"):
        if not path.exists():
            write_json(path, terms)
        begun = read_record(path, Terms, TERMS_VERSION, "a comparison's terms", "Choose a new folder with --out")
        if not (begun.recipe and terms.recipe):  # trained models need only the same photos
            if terms.recipe and begun.scored_photos == terms.scored_photos:
                write_json(path, terms)
            begun = replace(terms, scored_photos=begun.scored_photos)
        if changed := [name for name in terms.__struct_fields__ if getattr(begun, name) != getattr(terms, name)]:
            raise PomoscopeError(
                f"{out}: holds a comparison that differs in {' and '.join(changed).replace('_', ' ')}. "
                "Repeat its settings to continue it, or choose a new folder with --out."
            )
        yield


def train_and_predict(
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


def run_all(
    runs: list[ComparedRun],
    work: Callable[..., str | None],
    scheduler: str | None,
    progress: Callable[[int, int, int | None], None],
) -> dict[ComparedRun, str]:
    """A run is finished once its predictions are stored. `progress` gets the runs done, and the next one's steps."""
    waiting = [run for run in runs if not (run.folder / PREDICTIONS_FILE).exists()]
    outcomes: dict[ComparedRun, str | None] = {}

    def show(done: int = 0, total: int | None = 1) -> None:
        progress(len(runs) - len(waiting) + len(outcomes), done, total)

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
