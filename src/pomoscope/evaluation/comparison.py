"""Architectures against a baseline, with intervals that cover both the photos and the seeds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import Struct

from pomoscope.evaluation.intervals import Estimate
from pomoscope.evaluation.scores import FIGURES, Resamples
from pomoscope.evaluation.summary import Trial

COMPARISON_VERSION = 1
ALREADY_TRAINED = "already trained"


class Accuracy(Struct):
    """One figure of one architecture."""

    by_seed: list[float | None]
    mean: Estimate
    difference: Estimate | None  # from the baseline; None for the baseline itself


class Entry(Struct, kw_only=True):
    arch: str  # or a trained model's name
    start: str  # the weights that it began from, or ALREADY_TRAINED
    accuracy: dict[str, Accuracy]  # for each of FIGURES
    ap50_by_class: dict[str, float | None]
    ap50_95_by_class: dict[str, float | None] = {}
    parameters: int | None
    gflops: float | None
    file_mb: float
    latency_ms: float
    frames_per_s: float | None = None
    memory_mb: float | None


class Comparison(Struct, kw_only=True):
    """comparison.json. The first entry is the baseline."""

    format_version: int = COMPARISON_VERSION
    dataset: str
    split: str
    photos: int
    groups: int
    grouping: str
    seeds: int
    recipe: dict[str, Any]  # empty when nothing was trained
    entries: list[Entry]
    failed: dict[str, str]  # runs, and why
    notes: list[str]
    report: str


class Seeds:
    """One architecture's runs, all scored on the same resamples. A trained model is one run, paired with each seed."""

    def __init__(self, trials: Sequence[Trial], resamples: int) -> None:
        drawn = [Resamples(t.samples, t.predictions, len(t.categories), t.groups, resamples) for t in trials]
        self.groups = len(set(trials[0].groups))
        self.figures = np.stack([each.figures() for each in drawn], axis=1)  # FIGURES × seeds × (1 + resamples)
        self.ap50_by_class, self.ap50_95_by_class = (
            {category.name: _known(mean) for category, mean in zip(trials[0].categories, means, strict=True)}
            for means in np.mean([each.precisions[0] for each in drawn], axis=0).T
        )

    def accuracy(self, baseline: "Seeds") -> dict[str, Accuracy]:
        return {
            name: Accuracy(
                [_known(value) for value in own[:, 0]],
                over_photos_and_seeds(own, self.groups, (0, 1)),
                None if self is baseline else over_photos_and_seeds(own - other, self.groups, (-1, 1)),
            )
            for name, own, other in zip(FIGURES, self.figures, baseline.figures, strict=True)
        }


def over_photos_and_seeds(figures: np.ndarray, groups: int, limits: tuple[float, float]) -> Estimate:
    """The mean of seeds × (1 + resamples) figures, with a 95% interval.

    Resampling three seeds would give far too narrow an interval. So the photos' standard error and the seeds' each
    get Student's t for their own degrees of freedom, and the two reaches add in quadrature (Banerjee's interval).
    """
    from scipy.special import stdtrit

    by_seed, draws = figures[:, 0], figures[:, 1:].mean(0)
    mean, draws = _known(by_seed.mean()), draws[~np.isnan(draws)]
    if mean is None or len(draws) < 2:
        return Estimate(mean)
    seeds = len(by_seed)
    # The bootstrap's variance is low by (groups - 1) / groups.
    photo_reach = stdtrit(groups - 1, 0.975) * draws.std(ddof=1) * np.sqrt(groups / (groups - 1))
    seed_reach = stdtrit(seeds - 1, 0.975) * by_seed.std(ddof=1) / np.sqrt(seeds) if seeds > 1 else 0
    reach = np.hypot(photo_reach, seed_reach)
    if not reach > 1e-12:  # nothing varied, which says that there was little to go on, not that the figure is exact
        return Estimate(mean)
    return Estimate(mean, *np.clip([mean - reach, mean + reach], *limits).tolist())


def _known(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
