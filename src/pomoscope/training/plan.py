"""What a run is to do, and train.json, which keeps a folder to one such plan."""

import hashlib
from pathlib import Path

import msgspec
from msgspec import Struct

from pomoscope.card import Stage
from pomoscope.datasets.checksums import for_checksum
from pomoscope.datasets.dataset import Dataset
from pomoscope.errors import PomoscopeError
from pomoscope.records import Category
from pomoscope.storage.files import write_json
from pomoscope.storage.stored import read_record
from pomoscope.training.recipe import Recipe

PLAN_VERSION = 1
PLAN_FILE = "train.json"


class Start(Struct):
    """Weights to begin from."""

    path: str
    categories: list[Category] | None = None  # of their class outputs, when known


class StagePlan(Struct, kw_only=True):
    arch: str
    recipe: Recipe
    start: Start | None = None


class Plan(Struct, kw_only=True):
    format_version: int = PLAN_VERSION
    dataset_checksum: str
    two_stage: bool  # then the detector learns organs only, and the examiner the diseases
    processes: int
    stages: dict[Stage, StagePlan]
    taught: str | None = None  # the checksum of a model whose examiner is taught, not trained


def dataset_checksum(dataset: Dataset) -> str:
    """Of the photos' contents and the labels, wherever they lie."""
    digest = hashlib.sha256(msgspec.json.encode(dataset.categories))
    for sample in dataset.samples:
        if sample.split != "test":
            digest.update(msgspec.json.encode([sample.name, sample.split, sample.source, sample.complete]))
            digest.update(msgspec.json.encode(for_checksum(sample.labels)))
            digest.update(sample.path.read_bytes())
    return digest.hexdigest()


def claim_folder(out: Path, plan: Plan) -> None:
    """Record the plan in a new folder, or make sure that it is the one the folder was begun with."""
    path = out / PLAN_FILE
    if not path.exists():
        if any(not entry.name.startswith(".") for entry in out.iterdir()):
            raise PomoscopeError(f"{out}: holds files but no training run. Choose a new folder with --out.")
        write_json(path, plan)
        return
    begun = read_record(path, Plan, PLAN_VERSION, "the plan of a run", "Choose a new folder with --out")
    if changed := _differences(msgspec.to_builtins(begun), msgspec.to_builtins(plan)):
        raise PomoscopeError(
            f"{out}: holds a run that differs in {', '.join(changed)}. "
            "Repeat its settings to continue it, or choose a new folder with --out."
        )


def _differences(old: object, new: object, name: str = "") -> list[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        return [found for key in old | new for found in _differences(old.get(key), new.get(key), key)]
    return [] if old == new else [name.removesuffix("_checksum")]
