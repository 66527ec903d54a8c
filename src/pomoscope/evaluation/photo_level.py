"""Scoring a model on class folders, where each photo has one class and no boxes."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct

from pomoscope.datasets.dataset import Sample
from pomoscope.evaluation.classes import Alignment
from pomoscope.evaluation.intervals import Estimate, bootstrap
from pomoscope.evaluation.summary import EVALUATION_VERSION, Subject, few_groups
from pomoscope.inference.main_organ import main_finding
from pomoscope.pipeline.photos import collected
from pomoscope.records import UNKNOWN, Progress

if TYPE_CHECKING:
    from pomoscope.inference.analyser import Analyser

NOTHING = "nothing found"


class PhotoScores(Struct):
    photos: int
    recall: Estimate
    precision: Estimate
    said: dict[str, int]  # what the model made of this class's photos


class Miss(Struct):
    photo: str
    labelled: str
    said: str


class PhotoEvaluation(Struct, kw_only=True):
    """evaluation.json, for class folders. A photo counts as its main organ's first verdict."""

    format_version: int = EVALUATION_VERSION
    subject: Subject
    photos: int
    groups: int
    accuracy: Estimate
    mean_recall: Estimate
    by_class: dict[str, PhotoScores]
    misses: list[Miss]
    notes: list[str]
    report: str | None = None


def name_photos(
    analyser: "Analyser", samples: Sequence[Sample], alignment: Alignment, progress: Progress | None = None
) -> list[str]:
    """The class of each photo's main organ. The label has no say in which organ that is."""

    def name(sample: Sample) -> str:
        if not (finding := main_finding(analyser.with_box_scores(sample.path))):
            refusing = (category.name for category in alignment.categories if category.disease == UNKNOWN)
            return next(refusing, NOTHING)
        index = alignment.of_finding(finding)
        return UNKNOWN if index is None else alignment.categories[index].name

    return collected(name, samples, analyser.streams, progress)


def summarise_photos(
    labelled: dict[str, str], names: Sequence[str], groups: Sequence[Hashable], subject: Subject, notes: list[str]
) -> PhotoEvaluation:
    """`labelled` has each photo's class, and `names` what the model said, in the same order."""
    truth, said = np.array(list(labelled.values())), np.array(names)
    right, classes = truth == said, dict.fromkeys(labelled.values())
    numbers = np.unique(truth, return_inverse=True)[1]

    def share(among: np.ndarray) -> Estimate:
        def of(drawn: np.ndarray) -> float | None:
            return float(right[drawn][among[drawn]].mean()) if among[drawn].any() else None

        return bootstrap(groups, of, subject.resamples)

    def mean_recall(drawn: np.ndarray) -> float:
        sizes = np.bincount(numbers[drawn])
        return float((np.bincount(numbers[drawn], right[drawn])[sizes > 0] / sizes[sizes > 0]).mean())

    return PhotoEvaluation(
        subject=subject,
        photos=len(truth),
        groups=len(set(groups)),
        accuracy=share(np.ones(len(truth), bool)),
        mean_recall=bootstrap(groups, mean_recall, subject.resamples),
        by_class={
            name: PhotoScores(
                int((truth == name).sum()),
                share(truth == name),
                share(said == name),
                dict(Counter(said[truth == name].tolist()).most_common()),
            )
            for name in classes
        },
        misses=[
            Miss(photo, own, name) for (photo, own), name in zip(labelled.items(), names, strict=True) if own != name
        ],
        notes=[*notes, *few_groups(groups)],
    )
