"""Fitting an adjustment: how far each taught verdict outvotes the network, by an organ's nearness to the centres.

Each example should get its label, from the vote or from the network. Each remembered crop should be left to the
network, or be voted into its own class.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from pomoscope.inference.adjustment import RESTING_VOTE, Adjustment, nearness, widened
from pomoscope.records import HEALTHY, UNIDENTIFIED, UNKNOWN, Category
from pomoscope.teaching.centres import place_centres
from pomoscope.teaching.examples import Example
from pomoscope.teaching.memory import Memory

# Chosen on val with recipes/scoring/teaching.py.
RIDGE = 0.003
HOLD = 10  # each remembered class weighs as much as this many examples
UNNAMED_HOLD = 2  # but for `unidentified`, which a new class may rightly claim
FULL_WEIGHT = 10  # a class with more examples than this gains weight only by the root of their number
SURE = 0.995  # what a vote makes of its verdict
STEPS = 150


def fit(examples: Sequence[Example], memory: Memory, categories: Sequence[Category]) -> Adjustment:
    trained = memory.logits.shape[1] - 2
    votes = sorted({tuple(example.about.classes) for example in examples})
    targets = np.array([_target(classes, categories) for classes in votes], np.float32)
    features, classes = memory.features[~memory.held_out], memory.classes[~memory.held_out]
    named = np.isin(classes, [i for i, c in enumerate(categories) if c.disease not in (UNKNOWN, UNIDENTIFIED)])
    centres = place_centres(examples, [features[named], features[~named]])
    near = np.concatenate([centres.of_examples.T, nearness(features @ centres.directions.T, centres.edges)])

    own = np.array([votes.index(tuple(e.about.classes)) for e in examples]).repeat([e.about.views for e in examples])
    logits = widened(np.concatenate([example.logits for example in examples]), len(categories))
    taught = np.column_stack([_agreement(logits, targets[own]), np.eye(len(votes))[own]])
    held = np.column_stack([np.ones(len(classes)), *(_harmless(vote, classes, categories, trained) for vote in votes)])
    weights = np.concatenate([_example_weights(examples), _memory_weights(classes, categories)])
    found = _minimised(near, np.concatenate([taught, held]), weights)

    kinds = [index if index < trained else _stand_in(c, categories[:trained]) for index, c in enumerate(categories)]
    targets = targets.clip(1 - SURE, SURE)
    return Adjustment(memory.mean, memory.basis, centres.directions, centres.edges, found, targets, np.array(kinds))


def _target(classes: Sequence[int], categories: Sequence[Category]) -> np.ndarray:
    """The chance of each verdict, of being judgeable and of being damaged."""
    target, disease = np.zeros(len(categories) + 2), categories[classes[0]].disease
    target[list(classes)] = 1
    target[-2:] = disease != UNKNOWN, disease not in (HEALTHY, UNKNOWN)
    return target


def _agreement(logits: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """How far the network says the label already: the least sure of the answers that the label needs."""
    needed = targets.astype(bool)
    judgeable, damaged = needed[:, -2].copy(), needed[:, -1].copy()
    needed[:, :-2] &= damaged[:, None]
    needed[:, -2], needed[:, -1] = True, judgeable
    margins = np.where(needed, logits * (2 * targets - 1), np.inf).min(1)
    return np.exp(-np.logaddexp(0, -margins))


def _harmless(vote: Sequence[int], classes: np.ndarray, categories: Sequence[Category], trained: int) -> np.ndarray:
    """Which remembered crops may get this vote. A model that knew no trunks learned bark as an object."""
    if all(category.organ != categories[vote[0]].organ for category in categories[:trained]):
        return np.isin(classes, [index for index, category in enumerate(categories) if not category.organ])
    return (classes == vote[0]) & (len(vote) == 1)


def _example_weights(examples: Sequence[Example]) -> np.ndarray:
    """One for each view."""
    counts = Counter(example.category for example in examples)
    sizes, views = np.array([(counts[example.category], example.about.views) for example in examples]).T
    return (np.minimum(1, np.sqrt(FULL_WEIGHT / sizes)) / views).repeat(views)


def _memory_weights(classes: np.ndarray, categories: Sequence[Category]) -> np.ndarray:
    _, places, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    unnamed = np.isin(classes, [index for index, c in enumerate(categories) if c.disease == UNIDENTIFIED])
    return np.minimum(1, np.where(unnamed, UNNAMED_HOLD, HOLD) / sizes[places])


def _minimised(inputs: np.ndarray, credit: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`credit` says for each row how right the network is, and then each vote. Returns votes×inputs."""
    # Directions that many rows share are far stiffer than the rest. Evening that out saves most of the steps.
    stiffness, directions = np.linalg.eigh((inputs.T * weights.astype(np.float32)) @ inputs)
    scales = 1 / np.sqrt(0.02 * stiffness.clip(0) + RIDGE)
    basis, penalties = directions * scales, RIDGE * scales**2
    inputs, credit = inputs @ basis, np.log(credit.T + 1e-30)

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        found = flat.reshape(-1, len(basis))
        votes = np.vstack([np.zeros(len(inputs)), RESTING_VOTE + found.astype(np.float32) @ inputs.T])
        (shares, total), (right_shares, right) = _softmax(votes), _softmax(votes + credit)
        slopes = ((shares - right_shares)[1:] * weights).astype(np.float32) @ inputs
        return weights @ (total - right) + (penalties * found**2).sum() / 2, (slopes + penalties * found).ravel()

    start = np.zeros((len(credit) - 1) * len(basis))
    best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": STEPS, "ftol": 1e-6})
    return best.x.reshape(-1, len(basis)).astype(np.float32) @ basis.T


def _softmax(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of each column, with the logarithm of its sum."""
    peaks = logits.max(0)
    powers = np.exp(logits - peaks)
    return powers / powers.sum(0), np.log(powers.sum(0)) + peaks


def _stand_in(category: Category, trained: Sequence[Category]) -> int:
    return next((i for i, c in enumerate(trained) if (c.organ, c.disease) == (category.organ, UNIDENTIFIED)), 0)
