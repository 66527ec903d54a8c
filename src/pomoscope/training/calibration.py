"""What val says about an examiner: its scores, its thresholds, and the diseases whose area it can measure."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from pomoscope.card import ExaminerCard
from pomoscope.datasets.dataset import Label, Sample
from pomoscope.evaluation.agreement import concordance
from pomoscope.evaluation.severity import labelled_area
from pomoscope.inference.examiner import Look, Verdict, area_pct, draw_masks, judge, runner_up
from pomoscope.records import UNKNOWN

WRONG_NAME_COST = 0.5  # against 1 for a right name and 0 for `unknown`
FALSE_SECONDS = 0.01  # the share of single diseases that may be given a second
MIN_AREAS, MIN_CONCORDANCE = 8, 0.7  # on val, for a disease's area to be reported


class Examined(NamedTuple):
    sample: Sample
    label: Label
    named: list[int]  # the outputs that are right
    look: Look


def figures(card: ExaminerCard, examined: list[Examined]) -> dict[str, float]:
    """Recall is averaged over classes and a class's sources, so that a large, easy source cannot hide a hard one."""
    right = [_is_right(card, item, int(item.look.verdicts.argmax())) for item in examined]
    recall = float(np.average(right, weights=_weights(examined)))
    errors = [abs(true - found) for true, found in _areas(card, _with_areas(examined), 0.5)]
    return {"recall": recall, "score": recall} | ({"area_error": float(np.mean(errors))} if errors else {})


def calibrate(card: ExaminerCard, examined: list[Examined]) -> ExaminerCard:
    card = replace(card, second_confidence=_second_confidence(card, examined))
    card = replace(card, confidence=_confidence(card, examined))
    if not (drawn := _with_areas(examined)):
        return card

    def error(threshold: float) -> float:
        # Relative to the root of the area, so that a few rotten fruit do not outweigh all the small spots.
        return sum(abs(true**0.5 - found**0.5) for true, found in _areas(card, drawn, threshold))

    threshold = min((0.5, 0.4, 0.6, 0.3, 0.7), key=error)
    measured = []
    for index, category in enumerate(card.categories):
        pairs = _areas(card, [item for item in drawn if item.named == [index]], threshold)
        agreement = concordance(*np.transpose(pairs)) if len(pairs) >= MIN_AREAS else None
        if agreement and agreement.ccc >= MIN_CONCORDANCE:
            measured.append(category.name)
    return replace(card, lesion_confidence=threshold, measured=measured)


def _is_right(card: ExaminerCard, item: Examined, verdict: int) -> bool:
    return (
        verdict in item.named or card.categories[verdict].disease == card.categories[item.named[0]].disease == UNKNOWN
    )


def _weights(examined: list[Examined]) -> np.ndarray:
    sizes: dict[int, dict[str | None, int]] = defaultdict(lambda: defaultdict(int))
    for item in examined:
        sizes[item.named[0]][item.sample.source] += 1
    return np.array([1 / sizes[item.named[0]][item.sample.source] / len(sizes[item.named[0]]) for item in examined])


def _confidence(card: ExaminerCard, examined: list[Examined]) -> float:
    verdicts = [judge(item.look.verdicts, card.categories, card.second_confidence) for item in examined]
    worth = _weights(examined) * [_worth(card, *pair) for pair in zip(examined, verdicts, strict=True)]
    confidences = np.array([verdict.confidence for verdict in verdicts])
    return max((step / 20 for step in range(19, 5, -1)), key=lambda threshold: worth[confidences >= threshold].sum())


def _worth(card: ExaminerCard, item: Examined, verdict: Verdict) -> float:
    if card.categories[verdict.first].disease == UNKNOWN:
        return 0
    return 1 if verdict.first in item.named else -WRONG_NAME_COST


def _second_confidence(card: ExaminerCard, examined: list[Examined]) -> float:
    singles = [item.look.verdicts for item in examined if len(item.named) == 1]
    false = [logits[second] for logits in singles if (second := runner_up(logits, card.categories)) is not None]
    logit = np.quantile(false, 1 - FALSE_SECONDS) if false else 0
    return round(float(np.clip(1 / (1 + np.exp(-logit)), 0.3, 0.95)), 3)


def _with_areas(examined: list[Examined]) -> list[Examined]:
    """The organs whose outline and lesions were both drawn."""
    return [item for item in examined if item.label.outline and item.label.lesions]


def _areas(card: ExaminerCard, drawn: list[Examined], threshold: float) -> list[tuple[float, float]]:
    """True and measured areas."""
    card = replace(card, lesion_confidence=threshold)
    return [
        (labelled_area(item.label) or 0, area_pct(*draw_masks(item.look.masks, card), card.viewing) or 0)
        for item in drawn
    ]
