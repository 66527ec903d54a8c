"""Rebuilds the `orchard` model and its two left-out-source trials: python -m recipes.orchard DATA WORK

All three grow from one base that has seen neither lab-leaves nor web-leaves, which makes the trials cheap.
"""

from pathlib import Path

from msgspec.structs import replace

from pomoscope.training.recipe import Recipe, load_recipe
from recipes import orchard_data
from recipes.running import folders, run

DETECTOR, EXAMINER = "yolo11n-mobilenetv4", "convnext-atto"
SHARED = {"epoch_size": 2000, "warmup_epochs": 0.5, "keep": "last", "validate_every": 6}
LAB, WEB = ("lab-leaves",), ("web-leaves",)
# Few photos show many organs, so the last detector sees them more often.
REPEATS = {"web-leaves": 3, "orchard-fruit": 12}


def detector(epochs: int, **changes: float) -> Recipe:
    return load_recipe("field", epochs=epochs, close_mosaic=0, lr=0.0015, **SHARED, **changes)


def examiner(epochs: int, foliage: float) -> Recipe:
    return load_recipe("examiner", epochs=epochs, foliage=foliage, **SHARED)


def main() -> None:
    data, work = folders()

    def boxes(name: str, start: Path, without: tuple[str, ...], epochs: int) -> Path:
        dataset = orchard_data.dataset(data, work, without, scattered=False)
        return run(dataset, work / f"{name}-detector", model=start, stage="detector", recipe=detector(epochs))

    def verdicts(name: str, start: Path, without: tuple[str, ...], epochs: int, foliage: float = 0.5) -> Path:
        dataset = orchard_data.dataset(data, work, without, scattered=True)
        return run(dataset, work / name, model=start, stage="examiner", examiner_recipe=examiner(epochs, foliage))

    first = {"arch": DETECTOR, "examiner": EXAMINER, "recipe": detector(12), "examiner_recipe": examiner(22, 0)}
    base = run(orchard_data.dataset(data, work, LAB + WEB, scattered=False), work / "orchard-base", **first)
    with_web = verdicts("orchard-with-web", boxes("orchard-with-web", base, LAB, 6), LAB, 10, foliage=0)
    without_lab = verdicts("orchard-without-lab", with_web, LAB, 4)

    real = orchard_data.dataset(data, work, ("grafted", "painted", "cured"), scattered=False)
    real.samples += [s for s in real.split("train") for _ in range(REPEATS.get(s.source, 1) - 1)]
    organs = run(
        real, work / "orchard-all-detector", model=without_lab, stage="detector", recipe=detector(9, balance=0.3)
    )
    everything = verdicts("orchard-all", organs, (), 22)

    # A last round at a low rate, behind twigs.
    recipe = replace(detector(7, balance=0.3), lr=0.0006, twigs=0.2)
    organs = run(real, work / "orchard-detector", model=everything, stage="detector", recipe=recipe)
    recipe = replace(examiner(12, 0.5), lr=0.0008, twigs=0.2)
    dataset = orchard_data.dataset(data, work, (), scattered=True)
    run(dataset, work / "orchard", model=organs, stage="examiner", examiner_recipe=recipe)

    verdicts("orchard-without-web", boxes("orchard-without-web", base, WEB, 1), WEB, 4)


if __name__ == "__main__":
    main()
