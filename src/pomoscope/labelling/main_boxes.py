"""Giving the class of a photo's folder a box: that of the main organ which a model finds."""

from collections.abc import Sequence

from msgspec.structs import replace

from pomoscope.card import Card
from pomoscope.datasets.class_folders import names_organ
from pomoscope.datasets.dataset import Dataset, Label, Sample
from pomoscope.errors import PomoscopeError
from pomoscope.inference.analyser import Analyser
from pomoscope.inference.main_organ import main_finding
from pomoscope.records import UNKNOWN, Category, Finding


def main_label(
    said: Category, sample: Sample, scored: Sequence[tuple[Finding, float]], categories: list[Category]
) -> tuple[Label, Finding | None]:
    """The label, and the finding that it stands in for. With none, its box is the whole photo.

    Its class is added to `categories` if need be.
    """
    organs = {said.organ}
    if not names_organ(said.name):  # `scab` and `healthy` are on leaves and on fruit
        organs |= {category.organ for category in categories if category.disease == said.disease}
    finding = main_finding([pair for pair in scored if not said.organ or pair[0].organ in organs])
    meaning = replace(said, organ=finding.organ if finding else said.organ)
    alike = (c for c in categories if replace(c, name=said.name) == meaning or c.disease == said.disease == UNKNOWN)
    if not (category := next(alike, None)):
        taken = any(category.name == said.name for category in categories)
        category = replace(meaning, name=f"{meaning.organ or 'photo'}_{said.name}") if taken else meaning
        categories.append(category)
    box = finding.box if finding else (0, 0, sample.width, sample.height)
    return Label(category=categories.index(category), box=box, origin="corrected"), finding


def with_main_boxes(dataset: Dataset, analyser: Analyser) -> Dataset:
    """Class folders as a dataset of boxes, in which a photo's other organs are unlabelled."""
    check_boxes_organs(analyser.card)
    categories, samples = [category for category in dataset.categories if category.organ], []
    for sample in dataset.samples:
        if sample.split != "test":
            said = dataset.categories[sample.labels[0].category]
            label, _ = main_label(said, sample, analyser.with_box_scores(sample.path), categories)
            samples.append(replace(sample, labels=[label], complete=False))
    return replace(dataset, categories=categories, samples=samples, photo_labels=False)


def check_boxes_organs(card: Card) -> None:
    if card.unit != "organ":
        raise PomoscopeError(f"{card.name} boxes lesions, but a folder's class is of a whole organ. Use another model.")
