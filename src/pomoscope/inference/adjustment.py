"""What `teach` learned: a change to the examiner's logits that fades with the distance from the examples."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from pomoscope.card import ADJUSTMENT_FILE, ExaminerCard
from pomoscope.errors import PomoscopeError
from pomoscope.inference.look import Look
from pomoscope.storage.arrays import read_arrays, write_arrays

NEW_LOGIT = -6.0  # of a taught class, far from its examples
COPY_AGAIN = "Copy the whole model folder again"


class Adjustment(NamedTuple):
    """A sum of Gaussian bumps on the sphere of features."""

    mean: np.ndarray  # E; with the next, it turns an embedding into features
    basis: np.ndarray  # D×E
    centres: np.ndarray  # M×D
    sharpness: np.ndarray  # a scalar
    weights: np.ndarray  # (categories + 2)×M, in the order of `Look.logits`
    kinds: np.ndarray  # for each category, the graph's own whose lesion pixels stand in for it

    def __call__(self, look: Look) -> Look:
        logits = self.apply(features_of(look.embedding, self.mean, self.basis), look.logits)
        return look.with_logits(logits)._replace(kinds=look.kinds[self.kinds])

    def apply(self, features: np.ndarray, logits: np.ndarray) -> np.ndarray:
        """The graph's `logits` after teaching, for one look or for rows of them."""
        nearness = np.exp(self.sharpness * (_times(self.centres, features) - 1))
        return widened(logits, len(self.kinds)) + _times(self.weights, nearness)


def features_of(embeddings: np.ndarray, mean: np.ndarray, basis: np.ndarray) -> np.ndarray:
    return unit(_times(basis, unit(embeddings) - mean))


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


def widened(logits: np.ndarray, categories: int) -> np.ndarray:
    """With a logit for each taught class."""
    new = np.full((*logits.shape[:-1], categories + 2 - logits.shape[-1]), NEW_LOGIT, np.float32)
    return np.concatenate([logits[..., :-2], new, logits[..., -2:]], axis=-1)


def _times(matrix: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """For one look, without BLAS, whose threads would spin on the cores that the networks need."""
    return np.einsum("ij,j", matrix, vectors) if vectors.ndim == 1 else vectors @ matrix.T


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
