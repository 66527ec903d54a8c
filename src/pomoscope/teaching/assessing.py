"""What teaching bought and what it cost, measured on photos and crops that the fit did not see."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from pomoscope.card import ExaminerCard
from pomoscope.datasets.split import assign
from pomoscope.inference.adjustment import Adjustment, widened
from pomoscope.inference.look import Look
from pomoscope.inference.verdicts import Verdict, judge
from pomoscope.phrases.voice import Message, message
from pomoscope.records import HEALTHY, UNIDENTIFIED, UNKNOWN, Category
from pomoscope.teaching.examples import Example
from pomoscope.teaching.fitting import fit
from pomoscope.teaching.memory import WHOLE, Memory

FOLDS = 5
ENOUGH_GROUPS, ENOUGH_RECALL = 8, 0.8  # of a class that needs no more examples
SUSPECT = 0.9  # the confidence in another verdict that makes a label suspect
# Beyond these, the model is worse.
MOST_FALL = 0.02  # of the mean recall, on the examples or on the old classes
MOST_CLASS_FALL = 0.15
MOST_TO_NEW = 0.02
FEWEST_LOST = 3  # crops of one class; fewer prove nothing
WHOLE_PICTURES = "whole_pictures"  # of leaves and fruit, which must not be taken for a taught organ


class ClassReport(Struct, kw_only=True):
    """Recall is the share of the class's examples that get its name. `after` is cross-validated."""

    name: str
    organ: str | None
    disease: str | None
    new: bool
    examples: int
    groups: int  # near-duplicates count once
    not_found: int  # organs that `detect` does not examine, which count as missed
    before: float
    after: float | None  # None: one group of a new class leaves nothing to learn it from while it is checked
    needs_more: bool


class OldClass(Struct, kw_only=True):
    """Of the val crops in the model's memory. Those of a class such as `other_plant` are right when `unknown`."""

    name: str
    crops: int
    before: float
    after: float
    to_new: float  # the share that is given a new class


class Suspect(Struct, kw_only=True):
    photo: str
    labelled: str
    looks_like: str
    confidence: float


class Assessment(Struct, kw_only=True):
    classes: list[ClassReport]
    before: float | None  # the means over those classes that could be checked
    after: float | None
    old_classes: list[OldClass]
    abstaining: list[OldClass]
    old_lost: float | None  # the fall in the old classes' mean recall
    old_to_new: float | None
    suspects: list[Suspect]
    worse: list[Message]  # why this model is worse than the one that it started from; empty if it is not


def verdicts_of(logits: np.ndarray, card: ExaminerCard) -> list[Verdict | None]:
    blank = Look((0, 0, 0, 0), np.zeros(0), np.zeros(0))
    return [judge(blank.with_logits(row), card) for row in logits]


def is_right(verdict: Verdict | None, classes: Sequence[int], categories: Sequence[Category]) -> bool:
    return verdict.first in classes if verdict else categories[classes[0]].disease == UNKNOWN


def assess(
    examples: Sequence[Example],
    kept: int,
    memory: Memory,
    cards: tuple[ExaminerCard, ExaminerCard],
    adjustments: tuple[Adjustment | None, Adjustment],
) -> Assessment:
    """`cards` and `adjustments` are those before and after. The first `kept` examples were taught earlier."""
    old, new = cards
    features, logits = (np.array([getattr(each, name)[0] for each in examples]) for name in ("features", "logits"))
    before = adjustments[0].apply(features, logits) if adjustments[0] else logits.copy()
    after = widened(logits, len(new.categories))
    folds = _folds(examples, len(new.categories))
    for fold in np.unique(folds):
        out = folds == fold
        if others := [example for example, is_out in zip(examples, out, strict=True) if not is_out]:
            after[out] = fit(others, memory, new.categories).apply(features[out], logits[out])
        # The earlier model has seen its own examples, which would flatter it.
        if out[:kept].any() and (earlier := [examples[i] for i in range(kept) if not out[i]]):
            out[kept:] = False
            before[out] = fit(earlier, memory, old.categories).apply(features[out], logits[out])
    said = verdicts_of(before, old), verdicts_of(after, new)
    classes = _classes(examples, said, cards)
    checked = [row for row in classes if row.after is not None]
    rows = _old_classes(memory, cards, adjustments)
    abstaining = {WHOLE_PICTURES, *(category.name for category in old.categories if category.disease == UNKNOWN)}
    named = [row for row in rows if row.name not in abstaining]
    assessment = Assessment(
        classes=classes,
        before=_mean([row.before for row in checked]),
        after=_mean([row.after or 0 for row in checked]),
        old_classes=named,
        abstaining=[row for row in rows if row.name in abstaining],
        old_lost=_mean([row.before - row.after for row in named]),
        old_to_new=_mean([row.to_new for row in named]),
        suspects=_suspects(examples, said[1], new.categories, {row.name for row in checked}),
        worse=[],
    )
    assessment.worse = _worse(assessment)
    return assessment


def _folds(examples: Sequence[Example], categories: int) -> np.ndarray:
    groups = np.unique([example.about.group for example in examples], return_inverse=True)[1]
    counts = np.zeros((groups.max() + 1, categories))
    np.add.at(counts, (groups, np.array([example.category for example in examples])), 1)
    counts = np.column_stack([counts, counts.sum(1)])
    return assign(counts, np.ones(min(FOLDS, len(counts))), seed=0)[groups]


def _classes(
    examples: Sequence[Example], said: Sequence[list[Verdict | None]], cards: tuple[ExaminerCard, ExaminerCard]
) -> list[ClassReport]:
    categories, rows = cards[1].categories, []
    for index in sorted({example.category for example in examples}):
        own = {place: example.about for place, example in enumerate(examples) if example.category == index}
        before, after = (
            _mean([is_right(verdicts[i] if it.reached else None, it.classes, categories) for i, it in own.items()]) or 0
            for verdicts in said
        )
        category, groups = categories[index], len({about.group for about in own.values()})
        rows.append(
            ClassReport(
                name=category.name,
                organ=category.organ,
                disease=category.disease,
                new=index >= len(cards[0].categories),
                examples=len(own),
                groups=groups,
                not_found=sum(not about.reached for about in own.values()),
                before=before,
                after=after if groups > 1 or index < len(cards[1].trained_categories) else None,
                needs_more=groups < ENOUGH_GROUPS or after < ENOUGH_RECALL,
            )
        )
    return rows


def _old_classes(
    memory: Memory, cards: tuple[ExaminerCard, ExaminerCard], adjustments: tuple[Adjustment | None, Adjustment]
) -> list[OldClass]:
    known, new_organs, rows = cards[0].categories, cards[1].taught_organs, []
    # `unidentified` is left out, as it is there to be given a name.
    names = {index: category.name for index, category in enumerate(known) if category.disease != UNIDENTIFIED}
    for index, name in (names | ({WHOLE: WHOLE_PICTURES} if new_organs else {})).items():
        if not (own := memory.held_out & (memory.classes == index)).any():
            continue
        features, logits, right = memory.features[own], memory.logits[own], []
        for adjustment, card in zip(adjustments, cards, strict=True):
            said = verdicts_of(adjustment.apply(features, logits) if adjustment else logits, card)
            # As in `detect`, a taught organ counts only on a whole picture, and any other only in a box.
            said = [
                v if v and (card.categories[v.first].organ in new_organs) == (index == WHOLE) else None for v in said
            ]
            right.append(_mean([not v if index == WHOLE else is_right(v, [index], known) for v in said]) or 0)
        to_new = _mean([bool(verdict and verdict.first >= len(known)) for verdict in said]) or 0
        rows.append(OldClass(name=name, crops=len(said), before=right[0], after=right[1], to_new=to_new))
    return rows


def _suspects(
    examples: Sequence[Example], verdicts: list[Verdict | None], categories: Sequence[Category], checked: set[str]
) -> list[Suspect]:
    """Those of which the other examples and the model, together, are sure of something else."""
    suspects = []
    for example, verdict in zip(examples, verdicts, strict=True):
        labelled = categories[example.category].name
        if verdict and verdict.confidence >= SUSPECT and verdict.first not in example.about.classes:
            other = categories[verdict.first]
            if labelled in checked and (
                other.disease != UNIDENTIFIED or categories[example.category].disease == HEALTHY
            ):
                confidence = round(verdict.confidence, 3)
                suspects.append(
                    Suspect(photo=example.about.photo, labelled=labelled, looks_like=other.name, confidence=confidence)
                )
    return sorted(suspects, key=lambda suspect: -suspect.confidence)


def _worse(found: Assessment) -> list[Message]:
    reasons = []
    if (found.before or 0) - (found.after or 0) > MOST_FALL:
        reasons.append(message("teach.examples_fall", before=found.before, after=found.after))
    if (found.old_lost or 0) > MOST_FALL:
        reasons.append(message("teach.old_fall", lost=found.old_lost))
    if (to_new := found.old_to_new or 0) > MOST_TO_NEW:
        reasons.append(message("teach.to_new", n=100 * to_new))
    for code, rows in (("teach.class_falls", found.old_classes), ("teach.abstains_less", found.abstaining)):
        fallen = [row for row in rows if row.before - row.after > max(MOST_CLASS_FALL, (FEWEST_LOST - 0.5) / row.crops)]
        reasons += [message(code, name=row.name, before=row.before, after=row.after) for row in fallen]
    return reasons


def _mean(values: Sequence[float]) -> float | None:
    return round(float(np.mean(values)), 4) if values else None
