"""What the examiner's network says of one organ, before any threshold."""

from typing import NamedTuple

import numpy as np

Window = tuple[int, int, int, int]  # of a crop, in the picture's pixels


class Look(NamedTuple):
    """The crop and the graph's outputs for it, as card.ExaminerCard describes them."""

    window: Window
    verdicts: np.ndarray
    masks: np.ndarray
    # The graphs of version 1 cards end here.
    answers: np.ndarray = np.zeros(0)
    kinds: np.ndarray = np.zeros(0)
    embedding: np.ndarray = np.zeros(0)

    @property
    def logits(self) -> np.ndarray:
        """All that decides a verdict: the verdicts, and then whether the organ can be judged and is damaged."""
        return np.concatenate([self.verdicts, self.answers[:2]])

    def with_logits(self, logits: np.ndarray) -> "Look":
        return self._replace(verdicts=logits[:-2], answers=np.concatenate([logits[-2:], self.answers[2:]]))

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
