"""details.json: what YOLO and VOC files have no place for, kept beside them so that converting loses nothing."""

from pathlib import Path

import msgspec
from msgspec import Struct

from pomoscope.datasets.coco import load_json
from pomoscope.datasets.dataset import Dataset, Label
from pomoscope.datasets.faults import Place
from pomoscope.datasets.reading import Reading, box_distance
from pomoscope.errors import PomoscopeError

DETAILS_FILE = "details.json"
DETAILS_VERSION = 1
# LabelImg rounds every box of a photo to whole pixels when it saves.
MOVED_PX = 1.5


class PhotoDetails(Struct, omit_defaults=True):
    group: str | None = None
    source: str | None = None
    complete: bool = True
    labels: list[Label] = []
    crowds: list[Label] = []


class Details(Struct):
    format_version: int
    names: list[str]
    photos: dict[str, PhotoDetails]


def write_details(dataset: Dataset, out: Path) -> None:
    photos = {}
    for sample in dataset.samples:
        rich = [label for label in sample.labels if label != Label(category=label.category, box=label.box)]
        details = PhotoDetails(sample.group, sample.source, sample.complete, rich, sample.crowds)
        if details != PhotoDetails():
            photos[sample.name] = details
    if photos:
        names = [category.name for category in dataset.categories]
        (out / DETAILS_FILE).write_bytes(msgspec.json.encode(Details(DETAILS_VERSION, names, photos)))


def read_details(reading: Reading) -> None:
    """The label files rule: the details of a box that has since been moved or deleted are dropped."""
    path = reading.folder.root / DETAILS_FILE
    if not path.is_file():
        return
    try:
        details = msgspec.convert(load_json(path), Details)
    except msgspec.ValidationError as error:
        raise PomoscopeError(f"{path}: not the details of a dataset ({error}). Remove or rename it.") from error
    if details.format_version > DETAILS_VERSION:
        raise PomoscopeError(f"{path}: written by a newer Pomoscope. Upgrade to use it.")
    now = {index: reading.category(name) for index, name in enumerate(details.names) if reading.knows(name)}
    for sample in reading.samples.values():
        if (photo := details.photos.get(sample.name)) is None:
            continue
        sample.group, sample.source, sample.complete = photo.group, photo.source, photo.complete
        sample.crowds = [
            msgspec.structs.replace(c, category=now[c.category]) for c in photo.crowds if c.category in now
        ]
        for kept in photo.labels:
            label = min(sample.labels, key=lambda label: box_distance(label, kept), default=None)
            if label is None or box_distance(label, kept) > MOVED_PX:
                place, cause = Place(path, item=sample.name), "a box has changed, so its outline and area are not used"
                reading.report("stale_details", place, cause, "Edit outlines in the COCO format", warning=True)
                continue
            label.outline, label.area = label.outline or kept.outline, kept.area
            label.difficult |= kept.difficult
            if now.get(kept.category) == label.category:  # else the diagnosis was corrected
                label.lesions, label.area_pct = kept.lesions, kept.area_pct
                label.grade, label.first_grade, label.second_grade = kept.grade, kept.first_grade, kept.second_grade
                label.origin = kept.origin
                label.second_category = None if kept.second_category is None else now.get(kept.second_category)
            elif kept.origin == "model":  # the outline is still the model's
                label.origin = kept.origin
