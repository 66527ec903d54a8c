"""What val says about an examiner: its scores, its thresholds, and the diseases whose area it can measure."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from pomoscope.card import ExaminerCard, Questions
from pomoscope.datasets.dataset import Label, Sample
from pomoscope.evaluation.agreement import concordance
from pomoscope.evaluation.severity import labelled_area
from pomoscope.inference.look import Look, sigmoid
from pomoscope.inference.severity import area_pct, draw_masks
from pomoscope.inference.verdicts import judge, runner_up
from pomoscope.records import HEALTHY, UNIDENTIFIED, UNKNOWN

WRONG_NAME_COST = 1  # against 1 for a right name and 0 for `unidentified`
UNJUDGED = 0.015  # the share of organs that may be refused as another plant or too blurred
FALSE_ALARMS = 0.015  # the share of healthy organs that may be called damaged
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
    card = replace(card, questions=_questions(card, examined))
    card = replace(card, confidence=_confidence(card, examined))
    if not (drawn := _with_areas(examined)):
        return card

    def error(threshold: float) -> float:
        # Relative to the root of the area, so that a few rotten fruit do not outweigh all the small spots.
        return sum(abs(true**0.5 - found**0.5) for true, found in _areas(card, drawn, threshold))

    threshold = min((0.5, 0.4, 0.6, 0.3, 0.7), key=error)
    measured = []
    for index, category in enumerate(card.categories):
        if category.disease == UNKNOWN:
            continue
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


def _questions(card: ExaminerCard, examined: list[Examined]) -> Questions:
    diseases = [card.categories[item.named[0]].disease for item in examined]
    own = [item.look.judgeable for item, disease in zip(examined, diseases, strict=True) if disease != UNKNOWN]
    sound = [item.look.damaged for item, disease in zip(examined, diseases, strict=True) if disease == HEALTHY]
    return Questions(
        judgeable=_quantile(own, UNJUDGED, 0.05, 0.5), damaged=_quantile(sound, 1 - FALSE_ALARMS, 0.5, 0.8)
    )


def _quantile(values: list[float], share: float, least: float, most: float) -> float:
    """Kept within bounds, since val may be small."""
    return round(float(np.clip(np.quantile(values, share) if values else 0.5, least, most)), 3)


def _confidence(card: ExaminerCard, examined: list[Examined]) -> float:
    weights = _weights(examined)

    def worth(threshold: float) -> float:
        trial = replace(card, confidence=threshold)
        return float(weights @ [_worth(trial, item) for item in examined])

    return max((step / 10 for step in range(8, 3, -1)), key=worth)


def _worth(card: ExaminerCard, item: Examined) -> float:
    verdict = judge(item.look, card)
    if not verdict or card.categories[verdict.first].disease == UNIDENTIFIED:
        return 0
    return 1 if verdict.first in item.named else -WRONG_NAME_COST


def _second_confidence(card: ExaminerCard, examined: list[Examined]) -> float:
    singles = [item.look.verdicts for item in examined if len(item.named) == 1]
    false = [logits[second] for logits in singles if (second := runner_up(logits, card.categories)) is not None]
    return _quantile([sigmoid(logit) for logit in false], 1 - FALSE_SECONDS, 0.3, 0.95)


def _with_areas(examined: list[Examined]) -> list[Examined]:
    """The organs whose outline and lesions were both drawn. A model's own masks would only agree with themselves."""
    return [item for item in examined if item.label.outline and item.label.lesions and item.label.origin != "model"]


def _areas(card: ExaminerCard, drawn: list[Examined], threshold: float) -> list[tuple[float, float]]:
    """True and measured areas."""
    card = replace(card, lesion_confidence=threshold)
    return [
        (labelled_area(item.label) or 0, area_pct(*draw_masks(item.look.masks, card), card.viewing) or 0)
        for item in drawn
    ]
