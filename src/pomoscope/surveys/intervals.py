"""Ratio estimates whose intervals treat trees as clusters.

The variance is the linearised one for a ratio under cluster sampling, and the limits are those of Korn and Graubard.
"""

import math
from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from scipy.special import betaincinv, stdtrit

TAIL = 0.025  # of a two-sided 95% interval

Limits = tuple[float, float]


class SurveyEstimate(Struct, kw_only=True):
    """A mean of values between 0 and 1, with what its interval needs."""

    value: float
    clusters: np.ndarray  # their numbers, which are the same on every date
    residuals: np.ndarray  # each cluster's pull on the value, scaled so that the squares sum to the variance
    units: float
    freedom: int  # degrees of freedom of the variance
    spread: float = 1.0  # variance among units over value × (1 − value): 1 for yes or no, less for grades and areas
    slack: float = 0.0  # further variance that no cluster shows

    @property
    def variance(self) -> float:
        return float(self.residuals @ self.residuals) + self.slack


def ratio(totals: np.ndarray, sizes: np.ndarray, clusters: np.ndarray | None = None) -> SurveyEstimate:
    """Sum of `totals` over sum of `sizes`, each given by cluster. Units weigh the same, not clusters."""
    units, count = float(sizes.sum()), len(sizes)
    value = float(totals.sum()) / units
    return SurveyEstimate(
        value=min(max(value, 0.0), 1.0),  # an audit's correction can overshoot
        clusters=np.arange(count) if clusters is None else clusters,
        residuals=(totals - value * sizes) * (math.sqrt(count / max(count - 1, 1)) / units),
        units=units,
        freedom=count - 1,
    )


def weighted_mean(estimates: Sequence[SurveyEstimate], weights: Sequence[float]) -> SurveyEstimate:
    """Weights sum to 1. A tree that is in several estimates stays one cluster, so their correlation is kept."""
    pairs = list(zip(estimates, weights, strict=True))
    clusters, places = np.unique(np.concatenate([each.clusters for each in estimates]), return_inverse=True)
    return SurveyEstimate(
        value=min(sum(weight * each.value for each, weight in pairs), 1.0),
        clusters=clusters,
        residuals=np.bincount(places, np.concatenate([weight * each.residuals for each, weight in pairs])),
        units=1 / sum(weight**2 / each.units for each, weight in pairs),
        freedom=min(each.freedom for each in estimates),
        spread=sum(weight * each.spread for each, weight in pairs),
        slack=sum(weight**2 * each.slack for each, weight in pairs),
    )


def limits(estimate: SurveyEstimate) -> Limits | None:
    """The 95% interval, or None when one cluster is all there is."""
    value, freedom = estimate.value, estimate.freedom
    if freedom < 1:
        return None
    if min(value, 1 - value) < 1e-12:
        # Nothing varies, so the variance says nothing. The one-sided 95% bound on the share of trees stands in.
        bound = 1 - (2 * TAIL) ** (1 / (freedom + 1))
        return (0.0, bound) if value < 0.5 else (1 - bound, 1.0)
    size = estimate.units / estimate.spread  # clusters never tell more than independent units would
    if estimate.variance > 0:
        few_clusters = (stdtrit(max(estimate.units - 1, freedom), TAIL) / stdtrit(freedom, TAIL)) ** 2
        # An audit's error does not vanish near 0 or 1 as a share's own does; the size would, and say nothing.
        from_edge = max(min(value, 1 - value), min(math.sqrt(estimate.variance), 0.5) if estimate.slack else 0)
        size = min(size, from_edge * (1 - from_edge) / estimate.variance * few_clusters)
    hits, misses = size * value, size * (1 - value)
    return float(betaincinv(hits, misses + 1, TAIL)), float(betaincinv(hits + 1, misses, 1 - TAIL))


def ratio_limits(top: float, top_limits: Limits, bottom: float, bottom_limits: Limits) -> Limits:
    """Limits of top / bottom, recovered from those of the two independent estimates (MOVER). Bottom is above 0."""
    product = top * bottom
    top_low, top_high = (limit * (2 * top - limit) for limit in top_limits)
    bottom_low, bottom_high = (limit * (2 * bottom - limit) for limit in bottom_limits)
    low = top_low / (product + math.sqrt(max(product**2 - top_low * bottom_high, 0))) if top else 0.0
    high = (product + math.sqrt(max(product**2 - top_high * bottom_low, 0))) / max(bottom_low, 1e-12)
    return low, high
