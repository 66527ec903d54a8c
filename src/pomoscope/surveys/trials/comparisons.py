"""A replicated trial's table: each treatment's mean on each date and over the season, with letters and efficacy."""

import datetime
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
from msgspec import Struct

from pomoscope.surveys.correction import AuditStatus, overall_status
from pomoscope.surveys.intervals import SurveyEstimate, weighted_mean
from pomoscope.surveys.names import natural_key
from pomoscope.surveys.progress import audpc_weights
from pomoscope.surveys.summary import Measure, Tally, measures_of
from pomoscope.surveys.trials.anova import Design, letters
from pomoscope.surveys.trials.reduction import reduction
from pomoscope.surveys.trials.rounds import rounds_of

Plot = tuple[str, str]  # its treatment and block


class AnalysedFigure(Struct, kw_only=True):
    """What one analysis is of. With `over` "audpc", `date` is the last of the curve."""

    disease: str
    organ: str
    measure: Measure
    over: Literal["visit", "audpc"]
    date: datetime.date | None
    method: str


class TreatmentRow(AnalysedFigure, kw_only=True):
    """Means are in percent, and those of AUDPC in percent × days."""

    treatment: str
    plots: int
    mean: float
    se: float | None
    letters: str | None
    efficacy_pct: float | None = None
    efficacy_low: float | None = None
    efficacy_high: float | None = None
    design: Literal["blocks", "plots"]
    scale: str | None
    audit: AuditStatus | None


class AnovaRow(AnalysedFigure, kw_only=True):
    """Of the arcsine of the square root of each plot's share, in degrees."""

    source: str
    df: int
    ss: float
    ms: float
    f: float | None
    p: float | None


class TukeyRow(AnalysedFigure, kw_only=True):
    treatment: str
    other: str
    difference: float  # of their means
    p: float


class TrialAnalysis(Struct):
    treatments: list[TreatmentRow]
    anova: list[AnovaRow]
    tukey: list[TukeyRow]


def compare_treatments(tallies: list[Tally], control: str | None) -> list[TrialAnalysis]:
    """For each disease that was found. Without a control, only blocks that share treatments make a trial."""
    trials: dict[tuple[str, str, str], list[Tally]] = defaultdict(list)
    for tally in tallies:
        if tally.estimates and tally.row.treatment:
            trials[tally.row.method, tally.row.organ, tally.row.disease].append(tally)
    return [
        comparison
        for trial in trials.values()
        if any(tally.row.diseased or tally.row.lesions for tally in trial)
        and (control or _is_blocked(list({_plot(tally) for tally in trial})))
        for measure in measures_of(trial)
        for comparison in _comparisons(rounds_of(trial), measure, control)
        if comparison
    ]


def _plot(tally: Tally) -> Plot:
    return tally.row.treatment or "", tally.row.block


def _is_blocked(plots: list[Plot]) -> bool:
    return sum(count > 1 for count in Counter(block for _, block in plots).values()) > 1


def _comparisons(rounds: list[list[Tally]], measure: Measure, control: str | None) -> Iterator[TrialAnalysis | None]:
    """A missing severity is most often the worst, so its date and the curve are not compared by that measure."""
    curve: dict[datetime.date, dict[Plot, SurveyEstimate]] = {}
    for tallies in rounds:
        date, plots = tallies[0].row.date, {_plot(t): t.estimates[measure] for t in tallies if measure in t.estimates}
        is_whole = len(plots) == len(tallies)
        yield _compare(tallies, measure, plots, control) if is_whole else None
        if date:
            curve[date] = plots if is_whole else {}
    # A visit to the control alone, as before the first spray, is not a date of the trial.
    curve = {date: plots for date, plots in curve.items() if len({name for name, _ in plots}) != 1}
    if len(curve) > 1:
        weights = audpc_weights([(date - min(curve)).days for date in curve])
        shares, days = (weights / weights.sum()).tolist(), float(weights.sum())
        whole = [plot for plot in curve[max(curve)] if all(plot in plots for plots in curve.values())]
        areas = {plot: weighted_mean([plots[plot] for plots in curve.values()], shares) for plot in whole}
        in_curve = [tally for tallies in reversed(rounds) if tallies[0].row.date in curve for tally in tallies]
        yield _compare(in_curve, measure, areas, control, days) if areas else None


def _compare(
    tallies: list[Tally],
    measure: Measure,
    plots: dict[Plot, SurveyEstimate],
    control: str | None,
    days: float | None = None,
) -> TrialAnalysis | None:
    """None without replicates. With `days`, the plots' values are relative AUDPC."""
    names = sorted({name for name, _ in plots}, key=lambda name: (name != control, natural_key(name)))
    treatments = np.array([names.index(name) for name, _ in plots])
    design = Design(treatments, np.unique([block for _, block in plots], return_inverse=True)[1])
    if not (is_blocked := _is_blocked(list(plots)) and design.can_compare):
        design = Design(treatments, np.zeros_like(treatments))
    if not design.can_compare:
        return None
    shares, full, row = np.array([plot.value for plot in plots.values()]), 100 * (days or 1), tallies[0].row
    angles = np.degrees(np.arcsin(np.sqrt(shares)))
    means, p_values = (full * design.means(shares).clip(0, 1)).tolist(), design.tukey(angles)
    marks = letters(design.means(angles), p_values)
    about: dict[str, Any] = {"disease": row.disease, "organ": row.organ, "measure": measure, "method": row.method}
    about |= {"over": "audpc" if days else "visit", "date": row.date}
    by_block = {name: {block: each for (own, block), each in plots.items() if own == name} for name in names}
    rows, audit = [], overall_status(tally.row.audit for tally in tallies)
    for at, name in enumerate(names):
        own = full * shares[treatments == at]
        rows.append(
            mean := TreatmentRow(
                **about,
                treatment=name,
                plots=len(own),
                mean=means[at],
                se=float(own.std(ddof=1)) / math.sqrt(len(own)) if len(own) > 1 else None,
                letters=marks[at] if p_values else None,
                design="blocks" if is_blocked else "plots",
                scale=row.scale,
                audit=audit,
            )
        )
        if control in by_block and name != control:
            against = reduction(by_block[name], by_block[str(control)])
            mean.efficacy_pct, mean.efficacy_low, mean.efficacy_high = against.efficacy()
    return TrialAnalysis(
        rows,
        [
            AnovaRow(**about, source=source, df=df, ss=ss, ms=ss / df, f=f, p=p)
            for source, df, ss, f, p in design.terms(angles)
        ],
        [
            TukeyRow(**about, treatment=names[a], other=names[b], difference=means[a] - means[b], p=p)
            for (a, b), p in p_values.items()
        ],
    )
