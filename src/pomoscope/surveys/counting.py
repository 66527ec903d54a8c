"""Incidence, severity index, diseased area and affected trees for each block, date, organ and disease."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from pomoscope.records import HEALTHY, UNKNOWN
from pomoscope.surveys.correction import BiasCorrection
from pomoscope.surveys.intervals import SurveyEstimate, limits, ratio
from pomoscope.surveys.names import ANY_DISEASE
from pomoscope.surveys.severities import DiseasedUnits, UnitSeverities, midpoints
from pomoscope.surveys.summary import Measure, Share, SummaryRow, Tally
from pomoscope.surveys.visits import AT_DRAW, BY_MODEL, RECORDED, Method, Visit


def summarise(visits: list[Visit]) -> list[Tally]:
    named: dict[tuple[Method, str | None], set[str]] = defaultdict(set)
    for visit in visits:
        for verdict in visit.verdicts:
            named[visit.place.method, verdict.organ] |= verdict.diseases()
    tallies: list[Tally] = []
    for visit in visits:
        method, correction, details = visit.place.method, BiasCorrection(visit.photos), visit.details_of()
        organs = {verdict.organ for verdict in visit.verdicts}
        if method.unit == "lesion":
            organs |= {organ for organ, _ in method.diseases}
        for organ in sorted(filter(None, organs)):
            diseases = {disease for on, disease in method.diseases if on == organ and disease != HEALTHY}
            diseases = diseases.union(*(each.diseases() for each in visit.verdicts if each.organ == organ))
            # A disease that the model cannot name is absent only where a person looked for it.
            if not method.is_model or correction.status == "audited":
                diseases |= named[method, organ]
            for disease in sorted(diseases) or [ANY_DISEASE]:
                for tally in _DiseaseCounter(visit, correction, organ, disease).tally():
                    tally.row.details = details
                    tallies.append(tally)
    return tallies


def summarise_overall(visits: list[Visit]) -> list[Tally]:
    """Each organ's share with any disease. Where diseases were rated apart, nothing tells which leaves had two."""
    return [
        tally
        for visit in visits
        if visit.place.method.unit == "organ"
        for correction in [BiasCorrection(visit.photos)]
        for organ in sorted({verdict.organ for verdict in visit.verdicts if verdict.organ})
        if len({verdict.scope for verdict in visit.verdicts if verdict.organ == organ}) == 1
        for tally in _DiseaseCounter(visit, correction, organ, ANY_DISEASE).tally(with_severity=False)
    ]


class _DiseaseCounter:
    """Counts one disease on one organ in one visit. Its masks run over the visit's units."""

    def __init__(self, visit: Visit, correction: BiasCorrection, organ: str, disease: str) -> None:
        self.visit, self.correction, self.method = visit, correction, visit.place.method
        is_any = disease == ANY_DISEASE

        def counts(name: str | None) -> bool:
            return name not in (None, HEALTHY, UNKNOWN) if is_any else name == disease

        facts = [
            (
                v.organ == organ and v.disease != UNKNOWN and (is_any or v.covers(disease)),
                counts(v.disease) and v.grade != 0,
                counts(v.second_disease) and v.second_disease != v.disease and v.second_grade != 0,
                v.organ in (organ, None) and v.disease == UNKNOWN and v.covers(disease),
                v.area_estimated,
                *(v.accounts & account for account in (RECORDED, AT_DRAW, BY_MODEL)),
            )
            for v in visit.verdicts
        ]
        self.assessed, first, self.second, unknown, self.estimated, self.recorded, self.at_draw, self.by_model = (
            np.array(facts, bool).reshape(-1, 8)[visit.unit_verdict].T
        )
        self.diseased = (first | self.second) & self.assessed
        self.one_account = bool((self.recorded & self.at_draw).all())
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
            self.row.audit, self.row.audit_photos = correction.status, correction.photos
            self.row.photos = len(visit.photos)

    def tally(self, with_severity: bool = True) -> Iterator[Tally]:
        diseased, scores = self._by_sample(self.diseased), None
        if self.method.unit == "lesion":
            self.row.lesions = self._count(self.diseased)
            assessed = (np.ones(len(diseased[0])),) * 2
            diseased = np.minimum(diseased[0], 1), np.minimum(diseased[1], 1)
            self._state("photo_share", self._ratio(diseased, assessed))
        else:
            assessed = self._by_sample(self.assessed)
            self.row.units, self.row.diseased = self._count(self.assessed), self._count(self.diseased)
            self.row.clusters = int(np.count_nonzero(self.visit.by_cluster(assessed[0])))
            if not (self.row.units or self.row.unknown):
                return
            self._state("incidence", self._ratio(diseased, assessed))
            if self.method.is_model and (by_model := self.assessed & self.by_model).any():
                self.row.model_incidence_pct = 100 * float(
                    np.average(self.diseased[by_model], weights=self.visit.unit_count[by_model])
                )
            scores = self._severity(assessed) if with_severity else None
        yield Tally(
            row=self.row,
            visit=self.visit,
            estimates=self.estimates,
            shares=self._shares(diseased[0] > 0, assessed[0] > 0),
            assessed=assessed[0].astype(np.float32),
            diseased=diseased[0].astype(np.float32),
            scores=scores,
        )

    def _shares(self, affected: np.ndarray, assessed: np.ndarray) -> dict[Share, SurveyEstimate]:
        """Of trees and of photos, from which samples were assessed and which of them are affected."""
        visit, row, shares = self.visit, self.row, dict[Share, SurveyEstimate]()
        sick, seen = visit.by_cluster(affected), visit.by_cluster(assessed)
        if trees := [at for at, _ in visit.trees if seen[at]]:
            row.trees, row.trees_affected = len(trees), int(np.count_nonzero(sick[trees]))
            shares["tree_share"] = ratio(np.minimum(sick[trees], 1), np.ones(len(trees)))
        if self.method.is_model and assessed.any() and not visit.has_video:
            row.photos_affected = int(affected.sum())
            if self.method.unit == "organ":  # for lesions it is the audited measure
                shares["photo_share"] = ratio(sick[seen > 0], seen[seen > 0])
        for name, estimate in shares.items():
            self._write(name, estimate)
        return shares

    def _severity(self, assessed: tuple[np.ndarray, np.ndarray]) -> np.ndarray | None:
        """Grade counts, the index and the area, with each disease of a unit judged by its own grade and area."""
        visit, scale, scores = self.visit, self.method.scale, None
        pairs = [[-1 if grade is None else grade for grade in (v.grade, v.second_grade)] for v in visit.verdicts]
        own = np.array(pairs, int).reshape(-1, 2)[visit.unit_verdict, self.second.astype(int)]
        grades = np.where(self.diseased, own, 0)
        self.row.ungraded = self._count(grades < 0)
        units = DiseasedUnits(visit, self.correction, self.diseased, self.recorded, self.row.units or 0)
        if scale:
            graded = self.assessed & self.recorded & (grades >= 0)
            counts = np.bincount(grades[graded], visit.unit_count[graded], len(scale.grades)).tolist()
            self.row.scale = scale.name
            self.row.grades = {grade.name: round(count) for grade, count in zip(scale.grades, counts, strict=True)}
            shares = np.array([grade.score for grade in scale.grades]) / scale.grades[-1].score
            gradable = all(verdict.gradable for verdict in visit.verdicts)
            scores = self._mean("dsi", units.complete(np.append(shares, np.nan)[grades], shares[1], gradable), assessed)
        areas = np.where(self.diseased, np.where(self.second, visit.unit_second_area, visit.unit_area), 0)
        unmeasured, measured = np.isnan(areas), self._count(areas > 0)
        if scale and scale.kind == "area":  # a person gives a grade more often than an area
            areas[unmeasured] = np.append(midpoints(scale), np.nan)[grades[unmeasured]]
        elif not self.method.has_area:
            return scores
        if self._mean("area", units.complete(areas / 100), assessed) is not None:
            by_grade = scale and scale.kind == "area" and self._count(unmeasured & (grades > 0))
            self.row.area_from = "measured" if not by_grade else "partly midpoints" if measured else "midpoints"
            self.row.area_estimated = self._count(self.diseased & self.estimated) if self.method.is_model else None
        return scores

    def _mean(
        self, measure: Measure, severities: UnitSeverities | None, assessed: tuple[np.ndarray, np.ndarray]
    ) -> np.ndarray | None:
        """Estimate the mean over all that were assessed, and return the sums by sample."""
        if severities is None or not self.row.units or "incidence" not in self.estimates:
            return None
        values, sums = severities.values, self._by_sample(severities.values)
        mean = sums[0].sum() / self.row.units
        square = (values**2 * self.recorded) @ self.visit.unit_count / self.row.units
        spread = (square - mean**2) / (mean * (1 - mean)) if square - mean**2 > 1e-12 else 1.0
        if estimate := self._ratio(sums, assessed, square / mean if mean else 1.0):
            # The audit corrects incidence and severity apart, which could leave one outside what the other allows.
            incidence = self.estimates["incidence"].value
            estimate.value = min(max(estimate.value, incidence * severities.least), incidence)
            estimate.spread = spread
            estimate.slack += severities.doubt / self.row.units**2
            self._state(measure, estimate)
        return sums[0].astype(np.float32)

    def _ratio(
        self, totals: tuple[np.ndarray, np.ndarray], sizes: tuple[np.ndarray, np.ndarray], typical: float = 1.0
    ) -> SurveyEstimate | None:
        """`totals` and `sizes` are as recorded and as at the draw. `typical` is the value of one diseased unit."""
        total, size = (self.visit.by_cluster(self.correction.apply(*accounts)) for accounts in (totals, sizes))
        if size.sum() < 1 - 1e-9:
            return None
        present = (np.abs(size) > 1e-9) | (np.abs(total) > 1e-9)
        estimate = ratio(total[present], size[present], self.visit.cluster_numbers[present])
        if self.correction.strata:
            estimate.freedom = min(estimate.freedom, self.correction.photos - len(self.correction.strata))
            estimate.slack = self.correction.slack * (typical / estimate.units) ** 2
        return estimate

    def _state(self, measure: Measure, estimate: SurveyEstimate | None) -> None:
        if estimate:
            self.estimates[measure] = estimate
            self._write(measure, estimate)

    def _write(self, measure: Measure | Share, estimate: SurveyEstimate) -> None:
        estimate.value = float(estimate.value)
        setattr(self.row, "dsi" if measure == "dsi" else f"{measure}_pct", 100 * estimate.value)
        for end, limit in zip(("low", "high"), limits(estimate) or (), strict=False):
            setattr(self.row, f"{measure}_{end}", 100 * limit)

    def _by_sample(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        recorded = self.visit.by_sample(values * self.recorded)
        return recorded, recorded if self.one_account else self.visit.by_sample(values * self.at_draw)

    def _count(self, units: np.ndarray) -> int:
        return round(self.visit.unit_count[units & self.recorded].sum())
