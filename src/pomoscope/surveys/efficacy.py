"""How much less disease each treatment has than the control."""

import datetime
from collections import defaultdict
from itertools import groupby
from typing import Literal

import numpy as np
from msgspec import Struct

from pomoscope.errors import PomoscopeError
from pomoscope.phrases.voice import Message
from pomoscope.surveys.correction import AuditStatus, overall_status
from pomoscope.surveys.intervals import SurveyEstimate, limits, ratio, ratio_limits, weighted_mean
from pomoscope.surveys.names import name_key, natural_key
from pomoscope.surveys.notes import note
from pomoscope.surveys.summary import Measure, SummaryRow, Tally, measures_of, visits_named

ROUND_DAYS = 3  # one assessment of a trial can take this much longer than a day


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
    treated_plots: int
    control_plots: int
    days_apart: int  # between the first and the last of these plots' visits


def efficacy(tallies: list[Tally], control: str) -> tuple[list[EfficacyRow], list[Message]]:
    """The comparisons, and notes on all that they do not cover.

    `control` names a treatment, or else a block, against which the other blocks are then compared.
    """
    field, control = _find_control([tally.row for tally in tallies], control)
    trials: dict[tuple[str, str, str], list[Tally]] = defaultdict(list)
    gaps: dict[str, list[Tally]] = defaultdict(list)  # by the code of their note
    for tally in (tally for tally in tallies if tally.estimates):
        row = tally.row
        (trials[row.method, row.organ, row.disease] if getattr(row, field) else gaps["no_treatment"]).append(tally)
    rows = [row for trial in trials.values() for row in _trial(trial, field, control, gaps)]
    notes = [note(code, where=visits_named(lacking)) for code, lacking in gaps.items()]
    if days := max((row.days_apart for row in rows), default=0):
        notes.append(note("days_apart", days=days))
    return rows, notes


def _trial(tallies: list[Tally], field: str, control: str, gaps: dict[str, list[Tally]]) -> list[EfficacyRow]:
    """One disease on one organ. A comparison has every plot that was assessed in its round, or is not made."""
    plots = {name: {tally.label for tally in group} for name, group in _grouped(tallies, field).items()}
    rows, firsts = [], dict[tuple[str, Measure], EfficacyRow]()
    for assessed in _rounds(tallies):
        groups = _grouped(assessed, field)
        for name in sorted(groups.keys() - {control}, key=natural_key):
            if control not in groups:
                gaps["no_control"] += groups[name]
                continue
            for side in (name, control):
                if len(groups[side]) < len(plots[side]):
                    gaps["fewer_plots"] += groups[side]
            both = groups[name] + groups[control]
            for measure in measures_of(both):
                if lacking := [tally for tally in both if measure not in tally.estimates]:
                    gaps["no_efficacy"] += lacking
                    continue
                row = _compare(measure, name, groups[name], control, groups[control])
                first = firsts.setdefault((name, measure), row)
                if first is not row and row.date and first.treated_pct and first.control_pct and row.control_pct:
                    change = row.treated_pct / first.treated_pct / (row.control_pct / first.control_pct)
                    row.since_first_pct = 100 * (1 - change)
                rows.append(row)
    return rows


def _grouped(tallies: list[Tally], field: str) -> dict[str, list[Tally]]:
    groups = defaultdict(list)
    for tally in tallies:
        groups[getattr(tally.row, field)].append(tally)
    return groups


def _rounds(tallies: list[Tally]) -> list[list[Tally]]:
    """Visits that belong to one assessment: they lie close together, and no plot has two."""
    rounds: list[list[Tally]] = []
    in_order = sorted(tallies, key=lambda tally: tally.row.date or datetime.date.max)
    for date, same_day in groupby(in_order, lambda tally: tally.row.date):
        visits, began = list(same_day), rounds[-1][0].row.date if rounds else None
        is_close = date and began and (date - began).days <= ROUND_DAYS
        if is_close and {tally.label for tally in visits}.isdisjoint(tally.label for tally in rounds[-1]):
            rounds[-1] += visits
        else:
            rounds.append(visits)
    return rounds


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
    dates = [tally.row.date for tally in treated + untreated if tally.row.date]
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
        treated_plots=len(treated),
        control_plots=len(untreated),
        days_apart=(max(dates) - min(dates)).days if dates else 0,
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
