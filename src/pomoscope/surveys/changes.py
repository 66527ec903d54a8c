"""Whether a block's figure has changed since its visit before, beyond chance."""

import math
from itertools import pairwise

import numpy as np
from scipy.special import ndtri, stdtrit

from pomoscope.surveys.intervals import TAIL, Limits, SurveyEstimate
from pomoscope.surveys.summary import Tally, curves_of


def add_changes(tallies: list[Tally]) -> None:
    """An audited figure is not set against an unaudited one, since the model's errors would pass for a change."""
    for curve in curves_of(tallies):
        for before, now in pairwise(curve):
            old, new = before.estimates.get(now.headline), now.estimates.get(now.headline)
            if old and new and before.row.audit == now.row.audit:
                now.row.change_pct = 100 * (new.value - old.value)
                if span := change_limits(old, new):
                    now.row.change_low, now.row.change_high = 100 * span[0], 100 * span[1]


def change_limits(old: SurveyEstimate, new: SurveyEstimate) -> Limits | None:
    """A tree that was seen on both dates is compared with itself."""
    if (freedom := min(old.freedom, new.freedom)) < 1:
        return None
    places = np.unique(np.concatenate([new.clusters, old.clusters]), return_inverse=True)[1]
    residuals = np.bincount(places, np.concatenate([new.residuals, -old.residuals]))
    between = -stdtrit(freedom, TAIL) * math.sqrt(residuals @ residuals + old.slack + new.slack)
    # Trees that happen to agree prove no more than independent leaves would (Agresti and Caffo).
    shares = [((each.value * each.units + 1) / (each.units + 2), each.units + 2) for each in (old, new)]
    within = -ndtri(TAIL) * math.sqrt(sum(share * (1 - share) / units for share, units in shares))
    change, half = new.value - old.value, float(max(between, within))
    return max(change - half, -1.0), min(change + half, 1.0)
