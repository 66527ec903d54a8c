"""How much less disease each treatment has than the control."""

import datetime
from collections import defaultdict
from typing import Literal, cast

import numpy as np
from msgspec import Struct

from pomoscope.errors import PomoscopeError
from pomoscope.surveys.correction import AuditStatus, overall_status
from pomoscope.surveys.intervals import SurveyEstimate, limits, ratio, ratio_limits, weighted_mean
from pomoscope.surveys.names import name_key, natural_key
from pomoscope.surveys.summary import Measure, SummaryRow, Tally


class EfficacyRow(Struct, kw_only=True):
    treatment: str
    control: str
    date: datetime.date | None
    disease: str
    organ: str
    measure: Measure
    treated_pct: float
    control_pct: float
    efficacy_pct: float | None = None  # 100 × (1 − treated / control); None when the control has no disease
    efficacy_low: float | None = None
    efficacy_high: float | None = None
    since_first_pct: float | None = None  # the same for each one's change since the first date that both have
    replicates: Literal["plots", "trees"]  # what the interval rests on
    scale: str | None
    method: str
    audit: AuditStatus | None


def efficacy(tallies: list[Tally], control: str) -> list[EfficacyRow]:
    """`control` names a treatment, or else a block, against which the other blocks are then compared."""
    field, control = _find_control([tally.row for tally in tallies], control)
    trials: dict[tuple[object, ...], dict[str, list[Tally]]] = defaultdict(lambda: defaultdict(list))
    for tally in sorted(tallies, key=lambda tally: tally.row.date or datetime.date.max):
        row = tally.row
        for measure in tally.estimates if getattr(row, field) else ():
            trials[measure, row.method, row.organ, row.disease, row.date][getattr(row, field)].append(tally)
    rows, firsts = [], dict[tuple[object, ...], EfficacyRow]()
    for key, groups in trials.items():
        for treatment in sorted(groups.keys() - {control}, key=natural_key) if control in groups else ():
            compared = _compare(cast(Measure, key[0]), treatment, groups[treatment], control, groups[control])
            first = firsts.setdefault((*key[:-1], treatment), compared)
            if (
                first is not compared
                and compared.date
                and first.treated_pct
                and first.control_pct
                and compared.control_pct
            ):
                change = compared.treated_pct / first.treated_pct / (compared.control_pct / first.control_pct)
                compared.since_first_pct = 100 * (1 - change)
            rows.append(compared)
    return rows


def _find_control(rows: list[SummaryRow], control: str) -> tuple[str, str]:
    known = []
    for field in ("treatment", "block"):
        names = {name_key(name): name for name in {getattr(row, field) for row in rows} if name}
        if name_key(control) in names:
            return field, names[name_key(control)]
        known += sorted(names.values(), key=natural_key)
    raise PomoscopeError(
        f"The control {control!r} is no treatment or block here. Give one of: {', '.join(known[:30])}."
    )


def _compare(measure: Measure, name: str, treated: list[Tally], control: str, untreated: list[Tally]) -> EfficacyRow:
    row, replicated = treated[0].row, min(len(treated), len(untreated)) > 1
    top, bottom = (_mean([tally.estimates[measure] for tally in plots], replicated) for plots in (treated, untreated))
    compared = EfficacyRow(
        treatment=name,
        control=control,
        date=row.date,
        disease=row.disease,
        organ=row.organ,
        measure=measure,
        treated_pct=100 * top.value,
        control_pct=100 * bottom.value,
        replicates="plots" if replicated else "trees",
        scale=row.scale,
        method=row.method,
        audit=overall_status(tally.row.audit for tally in treated + untreated),
    )
    if bottom.value > 1e-12:
        compared.efficacy_pct = 100 * (1 - top.value / bottom.value)
        if (top_limits := limits(top)) and (bottom_limits := limits(bottom)):
            low, high = ratio_limits(top.value, top_limits, bottom.value, bottom_limits)
            compared.efficacy_low, compared.efficacy_high = 100 * (1 - high), 100 * (1 - low)
    return compared


def _mean(plots: list[SurveyEstimate], replicated: bool) -> SurveyEstimate:
    """Plots weigh the same. A treatment is given to a whole plot, so where there are several they are the clusters."""
    mean = weighted_mean(plots, [1 / len(plots)] * len(plots))
    if mean.value == 0:  # the bound for no disease rests on all the trees
        mean.freedom = sum(plot.freedom + 1 for plot in plots) - 1
    elif replicated:
        between = ratio(np.array([plot.value for plot in plots]), np.ones(len(plots)))
        mean.clusters, mean.residuals, mean.freedom = between.clusters, between.residuals, between.freedom
    return mean
