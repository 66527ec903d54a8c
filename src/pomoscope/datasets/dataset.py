"""A dataset in memory, whatever format it came from."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from pomoscope.records import Box, Category, Rings, Scale, Unit

Format = Literal["yolo", "voc", "coco", "folders"]
ReadFormat = Literal[Format, "labelme", "cvat"]  # these two are not written
Split = Literal["train", "val", "test"]
# A person drew the box, corrected a model's finding or confirmed it; or nobody has checked the model's.
Origin = Literal["drawn", "corrected", "confirmed", "model"]


class Label(Struct, kw_only=True):
    """One labelled leaf, fruit or lesion, in pixels of the upright photo."""

    category: int  # index into the dataset's categories
    box: Box
    second_category: int | None = None  # a second disease on the same organ
    outline: Rings | None = None
    lesions: Rings | None = None  # None: not drawn. Empty: there are none.
    second_lesions: Rings | None = None  # those of `lesions` that the second disease caused
    area_pct: float | None = None
    difficult: bool = False  # Pascal VOC's flag
    area: float | None = None  # COCO's own area in px², which decides the size band
    embedding: list[float] | None = None  # a larger encoder's features of the organ, for an examiner to learn
    grade: str | None = None  # that a person gave, where the class carries none
    first_grade: str | None = None  # with two diseases, each one's own
    second_grade: str | None = None
    origin: Origin | None = None  # None: whoever made the dataset


class Sample(Struct, kw_only=True):
    """One photo and its labels."""

    path: Path
    name: str  # unique in the dataset, with forward slashes
    width: int
    height: int
    labels: list[Label]
    split: Split | None = None
    group: str | None = None  # photos that must share a split: one leaf, tree or burst
    source: str | None = None  # the camera, orchard or collection; training samples sources evenly
    complete: bool = True  # False: only some organs are labelled, so the rest of the photo is not background
    crowds: list[Label] = []  # COCO's crowd regions, which scoring ignores
    decoys: list[Label] = []  # organs of none of the classes, which a detector learns to pass over, in crowds too


class Dataset(Struct, kw_only=True):
    root: Path
    categories: list[Category]
    samples: list[Sample]
    unit: Unit = "organ"
    scale: Scale | None = None  # when the categories carry visual grades
    photo_labels: bool = False  # from class folders: a photo's one label covers it all, and means its main organ

    def split(self, name: Split) -> list[Sample]:
        return [sample for sample in self.samples if sample.split == name]
