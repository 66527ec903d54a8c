"""Gives the boxes of a photo their outlines."""

import math

import numpy as np

from pomoscope.boxes import iou
from pomoscope.datasets.dataset import Label, Sample
from pomoscope.labelling.choosing import outline_box
from pomoscope.labelling.outliner import Outliner, Prompt
from pomoscope.media.masks import move_rings
from pomoscope.media.photos import read_photo
from pomoscope.records import Box

SMALLEST_SHARE = 1 / 32  # of the view's long side; a smaller box covers under four cells of SAM's mask
CLOSE_UP = 8  # the side of the view around such a box, in box lengths
LEAST_FIT = 0.5  # the IoU of the outline's box with the given one, below which SAM outlined something else


def refine_sample(sample: Sample, labels: list[Label], outliner: Outliner, *, tighten: bool) -> int:
    """Outline these labels of the sample in place, and with `tighten` fit their boxes too. Returns how many it did."""
    if not labels:
        return 0
    whole: Box = (0, 0, sample.width, sample.height)
    views = _views(labels, whole)
    pixels = read_photo(sample.path, 2 * outliner.size if list(views) == [whole] else None, name=sample.name).pixels
    decoded = np.array([pixels.shape[1] / sample.width, pixels.shape[0] / sample.height] * 2)
    done = 0
    for view, shown in views.items():
        x0, y0, x1, y1 = (decoded * view).round().astype(int).tolist()
        outliner.look(pixels[y0:y1, x0:x1])
        corner = np.array([x0, y0, x0, y0])
        for label in shown:
            box = label.box * decoded - corner
            shape = outline_box(outliner, Prompt(tuple(box)))
            if shape is None or iou(np.array(shape.box), box).item() < LEAST_FIT:
                continue
            label.outline = move_rings(shape.outline, tuple(1 / decoded[:2]), tuple((corner + 0.5)[:2] / decoded[:2]))
            if tighten:
                label.box = tuple(((shape.box + corner) / decoded).round(1).tolist())
            done += 1
    return done


def _views(labels: list[Label], whole: Box) -> dict[Box, list[Label]]:
    """The parts of the photo to encode, each with its labels. Small boxes near each other share a close-up."""
    views: dict[Box, list[Label]] = {whole: []}
    for label in sorted(labels, key=lambda label: -_length(label.box)):
        view = next((view for view in views if _shows(view, label.box, whole)), None) or _close_up(label.box, whole)
        views.setdefault(view, []).append(label)
    return {view: shown for view, shown in views.items() if shown}


def _shows(view: Box, box: Box, whole: Box) -> bool:
    inside = view[0] <= box[0] and view[1] <= box[1] and box[2] <= view[2] and box[3] <= view[3]
    return (inside or view == whole) and _length(box) >= SMALLEST_SHARE * _length(view)


def _close_up(box: Box, whole: Box) -> Box:
    side = math.ceil(CLOSE_UP * max(_length(box), 4))
    x0, y0 = (max(0, min(int((box[i] + box[i + 2] - side) / 2), whole[i + 2] - side)) for i in (0, 1))
    return x0, y0, min(x0 + side, whole[2]), min(y0 + side, whole[3])


def _length(box: Box) -> float:
    return max(box[2] - box[0], box[3] - box[1])
