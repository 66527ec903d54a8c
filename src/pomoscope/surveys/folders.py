"""What the names of a photo's folders say about its block, tree and date.

A folder is passed over only where its name cannot be a place, so two places never merge by a guess.
"""

import datetime
import re
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from typing import NamedTuple

from pomoscope.errors import PomoscopeError
from pomoscope.phrases.voice import cause_of, message
from pomoscope.storage.tables import tidy
from pomoscope.surveys.dates import MONTH, DateOrder, DateReader, find_date, readings
from pomoscope.surveys.names import name_key

ROLES = ("block", "treatment", "tree", "date")
SAME_ROLE = {"rep": "block", "replicate": "block"}
TREE = re.compile(
    r"(tree|plant|树|株)[ _-]*\d.*|\d{1,3}-\d{1,3}|第?[\d一二三四五六七八九十]+号?(树|株|棵树?)"
    r"|r(ow)?[ _-]*\d+[ _-]*t(ree)?[ _-]*\d+",
    re.IGNORECASE,
)
SHORT_TREE = re.compile(r"t[ _-]?\d{1,3}", re.IGNORECASE)  # or a treatment
NUMBER = re.compile(r"(no\.? ?|#)?\d{1,3}[a-z]?", re.IGNORECASE)  # of a tree or a block
PART_OF_BLOCK = re.compile(
    r"(block|plot|rep(licate)?|row|小区|区组|重复|地块)[ _-]*(\d.*|[ivx]+|[a-z])|[ivx]{1,4}", re.IGNORECASE
)
YEAR = re.compile(r"(19|20)\d\d")
VISIT = re.compile(
    r"(visit|survey|walk|day|week|round|card|batch)[ _-]*\d*|第.次(调查)?|\d\d?月(\d\d?日)?"
    rf"|(\d\d?[ _-]*)?{MONTH}[ _-]*\d*",
    re.IGNORECASE,
)
# Folders that cameras and people make without meaning a place.
NO_PLACE = re.compile(
    r"dcim|[1-9]\d\d(apple|canon|nikon|_pana|msdcf|gopro|media|olymp|_fuji|andro|ricoh|pentx|leica|eos\w\w|n[cdz]\w*\d)"
    r"|camera( roll)?|photos?|images?|pictures|videos?|jpe?g|raw|uploads?|downloads|desktop|data|照片|图片"
    r"|lea(f|ves)|fruits?|\w:|\.*",
    re.IGNORECASE,
)
UNDER_DCIM = re.compile(r"[1-9]\d\d\w{5}")


class Named(NamedTuple):
    block: str = ""
    treatment: str = ""
    tree: str = ""
    date: str = ""
    visit: str = ""  # a folder such as `week 2`, which tells visits apart but dates none
    beside_date: str = ""  # words in the date's folder that were not taken for the block
    other_readings: tuple[str, ...] = ()  # patterns, where the layout is ambiguous


class FolderNames:
    """Reads folders by `pattern`, such as block/tree/date, or else by what their names look like.

    `all_folders` gives every folder with a photo's date. It is called only if one folder needs the others: to tell
    whether a date's day or month comes first, or whether a year is a season or a block.
    """

    def __init__(
        self,
        pattern: str | None,
        order: DateOrder | None,
        all_folders: Callable[[], Iterable[tuple[str, str]]],
        must_date: bool = True,
    ) -> None:
        self._roles = [SAME_ROLE.get(role, role) for role in levels_of(pattern.casefold())] if pattern else None
        if self._roles and not set(self._roles) <= {*ROLES, "_"}:
            raise PomoscopeError(message("faults.pattern", pattern=pattern, roles=list(ROLES)))
        self._order, self._all_folders = order, lru_cache(all_folders)
        self._must_date = must_date
        self.read = lru_cache(maxsize=256)(self._read)
        self.date = lru_cache(maxsize=256)(self._date)

    def _read(self, folder: str) -> Named:
        levels = levels_of(folder)
        if self._roles is None:
            return _guess(levels, any(map(YEAR.fullmatch, levels)) and self._years_are_seasons)
        if len(levels) < len(self._roles):
            raise PomoscopeError(
                message(
                    "faults.shallow",
                    folder=folder or message("faults.top_folder"),
                    n=len(levels),
                    named=len(self._roles),
                )
            )
        names: dict[str, list[str]] = {role: [] for role in (*ROLES, "_")}
        for role, level in zip(self._roles, levels[-len(self._roles) :], strict=True):
            date, rest = split_date(level) if role not in ("date", "_") else ("", level)
            names[role].append(rest or level)
            names["date"] += [date] * bool(date and "date" not in self._roles)
        block, treatment, tree, date = ("/".join(names[role]) for role in ROLES)
        return Named(block, treatment, tree, date)

    def _date(self, text: str, taken: datetime.date | None) -> datetime.date | None:
        found = find_date(text)
        dates = set(readings(found).values()) if found else set()
        if len(dates) == 1:
            return dates.pop()
        if taken in dates and not self._order:  # the camera's clock settles the order
            return taken
        try:
            return self._reader(text) if text else None
        except ValueError as error:
            if not self._must_date:
                return min(dates, default=None)
            raise PomoscopeError(message("faults.folder", name=text, cause=cause_of(error))) from error

    @cached_property
    def _reader(self) -> DateReader:
        return DateReader((self.read(folder).date for folder, _ in self._all_folders()), self._order)

    @cached_property
    def _years_are_seasons(self) -> bool:
        """Blocks are often named for the year of planting. A season's photos were taken in that year."""
        years = [
            (level, _guess(levels, True).date or taken)
            for folder, taken in self._all_folders()
            for levels in [levels_of(folder)]
            for level in filter(YEAR.fullmatch, levels)
        ]
        is_one_year = len({year for year, _ in years}) == 1
        return all(year in date if date else is_one_year for year, date in years)


def levels_of(folder: str) -> list[str]:
    joined = "/".join(tidy(level) for level in re.split(r"[/\\]", folder) if level.strip())
    return re.sub(r"(?<![^/])(20\d\d)/([01]\d)/([0-3]\d)(?![^/])", r"\1-\2-\3", joined).split("/") if joined else []


@lru_cache(maxsize=1024)
def split_date(level: str) -> tuple[str, str]:
    """The date in a folder's name, and the other words."""
    if not (found := find_date(level)):
        return "", level
    after = re.sub(r"^[ T_]\d\d([.:]\d\d){1,2}$", "", level[found.end() :])  # the time of day
    return found[0], (level[: found.start()] + after).strip(" _-.,()")


@lru_cache(maxsize=1024)
def is_place(name: str) -> bool:
    return not (NO_PLACE.fullmatch(name) or VISIT.fullmatch(name))


@lru_cache(maxsize=1024)
def without_day(folder: str, day: datetime.date | None) -> str:
    """Without the levels that spell this day too briefly to be known as a date alone, such as `0625` or `25.6`."""
    if day is None:
        return folder
    spellings = {day.strftime(form) for form in ("%m%d", "%d%m", "%y%m%d", "%d%m%y", "%m%d%y", "%Y%m")}
    numbers = {(day.month, day.day), (day.day, day.month), (day.year, day.month), (day.year % 100, day.month, day.day)}

    def is_day(level: str) -> bool:
        parts = re.split(r"[-._ ]", level)
        return level in spellings or (all(map(str.isdecimal, parts)) and tuple(map(int, parts)) in numbers)

    return "/".join(level for level in folder.split("/") if not is_day(level))


def _guess(levels: list[str], years_are_seasons: bool) -> Named:
    date, visit, beside, names = "", "", "", dict[int, str]()
    for at, level in enumerate(levels):
        found, name = split_date(level)
        date, visit = found or date, name if VISIT.fullmatch(name) else visit
        is_cameras = at and name_key(levels[at - 1]) == "dcim" and UNDER_DCIM.fullmatch(name)
        if is_place(name) and not is_cameras and not (years_are_seasons and YEAR.fullmatch(name)):
            names[at], beside = name, name if found else beside
    if (
        (plain := [name for name in names.values() if name != beside])
        and not _is_inner(beside)
        and not _is_inner(plain[0])
    ):
        names = {at: name for at, name in names.items() if name != beside}  # as in `2026-06-25 after rain/north`
    else:
        beside = ""
    places = list(names)

    def pattern(*roles: str) -> str:
        """`roles` are of the innermost names, and the names outside those join the block."""
        by_level = dict.fromkeys(places, "block") | dict(zip(reversed(places), reversed(roles), strict=False))
        rest = ("date" if find_date(level) else "_" for level in levels)
        said = [by_level.get(at, role) for at, role in enumerate(rest)]
        return "/".join([*roles[: max(len(roles) - len(places), 0)], *said])

    tree_at, others = next((at for at in places if TREE.fullmatch(names[at])), None), tuple[str, ...]()
    last = names[places[-1]] if places else ""
    if len(places) > 1 and (TREE.fullmatch(last) if tree_at == places[0] else tree_at is None):
        if not PART_OF_BLOCK.fullmatch(last):
            tree_at = places[-1]
        if not _is_inner(last):
            others = pattern("tree"), pattern("block"), pattern("_", "block"), pattern("treatment", "block")
            others += (pattern("block", "_"),)  # such as `north/iPhone`
    elif len(places) == 1 and (SHORT_TREE.fullmatch(last) or NUMBER.fullmatch(last)):
        others = pattern("block", "tree"), pattern("block")
    block = "/".join(names[at] for at in places if tree_at is None or at < tree_at)
    return Named(block, "", "" if tree_at is None else names[tree_at], date, visit, beside, others)


@lru_cache(maxsize=1024)
def _is_inner(name: str) -> bool:
    """Whether it looks like a tree or another part of a block."""
    return any(form.fullmatch(name) for form in (TREE, SHORT_TREE, NUMBER, PART_OF_BLOCK))
