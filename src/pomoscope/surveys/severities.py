"""What stands in for the grade or area of a diseased unit that has none."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pomoscope.records import Scale
from pomoscope.surveys.correction import FEWEST_CHECKED, BiasCorrection
from pomoscope.surveys.visits import Visit

# With no graded unit to go by, this few can take the middle of the scale: whatever they are, the index hardly moves.
FEW_UNITS, FEW_SHARE = 3, 0.1


class UnitSeverities(NamedTuple):
    values: np.ndarray  # for each of a visit's units, from 0 to 1, with none missing
    least: float  # that a diseased unit can have
    doubt: float  # the variance that the stand-ins add to the sum


class DiseasedUnits:
    """Those of one disease in one visit. Nothing is borrowed from other visits."""

    def __init__(
        self, visit: Visit, correction: BiasCorrection, diseased: np.ndarray, recorded: np.ndarray, assessed: int
    ) -> None:
        self._visit, self._correction, self._recorded, self._assessed = visit, correction, recorded, assessed
        self._weights = visit.unit_count * (diseased & recorded)

    def complete(self, values: np.ndarray, least: float = 0.0, middle_will_do: bool = False) -> UnitSeverities | None:
        """Give each missing value the mean of the diseased units that have one. None where too few do."""
        missing = np.isnan(values)
        if not missing.any():
            return UnitSeverities(values, least, 0.0)
        values, lacking = np.nan_to_num(values), float(self._weights @ missing)
        known, widest = self._trusted(missing), ((1 - least) / 2) ** 2
        if count := float(known.sum()):
            mean = float(known @ values) / count
            # One unit of the widest scatter keeps a few equal grades from passing for certainty.
            scatter = (float(known @ (values - mean) ** 2) + widest) / count
            doubt = lacking * scatter * (1 + lacking / count)
        elif not lacking or (middle_will_do and lacking <= min(FEW_UNITS, FEW_SHARE * self._assessed)):
            mean, doubt = (1 + least) / 2, lacking**2 * widest
        else:
            return None
        values[missing] = mean
        if (replaced := missing & ~self._recorded).any():
            # To grade what the model left ungraded corrects no error, so the audit must see no change in it.
            totals = np.bincount(self._visit.unit_sample, self._weights * values)
            sizes = np.bincount(self._visit.unit_sample, self._weights)
            of_photo = np.divide(totals, sizes, out=np.full(len(sizes), mean), where=sizes > 0)
            values[replaced] = of_photo[self._visit.unit_sample[replaced]]
        return UnitSeverities(values, least, doubt)

    def _trusted(self, missing: np.ndarray) -> np.ndarray:
        """The weights of those that can speak for the rest: half or more of all, or of the audit's random photos."""
        known = self._weights * ~missing
        if 2 * known.sum() >= self._weights.sum():
            return known
        drawn = np.isin(self._visit.unit_sample, [at for stratum in self._correction.strata for at in stratum.sample])
        enough = known @ drawn >= max(FEWEST_CHECKED, self._weights @ drawn / 2)
        return known * (drawn & enough)


def midpoints(scale: Scale) -> list[float]:
    bounds = [grade.up_to_pct or 0 for grade in scale.grades]
    return [0, *((low + high) / 2 for low, high in pairwise(bounds))]
