"""Where an adjustment acts: towards each class's mean, and near each example.

In a few hundred dimensions an example is far nearer to a centre that it helped to make than any later photo will be.
A fit that saw this would be too timid, so each example's nearness is measured without its own group.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pomoscope.inference.adjustment import nearness, unit
from pomoscope.teaching.examples import Example

# Chosen on val. A centre's reach ends where it has taken in this share of the remembered crops.
CLASS_REACHES = (0.05, 0.02, 0.005)
EXAMPLE_REACH = 0.05
CLASS_SCALE, EXAMPLE_SCALE = 0.1, 0.2  # a larger one is trusted more
SHRINKAGE = 0.3  # of a covariance, towards a sphere
MOST_EXAMPLES = 300  # that become centres


class Centres(NamedTuple):
    directions: np.ndarray  # M×D
    edges: np.ndarray  # M
    of_examples: np.ndarray  # M×views: the nearness of each view of each example


def place_centres(examples: Sequence[Example], crowds: Sequence[np.ndarray]) -> Centres:
    """`crowds` are sets of remembered crops. Each class gets the direction that parts it best from each of them."""
    groups = np.unique([example.about.group for example in examples], return_inverse=True)[1]
    parts = [part for crowd in crowds if len(crowd) > 1 for part in _towards_classes(examples, groups, crowd)]
    parts.append(_at_examples(examples, groups, np.concatenate(crowds)))
    return Centres(*(np.concatenate(column, dtype=np.float32) for column in zip(*parts, strict=True)))


def _towards_classes(examples: Sequence[Example], groups: np.ndarray, crowd: np.ndarray) -> Iterator[Centres]:
    """Fisher's discriminant, in units of the crowd's spread."""
    middle = crowd.mean(0)
    variances, axes = np.linalg.eigh((crowd - middle).T @ (crowd - middle) / len(crowd))
    whitening = axes / np.sqrt(variances.clip(0) + SHRINKAGE / len(variances))
    means = (np.array([example.features.mean(0) for example in examples]) - middle) @ whitening
    views = (np.concatenate([example.features for example in examples]) - middle) @ whitening
    view_groups = groups.repeat([example.about.views for example in examples])
    for category in sorted({index for example in examples for index in example.about.classes}):
        own = np.array([category in example.about.classes for example in examples])
        sums = np.zeros((groups.max() + 1, means.shape[1]), np.float32)
        np.add.at(sums, groups[own], means[own])
        sums /= np.sqrt(np.bincount(groups[own], minlength=len(sums)).clip(1))[:, None]  # twins say little more
        direction = CLASS_SCALE * whitening @ unit(sums.sum(0))
        others = unit(sums.sum(0) - sums * (len(set(groups[own])) > 1))
        reached = CLASS_SCALE * (views * others[view_groups]).sum(1) + middle @ direction
        edges = np.quantile(crowd @ direction, 1 - np.array(CLASS_REACHES))
        yield Centres(np.tile(direction, (len(edges), 1)), edges, nearness(reached, edges[:, None]))


def _at_examples(examples: Sequence[Example], groups: np.ndarray, remembered: np.ndarray) -> Centres:
    chosen = _in_turn(examples)[:MOST_EXAMPLES]
    directions = EXAMPLE_SCALE * unit(np.array([examples[place].features.mean(0) for place in chosen]))
    edges = np.quantile(directions @ remembered.T, 1 - EXAMPLE_REACH, axis=1)
    near = nearness(directions @ np.concatenate([example.features for example in examples]).T, edges[:, None])
    return Centres(directions, edges, near * (groups[chosen, None] != groups.repeat([e.about.views for e in examples])))


def _in_turn(examples: Sequence[Example]) -> np.ndarray:
    """Their positions, shuffled, with the classes taking turns."""
    seen: Counter[int] = Counter()
    order, turns = np.random.default_rng(0).permutation(len(examples)), []
    for place in order:
        seen[examples[place].category] += 1
        turns.append(seen[examples[place].category])
    return order[np.argsort(turns, kind="stable")]
