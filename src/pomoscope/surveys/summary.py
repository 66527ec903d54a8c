"""A survey's figures for each block, date, organ and disease, and ways to group them."""

import datetime
from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, get_args

import numpy as np
from msgspec import Struct

from pomoscope.phrases.voice import Message, some
from pomoscope.surveys.correction import AuditStatus
from pomoscope.surveys.intervals import SurveyEstimate
from pomoscope.surveys.notes import note
from pomoscope.surveys.visits import Visit

Measure = Literal["incidence", "dsi", "area", "photo_share"]
AreaSource = Literal["measured", "midpoints", "partly midpoints"]
Share = Literal["tree_share", "photo_share"]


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
    area_estimated: int | None = None  # diseased units whose area was estimated from their look
    scale: str | None = None
    grades: dict[str, int] = {}
    ungraded: int | None = None
    unknown: int = 0
    cluster: str
    clusters: int
    photos: int | None = None
    lesions: int | None = None
    photo_share_pct: float | None = None  # of photos with a lesion, or with a diseased leaf or fruit
    photo_share_low: float | None = None
    photo_share_high: float | None = None
    method: str
    audit: AuditStatus | None = None  # None for tables
    audit_photos: int | None = None
    model_incidence_pct: float | None = None  # before any person's check
    photos_affected: int | None = None
    trees: int | None = None
    trees_affected: int | None = None
    tree_share_pct: float | None = None
    tree_share_low: float | None = None
    tree_share_high: float | None = None
    change_pct: float | None = None  # of the incidence since the visit before, in points
    change_low: float | None = None
    change_high: float | None = None
    details: dict[str, str] = {}  # the input's other columns, such as the cultivar


class Tally(Struct, kw_only=True):
    """One row, with what progress, efficacy and maps are made from."""

    row: SummaryRow
    visit: Visit
    estimates: dict[Measure, SurveyEstimate]  # a measure that is missing here is not known, and is never 0
    shares: dict[Share, SurveyEstimate]  # as recorded: an audit corrects totals, not single trees or photos
    # As recorded, for each sample.
    assessed: np.ndarray
    diseased: np.ndarray
    scores: np.ndarray | None

    @property
    def label(self) -> str:
        return self.visit.place.plot

    @property
    def headline(self) -> Measure:
        return "photo_share" if self.row.units is None else "incidence"


def measures_of(tallies: Iterable[Tally]) -> list[Measure]:
    """Those that any of them has."""
    known = {measure for tally in tallies for measure in tally.estimates}
    return [measure for measure in get_args(Measure) if measure in known]


def curves_of(tallies: Iterable[Tally]) -> list[list[Tally]]:
    """Each plot's dated visits that have figures for one disease, organ and method, in order."""
    return [dated for visits in _by_plot(tallies) if (dated := [t for t in visits if t.row.date and t.estimates])]


def latest_of(tallies: Iterable[Tally]) -> list[Tally]:
    """Each plot's last visit. One without a date counts only where there is no other."""
    return [([tally for tally in visits if tally.row.date] or visits)[-1] for visits in _by_plot(tallies)]


def _by_plot(tallies: Iterable[Tally]) -> Iterable[list[Tally]]:
    plots: dict[tuple[object, ...], list[Tally]] = defaultdict(list)
    for tally in tallies:
        row = tally.row
        plots[row.method, row.block, row.treatment, row.organ, row.disease].append(tally)
    return plots.values()


def visits_named(tallies: Iterable[Tally]) -> Message:
    return some(note("finding", disease=tally.row.disease, visit=tally.visit.place.named()) for tally in tallies)


def free_of(row: SummaryRow) -> tuple[float | None, ...]:
    """The share without the row's disease, and its limits."""
    value, low, high = figure(row, "incidence")
    return tuple(None if each is None else 100 - each for each in (value, high, low))


def figure(row: SummaryRow, measure: Measure | Share) -> tuple[float | None, float | None, float | None]:
    """A measure's value and limits."""
    value = getattr(row, "dsi" if measure == "dsi" else f"{measure}_pct")
    return value, getattr(row, f"{measure}_low"), getattr(row, f"{measure}_high")
