"""What a bare class name says about the plant."""

import re
import unicodedata
from collections.abc import Sequence

from msgspec.structs import replace

from pomoscope.diseases import BY_ANY_NAME
from pomoscope.records import HEALTHY, UNKNOWN, Category, Grade, Scale

MOSAIC_SCALE = Scale(
    name="mosaic-visual",
    kind="visual",
    grades=(Grade(HEALTHY, 0), Grade("light", 1), Grade("moderate", 2), Grade("severe", 3)),
    source="DTF-YOLOv11n (Plants, 2026): visual grades with no area thresholds",
)
GRADES = [grade.name for grade in MOSAIC_SCALE.grades]
STRAY_SIGNS = " .,;:!。、_-\"'“”‘’"  # typed by accident at either end of a name
ORGANS = {"leaf": "leaf", "leaves": "leaf", "fruit": "fruit", "trunk": "trunk", "branch": "branch"}


def plain_name(name: str) -> str:
    """On one line, with single ordinary spaces and no control codes."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", name).split())


def name_key(name: str) -> str:
    """Spellings with equal keys are one class: `Grey spot`, `grey-spot.` and `grey_spot`."""
    text = unicodedata.normalize("NFKC", plain_name(name)).casefold()
    return "_".join(re.split(r"[\s_-]+", text.strip(STRAY_SIGNS) or text))


def describe(name: str) -> Category:
    """The meaning of one name alone. `describe_all` also uses its neighbours."""
    words = [word for word in name_key(name).split("_") if word != "apple"]
    if not words:
        return Category(name, "fruit")
    organ = next((ORGANS[word] for word in words if word in ORGANS), None)
    words = [word for word in words if word not in ORGANS]
    grade = next((word for word in words if word in GRADES[1:]), None)
    if disease := BY_ANY_NAME.get("_".join(word for word in words if word != grade).removeprefix("苹果")):
        return Category(name, organ or disease.organ, disease.name, grade)
    return Category(name, organ, "_".join(words) or None)


def describe_all(names: Sequence[str]) -> tuple[list[Category], Scale | None]:
    """The meanings of a dataset's classes, and their scale if they carry the mosaic grades."""
    keys = [name_key(name) for name in names]
    categories = [describe(name) for name in names]
    if set(keys) <= {*GRADES, "other_plant", UNKNOWN} and set(keys) & set(GRADES[1:]):
        categories = [
            Category(category.name, "leaf", "mosaic", key) if key in GRADES[1:] else category
            for category, key in zip(categories, keys, strict=True)
        ]
    graded = any(category.grade for category in categories)
    if {c.organ for c in categories if c.disease != "scab"} - {None} == {"fruit"}:  # scab is on both organs
        categories = [replace(c, organ="fruit") if name_key(c.name) == "scab" else c for c in categories]
    # `healthy` among leaf diseases is a healthy leaf.
    organs = {category.organ for category in categories} - {None}
    shared = organs.pop() if len(organs) == 1 else None
    for index, category in enumerate(categories):
        if category.disease in (HEALTHY, UNKNOWN):
            grade = HEALTHY if graded and category.disease == HEALTHY else None
            categories[index] = replace(category, organ=category.organ or shared, grade=grade)
    return categories, MOSAIC_SCALE if graded else None
