"""From the examiner's outputs to a verdict: can the organ be judged, is it damaged, and what is the damage called?

The questions come in this order because each carries over to a new orchard better than the next.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pomoscope.card import ExaminerCard
from pomoscope.inference.detector import logit
from pomoscope.inference.look import Look
from pomoscope.records import HEALTHY, UNIDENTIFIED, UNKNOWN, Category


class Verdict(NamedTuple):
    """Diseases are indices into the card's categories."""

    first: int
    confidence: float
    second: int | None = None


def judge(look: Look, card: ExaminerCard) -> Verdict | None:
    """None is `unknown`."""
    categories, questions = card.categories, card.questions
    if not questions:
        verdict = likeliest(look.verdicts, card)
        return None if categories[verdict.first].disease == UNKNOWN or verdict.confidence < card.confidence else verdict
    if look.judgeable < questions.judgeable or questions.healthy <= look.damaged < questions.damaged:
        return None
    organ = likeliest_organ(look.verdicts, categories)
    if look.damaged < questions.healthy:
        return _plain(categories, organ, HEALTHY, 1 - look.damaged)
    if look.judgeable < questions.judgeable_if_damaged:
        return None
    name = likeliest_damage(look.verdicts, card, organ)
    # A name is right only if the organ is the crop's own, so doubt about that counts against it.
    if name.confidence * look.judgeable < card.confidence or categories[name.first].disease == UNIDENTIFIED:
        return _plain(categories, organ, UNIDENTIFIED, look.damaged)
    return name._replace(confidence=name.confidence * look.judgeable * look.damaged)


def likeliest(logits: np.ndarray, card: ExaminerCard) -> Verdict:
    """The softmax picks the verdict. A second disease must pass on its own sigmoid, not merely be the runner-up."""
    chances, first = _softmax(logits), int(logits.argmax())
    second = runner_up(logits, card.categories)
    if second is not None and logits[second] >= logit(card.second_confidence):
        return Verdict(first, float(chances[first] + chances[second]), second)
    return Verdict(first, float(chances[first]))


def likeliest_organ(logits: np.ndarray, categories: Sequence[Category]) -> str | None:
    totals: dict[str | None, float] = {}
    for category, chance in zip(categories, _softmax(logits).tolist(), strict=True):
        if category.disease != UNKNOWN:
            totals[category.organ] = totals.get(category.organ, 0) + chance
    return max(totals, key=totals.__getitem__)


def likeliest_damage(logits: np.ndarray, card: ExaminerCard, organ: str | None) -> Verdict:
    """The name, and its probability given that the organ is damaged."""
    possible = [c.organ == organ and c.disease not in (HEALTHY, UNKNOWN) for c in card.categories]
    return likeliest(np.where(possible, logits, -np.inf), card)


def runner_up(logits: np.ndarray, categories: Sequence[Category]) -> int | None:
    """The likeliest other disease of the same organ, when the likeliest verdict is a named disease."""
    first, *rest = np.argsort(-logits).tolist()
    unnamed = (HEALTHY, UNIDENTIFIED, UNKNOWN)
    if categories[first].disease in unnamed:
        return None
    excluded, organ = (*unnamed, categories[first].disease), categories[first].organ
    return next((i for i in rest if categories[i].organ == organ and categories[i].disease not in excluded), None)


def _plain(categories: Sequence[Category], organ: str | None, disease: str, confidence: float) -> Verdict | None:
    """None for a model that was never shown a healthy organ of this kind."""
    fitting = (i for i, c in enumerate(categories) if c.disease == disease and c.organ in (organ, None))
    return next((Verdict(index, confidence) for index in fitting), None)


def _softmax(logits: np.ndarray) -> np.ndarray:
    chances = np.exp(logits - logits.max())
    return chances / chances.sum()
