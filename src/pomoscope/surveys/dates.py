"""Dates as people write them. Whether the day or the month comes first is never guessed.

Not read with dateutil, which fills in missing parts, overrides the order that it is given and reads no Chinese dates.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import date, timedelta
from typing import Literal

from pomoscope.errors import PomoscopeError
from pomoscope.phrases.voice import message
from pomoscope.surveys.questions import Question, UnansweredError

DateOrder = Literal["dmy", "mdy"]

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH = rf"(?P<name>{'|'.join(MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
FORMS = [
    re.compile(rf"(?<!\d){form}(?!\d)", re.IGNORECASE | re.ASCII)
    for form in (
        r"(?P<year>(?:19|20)\d\d)[-./_ 年] ?(?P<month>\d\d?)[-./_ 月] ?(?P<day>\d\d?)日?",
        r"(?P<year>(?:19|20)\d\d)(?P<month>[01]\d)(?P<day>[0-3]\d)",
        r"(?P<first>\d\d?)[-./_] ?(?P<second>\d\d?)[-./_] ?(?P<year>(?:19|20)\d\d)",
        rf"(?P<day>\d\d?)(?:st|nd|rd|th)?[-./ ]{{0,2}}{MONTH}[-./, ]{{0,2}}(?P<year>(?:19|20)?\d\d)",
        rf"{MONTH}[-. ]{{0,2}}(?P<day>\d\d?)(?:st|nd|rd|th)?[-, ]{{1,2}}(?P<year>(?:19|20)\d\d)",
    )
]
# Only in a table's date column: in a folder's name, 3-12-10 is more likely a tree.
SHORT_YEAR = re.compile(r"(?P<first>\d\d?)[./](?P<second>\d\d?)[./](?P<year>\d\d)(?!\d)")
YEAR_AT_EITHER_END = re.compile(r"[23]\d[./](0?\d|1[012])[./][0-3]\d(?!\d)")
SERIAL = re.compile(r"([3-6]\d{4})([.,]\d+)?")  # days since the spreadsheets' epoch


class UnclearOrderError(ValueError):
    """A date that only the user can read."""


@contextmanager
def asking_for_order() -> Iterator[None]:
    """Turn an error that an unclear date caused into a question."""
    try:
        yield
    except PomoscopeError as error:
        if not isinstance(error.__cause__, UnclearOrderError):
            raise
        raise UnansweredError(
            Question("date_order", message("questions.date_order", error=str(error)), "date_order", ["dmy", "mdy"])
        ) from error


def find_date(text: str) -> re.Match[str] | None:
    """Where a date stands in a longer text, such as a folder's name."""
    return next((found for form in FORMS if (found := form.search(text)) and readings(found)), None)


def dates_in(text: str) -> list[str]:
    """The different dates in a title, as they are written."""
    dates: list[str] = []
    while (found := find_date(text)) and len(dates) < 10:
        dates.append(found[0])
        text = text.replace(found[0], ";")
    return dates


def readings(found: re.Match[str]) -> dict[DateOrder, date]:
    """The real dates that the text can mean, by the order that gives them."""
    parts = found.groupdict()
    year = int(parts["year"]) + (2000 if len(parts["year"]) == 2 else 0)
    month = MONTHS.index(parts["name"].casefold()) + 1 if "name" in parts else parts.get("month")
    orders: dict[DateOrder, tuple[str, str]] = {"dmy": ("first", "second"), "mdy": ("second", "first")}
    dates = {}
    for order, (day_at, month_at) in orders.items():
        with suppress(ValueError):
            dates[order] = date(year, int(month or parts[month_at]), int(parts.get("day") or parts[day_at]))
    return dates


class DateReader:
    """Reads the dates of one column or set of folders, where one date such as 25.06.2026 settles the order of all."""

    def __init__(self, texts: Iterable[str], order: DateOrder | None = None) -> None:
        texts = set(texts) - {""}
        forced = {next(iter(dates)) for dates in map(self._readings, texts) if len(dates) == 1}
        self.order = order or (forced.pop() if len(forced) == 1 else None)
        self.mixed = len(forced) > 1 and not order
        self.year_unclear = not order and all(map(YEAR_AT_EITHER_END.match, texts))

    def __call__(self, text: str) -> date | None:
        if not text:
            return None
        if not (dates := self._readings(text)):
            raise ValueError(message("faults.no_date"))
        if self.year_unclear:
            raise UnclearOrderError("could have its year first or last. Say which order, or write it like 2026-06-25.")
        if len(dates) == 2 and dates["dmy"] == dates["mdy"]:
            return dates["dmy"]
        if self.order in dates:
            return dates[self.order]
        if self.order or self.mixed:
            raise ValueError(message("faults.date_order"))
        raise UnclearOrderError(f"is ambiguous: day first it is {dates['dmy']}, month first {dates['mdy']}.")

    @staticmethod
    def _readings(text: str) -> dict[DateOrder, date]:
        if serial := SERIAL.fullmatch(text):
            day = date(1899, 12, 30) + timedelta(int(serial[1]))
            return {"dmy": day, "mdy": day}
        found = find_date(text) or SHORT_YEAR.match(text)
        return readings(found) if found else {}
