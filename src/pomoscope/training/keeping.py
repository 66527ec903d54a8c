"""What fine-tuning would make a model forget. A network trained without a class's photos loses the class."""

from collections.abc import Sequence

from pomoscope.card import Card
from pomoscope.datasets.categories import name_key
from pomoscope.datasets.dataset import Dataset
from pomoscope.records import UNIDENTIFIED, UNKNOWN, Category

UNREADABLE = Category("unreadable", disease=UNKNOWN)  # too blurred to judge; its examples are made as training goes


def lost_organs(card: Card, dataset: Dataset) -> list[str]:
    """Those that the detector knows, and of which the dataset has nothing to train on."""
    present = {category.organ for category in _labelled(dataset)}
    return list(dict.fromkeys(c.organ for c in card.detector.categories if c.organ and c.organ not in present))


def lost_classes(known: Sequence[Category], dataset: Dataset) -> list[str]:
    """Every examiner gets `unidentified` and UNREADABLE anew, so those cannot be lost."""
    present = _labelled(dataset)
    asked = [category for category in known if category.disease != UNIDENTIFIED and category != UNREADABLE]
    return [category.name for category in asked if not any(_is_same(category, other) for other in present)]


def _labelled(dataset: Dataset) -> set[Category]:
    return {dataset.categories[label.category] for sample in dataset.split("train") for label in sample.labels}


def _is_same(known: Category, labelled: Category) -> bool:
    same_organ = known.organ == labelled.organ or None in (known.organ, labelled.organ)
    if name_key(known.name) == name_key(labelled.name):
        return same_organ
    return (known.organ, known.disease) == (labelled.organ, labelled.disease) and known.grade in (None, labelled.grade)
