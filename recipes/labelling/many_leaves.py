"""Outlines the leaves that were settled on in many-leaf photos. Usage: python many_leaves.py DATA"""

import json
import sys
from pathlib import Path

import cv2
import numpy as np
from sets import write_labels

from pomoscope.labelling.choosing import Shape, outline_box, trace
from pomoscope.labelling.outliner import Outliner, Prompt

# Settled by looking. Each leaf has a prompt: a `box` and any points `outside` it, or a `point` and SAM's `reading`.
# A leaf without a `look` cannot be judged.
DECISIONS = Path(__file__).with_name("many-leaves-decisions.json")
CANOPIES = ("orchard-fruit", "canopy-fruit")


def input_size(name: str) -> int:
    """The side of SAM's input for a set. A canopy's leaves are small."""
    return 640 if name in CANOPIES else 384


def read_photo(data: Path, name: str, file: str) -> np.ndarray:
    return cv2.imread(str(data / name / "images" / file), cv2.IMREAD_COLOR_RGB)


def outline(outliner: Outliner, leaf: dict) -> Shape | None:
    if "box" in leaf:
        return outline_box(outliner, Prompt(leaf["box"], outside=leaf.get("outside", ())))
    return trace(outliner.propose(Prompt(inside=[leaf["point"]]))[leaf["reading"]], *outliner.photo_size)


def organ(shape: Shape, leaf: dict) -> dict:
    return {
        "box": shape.box,
        "outline": shape.outline,
        "judgeable": "look" in leaf,
        "main": leaf.get("main", False),
        "look": leaf.get("look", "unsure"),
    }


def main(data: Path) -> None:
    lines = []
    for name, photos in json.loads(DECISIONS.read_bytes()).items():
        outliner = Outliner(size=input_size(name))
        for file, leaves in photos.items():
            outliner.look(read_photo(data, name, file))
            organs = [organ(shape, leaf) for leaf in leaves if (shape := outline(outliner, leaf))]
            lines.append({"set": name, "file": file, "organs": organs})
    write_labels("many-leaves", lines)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
