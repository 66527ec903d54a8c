"""What each of a table's units says, and for which diseases it was assessed."""

from collections import defaultdict

import numpy as np
from msgspec import Struct

from pomoscope.datasets.categories import describe
from pomoscope.diseases import misspelling_of
from pomoscope.phrases.voice import Message, message, some
from pomoscope.records import HEALTHY, UNKNOWN
from pomoscope.surveys.notes import note
from pomoscope.surveys.questions import Question, UnansweredError
from pomoscope.surveys.tables import values
from pomoscope.surveys.tables.layout import RATINGS, Layout
from pomoscope.surveys.tables.rows import distinct
from pomoscope.surveys.tables.units import BLANK, Blanks, Units
from pomoscope.surveys.tables.words import diseases_in, organ_in, organ_named
from pomoscope.surveys.visits import Rating

NO_NAME = {HEALTHY, UNKNOWN}
MOST_NAMES = 100  # whose spelling is checked


class RatedUnits(Struct):
    units: Units
    ratings: list[Rating]  # the distinct ones
    rating_of_row: np.ndarray
    second_areas: np.ndarray | None


class Rater:
    """A table's leaves are assessed for the diseases that the table names, and for no others.

    Where the table gives grade 0 under a disease's name, the name says what was looked for rather than what was found,
    so a blank beside it is unscored. Where it does so for several diseases, each row speaks only of its own.
    """

    def __init__(
        self, layout: Layout, name: str, units: list[Units], given: dict[str, str], blanks: Blanks | None
    ) -> None:
        self._layout, self._table, self._name, self._given = layout, layout.table, name, given
        self._diseases, self._seconds, self._organs = (
            self._table.column(layout.labels.get(role, "")) for role in ("disease", "second_disease", "organ")
        )
        self._named = [diseases_in(text or given.get("disease", "")) for text in self._diseases.texts]
        self._named_organs = [organ_named(text) for text in self._diseases.texts]
        self._scopes: dict[str, set[str]] = defaultdict(set)
        self._cleared: dict[str, set[str]] = defaultdict(set)
        self._lines: dict[str, set[int]] = defaultdict(set)
        self._says_healthy = False
        for part in units:
            self._survey(part)
        self._apart = {organ for organ, names in self._cleared.items() if len(names) > 1 or layout.is_by_trait}
        self._is_rated = bool(layout.having(*RATINGS, "diseased")) or any(part.is_tally for part in units)
        self._blanks = blanks
        has_zeros = self._says_healthy or self._cleared
        if (
            self._is_rated
            and not (blanks or has_zeros)
            and any((p.grades[p.counts != 0] == BLANK).any() for p in units)
        ):
            text = message("questions.blanks", table=self._table.name)
            raise UnansweredError(Question("blanks", text, "blanks", ["zero", "unscored"]))

    @property
    def scope(self) -> frozenset[str]:
        return frozenset().union(*self._scopes.values())

    def repeated_leaves(self, places: np.ndarray) -> np.ndarray | None:
        """Each row's leaf, where the table numbers its leaves and gives one a row for each of its diseases."""
        labels = self._layout.labels
        if "leaf" not in labels or "disease" not in labels or self._apart:
            return None
        names = [labels["leaf"], *self._layout.kept]
        firsts, leaves = distinct(places, self._organs.codes, *(self._table.columns[name].codes for name in names))
        is_healthy = np.array([HEALTHY in named for named in self._named])[self._diseases.codes]
        has_several = np.bincount(leaves)[leaves] > 1
        # If a number comes twice with one disease, or as healthy too, the numbers only start again on each shoot.
        is_one_leaf = (
            len(distinct(leaves, self._diseases.codes)[0]) == len(leaves) and not is_healthy[has_several].any()
        )
        return leaves if is_one_leaf and len(firsts) < len(leaves) else None

    def rate(self, part: Units, leaves: np.ndarray | None) -> RatedUnits:
        table, labels = self._table, self._layout.labels
        seconds = values.read_grades(table, labels.get("second_grade", ""), part.scale)
        areas = values.read_areas(table, labels["second_area_pct"]) if "second_area_pct" in labels else None
        seconds = seconds if areas is None else values.with_areas(seconds, areas, part.scale)
        if np.isnan(part.counts).any():
            raise table.error(int(np.isnan(part.counts).argmax()), message("faults.empty_count"))
        is_counted = part.counts != 0
        columns = self._diseases.codes, self._seconds.codes, self._organs.codes, part.grades + 2, seconds + 2
        rows, inverse = distinct(*columns, is_counted)
        ratings = [self._rating(part, row, int(seconds[row]), bool(is_counted[row])) for row in rows]
        is_unscored = np.array([each.disease == UNKNOWN for each in ratings])[inverse] & (part.grades == BLANK)
        is_ungraded = np.array([each.disease not in NO_NAME and each.grade is None for each in ratings])[inverse]
        for code, found in (("unscored", is_unscored & self._is_rated), ("ungraded_rows", is_ungraded & part.gradable)):
            self._lines[code].update(table.lines[found & is_counted].tolist())
        if leaves is not None:
            _count_once(ratings, inverse, leaves)
        return RatedUnits(part, ratings, inverse, areas)

    def notes(self) -> list[Message]:
        lines = {code: sorted(lines) for code, lines in self._lines.items() if lines}
        notes = [note(code, table=self._name, n=len(found), lines=some(found)) for code, found in lines.items()]
        likes = ((name, misspelling_of(name)) for name in sorted(self.scope)[:MOST_NAMES])
        notes += [note("misspelt", table=self._name, name=name, like=like) for name, like in likes if like]
        return notes + [note("rated_apart", table=self._name)] * bool(self._apart and "disease" in self._layout.labels)

    def _survey(self, part: Units) -> None:
        """Learn which diseases the table scores."""
        is_zero = (part.grades == 0) & (part.counts != 0)
        for row in distinct(self._diseases.codes, self._seconds.codes, self._organs.codes, is_zero)[0]:
            organ, names = self._organ(part, row), self._names(part, row)
            self._scopes[organ] |= set(names) - NO_NAME
            self._says_healthy |= HEALTHY in names or bool(not names and is_zero[row])
            if is_zero[row] and set(names) - NO_NAME:
                self._cleared[organ].add(names[0])

    def _names(self, part: Units, row: int) -> list[str]:
        firsts = [part.disease] if part.disease else self._named[self._diseases.codes[row]]
        seconds = set(diseases_in(self._seconds.texts[self._seconds.codes[row]])) - NO_NAME
        return list(dict.fromkeys([*firsts, *sorted(seconds)])) if firsts else []

    def _organ(self, part: Units, row: int) -> str:
        if own := organ_in(self._organs.texts[self._organs.codes[row]]) or part.organ:
            return own
        if own := self._named_organs[self._diseases.codes[row]] or organ_in(self._given.get("organ", "")):
            return own
        named = set(filter(None, self._named_organs))
        if len(named) > 1:
            raise self._table.error(row, "other rows are of leaves and of fruit. Add an organ column to say which.")
        return named.pop() if named else "leaf"

    def _rating(self, part: Units, row: int, second_grade: int, is_counted: bool) -> Rating:
        organ, grade, names = self._organ(part, row), int(part.grades[row]), self._names(part, row)
        if grade == BLANK and self._blanks == "zero" and self._is_rated:
            grade = 0
        disease, *others = names or [HEALTHY if grade == 0 else ""]
        if not is_counted:
            return Rating(organ, UNKNOWN)
        if not disease and grade == BLANK and self._is_rated:
            disease = UNKNOWN
        if not disease:
            raise self._table.error(row, message("faults.empty_disease"))
        if disease == HEALTHY and (grade not in (0, BLANK) or others):
            raise self._table.error(row, message("faults.not_healthy"))
        if len(others) > 1:
            raise self._table.error(row, message("faults.three_diseases"))
        alone = disease not in NO_NAME and (part.disease or part.is_tally or organ in self._apart)
        scope = frozenset([disease, *others] if alone else self._scopes[organ]) or None
        if grade == BLANK and (named := describe(self._diseases.texts[self._diseases.codes[row]] or HEALTHY).grade):
            grade = values.grade_place(part.scale, named)  # as in `light mosaic`
        names_what_was_sought = part.disease or part.is_tally or organ in self._cleared or self._blanks
        if grade == BLANK and disease not in NO_NAME and self._is_rated and names_what_was_sought:
            return Rating(organ, UNKNOWN, scope=scope, gradable=part.gradable)
        first, second = (place if place >= 0 else None for place in (0 if disease == HEALTHY else grade, second_grade))
        return Rating(organ, disease, others[0] if others else None, first, second, scope, gradable=part.gradable)


def _count_once(ratings: list[Rating], rating_of_row: np.ndarray, leaves: np.ndarray) -> None:
    """A leaf's later rows speak only of their own disease, and its first row of all the others."""
    rows_of: dict[int, list[int]] = defaultdict(list)
    for row in np.flatnonzero(np.bincount(leaves)[leaves] > 1).tolist():
        rows_of[leaves[row]].append(row)
    for rows in rows_of.values():
        first, *later = (ratings[rating_of_row[row]] for row in rows)
        scopes = [frozenset([each.disease]) for each in later]
        scopes.insert(0, (first.scope or frozenset()).difference(*scopes))
        for row, rating, scope in zip(rows, (first, *later), scopes, strict=True):
            rating_of_row[row] = len(ratings)
            ratings.append(rating._replace(scope=scope))
