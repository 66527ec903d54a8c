"""What one column tells by itself, before the other columns of its table are known."""

import re

import numpy as np
from msgspec.structs import replace

from pomoscope.storage.tables import Column
from pomoscope.surveys.tables.headings import DERIVED, Heading, read_heading
from pomoscope.surveys.tables.words import GRADE_WORDS, diseases_in


def is_derived(name: str) -> bool:
    clues = read_heading(name).clues
    return bool(DERIVED.search(words_of(name))) or ({"percent", "plural"} <= clues and "area" not in clues)


def words_of(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).casefold()


def role_by_words(said: Heading) -> str | None:
    """What the words alone say, or `?` where the cells must tell."""
    clues, counted = said.clues, bool(said.clues & {"count", "plural"})
    if "area" in clues and (clues - {"area"} or not said.organ) and "assessed" not in clues:  # not `leaf area`
        return "area_pct"
    if "percent" in clues:
        return None if said.level and not said.organ else "area_pct" if "lesions" in clues else "?"
    if said.level:
        if said.level.isdigit() and said.organ and not counted:  # the number of a leaf
            return "grade" if "grade" in clues else "?"
        return "count" if counted or "grade" in clues or not said.level.isdigit() else "?"
    for clue in ("grade", "lesions", "diseased", "assessed"):
        if clue in clues:
            return clue
    if counted:
        return "count"
    return "?" if "severity" in clues or said.disease or said.date else None


def with_detail(said: Heading, detail: str) -> Heading:
    """The answers `grade:canker` and `count:2` name the disease or the grade as well."""
    said = replace(said)
    for word in filter(None, detail.split(":")):
        if word.isdigit() or word in GRADE_WORDS:
            said.level = GRADE_WORDS.get(word, word)
        else:
            said.disease = next(iter(diseases_in(word)), None)
    return said


def is_numbering(name: str, column: Column) -> bool:
    """1, 2, 3, perhaps starting again for each tree, or any whole numbers under no heading that never repeat."""
    if not all(text.isdecimal() and len(text) < 16 for text in column.texts):
        return False
    numbers = np.array(column.texts, np.int64)[column.codes]
    if re.fullmatch(r"column 1|#|no\.?|nr\.?", name, re.IGNORECASE) and (np.diff(numbers) > 0).all():
        return True
    if name == "column 1":
        return len(column.texts) == len(numbers)
    steps = np.diff(numbers) == 1
    return len(numbers) >= 10 and bool((steps | (numbers[1:] == 1)).all() and steps.mean() > 0.7)
