"""Reading cells as counts, areas and grades, and choosing the scale."""

import re
from collections.abc import Sequence

import numpy as np

from pomoscope.datasets.categories import MOSAIC_SCALE
from pomoscope.inference.scales import grade_for, is_scale_name, load_any_scale, numbered_scale
from pomoscope.phrases.voice import message, some
from pomoscope.records import HEALTHY, Grade, Scale
from pomoscope.storage.tables import Column, Table, read_number
from pomoscope.surveys.names import name_key
from pomoscope.surveys.questions import Question, UnansweredError
from pomoscope.surveys.tables.words import GRADE_WORDS, is_blank, presence, with_digits

VISUAL_SCALE = Scale("four-grade-visual", "visual", MOSAIC_SCALE.grades, "Graded by eye, with no area thresholds.")
ODD_GRADES = (0, 1, 3, 5, 7, 9)  # usual in Chinese trials
FEWEST_THREES = 5  # leaves of grade 3, beside which it is no chance that none has grade 2
ROMAN = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
GRADE_NUMBER = re.compile(r"(?:grade|class|g)? ?(\d{1,3}(?:[.,]\d+)?) ?级?")


def numbers_in(column: Column) -> list[float] | None:
    """The distinct numbers, or None for a column that is mostly words."""
    numbers, words = [], 0
    for text in (text for text in column.texts[:10_000] if not is_blank(text)):
        try:
            numbers.append(read_number(text.removesuffix("级")) or 0.0)
        except ValueError:
            words += 1
    return numbers if len(numbers) >= words else None


def read_counts(table: Table, heading: str) -> np.ndarray:
    """NaN where the cell is blank."""

    def count(text: str) -> float | None:
        if not (is_blank(text) or re.fullmatch(r"\d{1,7}([.,]0{1,2})?", text)):
            raise ValueError(message("faults.no_count"))
        return None if is_blank(text) else read_number(text)

    values, codes = table.parse(heading, count)
    return np.array(values, float)[codes]


def read_areas(table: Table, heading: str, as_fraction: bool = False) -> np.ndarray:
    """In percent, and NaN where the cell is blank."""

    def area(text: str) -> float | None:
        if (number := None if is_blank(text) else read_number(text)) is None:
            return None
        if not 0 <= (percent := 100 * number if as_fraction else number) <= 100:
            raise ValueError(message("faults.no_percentage"))
        return percent

    values, codes = table.parse(heading, area)
    return np.array(values, float)[codes]


def grade_place(scale: Scale, text: str) -> int:
    """The place on the scale of a grade's name or number, or -1 for a blank."""
    if is_blank(text):
        return -1
    places, key = {name_key(grade.name): place for place, grade in enumerate(scale.grades)}, name_key(text)
    for name in (key, GRADE_WORDS.get(key)):
        if name in places:
            return places[name]
    # On a scale that is numbered from 1, the numbers are one more than the scores.
    shift = int(scale.name.startswith(("1-", "1/")) and scale.grades[1].name == f"{scale.grades[1].score + 1:g}")
    numbers = [grade.score + shift for grade in scale.grades]
    if (number := grade_number(text)) is not None and number in numbers:
        return numbers.index(number)
    names = [{grade.name, f"{number:g}"} for grade, number in zip(scale.grades, numbers, strict=True)]
    choices = [message("faults.either", names=sorted(both, reverse=True)) for both in names]
    raise ValueError(message("faults.off_scale", scale=scale.name, choices=choices))


def read_grades(table: Table, heading: str, scale: Scale) -> np.ndarray:
    places, codes = table.parse(heading, lambda text: grade_place(scale, text))
    return np.array(places, np.int16)[codes]


def with_areas(grades: np.ndarray, areas: np.ndarray, scale: Scale) -> np.ndarray:
    """No area is grade 0 on any scale, and on an area scale every area has its grade."""
    grades = np.where((grades < 0) & (areas == 0), 0, grades)
    if scale.kind == "area":
        measured = (grades < 0) & (areas > 0)
        distinct, inverse = np.unique(areas[measured], return_inverse=True)
        places = {grade.name: place for place, grade in enumerate(scale.grades)}
        names = (grade_for(scale, "any", area) or "" for area in distinct.tolist())
        grades[measured] = np.array([places[name] for name in names], int)[inverse]
    return grades


def stated_scale(table: Table, heading: str | None, given: Scale | None) -> Scale | None:
    """That of the table's scale column, else that which the user gave."""
    names = {name_key(text) for text in table.column(heading or "").texts if text}
    if len(names) > 1:
        raise table.error(0, f"the table mixes the scales {', '.join(sorted(names))}. Give each a file of its own.")
    if not names:
        return given
    name = names.pop()
    for scale in (given, VISUAL_SCALE, MOSAIC_SCALE):
        if scale and name_key(scale.name) == name:
            return scale
    if not is_scale_name(name):
        raise table.error(0, f"the scale {name!r} is not known. Give its file with --scale.")
    return load_any_scale(name)


def scale_of_levels(table: Table, levels: Sequence[str]) -> Scale:
    """A column for each grade lists the whole scale."""
    if levels and all(level.endswith("%") for level in levels):
        bounds = {level: 100 if level[0] in ">≥" else float(re.findall(r"[\d.]+", level)[-1]) for level in levels}
        ordered = enumerate(sorted(levels, key=lambda level: (bounds[level], level[0] in ">≥")), 1)
        grades = (Grade(HEALTHY, 0, 0), *(Grade(level, score, bounds[level]) for score, level in ordered))
        return Scale("area classes", "area", grades, "From the table's headings.")
    numbers = sorted({0, *(int(level) for level in levels if level.isdigit())})
    if numbers == [0, 1, 3]:
        raise _no_grade_2(table)
    return VISUAL_SCALE if numbers[-1] in (0, 3) else numbered_scale(numbers)


def scale_of_cells(table: Table, headings: Sequence[str]) -> Scale:
    """The top of a scale decides the index and cannot be told from the grades in use, so past 3 it is asked for.

    So is the scale of a long table in which no leaf is healthy, unless 1 means healthy.
    """
    texts = (text for heading in headings for text in table.column(heading).texts)
    used = {number for number in map(grade_number, texts) if number is not None}
    top, cells = max(used, default=0), (text for column in table.columns.values() for text in column.texts)
    may_start_at_1 = (
        min(used, default=0) == 1
        and len(table.lines) >= 20
        and not any(text != "0" and presence(text) is False for text in cells)
    )
    if top <= 3 and not may_start_at_1:
        threes = (table.column(heading).where(lambda text: grade_number(text) == 3).sum() for heading in headings)
        if used - {0} == {1, 3} and sum(threes) >= FEWEST_THREES:
            raise _no_grade_2(table)
        return VISUAL_SCALE
    if top == 9 and len(used) > 3 and used <= set(ODD_GRADES):
        return numbered_scale(ODD_GRADES)
    choices = ["0/1/3/5/7/9"] * (used <= set(ODD_GRADES))
    choices += [f"0-{end}" for end in (3, 4, 5, 6, 7, 9, 10) if end >= top][:3] + [
        f"1-{end}" for end in (5, 9) if 0 not in used and end >= top
    ]
    examples = [f"{number:g}" for number in sorted(used)]
    names = some(map(repr, headings))
    text = message("questions.scale", table=table.name, names=names, low=f"{min(used):g}", high=f"{top:g}")
    raise UnansweredError(Question("scale", text, "scale", choices or ["horsfall-barratt"], examples=examples[:12]))


def grade_number(text: str) -> float | None:
    key = with_digits(name_key(text))
    if (bare := key.removesuffix("级").strip()) in ROMAN:
        return ROMAN.index(bare) + 1
    return read_number(found[1]) if (found := GRADE_NUMBER.fullmatch(key)) else None


def _no_grade_2(table: Table) -> UnansweredError:
    asked = message("questions.no_grade_2", table=table.name)
    return UnansweredError(Question("scale", asked, "scale", ["0/1/3/5/7/9", "0-3"]))
