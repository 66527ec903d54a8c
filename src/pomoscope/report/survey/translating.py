"""A survey's tables in a language. In English, which the CSV files use, all names stay as they are stored."""

from collections.abc import Iterable, Sequence
from functools import cache

from pomoscope.phrases.voice import Message, Voice

Rows = Iterable[Sequence[object]]

NAMING = ("disease", "second_disease", "organ", "grade", "second_grade", "status", "audit", "measure", "method")
CODED = ("verdict", "over", "design", "replicates", "area_from", "cluster")


def heading(name: str, say: Voice) -> str:
    stem, _, end = name.rpartition("_")
    if say.language == "en" or say.has("columns", name):
        return name if say.language == "en" else say(f"columns.{name}")
    if end in ("low", "high") and (known := next((n for n in (stem, f"{stem}_pct") if say.has("columns", n)), None)):
        return say("columns.lower_limit" if end == "low" else "columns.upper_limit", name=heading(known, say))
    return say("columns.grade_count", grade=name[2:]) if name.startswith("n_") else name


def cells(sheet: str, header: Sequence[str], rows: Rows, say: Voice) -> Rows:
    @cache
    def word(name: str) -> str:
        section = next((each for each in ("cells", "measure_words") if say.has(each, name)), None)
        return say(f"{section}.{name}") if section else say.term(name) if say.knows(name) else name

    worded = () if say.language == "en" else (*NAMING, *CODED, *["source"] * (sheet == "anova"))
    places = [at for at, name in enumerate(header) if name in (*worded, "reason")]

    def translated(row: Sequence[object]) -> list[object]:
        row = list(row)
        for at in places:
            if cell := row[at]:
                row[at] = say(cell) if isinstance(cell, Message) else word(str(cell))
        return row

    return map(translated, rows) if places else rows
