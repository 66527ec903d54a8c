"""Intervals by resampling whole groups, since photos of one leaf or tree are not independent."""

from collections.abc import Callable, Hashable, Iterator, Sequence

import numpy as np
from msgspec import Struct

RESAMPLES = 1000


class Estimate(Struct):
    """A figure and its 95% interval. What cannot be had is None."""

    value: float | None
    low: float | None = None
    high: float | None = None

    def __format__(self, style: str) -> str:
        if self.value is None:
            return "–"
        value = format(self.value, style)
        return value if self.low is None else f"{value} ({self.low:{style}} to {self.high:{style}})"


def resampled_weights(groups: Sequence[Hashable], resamples: int = RESAMPLES, seed: int = 0) -> Iterator[np.ndarray]:
    """For each resample, how often each item was drawn. Nothing for fewer than two groups."""
    numbers: dict[Hashable, int] = {}
    membership = np.array([numbers.setdefault(group, len(numbers)) for group in groups], int)
    count, generator = len(numbers), np.random.default_rng(seed)
    for _ in range(resamples if count > 1 else 0):
        yield np.bincount(generator.integers(count, size=count), minlength=count)[membership]


def estimate(value: float | None, draws: Sequence[float | None] | np.ndarray) -> Estimate:
    """The percentile interval of the resamples in which the figure exists, if at least half have it.

    When all resamples agree, as when every leaf was found, there is no interval: one of no width would claim certainty.
    """
    if value is None or np.isnan(value):
        return Estimate(None)
    known = np.array(draws, float)
    known = known[~np.isnan(known)]
    if not len(known) or 2 * len(known) < len(draws) or not np.ptp(known):
        return Estimate(float(value))
    return Estimate(float(value), *np.percentile(known, [2.5, 97.5]).tolist())


def bootstrap(
    groups: Sequence[Hashable],
    statistic: Callable[[np.ndarray], float | None],
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> Estimate:
    """`groups` names each item's group; `statistic` is given the positions of the items drawn, repeats included."""
    positions = np.arange(len(groups))
    draws = [statistic(np.repeat(positions, weights)) for weights in resampled_weights(groups, resamples, seed)]
    return estimate(statistic(positions), draws)


def rounded(value: float | None, decimals: int = 4) -> float | None:
    return None if value is None else round(value, decimals)
