"""The public photo sets as samples, completed by our model-made labels in labels/."""

import csv
import json
from collections import defaultdict
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from pomoscope.datasets.dataset import Label, Sample
from pomoscope.media.masks import fill_rings, to_rings
from pomoscope.media.photos import photo_size, read_photo
from pomoscope.records import HEALTHY, UNIDENTIFIED, UNKNOWN, Box, Category, Rings

LABELS = Path(__file__).parent / "labels"
COMPLETE = ("lab-leaves", "rated-leaves", "trunks")  # every organ in these is labelled
# In train, and also in val or test under another name.
COPIES = {
    "masked_SCAB9",
    "masked_SCAB15",
    "scab_27ba139e",
    "blotch_40b648ab",
    "scab_abb6fe08",
    "blotch_53b259ff",
    "blotch_7b6f74f3",
}

LEAF_VERDICTS = (
    HEALTHY,
    "mosaic",
    "scab",
    "rust",
    "frogeye",
    "powdery_mildew",
    "alternaria",
    "grey_spot",
    "marssonina",
)
FRUIT_VERDICTS = (HEALTHY, "rot", "scab", "blotch")
CATEGORIES = [
    *(Category(disease, "leaf", disease) for disease in LEAF_VERDICTS),
    *(Category(f"fruit_{disease}", "fruit", disease) for disease in FRUIT_VERDICTS),
    Category(UNIDENTIFIED, "leaf", UNIDENTIFIED),
    Category("other_plant", "leaf", UNKNOWN),
    Category("other_object", None, UNKNOWN),
    Category("unreadable", None, UNKNOWN),
    Category("leaf", "leaf"),
    Category("fruit", "fruit"),
]
SOUND_PLANTS = {
    f"{plant}_leaf"
    for plant in (
        "bell_pepper",
        "blueberry",
        "cherry",
        "grape",
        "peach",
        "raspberry",
        "soybean",
        "strawberry",
        "tomato",
    )
}
INDEX = {category.name: index for index, category in enumerate(CATEGORIES)}


@cache
def photo_rows(data: Path, name: str) -> list[dict[str, str]]:
    with (data / name / "photos.csv").open(encoding="utf-8") as table:
        return [row for row in csv.DictReader(table) if Path(row["file"]).stem not in COPIES]


@cache
def public_boxes(data: Path, name: str) -> dict[str, list[tuple[str, Box]]]:
    """For each file, the class and box of all that people drew on it."""
    coco = json.loads((data / name / "boxes.json").read_text())
    classes = {category["id"]: category["name"] for category in coco["categories"]}
    files = {image["id"]: Path(image["file_name"]).name for image in coco["images"]}
    boxes = defaultdict(list)
    for annotation in coco["annotations"]:
        x, y, width, height = annotation["bbox"]
        boxes[files[annotation["image_id"]]].append((classes[annotation["category_id"]], (x, y, x + width, y + height)))
    return boxes


@cache
def our_labels(name: str) -> dict[str, list[dict]]:
    lines = (json.loads(line) for line in (LABELS / f"{name}.jsonl").read_text().splitlines())
    return defaultdict(list, {line["file"]: line["organs"] for line in lines})


@cache
def by_photo(name: str) -> dict[str, dict]:
    """The lines of a file of our labels that spans several sets, by their sample's name."""
    lines = (json.loads(line) for line in (LABELS / f"{name}.jsonl").read_text().splitlines())
    return {f"{line['set']}/{line['file']}": line for line in lines}


def bare_sample(data: Path, name: str, row: dict[str, str]) -> Sample:
    path = data / name / "images" / row["file"]
    width, height = photo_size(path)
    return Sample(
        path=path,
        name=f"{name}/{row['file']}",
        width=width,
        height=height,
        labels=[],
        split=row["split"],
        group=row["group"],
        source=name,
        complete=False,
    )


def read_mask(sample: Sample) -> np.ndarray:
    return cv2.imread(str(sample.path.parents[1] / "masks" / f"{sample.path.stem}.png"), cv2.IMREAD_GRAYSCALE)


def box_of(mask: np.ndarray) -> Box:
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return x, y, x + width, y + height


def organ_samples(data: Path, name: str, only: str | None = None) -> list[Sample]:
    """A set's photos with a label on each known organ, main one first. `only` keeps photos of one public label."""
    samples = []
    for row in photo_rows(data, name):
        if only in (None, row["label"]):
            sample = bare_sample(data, name, row)
            sample.labels = _READERS[name](data, sample, row)
            # The apples in the web's photos of healthy and scabby leaves have no boxes.
            sample.complete = name in COMPLETE or (name, row["label"]) == ("web-leaves", "rust")
            samples += [sample] * bool(sample.labels or name == "trunks")
    return samples


def _ours(organ: dict, name: str) -> Label:
    outline, lesions = organ.get("outline") or None, organ.get("lesions") or None
    return Label(category=INDEX[name], box=tuple(organ["box"]), outline=outline, lesions=lesions)


def _mosaic(data: Path, sample: Sample, row: dict[str, str]) -> list[Label]:
    return [_ours(organ, "mosaic") for organ in our_labels("mosaic")[row["file"]]]


def _field_leaves(data: Path, sample: Sample, row: dict[str, str]) -> list[Label]:
    first, *second = row["label"].split("+")
    drawn = public_boxes(data, "field-leaves")[row["file"]]
    labels = [_ours(organ, first) for organ in our_labels("field-leaves")[row["file"]][:1]]
    for label in labels:
        label.second_category = INDEX[second[0]] if second else None
        if first in ("rust", "frogeye") and label.outline:
            label.lesions = _spots(sample, label.outline, [box for _, box in drawn])
            if not label.lesions:  # the outline is of some other leaf
                return []
    return labels


def _spots(sample: Sample, outline: Rings, boxes: list[Box]) -> Rings:
    """Within each lesion's box, the pixels that differ in colour from the leaf around it."""
    colours = cv2.cvtColor(read_photo(sample.path).pixels, cv2.COLOR_RGB2LAB)
    leaf, spots = fill_rings(outline, colours.shape), np.zeros(colours.shape[:2], np.uint8)
    for x0, y0, x1, y1 in np.round(boxes).clip(0).astype(int):
        around = np.s_[max(y0 - 4, 0) : y1 + 4, max(x0 - 4, 0) : x1 + 4]
        rim = np.zeros_like(leaf)
        rim[around] = leaf[around]
        rim[y0:y1, x0:x1] = False
        if rim.any() and leaf[y0:y1, x0:x1].mean() > 0.4:
            change = (colours[y0:y1, x0:x1] - np.median(colours[rim], axis=0)) * (0.35, 1.5, 0.7)
            distance = cv2.GaussianBlur(np.linalg.norm(change, axis=2), (3, 3), 0)
            spot = (distance > 0.35 * np.percentile(distance, 95)) & leaf[y0:y1, x0:x1]
            borders, _ = cv2.findContours(spot.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
            cv2.drawContours(spots, borders, -1, 1, cv2.FILLED, offset=(int(x0), int(y0)))
    return to_rings(cv2.morphologyEx(spots, cv2.MORPH_OPEN, np.ones((2, 2), np.uint8), anchor=(0, 0)))


def _masked_leaf(data: Path, sample: Sample, row: dict[str, str]) -> list[Label]:
    mask = read_mask(sample)
    label = Label(category=INDEX[row["label"]], box=box_of(mask > 0), outline=to_rings(mask > 0))
    if row.get("area_pct") and row["label"] != HEALTHY:
        label.lesions, label.area_pct = to_rings(mask == 2), float(row["area_pct"])
    return [label] if label.outline else []


def _boxed(data: Path, sample: Sample, row: dict[str, str]) -> list[Label]:
    ours = [] if sample.source == "canopy-fruit" else our_labels(sample.source)[row["file"]]
    outlines = {organ["index"]: organ.get("outline") for organ in ours}
    labels = []
    for index, (name, box) in enumerate(public_boxes(data, sample.source)[row["file"]]):
        label = Label(category=INDEX.get(name, INDEX["other_plant"]), box=box, outline=outlines.get(index) or None)
        if sample.source == "other-plants" and name != "potato_leaf":  # many of those are blighted
            label.second_category = INDEX[HEALTHY if name in SOUND_PLANTS else UNIDENTIFIED]
        labels.append(label)
    return labels


def _more_field_leaves(data: Path, sample: Sample, row: dict[str, str]) -> list[Label]:
    """In a healthy photo the leaves behind the main one are taken to be healthy too."""
    first, *second = row["label"].replace("complex", UNIDENTIFIED).split("+")
    labels = [_ours(organ, first) for organ in our_labels(sample.source)[row["file"]]]
    for label in labels:
        label.second_category = INDEX[second[0]] if second else None
    return labels


def _damaged_other_plant(data: Path, sample: Sample, row: dict[str, str]) -> list[Label]:
    labels = [_ours(organ, "other_plant") for organ in our_labels(sample.source)[row["file"]]]
    for label in labels:
        label.second_category = INDEX[UNIDENTIFIED]
        if sample.source == "other-masks":
            lesions = read_mask(sample) == 2
            label.lesions = to_rings(lesions & fill_rings(label.outline or [], lesions.shape)) or None
    return labels


def _fruit(data: Path, sample: Sample, row: dict[str, str]) -> list[Label]:
    labels = [_ours(organ, f"fruit_{row['label']}") for organ in our_labels("fruit")[row["file"]]]
    if row["mask"] == "yes":
        lesions = read_mask(sample) == 2
        for label in labels:
            label.lesions = to_rings(lesions & fill_rings(label.outline or [], lesions.shape)) or None
    # The photo's label speaks for its main apple, and for any other with a lesion drawn on it.
    for rank, label in enumerate(labels):
        if row["label"] != HEALTHY and not label.lesions and (rank or row["mask"] == "yes"):
            label.category = INDEX["fruit"]
    return labels


_READERS = {
    "mosaic": _mosaic,
    "field-leaves": _field_leaves,
    "leaf-masks": _masked_leaf,
    "lab-leaves": _masked_leaf,
    "web-leaves": _boxed,
    "orchard-fruit": _boxed,
    "fruit": _fruit,
    "more-field-leaves": _more_field_leaves,
    "other-plants": _boxed,
    "other-masks": _damaged_other_plant,
    "rated-leaves": _damaged_other_plant,
    "canopy-fruit": _boxed,
    "trunks": lambda data, sample, row: [],
}
SETS = tuple(_READERS)
