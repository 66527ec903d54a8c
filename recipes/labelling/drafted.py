"""Outlines from the 0.2.0 `orchard` model where SAM 2 would take too long.

    python -m recipes.labelling.drafted DATA MODEL

Only boxes and outlines are kept. What an organ has comes from the public labels.
"""

import cv2
import numpy as np

from pomoscope.inference.analyser import Analyser
from pomoscope.inference.examiner import Examiner
from pomoscope.media.masks import to_rings
from pomoscope.records import HEALTHY, Box
from recipes.labelling.sets import read_photos, write_labels
from recipes.running import folders

WEAKEST = 0.12  # well below the model's threshold, since the leaves that it doubts teach the most
MAX_LEAVES, MIN_SIDE = 5, 48


def outlined(examiner: Examiner, pixels: np.ndarray, box: Box) -> dict:
    look = examiner.look(pixels, box)
    x0, y0, x1, y1 = look.window
    rings = to_rings(cv2.resize(look.masks[0], (x1 - x0, y1 - y0)) > 0)
    points = max((np.reshape(ring, (-1, 2)).astype(np.float32) for ring in rings), key=cv2.contourArea, default=None)
    fills = points is not None and cv2.contourArea(points) > 0.3 * (box[2] - box[0]) * (box[3] - box[1])
    outline = [(cv2.approxPolyDP(points, 1.2, True)[:, 0] + (x0, y0)).astype(int).ravel().tolist()] if fills else None
    return {"box": [round(value) for value in box], "outline": outline}


def leaves(analyser: Analyser, pixels: np.ndarray) -> list[dict]:
    """The main leaf, by size and score, and then the others."""
    found = [(f.box, score) for f, score in analyser.with_box_scores(pixels, WEAKEST) if f.organ == "leaf"]
    found.sort(key=lambda pair: -pair[1] * (pair[0][2] - pair[0][0]) * (pair[0][3] - pair[0][1]))
    if not found or found[0][1] < 0.4:
        return []
    boxes = [box for box, _ in found if max(box[2] - box[0], box[3] - box[1]) >= MIN_SIDE]
    return [outlined(analyser.examiner, pixels, box) for box in boxes[:MAX_LEAVES]]


def main() -> None:
    data, model = folders()
    analyser = Analyser(model, cores=1)
    lines = []
    for photo in read_photos(data / "more-field-leaves"):
        organs = leaves(analyser, photo.read())
        lines.append({"file": photo.path.name, "organs": organs if photo.label == HEALTHY else organs[:1]})
    write_labels("more-field-leaves", lines)

    lines = []
    for photo in read_photos(data / "other-plants"):
        if photo.split == "train":
            pixels = photo.read()
            boxes = [(i, box) for i, box in enumerate(photo.boxes) if min(box[2] - box[0], box[3] - box[1]) >= MIN_SIDE]
            organs = [outlined(analyser.examiner, pixels, box) | {"index": index} for index, box in boxes]
            lines.append({"file": photo.path.name, "organs": organs})
    write_labels("other-plants", lines)

    for name in ("rated-leaves", "other-masks"):
        photos = [photo for photo in read_photos(data / name) if photo.split != "test" and "scab" not in photo.label]
        write_labels(name, [{"file": p.path.name, "organs": leaves(analyser, p.read())[:1]} for p in photos])


if __name__ == "__main__":
    main()
