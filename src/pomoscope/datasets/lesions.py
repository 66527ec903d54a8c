"""In an organ dataset, polygons of the class `lesion` belong to the organ around them."""

from collections import defaultdict

from pomoscope.datasets.categories import describe
from pomoscope.datasets.dataset import Sample
from pomoscope.datasets.faults import Place
from pomoscope.datasets.outlines import merged, organ_of
from pomoscope.datasets.reading import Reading
from pomoscope.records import HEALTHY, Rings

LESION = "lesion"
NOT_OUTLINED = "the lesion is a box, not a polygon or mask like the others"


def attach_lesions(reading: Reading, lesions: list[tuple[Sample, Rings, Place]], samples: list[Sample]) -> None:
    drawn: dict[int, list[Rings]] = defaultdict(list)
    for sample, rings, place in lesions:
        if organ := organ_of(rings, sample.labels):
            drawn[id(organ)].append(rings)
        else:
            where = 'add "unit": "lesion" to the file' if reading.format == "coco" else "add `unit: lesion` to the YAML"
            remedy = f"Draw the organ too. If lesions are a class of their own, {where}"
            reading.report("stray_lesion", place, "the lesion lies in no organ's box", remedy)
    for label in (label for sample in samples for label in sample.labels):
        if id(label) in drawn:
            label.lesions = (label.lesions or []) + merged(drawn[id(label)])
        elif label.lesions is None and describe(reading.names[label.category]).disease == HEALTHY:
            label.lesions = []
