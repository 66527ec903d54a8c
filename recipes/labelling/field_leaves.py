"""Outlines the main leaf of each field photo, but for diseased test photos. Usage: python field_leaves.py DATA"""

import sys
from pathlib import Path

import numpy as np
from sets import Photo, organ, read_photos, write_labels

from pomoscope.boxes import areas, iou
from pomoscope.labelling.choosing import Shape, shapes_for
from pomoscope.labelling.outliner import Outliner, Prompt
from pomoscope.media.masks import fill_rings

LEAST_MERIT = 2.58


def main_leaf(photo: Photo, outliner: Outliner) -> Shape | None:
    outliner.look(photo.read())
    width, height = outliner.photo_size
    middle = (width / 2, height / 2)
    boxes = np.reshape(photo.boxes, (-1, 4))
    boxes = boxes[np.argsort(-areas(boxes))]
    centres = ((boxes[:, :2] + boxes[:, 2:]) / 2).tolist() or [middle]
    # Scab and mildew boxes mostly hold the leaf; the others hold one lesion.
    leaf_box = (
        boxes[0] if photo.label.startswith(("scab", "powdery")) and areas(boxes)[0] > width * height / 12 else None
    )

    def score(shape: Shape) -> float:
        if not 0.03 < shape.area / (width * height) < 0.7:
            return 0
        if leaf_box is not None:
            return shape.merit - max(0, 0.75 - iou(np.array(shape.box), leaf_box).item()) / 2
        mask = fill_rings(shape.outline, (height, width))
        held = np.mean([mask[min(int(y), height - 1), min(int(x), width - 1)] for x, y in centres])
        return shape.merit - (1 - held) * 0.6

    if leaf_box is not None:
        prompts = [Prompt(leaf_box), Prompt(inside=centres[:1])]
    else:
        points = [*centres[:4], middle] if photo.boxes else centres
        prompts = [
            Prompt(inside=points),
            Prompt(np.array([0.08, 0.06, 0.92, 0.94]) * [width, height, width, height], points),
        ]
    # A smaller leaf among others needs a smaller box.
    spare = [Prompt(inside=[middle]), Prompt(np.array([0.22, 0.18, 0.78, 0.82]) * ([width, height] * 2), centres[:4])]
    for attempt in (prompts, spare):
        shapes = [shape for prompt in attempt for shape in shapes_for(outliner, prompt)]
        if not shapes:
            continue
        # Asked again with its own box, a little wider, SAM mends ragged edges and cut-off tips.
        wider = np.add(max(shapes, key=score).box, np.array([-1, -1, 1, 1]) * width / 50).clip(0, [width, height] * 2)
        shapes += shapes_for(outliner, Prompt(wider))
        # Half a leaf can be as crisp as the whole, so near-ties go to the larger.
        best = max(shapes, key=lambda shape: score(shape) + 0.1 * np.log(shape.area))
        if best.merit >= LEAST_MERIT and score(best) >= LEAST_MERIT - 0.25:
            return best
        # Mildew curls leaves, which costs solidity.
        if leaf_box is not None and best.quality > 0.85 and iou(np.array(best.box), leaf_box).item() > 0.6:
            return best
    return None


def main(data: Path, outliner: Outliner) -> None:
    lines = []
    for photo in read_photos(data / "field-leaves"):
        if photo.label == "healthy" or photo.split != "test":
            leaf = main_leaf(photo, outliner)
            lines.append({"file": photo.path.name, "organs": [organ(leaf)] if leaf else []})
    write_labels("field-leaves", lines)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Outliner(size=384))
