"""`train`: from a labelled dataset to a model folder that `detect` accepts."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from pomoscope.card import (
    CARD_FILE,
    DEFAULT_MODEL,
    Card,
    Stage,
    copy_stage,
    find_model,
    model_checksum,
    read_card,
    weights_path,
    write_card,
)
from pomoscope.datasets.dataset import Dataset
from pomoscope.datasets.folder import check_outside
from pomoscope.errors import PomoscopeError, needs_extra
from pomoscope.inference.analyser import Analyser
from pomoscope.jobs.teach import TeachReport, teach, why_unteachable
from pomoscope.labelling.main_boxes import with_main_boxes
from pomoscope.offline import silence_libraries
from pomoscope.storage.disk import owning, remove_partial_files
from pomoscope.training.keeping import lost_classes, lost_organs
from pomoscope.training.plan import Plan, StagePlan, Start, claim_folder, dataset_checksum
from pomoscope.training.recipe import Recipe, load_recipe

if TYPE_CHECKING:
    from pomoscope.training.stage import Step

DEFAULT_ARCH = "dtf-yolo11n"


class TrainReport(Struct):
    out: Path
    model: Path
    card: Card  # `training` has the values really used, and `results` the figures on val
    already_finished: bool = False
    notes: list[str] = []  # what was done to keep the classes of the model, or which it lost
    teaching: TeachReport | None = None


def train(
    dataset: str | Path | Dataset,
    *,
    arch: str | None = None,
    model: str | Path | None = None,
    init: str | Path | None = None,
    examiner: str | None = None,
    stage: Stage | None = None,
    replace_classes: bool = False,
    recipe: str | Path | Recipe | None = None,
    examiner_recipe: str | Path | Recipe = "examiner",
    out: str | Path = "runs/train",
    epochs: int | None = None,
    imgsz: int | None = None,
    batch: int | None = None,
    seed: int | None = None,
    encoding: str | None = None,
    accelerator: str = "auto",
    devices: int = 1,
    nodes: int = 1,
    on_step: Callable[["Step"], None] = lambda step: None,
) -> TrainReport:
    """Train the architecture `arch`, perhaps from the weights file `init`, or fine-tune `model`.

    `examiner` names a backbone for a new second stage. `stage` trains one stage of a two-stage model and copies the
    other from `model`. Calling again with the same arguments continues the run in `out`.

    A stage of `model` is fine-tuned only if the dataset has all its classes, or with `replace_classes`. Otherwise an
    examiner is taught, as by `teach`, and a detector is left as it is.
    """
    if model and (arch or init):
        raise PomoscopeError("A model brings its own architecture and weights. Give --model, or --arch and --init.")
    out, folder = Path(out), find_model(model) if model else None
    base = read_card(folder) if folder else None
    changes = {"epochs": epochs, "batch": batch, "seed": seed}
    stages: dict[Stage, StagePlan] = {}
    start: Start | None
    if stage != "examiner":
        if folder and base:
            arch, start = base.detector.arch, _start(folder, "detector", base)
            imgsz = imgsz or (None if recipe else base.detector.imgsz)
        else:
            start = Start(str(Path(init).resolve())) if init else None
        settings = load_recipe(recipe or ("field" if base else "default"), imgsz=imgsz, **changes)
        stages["detector"] = StagePlan(arch=arch or DEFAULT_ARCH, recipe=settings, start=start)
    if stage != "detector":
        settings = load_recipe(examiner_recipe, **changes)
        if examiner:
            stages["examiner"] = StagePlan(arch=examiner, recipe=settings)
        elif folder and base and base.examiner:
            start = _start(folder, "examiner", base)
            stages["examiner"] = StagePlan(arch=base.examiner.arch, recipe=settings, start=start)
    if not stages or ("detector" not in stages and not base):
        raise PomoscopeError("To train the examiner alone, give a --model that has one, or a --model and --examiner.")

    data = given = _trainable(dataset, out, encoding)
    notes, teaches = list[str](), False
    if folder and base:
        asked = set(stages)
        stages, notes = _keeping(folder, base, data, stages, replace_classes)
        teaches = "examiner" in asked - set(stages)
    if stages and data.photo_labels:
        data = with_main_boxes(data, Analyser(folder or DEFAULT_MODEL))
    plan = Plan(
        dataset_checksum=dataset_checksum(data),
        two_stage="examiner" in stages or bool(base and base.examiner),
        processes=devices * nodes,
        stages=stages,
        taught=model_checksum(folder, base) if folder and base and teaches else None,
    )
    if stages:
        silence_libraries()
        with needs_extra("train"):
            from pomoscope.training.hardware import Hardware, make_fabric
            from pomoscope.training.stage import check_stage, train_stage

        make_fabric(hardware := Hardware(accelerator, devices, nodes))
        for name in stages:  # before the folder is tied to a plan that cannot run
            check_stage(name, plan, data)

    target = out / "model"
    with _owning(out, plan):
        if (target / CARD_FILE).exists():
            return TrainReport(out, target, read_card(target), already_finished=True, notes=notes)
        trained = {name: train_stage(name, plan, data, out, hardware, on_step) for name in stages}
        parts = {"detector": base.detector, "examiner": base.examiner} if base else {}
        parts |= {name: result.card for name, result in trained.items() if result}
        if not all(trained.values()):  # not the first process, which alone writes the model
            raise SystemExit(0)
        unit = data.unit if stages or not base else base.unit
        card = Card(name=out.resolve().name, unit=unit, scale=None if plan.two_stage else data.scale, **parts)  # type: ignore[arg-type]
        if folder and base:
            card.sources, card.terms = base.sources, base.terms
            if card.unit == base.unit and base.detector.search.zoom:
                card.detector.search = base.detector.search
            for name in set(base.stages) - set(stages):
                card.training[name] = base.training.get(name)
                copy_stage(name, folder, target)
        for name, result in trained.items():
            assert result
            card.training[name], card.results[f"{name}_val"] = result.used, result.val
        teaching = None
        if base and teaches:
            card, teaching = _taught(replace(card, name=base.name, limits=base.limits), target, given)
        write_card(target, card)  # last: a folder with a card is whole
    return TrainReport(out, target, card, notes=notes, teaching=teaching)


def _keeping(
    folder: Path, base: Card, data: Dataset, stages: dict[Stage, StagePlan], replace_classes: bool
) -> tuple[dict[Stage, StagePlan], list[str]]:
    """The stages that may be trained, and notes on the others."""
    lost: dict[Stage, list[str]] = {}
    if "detector" in stages:
        by_organ = base.examiner or "examiner" in stages
        lost["detector"] = lost_organs(base, data) if by_organ else lost_classes(base.categories, data)
    if "examiner" in stages and stages["examiner"].start:
        lost["examiner"] = lost_classes(base.categories, data)
    lacks = {name: f"The dataset's train split has no {', '.join(names)}" for name, names in lost.items() if names}
    if replace_classes:
        return stages, [f"{lack}, so the new {name} does not know them." for name, lack in lacks.items()]
    kept = {name: plan for name, plan in stages.items() if name not in lacks}
    reason = why_unteachable(folder) if "examiner" in lacks else None
    if reason or not (kept or "examiner" in lacks):
        raise PomoscopeError(
            f"{data.root}: fine-tuning would make {base.name} forget. {lacks.get('examiner') or lacks['detector']}. "
            "Add labels of those, or give --replace-classes for a model that knows only this dataset's classes."
        )
    done = {"detector": "left as it is", "examiner": "taught and not fine-tuned"}
    notes = [f"{lack}. To keep them, the {name} was {done[name]}." for name, lack in lacks.items()]
    if data.photo_labels and "examiner" in lacks and "detector" in kept:
        del kept["detector"]
        notes.append("The detector was left as it is, because class folders have no boxes for it to learn from.")
    return kept, notes


def _taught(card: Card, target: Path, data: Dataset) -> tuple[Card, TeachReport]:
    """Teach the examiner in `target`, beside the detector there. That folder has no card yet."""
    with tempfile.TemporaryDirectory(prefix="pomoscope-") as scratch:
        before, after = Path(scratch, "before"), Path(scratch, "after")
        for stage in card.stages:
            copy_stage(stage, target, before)
        write_card(before, card)
        report = teach(data, model=before, out=after)
        copy_stage("examiner", after, target)
        taught = read_card(after)
    card = replace(taught, name=target.resolve().parent.name, results=card.results | taught.results)
    return card, replace(report, model=str(target))


def _start(folder: Path, stage: Stage, card: Card) -> Start:
    categories = card.examiner.trained_categories if card.examiner and stage == "examiner" else card.detector.categories
    return Start(str(weights_path(folder, stage).resolve()), categories)


def _trainable(dataset: str | Path | Dataset, out: Path, encoding: str | None) -> Dataset:
    if not isinstance(dataset, Dataset):
        from pomoscope.datasets.check import check_dataset

        dataset = check_dataset(Path(dataset), encoding=encoding)
    check_outside(out, dataset.root)
    for split in ("train", "val"):
        if not any(sample.labels for sample in dataset.split(split)):
            raise PomoscopeError(
                f"{dataset.root}: has no labelled photos in a {split} split. Make splits with `pomoscope data split`."
            )
    return dataset


@contextmanager
def _owning(out: Path, plan: Plan) -> Iterator[None]:
    """Lock the run's folder. Of processes started by a cluster's launcher, the first does so for all."""
    if any(os.environ.get(rank, "0") != "0" for rank in ("RANK", "SLURM_PROCID", "NODE_RANK")):
        yield
        return
    with owning(out, "run"):
        claim_folder(out, plan)
        remove_partial_files(out / "model")
        yield
