"""Outlines each mosaic leaf, attaches its grade and draws its lesions. Usage: python mosaic.py DATA"""

import json
import sys
from pathlib import Path

import cv2
import numpy as np
from chlorosis import chlorosis
from sets import organ, read_photos, write_labels

from pomoscope.labelling.choosing import Shape, outline_box
from pomoscope.labelling.outliner import Outliner, Prompt
from pomoscope.media.masks import fill_rings
from pomoscope.records import Rings

# What was settled by looking: each leaf's grade, its prompt where the public box covers only a patch, and its lesion
# settings where the usual ones fail (null: no setting gave a credible mask).
DECISIONS = Path(__file__).with_name("mosaic-decisions.json")
REACH = {"light": 0.08, "moderate": 0.14, "severe": 0.3}


def lesions(rgb: np.ndarray, shape: Shape, leaf: dict) -> Rings | None:
    if (settings := leaf.get("lesions", {})) is None:
        return None
    x0, y0, x1, y1 = shape.box
    inside = fill_rings(shape.outline, rgb.shape)[y0:y1, x0:x1].copy()
    mask = chlorosis(rgb[y0:y1, x0:x1], inside, **{"reach": REACH[leaf["grade"]], **settings})
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=(x0, y0))
    return [cv2.approxPolyDP(ring, 1.1, True).ravel().tolist() for ring in contours if cv2.contourArea(ring) >= 3]


def main(data: Path, outliner: Outliner) -> None:
    decisions = json.loads(DECISIONS.read_bytes())
    lines = []
    for photo in read_photos(data / "mosaic"):
        outliner.look(rgb := photo.read())
        largest_first = sorted(photo.boxes, key=lambda box: (box[0] - box[2]) * (box[3] - box[1]))
        organs = []
        for leaf, box in zip(decisions[photo.path.name], largest_first, strict=False):
            shape = outline_box(outliner, Prompt(**leaf.get("prompt", {"box": box})))
            organs.append(organ(shape, grade=leaf["grade"], lesions=lesions(rgb, shape, leaf)))
        lines.append({"file": photo.path.name, "organs": organs})
    write_labels("mosaic", lines)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Outliner(size=512))
