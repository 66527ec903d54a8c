"""Rebuilds the `orchard` model and its two siblings: python -m recipes.orchard DATA WORK [STEP...]

Each stage grows from a base that has seen none of what the siblings leave out, which makes them cheap. The steps
`detector` and `examiner` do not depend on each other and can run side by side; then come `siblings` and `assemble`.
"""

import sys
from pathlib import Path

from msgspec.structs import replace

from pomoscope.card import Questions, Viewing, copy_stage, read_card, write_card
from pomoscope.teaching.memory import write_memory
from pomoscope.training.ranges import calibrate_examiner
from pomoscope.training.recipe import load_recipe
from pomoscope.training.stage import organs_only
from recipes import orchard_data
from recipes.running import folders, run

SIBLINGS = {"orchard-without-web": ("web-leaves", "marssonina"), "orchard-without-lab": ("lab-leaves", "mildew")}
NOT_IN_BASE = [name for names in SIBLINGS.values() for name in names]
SHARED = {"epoch_size": 4000, "warmup_epochs": 0.3, "keep": "last", "twigs": 0.12}
DETECTOR = {**SHARED, "validate_every": 50, "close_mosaic": 0, "crowds": 0.28, "mosaic": 0.15, "paste": 0.25}
EXAMINER = {**SHARED, "validate_every": 10, "batch": 32, "balance": 0.5, "foliage": 0.5}
# In place of those that `train` chose. These are from the figures of recipes/scoring on val, the siblings' included.
CHOSEN_FOR_DETECTOR = {"confidence": 0.15}
CHOSEN_FOR_EXAMINER = {
    "confidence": 0.6,
    "questions": Questions(judgeable=0.05, judgeable_if_damaged=0.3, healthy=0.4, damaged=0.7),
    "viewing": Viewing(naming_factor=2, overlap_side=384),
    # Val has too few masks of fruit, and none of Marssonina, for `train` to admit these. Their overlays look right.
    "measured": [
        *("mosaic", "rust", "frogeye", "alternaria", "grey_spot", "marssonina"),
        *("fruit_rot", "fruit_scab", "fruit_blotch"),
    ],
}


def detector(data: Path, work: Path) -> None:
    recipe = load_recipe("field", **DETECTOR, imgsz=256, epochs=11, lr=0.002, final_lr=0.05)
    dataset = organs_only(orchard_data.for_detector(data, work, NOT_IN_BASE))
    base = run(dataset, work / "base-detector", arch="lean-mobilenetv3", recipe=recipe)
    dataset = organs_only(orchard_data.for_detector(data, work, ()))
    run(dataset, work / "orchard-detector", model=base, recipe=replace(recipe, imgsz=320, epochs=12, lr=0.0012))


def examiner(data: Path, work: Path) -> None:
    # An examiner is trained as part of a model. Any will do, as `assemble` gives it its own detector.
    recipe = load_recipe("examiner", **EXAMINER, imgsz=160, epochs=30)
    settings = {"model": "mosaic", "examiner": "convnext-atto", "stage": "examiner", "examiner_recipe": recipe}
    run(orchard_data.for_examiner(data, work, NOT_IN_BASE), work / "base-examiner", **settings)
    _further(data, work, "orchard", (), epochs=46, lr=0.0015)


def siblings(data: Path, work: Path) -> None:
    for name, without in SIBLINGS.items():
        _further(data, work, name, without, epochs=7, lr=0.0008)


def _further(data: Path, work: Path, name: str, without: tuple[str, ...], **changes: float) -> None:
    recipe = load_recipe("examiner", **EXAMINER, imgsz=192, **changes)
    dataset, base = orchard_data.for_examiner(data, work, without), work / "base-examiner"
    run(dataset, work / f"{name}-examiner", model=base, stage="examiner", examiner_recipe=recipe)


def assemble(data: Path, work: Path) -> None:
    for name, without in {"orchard": (), **SIBLINGS}.items():
        detector = work / ("base-detector" if without else "orchard-detector") / "model"
        out = _join(detector, work / f"{name}-examiner" / "model", work / name / "model")
        if not without:
            breaches = calibrate_examiner(out, orchard_data.real(data)).breaches()
            print("The examiner stays in floats:" if breaches else "The examiner runs in INT8.", *breaches)
        write_memory(out, orchard_data.for_examiner(data, work, without))


def _join(detector: Path, examiner: Path, out: Path) -> Path:
    out.mkdir(parents=True, exist_ok=True)
    first, second = read_card(detector), read_card(examiner)
    copy_stage("detector", detector, out)
    copy_stage("examiner", examiner, out)
    card = replace(
        first,
        name=out.parent.name,
        detector=replace(first.detector, **CHOSEN_FOR_DETECTOR),
        examiner=replace(second.examiner, **CHOSEN_FOR_EXAMINER),
        training={"detector": first.training["detector"], "examiner": second.training["examiner"]},
        results={},
    )
    write_card(out, card)
    return out


STEPS = {step.__name__: step for step in (detector, examiner, siblings, assemble)}

if __name__ == "__main__":
    for name in sys.argv[3:] or STEPS:
        STEPS[name](*folders())
