"""Every figure of one evaluation, from labels and predictions."""

import hashlib
from collections.abc import Hashable, Sequence

import msgspec
from msgspec import Struct

from pomoscope.datasets.checksums import for_checksum
from pomoscope.datasets.counts import SIZES
from pomoscope.datasets.dataset import Dataset, Sample
from pomoscope.datasets.split import SPLITS, related
from pomoscope.errors import PomoscopeError
from pomoscope.evaluation.confusion import Confusion, Mistakes, confusion, pair_up
from pomoscope.evaluation.predictions import Prediction
from pomoscope.evaluation.scores import Resamples, Scores
from pomoscope.evaluation.severity import AreaAgreement, GradeAgreement, area_agreement, grade_agreement, organs
from pomoscope.records import HEALTHY, Category, Scale

EVALUATION_VERSION = 1
WORST = 12


class Subject(Struct, kw_only=True):
    """What was scored, and how. Two evaluations with equal subjects are one."""

    dataset: str
    labels_checksum: str
    split: str
    model: str
    checksum: str
    confidence: float
    confidence_source: str
    grouping: str
    resamples: int


class Trial(Struct, kw_only=True):
    """Labels and predictions that use the same classes, with a group for each photo."""

    samples: list[Sample]
    predictions: list[Prediction]
    categories: list[Category]
    groups: list[Hashable]
    scale: Scale | None = None


class Evaluation(Struct, kw_only=True):
    """evaluation.json. Figures run from 0 to 1, but for areas, which are in percent."""

    format_version: int = EVALUATION_VERSION
    subject: Subject
    photos: int
    groups: int
    map50: float
    map50_95: float
    precision: float | None
    recall: float | None
    f1: float | None
    overall: Scores
    by_class: dict[str, Scores]
    by_size: dict[str, Scores]
    by_organ: dict[str, Scores]
    unlabelled_classes: dict[str, int]  # false alarms in classes without labels, which mAP cannot see
    grades: dict[str, GradeAgreement]  # of `all` organs, and of those labelled as `diseased`
    areas: dict[str, AreaAgreement]
    area_pairs: list[tuple[float, float]]  # label and model
    confusion: Confusion
    worst: list[Mistakes]
    notes: list[str]
    report: str | None = None


def scored_split(dataset: Dataset, split: str | None, notes: list[str]) -> tuple[str, list[Sample]]:
    """By default the test split; failing that, val; and every photo of a dataset without splits."""
    present = [name for name in SPLITS if dataset.split(name)]
    if split is None:
        split = next((name for name in ("test", "val") if name in present), "all")
        if split == "val":
            notes.append("There is no test split, so val is scored. A model chosen on val does too well there.")
    samples = [sample for sample in dataset.samples if split in ("all", sample.split)]
    if not samples:
        raise PomoscopeError(f"{dataset.root}: has no {split} split. Choose from: {', '.join([*present, 'all'])}.")
    if "train" in present and split in ("all", "train"):
        notes.append("Training photos are among those scored. A model that learned from them does too well.")
    if not any(sample.labels for sample in samples):
        raise PomoscopeError(f"{dataset.root}: the {split} photos have no labels to score against. Add labels.")
    return split, samples


def labels_checksum(samples: Sequence[Sample]) -> str:
    labelled = [(sample.name, for_checksum(sample.labels)) for sample in samples]
    return hashlib.sha256(msgspec.json.encode(labelled)).hexdigest()


def grouped(samples: Sequence[Sample]) -> tuple[str, list[Hashable]]:
    """What to resample, in words, and each photo's group."""
    if any(sample.group for sample in samples):
        return "the dataset's groups", [sample.group or index for index, sample in enumerate(samples)]
    if all(sample.path.is_file() for sample in samples):
        return "photos, with near-duplicates together", list(related(samples))
    return "single photos", list(range(len(samples)))


def summarise(trial: Trial, subject: Subject, notes: list[str]) -> Evaluation:
    samples, predictions, categories, groups = trial.samples, trial.predictions, trial.categories, trial.groups
    arguments = (samples, predictions, len(categories), groups, subject.resamples)
    drawn = Resamples(*arguments)
    overall = drawn.scores()
    by_class = {category.name: drawn.scores([index]) for index, category in enumerate(categories)}
    by_organ = {
        organ or "not stated": drawn.scores([index for index, c in enumerate(categories) if c.organ == organ])
        for organ in dict.fromkeys(category.organ for category in categories)
    }
    by_size = {name: Resamples(*arguments, area_range).scores() for name, area_range in SIZES.items()}

    pairs = [pair_up(sample, prediction.shipped) for sample, prediction in zip(samples, predictions, strict=True)]
    matrix, mistakes = confusion(samples, predictions, pairs, categories)
    found = list(organs(samples, predictions, pairs, categories, groups))
    subsets = {"all": found, "diseased": [organ for organ in found if organ.true.disease != HEALTHY]}
    grades = {
        name: trial.scale and grade_agreement(part, trial.scale, subject.resamples) for name, part in subsets.items()
    }
    areas = {name: area_agreement(part, subject.resamples) for name, part in subsets.items()}

    if partial := sum(not sample.complete for sample in samples):
        notes = [*notes, f"{partial} photos are only partly labelled: boxes there that touch no label are ignored."]
    return Evaluation(
        subject=subject,
        photos=len(samples),
        groups=len(set(groups)),
        map50=overall.ap50.value or 0.0,
        map50_95=overall.ap50_95.value or 0.0,
        precision=overall.precision.value,
        recall=overall.recall.value,
        f1=overall.f1.value,
        overall=overall,
        by_class=_occurring(by_class),
        by_size=_occurring(by_size),
        by_organ=_occurring(by_organ),
        unlabelled_classes={name: s.false_alarms for name, s in _occurring(by_class).items() if not s.labels},
        grades={name: agreement for name, agreement in grades.items() if agreement},
        areas={name: agreement for name, agreement in areas.items() if agreement},
        area_pairs=[(o.true_area, o.said_area) for o in found if o.true_area is not None and o.said_area is not None],
        confusion=matrix,
        worst=mistakes[:WORST],
        notes=[*notes, *few_groups(groups)],
    )


def few_groups(groups: Sequence[Hashable]) -> list[str]:
    count = len(set(groups))
    return [f"With only {count} group(s), intervals are absent or too narrow to trust."] if count < 10 else []


def _occurring(scores: dict[str, Scores]) -> dict[str, Scores]:
    return {name: own for name, own in scores.items() if own.labels or own.false_alarms}
