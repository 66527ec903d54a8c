"""Outlines each mosaic leaf and attaches its grade. Usage: python mosaic.py DATA"""

import json
import sys
from pathlib import Path

from sets import organ, read_photos, write_labels

from pomoscope.labelling.choosing import outline_box
from pomoscope.labelling.outliner import Outliner, Prompt

# What was settled by looking: each leaf's grade, and its prompt where the public box covers only a patch.
DECISIONS = Path(__file__).with_name("mosaic-decisions.json")


def main(data: Path, outliner: Outliner) -> None:
    decisions = json.loads(DECISIONS.read_bytes())
    lines = []
    for photo in read_photos(data / "mosaic"):
        outliner.look(photo.read())
        largest_first = sorted(photo.boxes, key=lambda box: (box[0] - box[2]) * (box[3] - box[1]))
        organs = [
            organ(outline_box(outliner, Prompt(**leaf.get("prompt", {"box": box}))), grade=leaf["grade"], lesions=None)
            for leaf, box in zip(decisions[photo.path.name], largest_first, strict=False)
        ]
        lines.append({"file": photo.path.name, "organs": organs})
    write_labels("mosaic", lines)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Outliner(size=512))
