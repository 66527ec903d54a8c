"""Visits that two tables both hold: a copy of a file, or a season's table beside that of one date."""

from collections import defaultdict
from typing import NamedTuple

from pomoscope.phrases.voice import Message, some
from pomoscope.surveys.notes import note
from pomoscope.surveys.questions import Question, UnansweredError
from pomoscope.surveys.tables.finding import TABLE_NAME
from pomoscope.surveys.visits import VisitKey


class Holding(NamedTuple):
    """What one table holds of one visit."""

    table: str
    digest: int  # of its trees and their ratings, in any order
    trees: frozenset[str]
    subjects: frozenset[tuple[str | None, str]]  # the organs and diseases that were assessed


class Copies:
    def __init__(self, may_overlap: bool) -> None:
        self._may_overlap = may_overlap
        self._held: dict[VisitKey, list[Holding]] = defaultdict(list)
        self._found: dict[tuple[str, str, str], list[VisitKey]] = defaultdict(list)

    def is_copy(self, place: VisitKey, holding: Holding) -> bool:
        """Otherwise it is remembered."""
        alike = [held for held in self._held[place] if held.trees & holding.trees and held.subjects & holding.subjects]
        if first := next((held for held in alike if held.digest == holding.digest), None):
            self._found["copy", holding.table, first.table].append(place)
            return True
        if alike and not self._may_overlap:
            text = (
                f"{holding.table} and {alike[0].table} both hold the same trees of {place}, with different leaves. "
                + "If they are two visits, write the date in each one's name. " * (not place.date)
                + "Does each table's name give a treatment, a site or a tree? Ignore it to add the leaves together."
            )
            raise UnansweredError(
                Question("column", text, "columns", ["treatment", "site", "tree", "ignore"], TABLE_NAME)
            )
        if alike:
            self._found["overlap", holding.table, alike[0].table].append(place)
        self._held[place].append(holding)
        return False

    def notes(self) -> list[Message]:
        return [
            note(code, table=table, first=first, where=some(place.named() for place in places))
            for (code, table, first), places in self._found.items()
        ]
