"""From a table's columns of values, in any layout, to rated leaves and fruit."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

import numpy as np
from msgspec import Struct

from pomoscope.errors import PomoscopeError
from pomoscope.phrases.voice import cause_of, message
from pomoscope.records import HEALTHY, Scale
from pomoscope.storage.tables import read_number
from pomoscope.surveys.questions import Question, UnansweredError
from pomoscope.surveys.tables import values
from pomoscope.surveys.tables.layout import RATINGS, Layout, ValueColumn
from pomoscope.surveys.tables.words import is_blank, presence

Blanks = Literal["zero", "unscored"]
BLANK, UNGRADED = -1, -2  # in place of a grade: the cells say nothing, or say diseased but not how badly


class Units(Struct, kw_only=True):
    """Some leaves of every row of the table. What is None here, the row's own cells say."""

    disease: str | None
    organ: str | None
    date: str | None
    scale: Scale
    grades: np.ndarray
    areas: np.ndarray  # in percent, or NaN
    counts: np.ndarray
    gradable: bool
    scale_is_assumed: bool  # from the numbers in use
    is_tally: bool = False  # counted by grade or as diseased, so that a row speaks only of its own disease


def read_units(layout: Layout, scale: Scale | None) -> Iterator[Units]:
    """`scale` is the one that was stated, if any."""
    subjects: dict[tuple[str | None, ...], list[ValueColumn]] = defaultdict(list)
    own = layout.having(*RATINGS, "diseased") + [value for value in layout.having("count") if value.said.level]
    organs = {value.said.organ for value in own} - {None}
    # `healthy, scab, rust` sorts each leaf into one column.
    sorted_out = [value for value in own if value.said.level == HEALTHY and not value.said.disease]
    sorted_out *= any(value.said.disease for value in layout.having("diseased"))
    names_diseases = any(value.said.disease for value in own) and "disease" not in layout.labels
    for value in (value for value in own if value not in sorted_out):
        said = value.said
        disease = said.disease or (said.rest.replace(" ", "_") or None if names_diseases else None)
        if names_diseases and not disease:  # such as `diseased`, beside a column for each disease
            layout.values.remove(value)
            layout.ignored.append(value.name)
            continue
        organ = said.organ or ("leaf" if len(organs) > 1 else None)
        leaf = said.level if value.role in RATINGS else None
        subjects[disease, organ if len(organs) > 1 else next(iter(organs), None), said.date, leaf].append(value)
    for (disease, organ, date, _), columns in (subjects or {(None, None, None, None): []}).items():
        shared = [
            value
            for value in layout.having("count", "assessed")
            if not value.said.level
            and value.said.disease in (None, disease)
            and value.said.date in (None, date)
            and (value.said.organ in (None, organ) or not organ)
        ]
        reader = _Subject(layout, columns + shared, scale)
        for value in (value for value in columns if reader.is_tally and value.role in RATINGS):
            layout.values.remove(value)  # a mean over the row's leaves
            layout.ignored.append(value.name)
        organ = organ or next((value.said.organ for value in shared if "organ" not in layout.labels), None)
        for used, grades, areas, counts in reader.read(sorted_out):
            gradable = bool((grades > 0).any() or any(value.role == "grade" for value in columns))
            yield Units(
                disease=disease,
                organ=organ,
                date=date,
                scale=used,
                grades=grades,
                areas=areas,
                counts=counts,
                gradable=gradable,
                scale_is_assumed=reader.scale is None and reader.has_numbered_grades(),
                is_tally=reader.is_tally,
            )


Part = tuple[Scale, np.ndarray, np.ndarray, np.ndarray]  # grades, areas and counts


class _Subject:
    """The columns for one disease on one organ and date."""

    def __init__(self, layout: Layout, columns: list[ValueColumn], scale: Scale | None) -> None:
        self.layout, self.table, self.rows = layout, layout.table, len(layout.table.lines)
        self.scale = scale or next((value.said.scale for value in columns if value.said.scale), None)
        self.levels = [value for value in columns if value.role == "count" and value.said.level]
        self.by_role: dict[str, str] = {}
        for value in (value for value in columns if value not in self.levels):
            if (other := self.by_role.setdefault(value.role, value.name)) != value.name:
                text = message("questions.twice", table=self.table.name, first=other, name=value.name, role=value.role)
                choices = ["ignore", f"{value.role}:DISEASE"]
                raise UnansweredError(Question("column", text, "columns", choices, value.name))
        has_totals = self.levels or "assessed" in self.by_role
        self.is_tally = bool(self.levels or ("diseased" in self.by_role and (has_totals or not self._is_yes_or_no())))

    def read(self, sorted_out: list[ValueColumn]) -> Iterator[Part]:
        if sorted_out and "diseased" in self.by_role:
            self.is_tally = True
            columns = [
                value.name
                for value in sorted_out + self.layout.having("diseased")
                if value.said.disease or value in sorted_out
            ]
            return self._tallied(np.nansum([values.read_counts(self.table, name) for name in columns], axis=0))
        return self._tallied(None) if self.is_tally else iter([self._rated()])

    def has_numbered_grades(self) -> bool:
        cells = self.table.column(self.by_role.get("grade", "")).texts
        texts = [value.said.level or "" for value in self.levels] if self.is_tally else cells
        return any(values.grade_number(text) for text in texts)

    def _is_yes_or_no(self) -> bool:
        texts = self.table.column(self.by_role["diseased"]).texts
        return all(is_blank(text) or text == "1" or presence(text) is not None for text in texts)

    def _counts(self, role: str) -> np.ndarray | None:
        return values.read_counts(self.table, self.by_role[role]) if role in self.by_role else None

    def _rated(self) -> Part:
        """Each row is one leaf, or as many equal leaves as its count."""
        table, names = self.table, self.by_role
        unstated = [value.name for value in self.layout.having("grade") if not value.said.scale]
        scale = self.scale or values.scale_of_cells(table, unstated)
        areas, grades = np.full(self.rows, np.nan), np.full(self.rows, BLANK, np.int16)
        if name := names.get("area_pct") or names.get("area_fraction"):
            areas = values.read_areas(table, name, "area_pct" not in names)
        if "grade" in names:
            grades = values.read_grades(table, names["grade"], scale)
        grades = values.with_areas(grades, areas, scale)
        grades[(grades == BLANK) & (areas > 0)] = UNGRADED
        for name in filter(None, map(names.get, ("present", "diseased", "lesions"))):
            said, codes = table.parse(name, _found)
            grades = np.where(grades == BLANK, np.array(said, np.int16)[codes], grades)
        if "assessed" in names and "count" in names:  # the tree's total, repeated on each of its rows
            del names["assessed"]
        if "assessed" in names:
            text = message("questions.own_count", table=table.name, name=names["assessed"])
            raise UnansweredError(Question("column", text, "columns", ["count", "ignore"], names["assessed"]))
        counts = self._counts("count")
        return scale, grades, areas, np.ones(self.rows) if counts is None else counts

    def _tallied(self, sum_of_all: np.ndarray | None) -> Iterator[Part]:
        """Each row counts its leaves by grade, or as diseased of so many."""
        graded = [value for value in self.levels if value.said.level not in ("0", HEALTHY)]
        scale = self.scale or values.scale_of_levels(self.table, [value.said.level or "" for value in graded])
        tallies: dict[int, np.ndarray] = {}
        for value in self.levels:
            try:
                place = values.grade_place(scale, value.said.level or "")
            except ValueError as error:
                raise PomoscopeError(
                    message("faults.column", table=self.table.name, name=value.name, cause=cause_of(error))
                ) from None
            if place in tallies:
                raise PomoscopeError(f"{self.table.name}: the column {value.name!r} repeats a grade. Ignore one.")
            tallies[place] = values.read_counts(self.table, value.name)
        if (diseased := self._counts("diseased")) is not None and not graded:
            tallies[UNGRADED] = diseased
        if not tallies.keys() - {0}:
            raise PomoscopeError(message("faults.only_healthy", table=self.table.name))
        unscored, total = np.isnan(list(tallies.values())).all(0), self._counts("assessed")
        if total is None and sum_of_all is not None:
            total, unscored = sum_of_all, sum_of_all == 0
        counted = np.nansum(list(tallies.values()), axis=0)
        if total is None and 0 not in tallies:
            raise PomoscopeError(message("faults.no_total", table=self.table.name))
        if total is not None:
            healthy = tallies.get(0, np.full(self.rows, np.nan))
            wrong = ~unscored & np.where(np.isnan(healthy), ~(counted <= total), abs(counted - total) > 0)
            if wrong.any():
                row = int(wrong.argmax())
                code = "faults.empty_total" if np.isnan(total[row]) else "faults.wrong_total"
                raise self.table.error(row, message(code, n=int(counted[row]), total=int(np.nan_to_num(total[row]))))
            tallies[0] = np.where(np.isnan(healthy), total - counted, healthy)
        none = np.full(self.rows, np.nan)
        for place, counts in tallies.items():
            yield scale, np.full(self.rows, place, np.int16), none, np.where(unscored, 0, np.nan_to_num(counts))
        yield (
            scale,
            np.full(self.rows, BLANK, np.int16),
            none,
            unscored * np.nan_to_num(none if total is None else total, nan=1),
        )


def _found(text: str) -> int:
    """From yes or no, or from a number of lesions."""
    if is_blank(text):
        return BLANK
    return UNGRADED if (read_number(text) if (said := presence(text)) is None else said) else 0
