"""Agreement between two raters: weighted kappa for grades, Lin's concordance for percentages."""

import math
from statistics import NormalDist
from typing import Literal

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike

Weighting = Literal["plain", "linear", "quadratic"]


class Concordance(Struct):
    count: int
    ccc: float
    r: float | None  # Pearson's; None, as are the rest, when a rater never varies
    bias_correction: float | None = None  # Cb = ccc / r
    scale_shift: float | None = None  # v
    location_shift: float | None = None  # u
    low: float | None = None  # 95%, for independent pairs: resample groups when they are clustered
    high: float | None = None


def weighted_kappa(
    first: ArrayLike, second: ArrayLike, weighting: Weighting = "quadratic", weights: ArrayLike | None = None
) -> float | None:
    """Grades are positions 0, 1, 2 ... on the whole scale, so that an unused grade still parts its neighbours.

    `weights` counts each pair that many times. None when there are no pairs, or both raters use one grade only.
    """
    a, b = np.asarray(first, int), np.asarray(second, int)
    steps = np.arange(max(a.max(initial=0), b.max(initial=0)) + 1)
    table = np.zeros((len(steps), len(steps)))
    np.add.at(table, (a, b), 1 if weights is None else weights)
    distance = np.abs(steps[:, None] - steps)
    cost = {"plain": distance > 0, "linear": distance, "quadratic": distance**2}[weighting]
    expected = (cost * np.outer(table.sum(1), table.sum(0))).sum()
    return float(1 - (cost * table).sum() * table.sum() / expected) if expected else None


def concordance(actual: ArrayLike, estimate: ArrayLike) -> Concordance | None:
    """Lin's coefficient, with 1/n moments. None for fewer than two pairs, or when all values are one and the same."""
    x, y = np.asarray(actual, float), np.asarray(estimate, float)
    if len(x) < 2 or np.ptp([x, y]) == 0:
        return None
    shift = float(y.mean() - x.mean())
    covariance = float(np.mean((x - x.mean()) * (y - y.mean())))
    sx, sy = (float(values.std()) if np.ptp(values) else 0.0 for values in (x, y))
    if not sx * sy:
        return Concordance(len(x), 0.0, None)
    c = 2 * covariance / (sx**2 + sy**2 + shift**2)
    r, v, u = covariance / (sx * sy), sy / sx, shift / math.sqrt(sx * sy)
    result = Concordance(len(x), c, r, 2 / (v + 1 / v + u * u), v, u)
    if len(x) > 2 and r and abs(c) < 1:
        variance = (1 - r**2) * c**2 * (1 - c**2) / r**2 + 2 * c**3 * (1 - c) * u**2 / r - c**4 * u**4 / (2 * r**2)
        reach = NormalDist().inv_cdf(0.975) * math.sqrt(max(variance, 0) / (len(x) - 2)) / (1 - c**2)
        result.low, result.high = math.tanh(math.atanh(c) - reach), math.tanh(math.atanh(c) + reach)
    return result
