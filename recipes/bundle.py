"""Scores models on the test splits and copies them into the package: python -m recipes.bundle DATA WORK NAME..."""

import shutil
import sys
from pathlib import Path

import msgspec
from msgspec.structs import replace

from pomoscope.card import BUNDLED, read_card, weights_path, write_card
from pomoscope.inference.analyser import Analyser
from pomoscope.training.weights import store_once
from recipes.orchard import SIBLINGS
from recipes.running import folders
from recipes.scoring.scorers import SCORERS, rounded

PROSE = msgspec.yaml.decode(Path(__file__).with_name("cards.yaml").read_bytes())


def bundle(data: Path, work: Path, name: str) -> None:
    folder, prose = work / name / "model", PROSE["models"][name]
    results = {"method": PROSE["method"], **SCORERS[name](Analyser(folder), data, "test")}
    if name == "orchard":
        for scorer, model in (("blocks", name), ("robustness", name), *zip(SIBLINGS, SIBLINGS, strict=True)):
            results |= SCORERS[scorer](Analyser(work / model), data, "test")
    card = replace(
        read_card(folder),
        summary=prose["summary"],
        results=rounded(results),
        sources=[PROSE["sources"][source] for source in prose["sources"]],
        terms=PROSE["terms"],
        limits=[*prose["limits"], *PROSE["limits"]],
    )
    shutil.copytree(folder, BUNDLED / name, dirs_exist_ok=True)
    for stage in card.stages:
        store_once(weights_path(BUNDLED / name, stage))
    write_card(BUNDLED / name, card)


if __name__ == "__main__":
    for model in sys.argv[3:]:
        bundle(*folders(), model)
