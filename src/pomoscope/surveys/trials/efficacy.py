"""How much less disease each treatment has than the control."""

import datetime
from collections import defaultdict

from msgspec import Struct

from pomoscope.errors import PomoscopeError
from pomoscope.phrases.voice import Message, message
from pomoscope.surveys.correction import AuditStatus, overall_status
from pomoscope.surveys.names import name_key, natural_key
from pomoscope.surveys.notes import note
from pomoscope.surveys.summary import Measure, Tally, measures_of, visits_named
from pomoscope.surveys.trials.reduction import Replicates, reduction
from pomoscope.surveys.trials.rounds import grouped, rounds_of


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
    efficacy_low: float | None = None  # None beside an upper limit where the data cannot tell
    efficacy_high: float | None = None
    since_first_pct: float | None = None  # the same for each one's change since the first date that both have
    replicates: Replicates  # what the interval rests on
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
    field, control = find_control(tallies, control)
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
    plots = {name: {tally.label for tally in group} for name, group in grouped(tallies, field).items()}
    rows, firsts = [], dict[tuple[str, Measure], EfficacyRow]()
    for assessed in rounds_of(tallies):
        groups = grouped(assessed, field)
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
                row = _compare(measure, field, groups[name], groups[control])
                if row.treated_plots + row.control_plots < len(both):
                    gaps["unpaired"] += groups[name]
                first = firsts.setdefault((name, measure), row)
                if first is not row and row.date and first.treated_pct and first.control_pct and row.control_pct:
                    change = row.treated_pct / first.treated_pct / (row.control_pct / first.control_pct)
                    row.since_first_pct = 100 * (1 - change)
                rows.append(row)
    return rows


def find_control(tallies: list[Tally], control: str) -> tuple[str, str]:
    """Whether it is a treatment or a block, and its name as the survey spells it."""
    known = []
    for field in ("treatment", "block"):
        names = {name_key(name): name for name in {getattr(tally.row, field) for tally in tallies} if name}
        if name_key(control) in names:
            return field, names[name_key(control)]
        known += sorted(names.values(), key=natural_key)
    raise PomoscopeError(message("faults.no_control", name=control, names=known[:30]))


def _compare(measure: Measure, field: str, treated: list[Tally], untreated: list[Tally]) -> EfficacyRow:
    row, dates = treated[0].row, [tally.row.date for tally in treated + untreated if tally.row.date]
    found = reduction(
        *(
            {t.row.block if field == "treatment" else t.label: t.estimates[measure] for t in side}
            for side in (treated, untreated)
        )
    )
    value, low, high = found.efficacy()
    return EfficacyRow(
        treatment=getattr(row, field),
        control=getattr(untreated[0].row, field),
        date=row.date,
        disease=row.disease,
        organ=row.organ,
        measure=measure,
        treated_pct=100 * found.treated,
        control_pct=100 * found.control,
        efficacy_pct=value,
        efficacy_low=low,
        efficacy_high=high,
        replicates=found.replicates,
        scale=row.scale,
        method=row.method,
        audit=overall_status(tally.row.audit for tally in treated + untreated),
        treated_plots=found.treated_plots,
        control_plots=found.control_plots,
        days_apart=(max(dates) - min(dates)).days if dates else 0,
    )
