"""How many photos and labels a dataset has, by split, class and size."""

from collections import Counter

from msgspec import Struct

from pomoscope.datasets.dataset import Dataset, Label
from pomoscope.records import Category, Unit

UNSPLIT = "all"
# COCO's bands of area, in pixels of the full-size photo.
SIZES = {"small": (0.0, 32.0**2), "medium": (32.0**2, 96.0**2), "large": (96.0**2, 1e10)}


class ClassCount(Struct):
    category: Category
    photos: int
    labels: dict[str, int]  # by split
    sizes: dict[str, int]


class Counts(Struct):
    unit: Unit
    photos: dict[str, int]  # by split
    labels: int
    photos_without_labels: int
    classes: list[ClassCount]


def label_area(label: Label) -> float:
    return label.area or (label.box[2] - label.box[0]) * (label.box[3] - label.box[1])


def count(dataset: Dataset) -> Counts:
    rest = "unsplit" if any(sample.split for sample in dataset.samples) else UNSPLIT
    found = Counter(sample.split or rest for sample in dataset.samples)
    photos = {split: found[split] for split in ("train", "val", "test", rest) if found[split]}
    classes = [ClassCount(c, 0, dict.fromkeys(photos, 0), dict.fromkeys(SIZES, 0)) for c in dataset.categories]
    for sample in dataset.samples:
        for index in {label.category for label in sample.labels}:
            classes[index].photos += 1
        for label in sample.labels:
            classes[label.category].labels[sample.split or rest] += 1
            size = next((name for name, (_, high) in SIZES.items() if label_area(label) < high), "large")
            classes[label.category].sizes[size] += 1
    labels = [len(sample.labels) for sample in dataset.samples]
    return Counts(dataset.unit, photos, sum(labels), labels.count(0), classes)
