"""Training one stage of a model, in one process or several, up to its files in the model folder."""

import re
import threading
from collections.abc import Callable
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import msgspec
import torch
from lightning.fabric import Fabric
from msgspec import Struct

from pomoscope.card import Stage
from pomoscope.datasets.dataset import Dataset
from pomoscope.errors import PomoscopeError
from pomoscope.records import Category
from pomoscope.report.training import is_score, write_history
from pomoscope.training.checkpoint import Position
from pomoscope.training.detector_task import DetectorTask
from pomoscope.training.hardware import Hardware, make_fabric, prepare_process
from pomoscope.training.loop import Loop
from pomoscope.training.plan import Plan, Start
from pomoscope.training.task import Task
from pomoscope.training.weights import load_matching, read_tensors

MIN_SHARE_LOADED = 0.05
CLASS_OUTPUTS = re.compile(r"(.*\.cv3\.\d\.2|classes\.\d|verdicts|kinds)\.(weight|bias)")


class Step(Struct):
    """What a progress display is told after each batch."""

    stage: Stage
    done: int
    total: int
    epoch_ended: dict[str, float] | None  # the figures of the epoch that this batch ended


class Trained(Struct):
    card: Any  # this stage's part
    used: dict[str, Any]  # the values really used
    val: dict[str, float]  # of the epoch that was kept


def check_stage(stage: Stage, plan: Plan, dataset: Dataset) -> None:
    """Raise now what would stop the stage from starting."""
    settings = plan.stages[stage]
    if plan.two_stage and (dataset.unit != "organ" or not any(category.organ for category in dataset.categories)):
        raise PomoscopeError(
            f"{dataset.root}: a two-stage model learns from boxes on whole organs, and these classes name none. "
            "Name classes like `rust` or `fruit_rot`, or give each an `organ` in the dataset's YAML."
        )
    task = _task(stage, plan, dataset, pretrained=False)
    if settings.start and _load_start(task, settings.start) < MIN_SHARE_LOADED:
        raise PomoscopeError(
            f"{settings.start.path}: almost none of its weights fit {settings.arch}. Choose the matching --arch."
        )


def train_stage(
    stage: Stage, plan: Plan, dataset: Dataset, out: Path, hardware: Hardware, on_step: Callable[[Step], None]
) -> Trained | None:
    """None in all but the first process of a run on several machines."""
    fabric = make_fabric(hardware)
    if plan.processes == 1:
        return _fit(fabric, stage, plan, dataset, out, hardware, on_step)
    # Spawned processes cannot call back, so their steps come through a queue.
    steps = get_context("spawn").SimpleQueue()

    def pass_on() -> None:
        for step in iter(steps.get, None):
            on_step(step)

    relay = threading.Thread(target=pass_on, daemon=True)
    relay.start()
    try:
        return fabric.launch(_fit, stage, plan, dataset, out, hardware, steps.put)  # type: ignore[arg-type]
    finally:
        steps.put(None)
        relay.join()


def _fit(
    fabric: Fabric,
    stage: Stage,
    plan: Plan,
    dataset: Dataset,
    out: Path,
    hardware: Hardware,
    on_step: Callable[[Step], None],
) -> Trained | None:
    settings, checkpoint = plan.stages[stage], out / f"{stage}-checkpoint.safetensors"
    prepare_process(hardware.devices)
    torch.manual_seed(settings.recipe.seed)
    task = _task(stage, plan, dataset, pretrained=not settings.start and not checkpoint.exists())
    loaded = _load_start(task, settings.start) if settings.start else None
    loop = Loop(fabric, task, checkpoint)

    def report(position: Position, total: int) -> None:
        if not position.sums:
            write_history(out, stage, position.history, curves=position.finished)
        on_step(Step(stage, position.step, total, None if position.sums else position.history[-1]))

    if loop.position.finished and fabric.is_global_zero:  # a kill may have come between the checkpoint and its table
        write_history(out, stage, loop.position.history, curves=True)
    loop.run(report)
    if not fabric.is_global_zero:
        return None
    position, recipe = loop.position, settings.recipe
    kept = position.best_epoch if recipe.keep == "best" else len(position.history)
    used = {
        "arch": settings.arch,
        "start": "/".join(Path(settings.start.path).parts[-2:]) if settings.start else task.fresh_start,
        "share_loaded": loaded,
        "recipe": msgspec.to_builtins(recipe),
        "optimiser": "AdamW",
        "effective_batch": recipe.batch * fabric.world_size * min(loop.accumulate, loop.batches.per_epoch),
        "precision": fabric.strategy.precision.precision,
        "device": fabric.device.type,
        "processes": fabric.world_size,
        "threads": torch.get_num_threads(),
        "updates": position.updates,
        "epochs_done": len(position.history),
        "epoch_kept": kept,
    }
    val = {name: round(value, 4) for name, value in position.history[kept - 1].items() if is_score(name)}
    return Trained(task.export(loop.kept, out / "model"), used, val)


def _task(stage: Stage, plan: Plan, dataset: Dataset, *, pretrained: bool) -> Task:
    arch, recipe = plan.stages[stage].arch, plan.stages[stage].recipe
    if stage == "examiner":
        from pomoscope.training.examiner_task import ExaminerTask  # timm takes seconds to import

        return ExaminerTask(dataset, arch, recipe, pretrained=pretrained)
    return DetectorTask(organs_only(dataset) if plan.two_stage else dataset, arch, recipe, pretrained=pretrained)


def organs_only(dataset: Dataset) -> Dataset:
    """The dataset with a class for each organ. Labels that name no organ show other objects, and go."""
    organs = list(dict.fromkeys(category.organ for category in dataset.categories if category.organ))
    index = {old: organs.index(category.organ) for old, category in enumerate(dataset.categories) if category.organ}
    replace = msgspec.structs.replace
    samples = [
        replace(
            s, labels=[replace(label, category=index[label.category]) for label in s.labels if label.category in index]
        )
        for s in dataset.samples
    ]
    return replace(dataset, categories=[Category(organ, organ) for organ in organs], samples=samples, scale=None)


def _load_start(task: Task, start: Start) -> float:
    """Load what fits. Class outputs follow their names, whatever the order or number of classes."""
    own = task.network.state_dict()
    outputs = {name: tensor.clone() for name, tensor in own.items() if CLASS_OUTPUTS.fullmatch(name)}
    share = load_matching(task.network, Path(start.path))
    if start.categories:
        stored = read_tensors(Path(start.path))
        known = {category.name: index for index, category in enumerate(start.categories)}
        for name, fresh in outputs.items():
            if name in stored and stored[name].shape[1:] == fresh.shape[1:]:
                for row, category in enumerate(task.categories):
                    own[name][row] = stored[name][known[category.name]] if category.name in known else fresh[row]
    return round(share, 4)
