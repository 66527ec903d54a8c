"""Visits that two tables both hold: a copy of a file, or a season's table beside that of one date."""

from collections import defaultdict
from typing import NamedTuple

from pomoscope.phrases.voice import Message, message, some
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
            code = "questions.same_trees" if place.date else "questions.same_undated_trees"
            text = message(code, table=holding.table, first=alike[0].table, where=place.named())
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
