"""What the examiner's network says of one organ, before any threshold."""

from typing import NamedTuple

import numpy as np


class Look(NamedTuple):
    """The crop and the graph's outputs for it, as card.ExaminerCard describes them."""

    window: tuple[int, int, int, int]  # in the picture's pixels
    verdicts: np.ndarray
    masks: np.ndarray
    # The graphs of version 1 cards end here.
    answers: np.ndarray = np.zeros(0)
    kinds: np.ndarray = np.zeros(0)
    embedding: np.ndarray = np.zeros(0)

    @property
    def judgeable(self) -> float:
        return sigmoid(self.answers[0])

    @property
    def damaged(self) -> float:
        return sigmoid(self.answers[1])

    @property
    def estimated_pct(self) -> float:
        return 100 * float(self.answers[2])


def sigmoid(logit: float) -> float:
    return float(np.exp(-np.logaddexp(0, -logit)))
