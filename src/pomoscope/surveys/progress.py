"""Disease progress across dates: AUDPC, and AUDPS (Simko and Piepho 2012, Phytopathology 102:381)."""

import datetime
from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import Struct

from pomoscope.phrases.voice import Message
from pomoscope.surveys.correction import AuditStatus, overall_status
from pomoscope.surveys.intervals import SurveyEstimate, limits, weighted_mean
from pomoscope.surveys.notes import note
from pomoscope.surveys.summary import Measure, Tally, curves_of, measures_of, visits_named


class ProgressRow(Struct, kw_only=True):
    """Areas are in percent × days. The relative ones run from 0 to 1."""

    block: str
    disease: str
    organ: str
    treatment: str | None
    measure: Measure
    first: datetime.date
    last: datetime.date
    days: int
    visits: int
    audpc: float
    audpc_low: float | None
    audpc_high: float | None
    audpc_relative: float
    audps: float
    audps_low: float | None
    audps_high: float | None
    audps_relative: float
    scale: str | None
    method: str
    audit: AuditStatus | None


def audpc_weights(days: Sequence[int]) -> np.ndarray:
    """The days that each visit stands for under the trapezoid rule."""
    gaps = np.diff(days) / 2
    return np.append(gaps, 0) + np.append(0, gaps)


def audps_weights(days: Sequence[int]) -> np.ndarray:
    """The first and last visit each gain half a mean gap."""
    weights = audpc_weights(days)
    weights[[0, -1]] += np.diff(days).mean() / 2
    return weights


def progress(tallies: list[Tally]) -> tuple[list[ProgressRow], list[Message]]:
    """One row for each curve with two or more dates, and notes on those that have none.

    A missed visit is left out, never 0. A visit that was made but lacks a measure leaves that measure without an area,
    since what is missing is then most often the worst visit.
    """
    rows, gaps = [], []
    for points in ({t.row.date: t for t in curve if t.row.date} for curve in curves_of(tallies) if len(curve) > 1):
        for measure in measures_of(points.values()):
            if lacking := [tally for tally in points.values() if measure not in tally.estimates]:
                gaps += lacking
            else:
                rows.append(_row(measure, points))
    return rows, [note("no_audpc", where=visits_named(gaps))] if gaps else []


def _row(measure: Measure, points: dict[datetime.date, Tally]) -> ProgressRow:
    dates = sorted(points)
    days = [(date - dates[0]).days for date in dates]
    estimates, row = [points[date].estimates[measure] for date in dates], points[dates[0]].row
    return ProgressRow(
        block=row.block,
        disease=row.disease,
        organ=row.organ,
        treatment=row.treatment,
        measure=measure,
        first=dates[0],
        last=dates[-1],
        days=days[-1],
        visits=len(dates),
        **_area("audpc", estimates, audpc_weights(days)),
        **_area("audps", estimates, audps_weights(days)),
        scale=row.scale,
        method=row.method,
        audit=overall_status(tally.row.audit for tally in points.values()),
    )


def _area(name: str, estimates: list[SurveyEstimate], weights: np.ndarray) -> dict[str, Any]:
    mean, full = weighted_mean(estimates, (weights / weights.sum()).tolist()), 100 * float(weights.sum())
    low, high = [full * limit for limit in limits(mean) or ()] or (None, None)
    return {name: full * mean.value, f"{name}_low": low, f"{name}_high": high, f"{name}_relative": mean.value}
