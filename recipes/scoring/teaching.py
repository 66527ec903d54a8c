"""Scores `teach` on what the sibling models never saw: python -m recipes.scoring.teaching DATA WORK val|test

Each trial teaches ten train photos a class, five times, and scores the other split, whose photos are of other groups.
What a model sees in each photo is kept in WORK/teaching, so that trying another fit takes seconds.
"""

import pickle
import sys
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import numpy as np
import yaml
from msgspec.structs import replace

from pomoscope.card import ExaminerCard
from pomoscope.datasets.categories import describe
from pomoscope.datasets.dataset import Dataset, Label
from pomoscope.inference.adjustment import Adjustment, features_of
from pomoscope.inference.analyser import Analyser
from pomoscope.inference.examiner import can_judge
from pomoscope.inference.main_organ import main_finding
from pomoscope.records import UNKNOWN, Category
from pomoscope.teaching.assessing import verdicts_of
from pomoscope.teaching.fitting import fit
from pomoscope.teaching.gathering import Studied, as_examples
from pomoscope.teaching.looking import Looker, box_in
from pomoscope.teaching.memory import read_memory
from recipes.running import folders
from recipes.scoring.scorers import rounded
from recipes.scoring.seen import LEAF_SETS, Seen, paired, photos

DRAWS, SHOTS = 5, 10
OLD_SETS = (*LEAF_SETS, "fruit")


class Trial(NamedTuple):
    model: str
    sets: tuple[str, ...]
    labels: tuple[str, ...]


# The other plants' diseases were fixed before any was scored: three plants, three kinds of pathogen.
TRIALS = {
    "lab_leaves": Trial("orchard-without-lab", ("lab-leaves",), ("healthy", "scab", "rust", "frogeye")),
    "powdery_mildew": Trial("orchard-without-lab", ("field-leaves",), ("powdery_mildew",)),
    "marssonina": Trial("orchard-without-web", ("leaf-masks",), ("marssonina",)),
    "other_plants": Trial(
        "orchard-without-lab",
        ("other-plants",),
        ("grape_leaf_black_rot", "squash_powdery_mildew_leaf", "tomato_leaf_yellow_virus"),
    ),
}
UNSEEN = {"orchard-without-lab": ("lab-leaves", "powdery_mildew"), "orchard-without-web": ("web-leaves", "marssonina")}


class Organ(NamedTuple):
    """A labelled organ. It has no embedding if `detect` does not examine it."""

    source: str
    label: str
    organ: str
    embedding: np.ndarray | None
    logits: np.ndarray | None


def drawn(data: Path, trial: Trial, seed: int) -> list[Seen]:
    pools = [photos(data, trial.sets, "train", [label]) for label in trial.labels]
    return [photo for pool in pools for photo in Random(seed).sample(pool, SHOTS)]


class Pupil:
    def __init__(self, data: Path, work: Path, name: str) -> None:
        self.data, self.analyser = data, Analyser(work / name)
        self.cache = work / "teaching" / self.analyser.run.model_checksum[:12]

    @cached_property
    def memory(self) -> Any:
        return read_memory(self.analyser.folder)

    def taught(self, trial: Trial, seed: int) -> tuple[ExaminerCard, Adjustment]:
        """As from class folders: the photos' boxes are not used."""
        studied = self._kept(f"{trial.labels[-1]}-{seed}", lambda: [*map(self._study, drawn(self.data, trial, seed))])
        examples, categories = as_examples(studied, self.analyser, self.memory)
        return replace(self.analyser.card.examiner, categories=categories), fit(examples, self.memory, categories)

    def organs(self, sets: Sequence[str], split: str) -> list[Organ]:
        def look(name: str) -> list[Organ]:
            return [self._organ(photo) for photo in photos(self.data, [name], split) if len(photo.truth) == 1]

        return [organ for name in sets for organ in self._kept(f"{name}-{split}", lambda name=name: look(name))]

    def said(self, organs: list[Organ], card: ExaminerCard, adjustment: Adjustment | None) -> list[Category | None]:
        examined = [organ for organ in organs if organ.logits is not None]
        logits = np.array([organ.logits for organ in examined])
        if adjustment:
            embeddings = np.array([organ.embedding for organ in examined])
            logits = adjustment.apply(features_of(embeddings, adjustment.mean, adjustment.basis), logits)
        verdicts = iter(verdicts_of(logits, card))
        found = [None if organ.logits is None else next(verdicts) for organ in organs]
        return [verdict and card.categories[verdict.first] for verdict in found]

    def _study(self, photo: Seen) -> Studied:
        sample = replace(photo.sample, labels=[Label(category=0, box=(0, 0, photo.sample.width, photo.sample.height))])
        dataset = Dataset(root=self.data, categories=[describe(photo.row["label"])], samples=[], photo_labels=True)
        sightings = Looker(self.analyser)(dataset, sample, self.analyser.read(sample.path))
        return Studied(sample.name, sample.name, sample.group, list(sightings))

    def _organ(self, photo: Seen) -> Organ:
        """The finding on the labelled organ; in other plants, where a photo has many, the main one."""
        analyser, examiner = self.analyser, self.analyser.examiner
        picture = analyser.read(photo.sample.path)
        scored = analyser.with_box_scores(picture)
        finding = main_finding(scored)
        if photo.sample.source != "other-plants":
            finding = paired(self.data, photo, [each for each, _ in scored]).organs[0].finding
        organ = Organ(photo.sample.source, photo.row["label"], photo.organ, None, None)
        if not finding or next(score for each, score in scored if each is finding) < examiner.least_score:
            return organ
        if not can_judge(box := box_in(picture, finding.box), examiner.card.viewing):
            return organ
        look = examiner.look(picture.pixels, box)
        return organ._replace(embedding=look.embedding, logits=look.logits)

    def _kept(self, name: str, make: Callable[[], list]) -> list:
        if not (path := self.cache / f"{name}.pickle").exists():
            self.cache.mkdir(parents=True, exist_ok=True)
            path.write_bytes(pickle.dumps(make()))
        return pickle.loads(path.read_bytes())


def by_class(organs: list[Organ], values: Sequence[bool]) -> float:
    """The mean over the classes."""
    classes = np.array([f"{organ.organ} {organ.label}" for organ in organs])
    return float(np.mean([np.mean(values, where=classes == name) for name in set(classes)]))


def recall(organs: list[Organ], said: list[Category | None]) -> float:
    meant = [(organ.organ, describe(organ.label).disease) for organ in organs]
    return by_class(organs, [bool(c) and (c.organ, c.disease) == m for c, m in zip(said, meant, strict=True)])


def score(pupil: Pupil, trial: Trial, split: str) -> dict:
    unseen, base = UNSEEN[trial.model], pupil.analyser.card.examiner
    new = [organ for organ in pupil.organs(trial.sets, split) if organ.label in trial.labels]
    old = [organ for organ in pupil.organs(OLD_SETS, split) if organ.source not in unseen and organ.label not in unseen]
    others = [organ for organ in pupil.organs(["other-plants"], split) if organ.label not in trial.labels]
    taught = {describe(label).disease for label in trial.labels} - {organ.label for organ in old}

    def figures(card: ExaminerCard, adjustment: Adjustment | None) -> list[float]:
        on_new, on_old, on_others = (pupil.said(organs, card, adjustment) for organs in (new, old, others))
        to_new = by_class(old, [bool(category) and category.disease in taught for category in on_old])
        refused = np.mean([category is None or category.disease == UNKNOWN for category in on_others])
        return [recall(new, on_new), recall(old, on_old), to_new, float(refused)]

    before = figures(base, None)
    draws = np.array([figures(*pupil.taught(trial, seed)) for seed in range(DRAWS)])
    after = draws.mean(0).tolist()
    return {
        "photos": len(new),
        "examined": by_class(new, [organ.logits is not None for organ in new]),
        "recall": {"before": before[0], "after": after[0], "worst_draw": float(draws[:, 0].min())},
        "old_classes": {"before": before[1], "lost": before[1] - after[1], "to_new": after[2]},
        "other_plants_unknown": {"before": before[3], "after": after[3]},
    }


if __name__ == "__main__":
    pupils = {name: Pupil(*folders(), name) for name in UNSEEN}
    scores = {name: score(pupils[trial.model], trial, sys.argv[3]) for name, trial in TRIALS.items()}
    print(yaml.safe_dump(rounded(scores), sort_keys=False, default_flow_style=None, width=120))
