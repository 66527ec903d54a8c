"""What `teach` learned: near its examples, their verdicts outvote the network. Elsewhere nothing changes."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from pomoscope.card import ADJUSTMENT_FILE, ExaminerCard
from pomoscope.errors import PomoscopeError
from pomoscope.inference.look import Look
from pomoscope.storage.arrays import read_arrays, write_arrays

NEW_LOGIT = -20.0  # of a taught class, far from its examples
RESTING_VOTE = -6.0  # the log odds of a taught verdict against the network, outside every cap
COPY_AGAIN = "Copy the whole model folder again"


class Adjustment(NamedTuple):
    """Features lie on a sphere. Each centre adds to the votes within its own cap of it, and nothing outside."""

    mean: np.ndarray  # E; with the next, it turns the first E values of an embedding into features
    basis: np.ndarray  # D×E
    centres: np.ndarray  # M×D
    edges: np.ndarray  # M, the cosine at which each cap ends
    weights: np.ndarray  # V×M
    targets: np.ndarray  # V×(categories + 2): the chances that each vote stands for, in the order of `Look.logits`
    kinds: np.ndarray  # for each category, the graph's own whose lesion pixels stand in for it

    def __call__(self, look: Look) -> Look:
        logits = self.apply(features_of(look.embedding, self.mean, self.basis), look.logits)
        has_new = (logits[len(look.kinds) : -2] > NEW_LOGIT / 2).any()  # if not, the copy is spared
        return look.with_logits(logits)._replace(kinds=look.kinds[self.kinds] if has_new else look.kinds)

    def apply(self, features: np.ndarray, logits: np.ndarray) -> np.ndarray:
        """The graph's `logits` after teaching, for one look or for rows of them."""
        near = nearness(_times(self.centres, features), self.edges)
        odds = np.exp(RESTING_VOTE) * np.expm1(_times(self.weights, near).astype(float).clip(0, 600))
        logits = widened(logits, len(self.kinds)).astype(float)
        # Each chance becomes the mean of the network's and the votes', weighted by the odds.
        yes = np.exp(-np.logaddexp(0, -logits)) + _times(self.targets.T, odds)
        no = np.exp(-np.logaddexp(0, logits)) + _times(1 - self.targets.T, odds)
        return (np.log(yes) - np.log(no)).astype(np.float32)


def nearness(cosines: np.ndarray, edges: np.ndarray) -> np.ndarray:
    return np.maximum(cosines - edges, 0)


def features_of(embeddings: np.ndarray, mean: np.ndarray, basis: np.ndarray) -> np.ndarray:
    return unit(_times(basis, unit(embeddings[..., : len(mean)]) - mean))


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.sqrt(np.vecdot(vectors, vectors))[..., None] + 1e-9)


def widened(logits: np.ndarray, categories: int) -> np.ndarray:
    """With a logit for each taught class."""
    new = np.full((*logits.shape[:-1], categories + 2 - logits.shape[-1]), NEW_LOGIT, np.float32)
    return np.concatenate([logits[..., :-2], new, logits[..., -2:]], axis=-1)


def _times(matrix: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """For one look, row by row: a matrix product would start threads, which spin on the networks' cores."""
    return np.vecdot(matrix, vectors) if vectors.ndim == 1 else vectors @ matrix.T


def write_adjustment(folder: Path, adjustment: Adjustment) -> None:
    write_arrays(folder / ADJUSTMENT_FILE, adjustment._asdict())


def read_adjustment(folder: Path, card: ExaminerCard) -> Adjustment | None:
    if not card.taught:
        return None
    path = folder / ADJUSTMENT_FILE
    adjustment = Adjustment(*read_arrays(path, Adjustment._fields, COPY_AGAIN))
    if len(adjustment.kinds) != len(card.categories):
        raise PomoscopeError(f"{path}: belongs to another model. {COPY_AGAIN}.")
    return adjustment
