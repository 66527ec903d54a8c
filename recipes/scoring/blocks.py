"""End to end: blocks of photos with a known incidence go through `detect` and `survey`, without an audit."""

import shutil
import tempfile
from pathlib import Path

import numpy as np

from pomoscope.evaluation.intervals import Estimate
from pomoscope.inference.analyser import Analyser
from pomoscope.jobs.detect import detect
from pomoscope.jobs.survey import survey
from pomoscope.records import HEALTHY
from recipes.scoring.seen import Seen, photos

INCIDENCES = (0, 5, 20, 50)
# Field photos also show unlabelled leaves, which `survey` counts unless it is told to take the main one only.
BLOCKS = {
    "field_scab": ("field-leaves", "scab", 80),
    "field_rust": ("field-leaves", "rust", 80),
    "lab_scab": ("lab-leaves", "scab", 20),
}


def score_blocks(analyser: Analyser, data: Path, split: str) -> dict:
    """For each true incidence among the labelled leaves, that of the disease as surveyed."""
    rng, blocks = np.random.default_rng(0), {}
    for name, (source, disease, size) in BLOCKS.items():
        sound, diseased = (photos(data, [source], split, [label]) for label in (HEALTHY, disease))
        rng.shuffle(sound)
        rng.shuffle(diseased)
        blocks[name] = {
            str(percent): _surveyed(analyser, diseased[:count] + sound[: size - count], disease)
            for percent in INCIDENCES
            for count in [size * percent // 100]
        }
    return {"blocks": blocks}


def _surveyed(analyser: Analyser, block: list[Seen], disease: str) -> dict:
    figures: dict[str, object] = {"photos": len(block)}
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "block")).mkdir()
        for photo in block:
            shutil.copyfile(photo.sample.path, folder / photo.sample.path.name)
        detect(folder, model=analyser, out=Path(scratch, "results"), pictures=False)
        for name, main_only in (("main_only", True), ("every_leaf", False)):
            rows = survey(Path(scratch, "results"), out=Path(scratch, name), main_only=main_only).summary
            row = next((row for row in rows if (row.organ, row.disease) == ("leaf", disease)), None)
            # A disease that was found nowhere in a survey has no row.
            figures[name] = Estimate(row.incidence_pct, row.incidence_low, row.incidence_high) if row else Estimate(0)
    return figures
