"""Rebuilds the `orchard` model and its two left-out-source trials: python -m recipes.orchard DATA WORK

All three grow from one base that has seen neither lab-leaves nor web-leaves, which makes the trials cheap.
"""

from pathlib import Path

from pomoscope.training.recipe import Recipe, load_recipe
from recipes import orchard_data
from recipes.running import folders, run

DETECTOR, EXAMINER = "yolo11n-mobilenetv4", "convnext-atto"
EPOCH = 2000
LEFT_OUT = ("lab-leaves", "web-leaves")
# Name, what it starts from, the sets left out, and the epochs of the detector and of the examiner.
STEPS = (
    ("orchard-without-lab", "orchard-base", ("lab-leaves",), 6, 10),
    ("orchard-without-web", "orchard-base", ("web-leaves",), 1, 5),
    ("orchard", "orchard-without-lab", (), 8, 26),
)


def recipes(detector_epochs: int, examiner_epochs: int) -> dict[str, Recipe]:
    shared = {"epoch_size": EPOCH, "warmup_epochs": 0.5, "keep": "last", "validate_every": 6}
    return {
        "recipe": load_recipe("field", epochs=detector_epochs, close_mosaic=0, lr=0.0015, **shared),
        "examiner_recipe": load_recipe("examiner", epochs=examiner_epochs, **shared),
    }


def main() -> None:
    data, work = folders()
    base = orchard_data.dataset(data, work, LEFT_OUT, scattered=False)
    run(base, work / "orchard-base", arch=DETECTOR, examiner=EXAMINER, **recipes(12, 22))
    for name, start, without, *epochs in STEPS:
        model = work / start
        for stage, out in (("detector", work / f"{name}-detector"), ("examiner", work / name)):
            dataset = orchard_data.dataset(data, work, without, scattered=stage == "examiner")
            model = run(dataset, out, model=model, stage=stage, **recipes(*epochs))


if __name__ == "__main__":
    main()
