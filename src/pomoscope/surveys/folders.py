"""What the names of a photo's folders say about its block, tree and date."""

import datetime
import re
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from typing import NamedTuple

from pomoscope.errors import PomoscopeError
from pomoscope.storage.tables import tidy
from pomoscope.surveys.dates import DateOrder, DateReader, find_date, readings

ROLES = ("block", "treatment", "tree", "date")
TREE = re.compile(r"(tree|树)[ _-]*\d.*|\d{1,3}-\d{1,3}", re.IGNORECASE)
# Folders that cameras and people make without meaning a place.
NO_PLACE = re.compile(
    r"dcim|[1-9]\d\d[a-z_]\w{4}|camera( roll)?|photos?|images?|pictures|videos?|jpe?g|raw|uploads?|downloads|desktop"
    r"|leaves|fruits?|(visit|survey|walk|day|week)[ _-]*\d*|20\d\d|\w:|\.*",
    re.IGNORECASE,
)


class Named(NamedTuple):
    block: str = ""
    treatment: str = ""
    tree: str = ""
    date: str = ""


class FolderNames:
    """Reads folders by `pattern`, such as block/tree/date. Without one, a date can stand at any level, and of the
    other folders the inner one is the tree and the outer the block; a single one is the block.

    `all_folders` is called only if a date needs the others to tell whether its day or month comes first.
    """

    def __init__(self, pattern: str | None, order: DateOrder | None, all_folders: Callable[[], Iterable[str]]) -> None:
        self._roles = _levels(pattern.casefold()) if pattern else None
        if self._roles and not set(self._roles) <= {*ROLES, "_"}:
            raise PomoscopeError(
                f"--folders {pattern}: name each level as {', '.join(ROLES)} or _ (ignored), like block/tree/date."
            )
        self._order, self._all_folders = order, all_folders
        self.read = lru_cache(maxsize=256)(self._read)
        self.date = lru_cache(maxsize=256)(self._date)

    def _read(self, folder: str) -> Named:
        if self._roles is None:
            return guess_names(folder)
        levels = _levels(folder)
        if len(levels) < len(self._roles):
            raise PomoscopeError(
                f"{folder or 'The top folder'}: its photos lie {len(levels)} folders deep, but --folders names "
                f"{len(self._roles)}. Move them, or change the pattern."
            )
        return Named(
            **{role: name for role, name in zip(self._roles, levels[-len(self._roles) :], strict=True) if role != "_"}
        )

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
            raise PomoscopeError(f"The folder {text!r} {error}") from None

    @cached_property
    def _reader(self) -> DateReader:
        return DateReader((self.read(folder).date for folder in self._all_folders()), self._order)


def _levels(folder: str) -> list[str]:
    return [tidy(level) for level in re.split(r"[/\\]", folder) if level.strip()]


@lru_cache(maxsize=256)
def guess_names(folder: str) -> Named:
    date, beside_date, names = "", "", []
    for level in re.sub(r"\b(20\d\d)/([01]\d)/([0-3]\d)\b", r"\1-\2-\3", "/".join(_levels(folder))).split("/"):
        if found := find_date(level):
            date, beside_date = found[0], (level[: found.start()] + level[found.end() :]).strip(" _-.,()")
        elif not NO_PLACE.fullmatch(level):
            names.append(level)
    tree_at = next((at for at, name in enumerate(names) if TREE.fullmatch(name)), None)
    if len(names) > 1 and not tree_at and (tree_at is None or TREE.fullmatch(names[-1])):
        tree_at = len(names) - 1
    block = "/".join(names[:tree_at]) or ("" if NO_PLACE.fullmatch(beside_date) else beside_date)
    return Named(block=block, tree="" if tree_at is None else names[tree_at], date=date)
