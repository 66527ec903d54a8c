"""Boxes each apple in the fruit set's train and val photos with DETR, and outlines it. Usage: python fruit.py DATA"""

import json
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from sets import Photo, organ, read_photos, write_labels

from pomoscope.boxes import areas, suppress
from pomoscope.labelling.choosing import Shape, outline_box
from pomoscope.labelling.outliner import Outliner, Prompt, network_input
from pomoscope.media.masks import fill_rings

# COCO's numbers. DETR often takes a rotten apple for a ball, banana, orange, doughnut or cake.
APPLE_LIKE = [37, 52, 53, 55, 60, 61]
# Settled by looking: the pictures that are not photos, and those whose outlines came out wrong.
DECISIONS = Path(__file__).with_name("fruit-decisions.json")
# For a photo, each query's class probabilities, and its centre and size in shares of the photo.
Detect = Callable[[Photo], tuple[np.ndarray, np.ndarray]]


def open_detr() -> Detect:
    from transformers import DetrForObjectDetection

    network = DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50").eval()

    def detect(photo: Photo) -> tuple[np.ndarray, np.ndarray]:
        rgb = photo.read()
        height, width = (round(side * 320 / max(rgb.shape)) for side in rgb.shape[:2])
        with torch.no_grad(), torch.autocast("cpu"):
            output = network(network_input(rgb, width, height))
        return output.logits[0].float().softmax(-1).numpy(), output.pred_boxes[0].float().numpy()

    return detect


def apples(photo: Photo, detect: Detect, outliner: Outliner) -> list[Shape]:
    outliner.look(photo.read())
    width, height = outliner.photo_size
    classes, found = detect(photo)
    scores = classes[:, APPLE_LIKE].sum(1)
    boxes = np.hstack([found[:, :2] - found[:, 2:] / 2, found[:, :2] + found[:, 2:] / 2]).clip(0, 1)
    sure = (scores > 0.6) & (areas(boxes) > 0.004)
    # Every picture shows an apple, whatever DETR calls it.
    prompts = boxes[sure][suppress(boxes[sure], scores[sure], 0.6)] if sure.any() else [np.array([0.1, 0.1, 0.9, 0.9])]
    shapes = [outline_box(outliner, Prompt(box * [width, height, width, height])) for box in prompts]
    shapes = [shape for shape in shapes if shape and shape.quality > 0.7 and shape.solidity > 0.75]
    kept: list[Shape] = []
    taken = np.zeros((height, width), bool)
    for shape in sorted(shapes, key=lambda shape: -shape.merit):
        mask = fill_rings(shape.outline, taken.shape)
        if taken[mask].mean() < 0.15:  # else a heap around a surer apple, or a lesion inside one
            kept.append(shape)
            taken |= mask
    kept.sort(key=lambda shape: -shape.area)
    # Slivers beside the main apple are mostly leaves and fingers.
    return kept[:1] + [shape for shape in kept[1:] if shape.area > 0.15 * kept[0].area and shape.merit > 2.6]


def main(data: Path, detect: Detect, outliner: Outliner) -> None:
    decisions = json.loads(DECISIONS.read_bytes())
    lines = []
    for photo in read_photos(data / "fruit"):
        if photo.split != "test":
            shapes = [] if photo.path.name in decisions["failed"] else apples(photo, detect, outliner)
            line = {"file": photo.path.name, "organs": [organ(shape) for shape in shapes]}
            lines.append(line | {"drawing": True} if photo.path.name in decisions["drawings"] else line)
    write_labels("fruit", lines)


if __name__ == "__main__":
    main(Path(sys.argv[1]), open_detr(), Outliner(size=384))
