"""Reads the public photo sets and writes our labels for them."""

import csv
import json
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from pomoscope.records import Box
from pomoscope.storage.files import replacing

if TYPE_CHECKING:
    from pomoscope.labelling.choosing import Shape

LABELS = Path(__file__).parent.parent / "labels"


class Photo(NamedTuple):
    path: Path
    label: str
    split: str
    boxes: list[Box]  # the public ones, in the order of boxes.json

    def read(self) -> np.ndarray:
        return cv2.imread(str(self.path), cv2.IMREAD_COLOR_RGB)


def read_photos(folder: Path) -> list[Photo]:
    boxes = defaultdict(list)
    if (folder / "boxes.json").exists():
        coco = json.loads((folder / "boxes.json").read_bytes())
        paths = {image["id"]: folder / image["file_name"] for image in coco["images"]}
        for annotation in coco["annotations"]:
            x, y, width, height = annotation["bbox"]
            boxes[paths[annotation["image_id"]]].append((x, y, x + width, y + height))
    with (folder / "photos.csv").open(encoding="utf-8") as table:
        rows = {folder / "images" / row["file"]: row for row in csv.DictReader(table)}
    return [Photo(path, row["label"], row["split"], boxes[path]) for path, row in rows.items()]


def organ(shape: "Shape", **more: object) -> dict:
    return {"box": shape.box, "outline": shape.outline, "quality": round(shape.quality, 2), **more}


def write_labels(name: str, lines: list[dict]) -> None:
    with replacing(LABELS / f"{name}.jsonl") as scratch:
        scratch.write_bytes("".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines).encode())
