"""How much less disease a treatment's plots have than the control's, with its interval."""

import math
from collections.abc import Mapping
from typing import Literal

import numpy as np
from msgspec import Struct
from scipy.special import stdtrit

from pomoscope.surveys.intervals import TAIL, Limits, SurveyEstimate, limits, ratio, ratio_limits, weighted_mean

FEWEST_FOR_LOGS = 5  # diseased units in each plot; the logarithm of fewer is biased, and that of none does not exist
Replicates = Literal["blocks", "plots", "trees"]
Plots = Mapping[str, SurveyEstimate]  # by block


class Reduction(Struct, kw_only=True):
    treated: float
    control: float
    treated_plots: int
    control_plots: int
    replicates: Replicates
    ratio: float | None = None  # treated / control; None when the control has no disease
    ratio_limits: Limits | None = None

    def efficacy(self) -> tuple[float | None, float | None, float | None]:
        """In percent, with its limits. A lower limit that only says how little the data tell is left out."""
        if self.ratio is None or self.ratio_limits is None:
            return None if self.ratio is None else 100 * (1 - self.ratio), None, None
        high, low = (100 * (1 - limit) for limit in self.ratio_limits)
        return 100 * (1 - self.ratio), low if low >= (-1000 if high < 0 else -100) else None, high


def reduction(treated: Plots, control: Plots) -> Reduction:
    """Paired within blocks, if at least two blocks have both."""
    shared = [block for block in treated if block in control]
    if len(shared) < 2:
        return unpaired(list(treated.values()), list(control.values()))
    tops, bottoms = ([plots[block] for block in shared] for plots in (treated, control))
    top, bottom = (np.array([plot.value for plot in plots]) for plots in (tops, bottoms))
    found = Reduction(
        treated=float(top.mean()),
        control=float(bottom.mean()),
        treated_plots=len(shared),
        control_plots=len(shared),
        replicates="blocks",
    )
    if found.control <= 1e-12:
        return found
    if min(map(_diseased, tops + bottoms)) >= FEWEST_FOR_LOGS - 1e-9 and np.ptp(logs := np.log(top / bottom)) > 1e-9:
        half = -stdtrit(len(logs) - 1, TAIL) * logs.std(ddof=1) / math.sqrt(len(logs))
        found.ratio, found.ratio_limits = (
            math.exp(logs.mean()),
            (math.exp(logs.mean() - half), math.exp(logs.mean() + half)),
        )
    else:
        found.ratio, found.ratio_limits = found.treated / found.control, _by_share(tops, bottoms)
    return found


def _by_share(treated: list[SurveyEstimate], control: list[SurveyEstimate]) -> Limits:
    """The treated plots' share of all the disease is a proportion with blocks as clusters. Its odds are the ratio."""
    top, bottom = (np.array([plot.value for plot in plots]) for plots in (treated, control))
    if top.any():
        share = ratio(top, top + bottom)
        share.units = sum(map(_diseased, treated + control))
        low, high = limits(share) or (0.0, 1.0)
    else:  # nothing varies, so the bound rests on how many independent cases the control's disease is worth
        cases = sum(min(_diseased(plot), plot.value**2 / (plot.variance or 1e-12)) for plot in control)
        cases *= min(1, sum(plot.units for plot in treated) / sum(plot.units for plot in control))
        low, high = 0.0, 1 - TAIL ** (1 / cases)
    return low / max(1 - low, 1e-12), high / max(1 - high, 1e-12)


def _diseased(plot: SurveyEstimate) -> float:
    """The number of diseased units; for an index or an area, the number that would be as precise."""
    return plot.value * plot.units / plot.spread


def unpaired(treated: list[SurveyEstimate], control: list[SurveyEstimate]) -> Reduction:
    replicated = min(len(treated), len(control)) > 1
    top, bottom = _mean(treated, replicated), _mean(control, replicated)
    found = Reduction(
        treated=top.value,
        control=bottom.value,
        treated_plots=len(treated),
        control_plots=len(control),
        replicates="plots" if replicated else "trees",
    )
    if bottom.value > 1e-12:
        found.ratio = top.value / bottom.value
        if (top_limits := limits(top)) and (bottom_limits := limits(bottom)):
            found.ratio_limits = ratio_limits(top.value, top_limits, bottom.value, bottom_limits)
    return found


def _mean(plots: list[SurveyEstimate], replicated: bool) -> SurveyEstimate:
    """Plots weigh the same. A treatment is given to a whole plot, so where there are several they are the clusters."""
    mean = weighted_mean(plots, [1 / len(plots)] * len(plots))
    if mean.value == 0:  # the bound for no disease rests on all the trees
        mean.freedom = sum(plot.freedom + 1 for plot in plots) - 1
    elif replicated:
        between = ratio(np.array([plot.value for plot in plots]), np.ones(len(plots)))
        mean.clusters, mean.residuals, mean.freedom = between.clusters, between.residuals, between.freedom
    return mean
