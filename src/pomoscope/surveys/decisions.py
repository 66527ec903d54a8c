"""Whether each block lies above or below the user's thresholds, and how many more trees would tell."""

import datetime
import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from pomoscope.phrases.voice import Message, some
from pomoscope.surveys.correction import AuditStatus
from pomoscope.surveys.intervals import SurveyEstimate, limits
from pomoscope.surveys.notes import note
from pomoscope.surveys.summary import Tally, latest_of
from pomoscope.surveys.thresholds import Threshold, ThresholdMeasure

Verdict = Literal["above", "below", "undecided"]
MOST_MORE = 500  # trees; nobody would sample more to settle one block


class DecisionRow(Struct, kw_only=True):
    """One threshold at a block's latest visit."""

    block: str
    treatment: str | None
    date: datetime.date | None
    disease: str
    organ: str
    measure: ThresholdMeasure
    threshold_pct: float
    value_pct: float | None = None
    value_low: float | None = None
    value_high: float | None = None
    verdict: Verdict = "undecided"
    more_clusters: int | None = None  # about how many more would settle it
    cluster: str
    method: str
    audit: AuditStatus | None


def decide(tallies: list[Tally], thresholds: Sequence[Threshold]) -> tuple[list[DecisionRow], list[Message]]:
    """A threshold that names the organ comes before one for each organ."""
    rows, used = [], set()
    for tally in latest_of(tallies) if thresholds else ():
        fitting = (
            each for each in thresholds if each.disease == tally.row.disease and each.organ in (None, tally.row.organ)
        )
        for threshold in {each.measure: each for each in sorted(fitting, key=lambda each: bool(each.organ))}.values():
            rows.append(_decision(tally, threshold))
            used.add(threshold)
    unused = [" ".join(filter(None, (each.disease, each.organ))) for each in thresholds if each not in used]
    return rows, [note("unused_threshold", names=some(unused))] if unused else []


def _decision(tally: Tally, threshold: Threshold) -> DecisionRow:
    shared = ("block", "treatment", "date", "disease", "organ", "cluster", "method", "audit")
    row = DecisionRow(
        **{name: getattr(tally.row, name) for name in shared},
        measure=threshold.measure,
        threshold_pct=float(threshold.threshold_pct),
    )
    estimates: dict[str, SurveyEstimate] = {**tally.estimates, **tally.shares}  # type: ignore[dict-item]
    if estimate := estimates.get(threshold.measure):
        row.value_pct, share = 100 * float(estimate.value), threshold.threshold_pct / 100
        if span := limits(estimate):
            row.value_low, row.value_high = 100 * span[0], 100 * span[1]
            row.verdict = _verdict(estimate, share)
            row.more_clusters = _more_clusters(estimate, share) if row.verdict == "undecided" else None
    return row


def _verdict(estimate: SurveyEstimate, threshold: float) -> Verdict:
    low, high = limits(estimate) or (0, 1)
    return "above" if low > threshold else "below" if high < threshold else "undecided"


def _more_clusters(estimate: SurveyEstimate, threshold: float) -> int | None:
    """If the further trees are like those so far, and an audit grows with them."""
    count = len(estimate.clusters)

    def settles(more: int) -> bool:
        times = (count + more) / count
        larger = replace(
            estimate,
            residuals=estimate.residuals / math.sqrt(times),
            units=estimate.units * times,
            freedom=round((estimate.freedom + 1) * times) - 1,
            slack=estimate.slack / times,
        )
        return _verdict(larger, threshold) != "undecided"

    more = bisect_left(range(MOST_MORE + 1), True, 1, key=settles)
    return more if more <= MOST_MORE else None
