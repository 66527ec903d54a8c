"""Fitting an adjustment: the examples pull the logits towards their labels, and the memory holds the rest in place.

The loss is the examiner's own: a softmax over the verdicts, a sigmoid on each, and a sigmoid on each answer.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from pomoscope.inference.adjustment import Adjustment, unit, widened
from pomoscope.records import HEALTHY, UNIDENTIFIED, UNKNOWN, Category
from pomoscope.teaching.examples import Example
from pomoscope.teaching.memory import Memory

# Chosen on val with recipes/scoring/teaching.py.
SHARPNESS = 3.0
RIDGE = 0.003
HOLD = 0.3  # the weight of a remembered crop, against 1 for an example with all its views
OPEN_HOLD = 0.3  # of that, for other plants and unnamed damage, which a new class may rightly claim
ANCHORS = 100  # the remembered crops nearest to the examples get bumps too, so that they can be spared
SURE = 0.99  # an example's target
HOLDING, ANSWERS = 0.5, 1.5  # the gains of the sigmoids
MOST_CENTRES = 400  # for the examples
STEPS = 80
FAINTEST = 0.02  # a remembered crop that no bump reaches more than this cannot move


class _Rows(NamedTuple):
    features: np.ndarray
    logits: np.ndarray  # before the adjustment
    ranking: np.ndarray  # the softmax's target
    holding: np.ndarray  # each sigmoid's target, with the answers'; NaN for none
    weights: np.ndarray


def fit(examples: Sequence[Example], memory: Memory, categories: Sequence[Category]) -> Adjustment:
    centres = _centres(examples)
    nearest = (memory.features @ centres.T).max(1)
    held = np.flatnonzero(~memory.held_out & (np.exp(SHARPNESS * (nearest - 1)) > FAINTEST))
    centres = np.concatenate([centres, memory.features[held[np.argsort(-nearest[held])[:ANCHORS]]]])
    parts = zip(_taught(examples, categories), _held(memory, held, categories), strict=True)
    rows = _Rows(*(np.concatenate(pair, dtype=np.float32) for pair in parts))

    # In this basis the penalty on a function's roughness is a plain sum of squares.
    values, vectors = np.linalg.eigh(_nearness(centres, centres).astype(float))
    whitening = (vectors / np.sqrt(values.clip(0) + 1e-3)).astype(np.float32)
    weights = whitening @ _minimised(_nearness(rows.features, centres) @ whitening, rows)
    trained = memory.logits.shape[1] - 2
    kinds = [index if index < trained else _stand_in(c, categories[:trained]) for index, c in enumerate(categories)]
    sharpness = np.array(SHARPNESS, np.float32)
    return Adjustment(memory.mean, memory.basis, centres, sharpness, np.ascontiguousarray(weights.T), np.array(kinds))


def _centres(examples: Sequence[Example]) -> np.ndarray:
    """Of many examples, classes take turns."""
    seen: Counter[int] = Counter()
    turns = []
    for example in (shuffled := [examples[i] for i in np.random.default_rng(0).permutation(len(examples))]):
        seen[example.category] += 1
        turns.append(seen[example.category])
    return unit(np.array([shuffled[i].features.mean(0) for i in np.argsort(turns, kind="stable")[:MOST_CENTRES]]))


def _taught(examples: Sequence[Example], categories: Sequence[Category]) -> _Rows:
    """A class with few examples counts for more each, by the root of how few."""
    sizes = Counter(example.category for example in examples)
    named = np.zeros((len(examples), len(categories) + 2))
    weights = np.zeros(len(examples))
    for row, example in enumerate(examples):
        disease = categories[example.category].disease
        named[row, example.about.classes] = 1
        named[row, -2:] = (0, np.nan) if disease == UNKNOWN else (1, disease != HEALTHY)
        weights[row] = (len(examples) / len(sizes) / sizes[example.category]) ** 0.5 / example.about.views
    views = [example.about.views for example in examples]
    named, weights = named.repeat(views, 0), weights.repeat(views)
    logits = widened(np.concatenate([example.logits for example in examples]), len(categories))
    ranking = named[:, :-2] / named[:, :-2].sum(1, keepdims=True)
    holding = np.where(named == 0, 0, named * SURE)
    return _Rows(np.concatenate([example.features for example in examples]), logits, ranking, holding, weights)


def _held(memory: Memory, rows: np.ndarray, categories: Sequence[Category]) -> _Rows:
    """The targets are the graph's own outputs, so a crop costs nothing until it is moved."""
    logits = widened(memory.logits[rows], len(categories))
    is_open = np.isin(
        memory.classes[rows], [i for i, c in enumerate(categories) if c.disease in (UNKNOWN, UNIDENTIFIED)]
    )
    weights = HOLD * np.where(is_open, OPEN_HOLD, 1)
    return _Rows(memory.features[rows], logits, _softmax(logits[:, :-2])[0], expit(logits), weights)


def _minimised(inputs: np.ndarray, rows: _Rows) -> np.ndarray:
    gains = np.array([HOLDING] * rows.ranking.shape[1] + [ANSWERS] * 2, np.float32)
    gains = gains * ~np.isnan(rows.holding) * rows.weights[:, None]
    holding, ranking = np.nan_to_num(rows.holding), rows.ranking * rows.weights[:, None]
    # Directions that many rows share are far stiffer than the rest. Evening that out saves most of the steps.
    stiffness, directions = np.linalg.eigh(((inputs.T * rows.weights) @ inputs).astype(float))
    scales = 1 / np.sqrt(0.02 * stiffness.clip(0) + RIDGE)
    basis, penalties = (directions * scales).astype(np.float32), (RIDGE * scales**2)[:, None]
    inputs = inputs @ basis

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(len(basis), -1)
        logits = rows.logits + inputs @ weights.astype(np.float32)
        chances, total = _softmax(logits[:, :-2])
        small = np.exp(-np.abs(logits))
        value = (gains * (logits.clip(0) + np.log1p(small) - holding * logits)).sum(dtype=float)
        value += (rows.weights * total).sum(dtype=float) - (ranking * logits[:, :-2]).sum(dtype=float)
        slopes = gains * (np.where(logits > 0, 1, small) / (1 + small) - holding)
        slopes[:, :-2] += chances * rows.weights[:, None] - ranking
        return value + (penalties * weights**2).sum() / 2, (inputs.T @ slopes + penalties * weights).ravel()

    start = np.zeros(len(basis) * rows.logits.shape[1])
    found = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": STEPS, "ftol": 1e-6, "maxcor": 6})
    return basis @ found.x.reshape(len(basis), -1).astype(np.float32)


def _nearness(features: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return np.exp(np.float32(SHARPNESS) * (features @ centres.T - 1))


def _softmax(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of each row, with the logarithm of its sum."""
    peaks = logits.max(1, keepdims=True, initial=-np.inf)
    powers = np.exp(logits - peaks)
    sums = powers.sum(1, keepdims=True)
    return powers / sums, (np.log(sums) + peaks)[:, 0]


def _stand_in(category: Category, trained: Sequence[Category]) -> int:
    return next((i for i, c in enumerate(trained) if (c.organ, c.disease) == (category.organ, UNIDENTIFIED)), 0)
