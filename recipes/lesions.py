"""Rebuilds the `lesions` model: python -m recipes.lesions DATA WORK"""

from pathlib import Path

import cv2
import numpy as np

from pomoscope.datasets.dataset import Dataset, Label, Sample
from pomoscope.records import HEALTHY, Box, Category
from pomoscope.training.recipe import load_recipe
from recipes import public
from recipes.running import folders, leaf8, run

CATEGORIES = [
    *(Category(disease, "leaf", disease) for disease in ("rust", "frogeye", "alternaria", "grey_spot")),
    *(Category(f"fruit_{disease}", "fruit", disease) for disease in ("rot", "scab")),
]
INDEX = {category.name: index for index, category in enumerate(CATEGORIES)}
MIN_PIXELS = 6  # smaller specks in a mask are slips of the brush
HEALTHY_EVERY = 6  # of training photos; they show what is no lesion, and more would only cost time
RECIPE = load_recipe(
    "field",
    imgsz=448,
    crop=256,
    epochs=30,
    epoch_size=2400,
    lr=0.002,
    balance=0.0,
    scale=0.35,
    hue=0.01,
    mosaic=0.25,
    paste=0.0,
    harsh=0.25,
    validate_every=5,
)


def dataset(data: Path) -> Dataset:
    samples = []
    for name in ("field-leaves", "leaf-masks", "fruit"):
        for number, row in enumerate(public.photo_rows(data, name)):
            if row["label"] == HEALTHY and (row["split"] != "train" or number % HEALTHY_EVERY == 0):
                samples.append(_sample(data, name, row, []))
            elif name == "field-leaves" and set(row["label"].split("+")) <= INDEX.keys():
                boxes = public.public_boxes(data, name)[row["file"]]
                samples.append(_sample(data, name, row, [box for box in boxes if box[0] in INDEX]))
            elif row["label"] != HEALTHY and (row.get("area_pct") or row.get("mask") == "yes"):
                samples.append(_sample(data, name, row, None))
    return Dataset(root=data, categories=CATEGORIES, samples=samples, unit="lesion")


def _sample(data: Path, name: str, row: dict[str, str], boxes: list[tuple[str, Box]] | None) -> Sample:
    """Without `boxes`, each connected part of the photo's lesion mask is one."""
    sample = public.bare_sample(data, name, row)
    if boxes is None:
        category = f"fruit_{row['label']}" if name == "fruit" else row["label"]
        parts = cv2.connectedComponentsWithStats((public.read_mask(sample) == 2).view(np.uint8))[2][1:].tolist()
        boxes = [(category, (x, y, x + w, y + h)) for x, y, w, h, pixels in parts if pixels >= MIN_PIXELS]
    sample.labels, sample.complete = [Label(category=INDEX[category], box=box) for category, box in boxes], True
    return sample


def main() -> None:
    data, work = folders()
    lesions = dataset(data)
    # The field photos are the hardest and the nearest to use, so they are drawn three times as often.
    lesions.samples += 2 * [s for s in lesions.split("train") if s.source == "field-leaves" and s.labels]
    run(lesions, work / "lesions", arch="yolo11n-iia", init=leaf8(data, work) / "detector.safetensors", recipe=RECIPE)


if __name__ == "__main__":
    main()
