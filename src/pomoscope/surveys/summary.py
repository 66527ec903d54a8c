"""Incidence, severity index and diseased area for each block, date, organ and disease."""

import datetime
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

import numpy as np
from msgspec import Struct

from pomoscope.records import HEALTHY, UNKNOWN, Scale
from pomoscope.surveys.correction import AuditStatus, BiasCorrection
from pomoscope.surveys.intervals import SurveyEstimate, limits, ratio
from pomoscope.surveys.visits import Method, Visit

Measure = Literal["incidence", "dsi", "area", "photo_share"]
AreaSource = Literal["measured", "midpoints", "partly midpoints"]
NO_DISEASE = "any"  # the disease of an organ for which nothing but healthy was ever recorded


class SummaryRow(Struct, kw_only=True):
    """A row of summary.csv. Counts are as recorded, with a person's corrections; percentages allow for the audit."""

    block: str
    date: datetime.date | None
    disease: str
    organ: str
    treatment: str | None
    units: int | None = None
    diseased: int | None = None
    incidence_pct: float | None = None
    incidence_low: float | None = None
    incidence_high: float | None = None
    dsi: float | None = None
    dsi_low: float | None = None
    dsi_high: float | None = None
    area_pct: float | None = None  # over all units, the healthy ones too
    area_low: float | None = None
    area_high: float | None = None
    area_from: AreaSource | None = None
    scale: str | None = None
    grades: dict[str, int] = {}
    ungraded: int | None = None
    unknown: int = 0
    cluster: str
    clusters: int
    photos: int | None = None
    lesions: int | None = None
    photo_share_pct: float | None = None  # of photos with a lesion
    photo_share_low: float | None = None
    photo_share_high: float | None = None
    method: str
    audit: AuditStatus | None = None  # None for tables
    audit_photos: int | None = None
    model_incidence_pct: float | None = None  # before any person's check


class Tally(Struct, kw_only=True):
    """One row, with what progress, efficacy and maps are made from."""

    row: SummaryRow
    visit: Visit
    estimates: dict[Measure, SurveyEstimate]
    # As recorded, for each sample.
    assessed: np.ndarray
    diseased: np.ndarray
    scores: np.ndarray | None

    @property
    def label(self) -> str:
        return " · ".join(name for name in (self.row.block, self.row.treatment) if name)


def summarise(visits: list[Visit]) -> list[Tally]:
    diseases: dict[tuple[Method, str | None], set[str]] = defaultdict(set)
    for method in {visit.place.method for visit in visits}:
        for organ, disease in method.diseases:
            diseases[method, organ].add(disease)
    for visit in visits:
        for verdict in visit.verdicts:
            diseases[visit.place.method, verdict.organ] |= {verdict.disease, verdict.second_disease or HEALTHY}
    apart = rated_apart(visits)
    tallies: list[Tally] = []
    for visit in visits:
        method = visit.place.method
        organs = (
            {verdict.organ for verdict in visit.verdicts}
            if method.unit == "organ"
            else {o for m, o in diseases if m is method}
        )
        correction = BiasCorrection(visit.photos)
        for organ in sorted(filter(None, organs)):
            for disease in sorted(diseases[method, organ] - {HEALTHY, UNKNOWN}) or [NO_DISEASE]:
                tallies += _Counter(visit, correction, organ, disease, method in apart).tally()
    return tallies


def rated_apart(visits: list[Visit]) -> set[Method]:
    """Tables that grade leaves 0 for one disease and 0 for another: there a row speaks only of the disease it names."""
    cleared: dict[tuple[Method, str | None], set[str]] = defaultdict(set)
    for visit in visits:
        for verdict in visit.verdicts:
            if verdict.grade == 0 and verdict.disease not in (HEALTHY, UNKNOWN):
                cleared[visit.place.method, verdict.organ].add(verdict.disease)
    return {method for (method, _), names in cleared.items() if len(names) > 1 and not method.is_model}


class _Counter:
    """Counts one disease on one organ in one visit. Its masks run over the visit's units."""

    def __init__(self, visit: Visit, correction: BiasCorrection, organ: str, disease: str, apart: bool) -> None:
        self.visit, self.correction, self.method = visit, correction, visit.place.method
        facts = [
            (
                v.organ == organ and v.disease != UNKNOWN and (not apart or v.disease in (disease, HEALTHY)),
                v.organ == organ and v.disease == disease and v.grade != 0,
                v.organ == organ and v.second_disease == disease != v.disease != UNKNOWN,
                v.organ in (organ, None) and v.disease == UNKNOWN,
                not v.overruled,
            )
            for v in visit.verdicts
        ]
        self.assessed, self.first, self.second, unknown, self.recorded = (
            np.array(facts, bool).reshape(-1, 5)[visit.unit_verdict].T
        )
        self.diseased = self.first | self.second
        self.assessed |= self.diseased
        reviewed = np.array([photo.reviewed for photo in visit.photos], bool)
        # The model's own version: what a person overruled, and all else on photos that nobody reviewed.
        self.model = ~self.recorded | ~reviewed[visit.unit_sample] if reviewed.any() else None
        self.estimates: dict[Measure, SurveyEstimate] = {}
        self.row = SummaryRow(
            block=visit.place.block,
            treatment=visit.place.treatment,
            date=visit.place.date,
            organ=organ,
            disease=disease,
            method=self.method.name,
            unknown=self._count(unknown),
            cluster=" or ".join(sorted({cluster.kind for cluster in visit.clusters}, reverse=True)),
            clusters=len(visit.clusters),
        )
        if self.method.is_model:
            self.row.audit, self.row.audit_photos, self.row.photos = correction.status, correction.photos, len(reviewed)

    def tally(self) -> Iterator[Tally]:
        diseased, scores = self._by_sample(self.diseased), None
        if self.method.unit == "lesion":
            self.row.lesions = self._count(self.diseased)
            assessed = (np.ones(len(diseased[0])),) * 2
            diseased = np.minimum(diseased[0], 1), np.minimum(diseased[1], 1)
            self._estimate("photo_share", diseased, assessed)
        else:
            assessed = self._by_sample(self.assessed)
            self.row.units, self.row.diseased = self._count(self.assessed), self._count(self.diseased)
            self.row.clusters = int(np.count_nonzero(self.visit.by_cluster(assessed[0])))
            if not (self.row.units or self.row.unknown):
                return
            self._estimate("incidence", diseased, assessed)
            if self.method.is_model and assessed[1].any():
                self.row.model_incidence_pct = float(100 * diseased[1].sum() / assessed[1].sum())
            scores = self._severity(assessed)
        yield Tally(
            row=self.row,
            visit=self.visit,
            estimates=self.estimates,
            assessed=assessed[0].astype(np.float32),
            diseased=diseased[0].astype(np.float32),
            scores=scores,
        )

    def _severity(self, assessed: tuple[np.ndarray, np.ndarray]) -> np.ndarray | None:
        """Grade counts, the index and the area. A second disease has neither a grade nor an area of its own."""
        scale, scores = self.method.scale, None
        own = np.array([-1 if v.grade is None else v.grade for v in self.visit.verdicts], int)[self.visit.unit_verdict]
        grades = np.where(self.first, own, np.where(self.second, -1, 0))
        self.row.ungraded = self._count(grades < 0)
        if scale:
            graded = self.assessed & self.recorded & (grades >= 0)
            counts = np.bincount(grades[graded], self.visit.unit_count[graded], len(scale.grades)).tolist()
            self.row.scale = scale.name
            self.row.grades = {grade.name: round(count) for grade, count in zip(scale.grades, counts, strict=True)}
            shares = np.array([grade.score for grade in scale.grades]) / scale.grades[-1].score
            scores = self._mean("dsi", np.append(shares, np.nan)[grades], assessed)
        areas = np.where(self.first, self.visit.unit_area, np.where(self.second, np.nan, 0))
        unmeasured = np.isnan(areas)
        if scale and scale.kind == "area":  # a person gives a grade more often than an area
            areas[unmeasured] = np.append(_midpoints(scale), np.nan)[grades[unmeasured]]
        elif not self.method.has_area:
            return scores
        if self._mean("area", areas / 100, assessed) is not None:
            mixed: AreaSource = "partly midpoints" if self._count(unmeasured) else "measured"
            self.row.area_from = mixed if self.method.has_area else "midpoints"
        return scores

    def _mean(self, measure: Measure, values: np.ndarray, assessed: tuple[np.ndarray, np.ndarray]) -> np.ndarray | None:
        """Estimate the mean of values from 0 to 1, unless one is missing, and return their sums by sample."""
        counted = self.assessed & self.recorded
        if not self.row.units or np.isnan(values[counted]).any():
            return None
        # What is still missing was overruled, and any stand-in for a prediction leaves the correction unbiased.
        values = np.where(self.assessed & ~np.isnan(values), values, 0)
        sums = self._by_sample(values)
        mean, square = sums[0].sum() / self.row.units, (values**2 * counted) @ self.visit.unit_count / self.row.units
        spread = (square - mean**2) / (mean * (1 - mean)) if square - mean**2 > 1e-12 else 1.0
        self._estimate(measure, sums, assessed, spread, square / mean if mean else 1.0)
        return sums[0].astype(np.float32)

    def _estimate(
        self,
        measure: Measure,
        totals: tuple[np.ndarray, np.ndarray],
        sizes: tuple[np.ndarray, np.ndarray],
        spread: float = 1.0,
        typical: float = 1.0,
    ) -> None:
        """`totals` and `sizes` are as recorded and by the model. `typical` is the value of one diseased unit."""
        total, size = (self.visit.by_cluster(self.correction.apply(*versions)) for versions in (totals, sizes))
        if size.sum() < 1 - 1e-9:
            return
        present = (np.abs(size) > 1e-9) | (np.abs(total) > 1e-9)
        estimate = ratio(total[present], size[present], self.visit.cluster_numbers[present])
        estimate.spread = spread
        if self.correction.strata:
            estimate.freedom = min(estimate.freedom, self.correction.photos - len(self.correction.strata))
            estimate.slack = self.correction.slack * (typical / estimate.units) ** 2
        self.estimates[measure] = estimate
        setattr(self.row, "dsi" if measure == "dsi" else f"{measure}_pct", 100 * estimate.value)
        for end, limit in zip(("low", "high"), limits(estimate) or (), strict=False):
            setattr(self.row, f"{measure}_{end}", 100 * limit)

    def _by_sample(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        recorded = self.visit.by_sample(values * self.recorded)
        return recorded, recorded if self.model is None else self.visit.by_sample(values * self.model)

    def _count(self, units: np.ndarray) -> int:
        return round(self.visit.unit_count[units & self.recorded].sum())


def _midpoints(scale: Scale) -> list[float]:
    bounds = [grade.up_to_pct or 0 for grade in scale.grades]
    return [0, *((low + high) / 2 for low, high in pairwise(bounds))]


def figure(row: SummaryRow, measure: Measure) -> tuple[float | None, float | None, float | None]:
    """A measure's value and limits."""
    value = getattr(row, "dsi" if measure == "dsi" else f"{measure}_pct")
    return value, getattr(row, f"{measure}_low"), getattr(row, f"{measure}_high")
