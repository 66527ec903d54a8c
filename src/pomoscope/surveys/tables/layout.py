"""Giving every column of a table its role. A column that could change the counts is understood, or asked about."""

import re
from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from pomoscope.errors import PomoscopeError
from pomoscope.phrases.voice import message
from pomoscope.records import HEALTHY, Scale
from pomoscope.storage.tables import Table, heading_key
from pomoscope.surveys.questions import Question, UnansweredError
from pomoscope.surveys.tables.clues import is_derived, is_numbering, role_by_words, with_detail, words_of
from pomoscope.surveys.tables.finding import answer_for
from pomoscope.surveys.tables.headings import HARMLESS, LABELS, PLACES, Heading, label_role, read_heading
from pomoscope.surveys.tables.values import numbers_in
from pomoscope.surveys.tables.words import GRADE_WORDS, diseases_in, is_blank, presence

RATINGS = ("grade", "area_pct", "area_fraction", "lesions", "present")  # of one leaf, or of a row's equal leaves
COUNTS = ("count", "assessed", "diseased")
ROLES = (*RATINGS, *COUNTS, *LABELS, "keep", "ignore")
CONTROL = re.compile(r"(untreated|unsprayed)( control| check)?|control|ck|utc|.*对照")
INCIDENCE = re.compile(r"incidence|率|^(?=.*(%|pct|percent)).*(leaves|fruits|apples|shoots)")
BOX_COLUMNS = frozenset({"x0", "y0", "x1", "y1"})  # of findings.csv, where x1 counts no leaves of grade 1
HIGHEST_GRADE = 12  # of any usual scale


class ValueColumn(Struct):
    name: str
    role: str  # with a level, `count` is of the leaves of that grade, and a rating is of the leaf with that number
    said: Heading

    def __str__(self) -> str:
        return ":".join(filter(None, (self.role, self.said.disease, self.said.level if self.role == "count" else None)))


class Layout:
    """`labels` gives the heading for each role that names a row. Raises UnansweredError."""

    def __init__(self, table: Table, answers: Mapping[str, str]) -> None:
        self.table, self._answers = table, answers
        self.labels: dict[str, str] = {}
        self.values: list[ValueColumn] = []
        self.kept: list[str] = []
        self.ignored: list[str] = []
        self._questions: list[Question] = []
        self._open: list[str] = []
        claims: list[tuple[tuple[str, int], str]] = []
        for name in table.columns:
            answer = answer_for(name, answers)
            role, _, detail = answers[answer].partition(":") if answer else ("", "", "")
            if claim := (role, -1) if role in LABELS else None if role else label_role(name):
                claims.append((claim, name))
            elif role in ("keep", "ignore"):
                (self.kept if role == "keep" else self.ignored).append(name)
            elif role:
                self.values.append(ValueColumn(name, role, with_detail(read_heading(name), detail)))
            else:
                self._open.append(name)
        for (role, _), name in sorted(claims, key=lambda claim: claim[0][1]):
            if role in self.labels and heading_key(name).startswith(f"{heading_key(self.labels[role])}column"):
                raise PomoscopeError(message("faults.two_columns", table=table.name, name=self.labels[role]))
            if self.labels.setdefault(role, name) != name:
                self.kept.append(name)

    @property
    def is_by_trait(self) -> bool:
        """A row for each observed trait, as the Field Book app exports."""
        return heading_key(self.labels.get("disease", "")) == "trait"

    @property
    def has_derived(self) -> bool:
        return any(map(is_derived, self.ignored))

    def names_a_round(self, name: str) -> bool:
        return (label_role(name) or ("",))[0] == "round" and not answer_for(name, self._answers)

    def settle(self, scale: Scale | None) -> None:
        """Once totals are gone, decide the columns whose headings say too little by what they hold."""
        unclear, strange = list[ValueColumn](), list[str]()
        self._check_disease_column()
        for name in self._open:
            said, column = read_heading(name), self.table.columns[name]
            is_empty = all(map(is_blank, column.texts)) and (said.rest or not (said.clues or said.level))
            if heading_key(name) == "incidence" and "1" in column.texts and set(column.texts) <= {"0", "1", ""}:
                self.values.append(ValueColumn(name, "present", Heading()))
            elif is_empty or is_derived(name) or name in BOX_COLUMNS or (self.is_by_trait and name == "number"):
                self.ignored.append(name)
            elif (
                said.rest
                or heading_key(name) == "no"
                or (said.clues == {"count"} and is_numbering(name, column))
                or not (role := role_by_words(said))
            ):
                strange.append(name)
            else:
                (unclear if role == "?" else self.values).append(ValueColumn(name, role, said))
        self._find_levels(unclear)
        self._settle_counts()
        for value in unclear:
            value.role = self._by_content(value, unclear, scale)
        self.values += [value for value in unclear if value.role]
        self._settle_counts()
        self.ignored += [value.name for value in unclear if not value.role]
        for name in strange:
            self._settle_strange(name)
        self._check_fractions()
        self._check_incidences()
        if self._questions:
            raise UnansweredError(*self._questions)

    def having(self, *roles: str) -> list[ValueColumn]:
        return [value for value in self.values if value.role in roles]

    def _find_levels(self, unclear: list[ValueColumn]) -> None:
        """Numbered headings are grades if there is a grade 0, or only odd ones. Otherwise they may be leaves."""
        numbered = [value for value in unclear if value.said.level and not value.said.organ]
        levels = [value.said.level for value in numbered + self.having("count")]
        if {"0", HEALTHY} & set(levels) or set(levels) == {"1", "3", "5", "7", "9"}:
            for value in numbered:
                value.role = "count"
                unclear.remove(value)
                self.values.append(value)

    def _settle_counts(self) -> None:
        """Beside counts of diseased leaves, a plain count is of all that were assessed."""
        counts = self.having("count")
        by_disease = any(value.said.disease for value in counts) and not self.having(*RATINGS)
        if by_disease or self._has_tallies():
            for value in (value for value in counts if not value.said.level):
                value.role = "diseased" if value.said.disease else "assessed"

    def _by_content(self, value: ValueColumn, alike: list[ValueColumn], scale: Scale | None) -> str:
        said, column = value.said, self.table.columns[value.name]
        texts = [text for text in column.texts if not is_blank(text)]
        if (own := numbers_in(column)) is None:
            return "present" if all(presence(text) is not None for text in texts) else "grade"
        # Columns for several diseases or dates are of one kind, also where one of them stays low.
        kin = (self.table.columns[each.name] for each in alike if each.said.clues == said.clues)
        numbers = [number for each in kin for number in numbers_in(each) or ()] or own
        top, whole = max(numbers, default=0), all(number.is_integer() for number in numbers)
        totals = [each for each in self.having("assessed", "count") if each.said.level in (None, HEALTHY)]
        is_bare = not said.clues and not said.level
        if any(text.endswith("%") for text in texts) or "percent" in said.clues:
            is_share_of_count = said.clues == {"percent"} and not said.disease and self.having("count")
            if "severity" not in said.clues and (self._has_tallies() or is_share_of_count):
                return ""  # worked out from the counts
            if "severity" in said.clues or self._rows_are_leaves():
                return "area_pct"
            return self._ask(value.name, "is_area", "area_pct")
        if is_bare and whole and any(each.role == "assessed" or each.said.level or top > 3 for each in totals):
            return "diseased"
        if said.level and not said.organ:
            return self._ask(value.name, "grade_or_count", "grade", "count")
        if not (is_bare and totals):
            if scale and whole and top <= scale.grades[-1].score + 1 and (scale.kind == "visual" or top <= 3):
                return "grade"
            if whole and top <= 3:
                return "present" if top == 1 and "severity" not in said.clues else "grade"
            if "severity" in said.clues and (top > HIGHEST_GRADE or (not whole and top > 5)):
                return "area_pct"
        roles = ["grade"] * (whole and top <= HIGHEST_GRADE) + ["area_pct"] * (top <= 100)
        roles += ["area_fraction"] * (top <= 1) + ["diseased", "lesions"] * (whole and "severity" not in said.clues)
        return self._ask(value.name, "which_number", *roles)

    def _has_tallies(self) -> bool:
        return bool(self.having("diseased")) or any(value.said.level for value in self.having("count"))

    def _check_disease_column(self) -> None:
        """Under `disease`, people also write a grade, or yes and no."""
        name = self.labels.get("disease", "")
        said = {text.casefold() for text in self.table.column(name).texts if presence(text) is not False} - {""}
        if said and all(text in GRADE_WORDS or text[0].isdigit() or presence(text) for text in said):
            self._ask(name, "no_disease", "grade", "present", "area_pct")

    def _rows_are_leaves(self) -> bool:
        """With one row for each tree, a percentage could be the tree's incidence."""
        places = [self.table.columns[name].codes for role, name in self.labels.items() if role in (*PLACES, "disease")]
        return "leaf" in self.labels or not places or np.unique(places, axis=1).shape[1] < len(self.table.lines)

    def _settle_strange(self, name: str) -> None:
        column, said = self.table.columns[name], read_heading(name)
        numbers, rated = numbers_in(column), self.having(*RATINGS, "diseased")
        if numbers is None:
            words = [text.casefold() for text in column.texts if not is_blank(text)]
            if not rated and all(word in GRADE_WORDS for word in words):
                self._ask(name, "is_grade", "grade", "keep")
            elif not rated and all(presence(word) is not None for word in words) and name != "reviewed":
                self._ask(name, "is_present", "present", "keep")
            elif "treatment" not in self.labels and any(map(CONTROL.fullmatch, words)):
                self.labels["treatment"] = name
            else:
                self.kept.append(name)
            return
        by_level = any(value.said.level for value in self.having("count"))
        # Beside columns for other diseases or grades, it may be one more of them.
        is_wide = "disease" not in self.labels and any(value.said.disease for value in rated)
        could_count = all(number.is_integer() and number >= 0 for number in numbers) and set(numbers) != {1}
        bare = re.sub(r" (no\.?|num|number)$", "", words_of(name))
        if is_numbering(name, column):
            self.ignored.append(name)
        elif HARMLESS.search(bare) and not (read_heading(bare).clues - {"percent"} or said.disease):
            self.kept.append(name)
        elif is_wide or not (rated or by_level):
            self._ask(name, "what", "grade", "area_pct", "diseased", "count", "keep")
        elif could_count and (by_level or not self.having("count", "assessed")):
            self._ask(name, "is_count", "count", "keep")
        else:
            self.kept.append(name)

    def _check_fractions(self) -> None:
        """In a workbook, a cell that shows 12% holds 0.12."""
        areas = self.having("area_pct") if self.table.has_percent_format else []
        top = max((number for each in areas for number in numbers_in(self.table.columns[each.name]) or ()), default=0)
        for value in areas if 0 < top <= 1 else ():
            if not answer_for(value.name, self._answers):
                self._ask(value.name, "is_fraction", "area_fraction", "area_pct")

    def _check_incidences(self) -> None:
        """A row that sums up a tree must not pass for one leaf, nor for leaves that are all diseased."""
        if self._has_tallies() or not self.values:
            return
        derived = [name for name in self.ignored if is_derived(name) and not answer_for(name, self._answers)]
        if not self.having(*COUNTS):
            for name in (name for name in derived if INCIDENCE.search(words_of(name))):
                self._ask(name, "one_leaf")
        elif derived and not self._counts_are_sorted():
            raise PomoscopeError(message("faults.only_derived", table=self.table.name, name=derived[0]))
        elif "disease" in self.labels and not (self.having(*RATINGS) or self._counts_are_sorted()):
            for value in (value for value in self.having("count") if not answer_for(value.name, self._answers)):
                self._ask(value.name, "none_healthy", "count")

    def _counts_are_sorted(self) -> bool:
        """Whether rows count equal leaves, with other rows for the healthy ones, rather than all of a tree's."""
        if any(HEALTHY in diseases_in(name) for name in self.table.column(self.labels.get("disease", "")).texts):
            return True
        return bool(self.having(*RATINGS)) and self._rows_are_leaves()

    def _ask(self, name: str, doubt: str, *roles: str) -> str:
        examples = [text for text in self.table.columns[name].texts if text][:6]
        asked = message(f"questions.{doubt}")
        text = message("questions.column", table=self.table.name, name=name, examples=examples, doubt=asked)
        self._questions.append(Question("column", text, "columns", [*roles, "ignore"], name, examples))
        return ""


def check_answers(answers: Mapping[str, str]) -> None:
    for name, role in answers.items():
        if role.partition(":")[0] not in ROLES:
            raise PomoscopeError(f"{role!r} is no role for the column {name!r}. Give one of: {', '.join(ROLES)}.")
