"""How well grades and diseased areas agree with the labels, on the organs that were found."""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np
from msgspec import Struct

from pomoscope.datasets.dataset import Label, Sample
from pomoscope.evaluation.agreement import concordance, weighted_kappa
from pomoscope.evaluation.confusion import Pair
from pomoscope.evaluation.intervals import Estimate, bootstrap
from pomoscope.evaluation.predictions import Prediction
from pomoscope.inference.scales import grade_for
from pomoscope.media.masks import fill_rings, move_rings
from pomoscope.records import HEALTHY, Category, Scale

MASK_SIDE = 1024  # at most, for the organ whose drawn area is measured


class Organ(Struct):
    """A label, and what the model said of it if it found it."""

    group: Hashable
    true: Category
    true_area: float | None
    said: Category | None
    said_area: float | None


class GradeAgreement(Struct):
    scale: str
    labels: int
    graded: int  # of those, the ones that the model found and graded: kappa is of these
    kappa: Estimate  # quadratic


class AreaAgreement(Struct):
    labels: int
    measured: int
    concordance: Estimate
    mean_error: Estimate  # absolute, in points of area_pct
    bias: Estimate  # model minus label


def organs(
    samples: Sequence[Sample],
    predictions: Sequence[Prediction],
    pairs: Sequence[list[Pair]],
    categories: Sequence[Category],
    groups: Sequence[Hashable],
) -> Iterator[Organ]:
    for sample, prediction, own, group in zip(samples, predictions, pairs, groups, strict=True):
        for label, row in ((sample.labels[index], row) for index, row in own if index is not None):
            said = None if row is None else categories[prediction.shipped.categories[row]]
            area = None if row is None else prediction.areas[row]
            yield Organ(group, categories[label.category], labelled_area(label), said, area)


def labelled_area(label: Label) -> float | None:
    """As stated, or else as drawn."""
    if label.area_pct is not None or label.lesions is None:
        return label.area_pct
    if not label.lesions:
        return 0.0
    if not label.outline:
        return None
    x0, y0, x1, y1 = label.box
    scale = min(1, MASK_SIDE / max(x1 - x0, y1 - y0))
    shape = (int((y1 - y0) * scale) + 2, int((x1 - x0) * scale) + 2)
    organ, lesions = (
        fill_rings(move_rings(rings, (scale, scale), (-int(x0 * scale), -int(y0 * scale))), shape)
        for rings in (label.outline, label.lesions)
    )
    return float(100 * (organ & lesions).sum() / organ.sum()) if organ.any() else None


def grade_agreement(found: Sequence[Organ], scale: Scale, resamples: int) -> GradeAgreement | None:
    """A visual scale's grades are in the classes. On an area scale, both sides' areas are graded alike."""
    positions = {grade.name: position for position, grade in enumerate(scale.grades)}

    def position(category: Category | None, area: float | None) -> int | None:
        if category is None or category.disease == HEALTHY:
            return None if category is None else 0
        grade = category.grade if scale.kind == "visual" else grade_for(scale, category.disease or "", area)
        return positions.get(grade or "")

    rows = [(o.group, position(o.true, o.true_area), position(o.said, o.said_area)) for o in found]
    rows = [row for row in rows if row[1] is not None]
    if not any(row[1] for row in rows):
        return None
    graded = [row for row in rows if row[2] is not None]
    values = np.array([row[1:] for row in graded], int).reshape(-1, 2)
    kappa = bootstrap([row[0] for row in graded], lambda at: weighted_kappa(values[at, 0], values[at, 1]), resamples)
    return GradeAgreement(scale.name, len(rows), len(graded), kappa)


def area_agreement(found: Sequence[Organ], resamples: int) -> AreaAgreement | None:
    labelled = [organ for organ in found if organ.true_area is not None]
    if not (measured := [organ for organ in labelled if organ.said_area is not None]):
        return None
    groups = [organ.group for organ in measured]
    true, said = np.array([(organ.true_area, organ.said_area) for organ in measured]).T
    return AreaAgreement(
        len(labelled),
        len(measured),
        bootstrap(groups, lambda at: agreed.ccc if (agreed := concordance(true[at], said[at])) else None, resamples),
        bootstrap(groups, lambda at: np.abs(said - true)[at].mean(), resamples),
        bootstrap(groups, lambda at: (said - true)[at].mean(), resamples),
    )
