"""Correcting a visit's totals for the model's errors, from the audit's random photos.

This is prediction-powered inference (doi:10.1126/science.adi6000): the total as it stood at the draw,
plus the mean change that the person made in the sample, for every photo. It is done for each visit apart, because
what a missed leaf does to incidence depends on the incidence.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile
from typing import Literal

import numpy as np
from msgspec import Struct

from pomoscope.surveys.visits import SurveyedPhoto

FEWEST_CHECKED = 5  # of a visit's random photos; fewer say too little about the model's errors

AuditStatus = Literal["audited", "partly audited", "unaudited"]


class Stratum(Struct):
    """A visit's photos from one result folder, which all had the same chance of being drawn."""

    members: np.ndarray
    sample: np.ndarray

    @property
    def weight(self) -> float:
        return len(self.members) / len(self.sample)


class BiasCorrection:
    def __init__(self, photos: list[SurveyedPhoto]) -> None:
        groups: dict[str, list[int]] = defaultdict(list)
        for place, photo in enumerate(photos):
            if photo.rank is not None:
                groups[photo.results].append(place)
        self.strata: list[Stratum] = []
        covered = np.array([photo.checked for photo in photos], bool)
        for members in groups.values():
            members.sort(key=lambda place: photos[place].rank or 0)
            # Up to the first that waits: a person who skips the hard photos would leave a biased sample.
            sample = list(takewhile(lambda place: photos[place].drawn and photos[place].checked, members))
            if len(sample) >= FEWEST_CHECKED and not covered[members].all():
                self.strata.append(Stratum(np.array(members), np.array(sample)))
                covered[members] = True
        self.status: AuditStatus = "audited" if covered.all() else "partly audited" if self.strata else "unaudited"
        self.photos = sum(len(stratum.sample) for stratum in self.strata)
        # The variance that one more wrong unit in each sample would add. Without it, a few photos that all happen to
        # agree would pass for proof that the model never errs.
        self.slack = sum(stratum.weight * (stratum.weight - 1) for stratum in self.strata)

    def apply(self, recorded: np.ndarray, at_draw: np.ndarray) -> np.ndarray:
        """Values for each photo that sum to the corrected total, and whose scatter includes the audit's own error.

        `recorded` has the person's value wherever there is one. Within a stratum, corrections made outside the sample
        after the draw are left out: the sample already stands for those errors, so they would count twice.
        """
        values = recorded.copy()
        for stratum in self.strata:
            differences = recorded[stratum.sample] - at_draw[stratum.sample]
            values[stratum.members] = at_draw[stratum.members] + differences.mean()
            values[stratum.sample] += stratum.weight * (differences - differences.mean())
        return values


def overall_status(statuses: Iterable[AuditStatus | None]) -> AuditStatus | None:
    """Of figures that are read together. None stands for tables, which have no model to audit."""
    distinct = set(statuses) - {None}
    return "partly audited" if len(distinct) > 1 else next(iter(distinct), None)
