"""Scores models on the test splits and copies them into the package: python -m recipes.bundle DATA WORK NAME..."""

import shutil
import sys
from pathlib import Path

import msgspec
from msgspec.structs import replace

from pomoscope.card import BUNDLED, read_card, write_card
from pomoscope.inference.analyser import Analyser
from recipes.running import folders
from recipes.scoring import SCORERS, rounded, score_left_out

PROSE = msgspec.yaml.decode(Path(__file__).with_name("cards.yaml").read_bytes())
LEFT_OUT = {"lab-leaves": "orchard-without-lab", "web-leaves": "orchard-without-web"}


def bundle(data: Path, work: Path, name: str) -> None:
    folder, prose = work / name / "model", PROSE["models"][name]
    results = {"method": PROSE["method"], **SCORERS[name](Analyser(folder), data, "test")}
    if name == "orchard":
        results["source_left_out_of_training"] = {
            source: score_left_out(Analyser(work / run), data, source, "test") for source, run in LEFT_OUT.items()
        }
    card = replace(
        read_card(folder),
        summary=prose["summary"],
        results=rounded(results),
        sources=[PROSE["sources"][source] for source in prose["sources"]],
        terms=PROSE["terms"],
        limits=[*prose["limits"], *PROSE["limits"]],
    )
    shutil.copytree(folder, BUNDLED / name, dirs_exist_ok=True)
    write_card(BUNDLED / name, card)


if __name__ == "__main__":
    for model in sys.argv[3:]:
        bundle(*folders(), model)
