"""A trial's assessments, each of which can take a few days."""

import datetime
from collections import defaultdict
from itertools import groupby

from pomoscope.surveys.summary import Tally

ROUND_DAYS = 3  # one assessment of a trial can take this much longer than a day


def grouped(tallies: list[Tally], field: str) -> dict[str, list[Tally]]:
    groups = defaultdict(list)
    for tally in tallies:
        groups[getattr(tally.row, field)].append(tally)
    return groups


def rounds_of(tallies: list[Tally]) -> list[list[Tally]]:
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
