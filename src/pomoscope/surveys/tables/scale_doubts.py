"""Signs that a table's grades are on a longer scale than its numbers reach. The top of a scale decides the index."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pomoscope.inference.scales import scale_in
from pomoscope.phrases.voice import message
from pomoscope.records import Scale
from pomoscope.surveys.questions import Question, UnansweredError
from pomoscope.surveys.tables.finding import FoundTable

WRITTEN = re.compile(r"(?<![a-z\d.-])[01](?: ?(?:[-–—~至]|to) ?\d\d?|(?:级?[-,/、] ?\d\d?){3,})(?![\d-]|\.\d| ?%)")
SCALE_WORD = re.compile(r"scale|grade|rat(ed|ing)|score|severity|级")
KEY_ENTRY = re.compile(r"(?:^|(?<=[\s,;:(。]))(\d\d?) ?(?:级|=|: )|^(\d\d?) (?=\S)", re.MULTILINE)
LAST_TEXTS = 20  # of a column, among which is any note under the table


class Sign(NamedTuple):
    where: str
    scale: Scale


class Graded(NamedTuple):
    """Some of a table's grades."""

    table: str
    diseases: frozenset[str]
    scale: Scale
    is_assumed: bool  # taken from the numbers in use, as neither the user nor a heading gave it


def signs_in(found: FoundTable) -> list[Sign]:
    """Scales that its name, title, headings or notes speak of. Notes must not be dropped yet."""
    columns = found.table.columns if found.table else {}
    cells = (text for column in columns.values() for text in column.texts[-LAST_TEXTS:])
    notes = [text for text in cells if " " in text or "级" in text[:-1]]
    texts = [found.path.stem, found.sheet or "", *found.title, *columns, *notes]
    scales = [*_written(texts), _key(found.title), _key(text for text in notes if re.search("[=:]", text))]
    return [Sign(found.name, scale) for scale in scales if scale]


def _written(texts: Iterable[str]) -> Iterator[Scale | None]:
    """Like `0-5`. A range from 1 may as well be of trees or rows, so it needs a word such as `grade`."""
    for text in map(str.casefold, texts):
        for found in WRITTEN.finditer(text):
            if found[0].startswith("0") or SCALE_WORD.search(text):
                yield scale_in("-".join(re.findall(r"\d+", found[0])))


def _key(lines: Iterable[str]) -> Scale | None:
    """Like `0 = none, 1 = a trace, ...`, or a row for each grade."""
    numbers = [inside or first for inside, first in KEY_ENTRY.findall("\n".join(lines))]
    return scale_in("/".join(numbers)) if len(numbers) > 3 and numbers[0] == "0" else None


def ask_about_signs(part: Graded, signs: Iterable[Sign]) -> None:
    longer = (sign for sign in signs if sign.scale.grades[-1].score > part.scale.grades[-1].score)
    if part.is_assumed and (sign := next(longer, None)):
        own = part.scale.name if scale_in(part.scale.name) else "0-3"
        asked = message("questions.longer_scale", table=part.table, own=own, where=sign.where, scale=sign.scale.name)
        raise UnansweredError(Question("scale", asked, "scale", [sign.scale.name, own]))


def ask_about_other_tables(graded: Sequence[Graded]) -> None:
    """Early in a season, a disease has not reached the grades that a later table shows."""
    numbered = {(part.diseases, part.scale): part for part in graded if scale_in(part.scale.name)}.values()
    for part in graded:
        ask_about_signs(part, (Sign(each.table, each.scale) for each in numbered if each.diseases & part.diseases))
