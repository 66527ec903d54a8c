"""A model's findings as labels for a person to correct."""

from collections import defaultdict

import numpy as np
import shapely

from pomoscope.datasets.dataset import Dataset, Label
from pomoscope.datasets.from_findings import model_label
from pomoscope.datasets.lesions import LESION
from pomoscope.datasets.outlines import organ_of
from pomoscope.records import UNKNOWN, Category, Finding, Rings


def draft_label(finding: Finding, categories: list[Category]) -> Label:
    """A finding that the model could not name gets its organ's class, which is added to `categories` if need be.

    Left uncorrected, that teaches no disease, whereas `other_plant` would teach that a small apple leaf is none.
    """
    name = finding.category or finding.organ or UNKNOWN
    if all(own.name != name for own in categories):
        categories.append(Category(name, finding.organ, None if finding.organ else UNKNOWN))
    second = (finding.organ, finding.second_disease) if finding.second_disease else None
    second_category = next((i for i, own in enumerate(categories) if (own.organ, own.disease) == second), None)
    return model_label(finding, [own.name for own in categories].index(name), second_category)


def expose_lesions(dataset: Dataset) -> None:
    """Make each lesion a polygon of the class `lesion`, which editors show and the reader returns to its organ.

    One that the reader would give to a neighbour, or to no organ because it passes the box, stays with its own.
    """
    if not any(label.lesions for sample in dataset.samples for label in sample.labels):
        return
    dataset.categories.append(Category(LESION))
    for sample in dataset.samples:
        organs = list(sample.labels)
        for organ in (organ for organ in organs if organ.lesions):
            kept: Rings = []
            for rings in _separate(organ.lesions or []):
                if organ_of(rings, organs) is organ:
                    x0, y0, x1, y1 = shapely.multipoints(np.reshape(rings[0], (-1, 2))).bounds
                    lesion = Label(category=len(dataset.categories) - 1, box=(x0, y0, x1, y1), outline=rings)
                    sample.labels.append(lesion)
                else:
                    kept += rings
            organ.lesions = kept or None


def _separate(rings: Rings) -> list[Rings]:
    """Each outer ring, followed by the rings inside it. Single pixels and lines are no polygons, and are dropped."""
    rings = [ring for ring in rings if len(ring) >= 6]
    shapes = np.array([shapely.make_valid(shapely.Polygon(np.reshape(ring, (-1, 2)))) for ring in rings], object)
    areas = shapely.area(shapes)
    outermost = list(range(len(rings)))
    for inner, outer in shapely.STRtree(shapes).query(shapes, predicate="intersects").T:
        if areas[outer] > areas[outermost[inner]]:
            outermost[inner] = outer
    lesions: dict[int, Rings] = defaultdict(list)
    for index in np.argsort(-areas, kind="stable"):
        if areas[outermost[index]] > 0:
            lesions[outermost[index]].append(rings[index])
    return list(lesions.values())
