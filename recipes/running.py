"""What the recipes share: their two arguments, and training with a log."""

import subprocess
import sys
from pathlib import Path
from typing import Any

from pomoscope.card import CARD_FILE
from pomoscope.datasets.dataset import Dataset
from pomoscope.jobs.train import train

RELEASE = "ddeb548"


def folders() -> tuple[Path, Path]:
    """The folder of public photo sets, and a folder for runs."""
    if len(sys.argv) < 3:
        sys.exit(sys.modules["__main__"].__doc__)
    return Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve()


def run(dataset: Dataset | Path, out: Path, **settings: Any) -> Path:
    """Train, continue, or find finished; the model's folder."""

    def log(step: Any) -> None:
        if step.epoch_ended:
            print(out.name, step.stage, *(f"{k}={v:.3g}" for k, v in step.epoch_ended.items()), flush=True)

    if not (out / "model" / CARD_FILE).exists():
        train(dataset, out=out, replace_classes=True, on_step=log, **settings)
    return out / "model"


def leaf8_data(data: Path, work: Path) -> Path:
    """The leaf8 benchmark as a YOLO dataset."""
    if not (work / "leaf8-data").exists():
        subprocess.run([sys.executable, data / "make-leaf8", work / "leaf8-data"], check=True)
    return work / "leaf8-data"


def released(name: str, work: Path) -> Path:
    """The weights that a bundled detector had in release 0.2.0, whose recipes are in that commit."""
    work.mkdir(parents=True, exist_ok=True)
    stored = f"{RELEASE}:src/pomoscope/bundled/{name}/detector.safetensors"
    with (path := work / f"{name}-0.2.0.safetensors").open("wb") as file:
        subprocess.run(["git", "show", stored], stdout=file, check=True)
    return path
