"""Messages, which are codes with parameters, and saying them in a language. The page's language.js does the same."""

import datetime
import re
from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from pomoscope.diseases import DISEASES
from pomoscope.phrases import Language
from pomoscope.phrases.catalogue import catalogue

PLACEHOLDER = re.compile(r"\{(\w+)(?::(\w+))?\}")
NAMED = 4


class Message(Struct):
    """`code` is a section and key of the catalogue. Values are texts, numbers, dates, messages, or lists of these."""

    code: str
    values: dict[str, Any] = {}

    def __str__(self) -> str:
        return Voice("en")(self)


def message(code: str, /, **values: object) -> Message:
    return Message(code, values)


def cause_of(error: Exception) -> Message | str:
    """An error that is raised with a message reads as English, and can still be said in another language."""
    return error.args[0] if error.args and isinstance(error.args[0], Message) else str(error)


def some(names: Iterable[object], most: int = NAMED) -> Message:
    """The first few distinct names, and how many more there are."""
    distinct = list({repr(name): name if isinstance(name, Message) else str(name) for name in names}.values())
    if len(distinct) > most:
        return message("format.some_more", names=distinct[:most], n=len(distinct) - most)
    return message("format.verbatim", text=distinct)


def counted(n: int, unit: str) -> Message:
    """Of an organ or another unit, also one that only a user's model knows."""
    return message(f"counted.{unit}" if unit in catalogue("en")["counted"] else "format.counted", n=n, unit=unit)


class Voice:
    """Says things in one language. Templates know it as `say`."""

    def __init__(self, language: Language) -> None:
        self.language, self._sections = language, catalogue(language)

    def __call__(self, code: str | Message, /, **values: object) -> str:
        if isinstance(code, Message):
            return self(code.code, **code.values)
        section, _, key = code.partition(".")
        phrase = self._sections[section][key]
        phrase = phrase if isinstance(phrase, str) else phrase[values["n"] != 1]
        return PLACEHOLDER.sub(lambda found: self._value(values[found[1]], found[2]), phrase)

    def has(self, section: str, key: str) -> bool:
        return key in self._sections[section]

    def knows(self, name: str) -> bool:
        return name in DISEASES or self.has("terms", name)

    def term(self, name: str) -> str:
        """A disease, grade, organ or status, as a heading. A model's or a user's own names stay as they are."""
        if name in DISEASES:
            return DISEASES[name].title[self.language]
        return self(f"terms.{name}") if self.has("terms", name) else name.replace("_", " ")

    def word(self, name: str) -> str:
        """The same within a sentence or a label, where the stored names are good English."""
        return name.replace("_", " ") if self.language == "en" else self.term(name)

    def words(self, names: Iterable[str]) -> str:
        return self.join(map(self.word, names))

    def plural(self, organ: str) -> str:
        return self(f"plurals.{organ}") if self.has("plurals", organ) else self.word(organ)

    def counted(self, n: int, unit: str) -> str:
        return self(counted(n, unit))

    def day(self, date: datetime.date | None, form: str = "day") -> str:
        if date is None:
            return self("format.no_date")
        month = self("format.months").split()[date.month - 1]
        return self(f"format.{form}", day=date.day, month=month, year=str(date.year))

    def join(self, items: Iterable[object], separator: str = "comma") -> str:
        return self(f"format.{separator}").join(self._value(item, None) for item in items)

    def _value(self, value: object, form: str | None) -> str:
        """`form` is a method of this class that takes a name, a number of decimals, or a list's separator."""
        if isinstance(value, Message):
            return self(value)
        if isinstance(value, list):
            return self.join(value, form or "comma")
        if isinstance(value, int | float):
            return f"{value:,g}" if form == "g" else f"{value:,.{form or 0}f}"
        return getattr(self, form)(value) if form else str(value)
