"""Rebuilds the `orchard` model and its two left-out-source trials: python -m recipes.orchard DATA WORK

All three grow from one base that has seen neither lab-leaves nor web-leaves, which makes the trials cheap.
"""

from pathlib import Path

from pomoscope.training.recipe import load_recipe
from recipes import orchard_data
from recipes.running import folders, run

DETECTOR, EXAMINER = "yolo11n-mobilenetv4", "convnext-atto"
EPOCH = 2000
# Name, what it starts from, the sets left out, and the epochs of the detector and of the examiner.
STEPS = (
    ("orchard-base", None, ("lab-leaves", "web-leaves"), 12, 22),
    ("orchard-without-lab", "orchard-base", ("lab-leaves",), 6, 10),
    ("orchard-without-web", "orchard-base", ("web-leaves",), 1, 5),
    ("orchard", "orchard-without-lab", (), 8, 26),
)


def step(data: Path, work: Path, name: str, start: str | None, without: tuple[str, ...], *epochs: int) -> Path:
    shared = {"epoch_size": EPOCH, "warmup_epochs": 0.5, "keep": "last"}
    return run(
        orchard_data.dataset(data, work, without),
        work / name,
        **({"model": work / start} if start else {"arch": DETECTOR, "examiner": EXAMINER}),
        recipe=load_recipe("field", epochs=epochs[0], close_mosaic=0, lr=0.0015, validate_every=6, **shared),
        examiner_recipe=load_recipe("examiner", epochs=epochs[1], validate_every=6, **shared),
    )


if __name__ == "__main__":
    for settings in STEPS:
        step(*folders(), *settings)
