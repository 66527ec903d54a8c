"""Giving each photo its block, tree, date and position from all that is known about it."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TypeVar

from pomoscope.phrases.voice import Message, message
from pomoscope.records import Result
from pomoscope.results.reading import read_lines
from pomoscope.surveys.dates import DateOrder, find_date
from pomoscope.surveys.folder_doubts import FolderDoubts
from pomoscope.surveys.folders import SHORT_TREE, FolderNames, Named, without_day
from pomoscope.surveys.names import WHOLE_ORCHARD, name_key
from pomoscope.surveys.notes import note
from pomoscope.surveys.outlines import Outlines
from pomoscope.surveys.photo_list import Listed, PhotoList
from pomoscope.surveys.visits import SurveyedPhoto

UNLISTED = Listed()

T = TypeVar("T")


class Placer:
    """What a person wrote down comes before what a device recorded: the photo list, then folder names, then EXIF.

    `names` gives a result folder a name that stands in for that of the folder which `detect` was given. Without
    `must_date`, a folder's ambiguous date takes either reading, which is enough to tell visits apart. The level of
    folders at which one has the name of the `control` holds the treatments.
    """

    def __init__(
        self,
        results: Sequence[Path],
        *,
        photo_list: PhotoList | None = None,
        outlines: Outlines | None = None,
        pattern: str | None = None,
        date_order: DateOrder | None = None,
        names: Mapping[Path, str] | None = None,
        control: str | None = None,
        must_date: bool = True,
    ) -> None:
        self.photo_list, self.outlines, self._pattern = photo_list, outlines, pattern
        self.origins: dict[str, Counter[str]] = defaultdict(Counter)  # for the block, tree and date
        self.unlisted = self.swapped = 0
        self._results, self._names = results, {folder.resolve(): name for folder, name in (names or {}).items()}
        self._name: str | None = None
        self._control = None if pattern or not control else name_key(control)
        self._folders = FolderNames(pattern, date_order, self._all_folders, must_date)
        self._doubts = FolderDoubts()

    def begin(self, folder: Path) -> None:
        """Before the photos of each result folder."""
        self._name = self._names.get(folder.resolve())

    def place(self, result: Result, results: str) -> tuple[SurveyedPhoto, Listed]:
        photo = SurveyedPhoto(results=results, source=result.source, frame=result.frame)
        listed = self.photo_list.find(result) if self.photo_list else None
        self.unlisted += bool(self.photo_list and not listed)
        listed = listed or UNLISTED
        named = self._folders.read(inner := self._folder(result))
        given = named if self._pattern else self._folders.read(self._given_folder(result))
        outer, taken = given.block if self._pattern else given.tree or given.block, result.day
        if self._control and not (listed.block or listed.treatment):
            named, outer = self._with_treatment(named, outer)

        photo.lat, photo.lon = _position(listed.lat, listed.lon) or _position(result.lat, result.lon) or (None, None)
        photo.date = self._first("date", list=listed.date) or self._first(
            "date",
            folders=self._folders.date(named.date, taken),
            exif=taken,
            given=None if taken or named.date else self._folders.date(given.date, None),
        )
        photo.treatment = listed.treatment or named.treatment or None
        tree, folder = named.tree, named.block
        if self.outlines and not listed.block:
            if not self.outlines.named(folder) and self.outlines.named(tree):  # the outer folder was the orchard
                tree, folder = "", tree
            elif SHORT_TREE.fullmatch(folder) and not (tree or self.outlines.named(folder)):
                tree, folder = folder, ""
            block = self._by_outline(photo, self.outlines, folder or outer)
        else:
            block = self._first("block", list=listed.block, folders=folder, given=outer)
            if not (self._pattern or listed.block):
                self._doubts.watch(outer, inner, named, photo.date, is_label=self._name is not None)
        photo.tree = self._first("tree", list=listed.tree, folders=tree)
        photo.block = block or (WHOLE_ORCHARD if photo.status == "used" else None)
        if self.outlines and not photo.treatment:
            photo.treatment = self.outlines.treatment(photo.block or "", photo.lat, photo.lon)
        return photo, listed

    def set_aside(self, result: Result) -> None:
        """A file that could not be read needs no place, but its row in the photo list is no mistake."""
        if self.photo_list:
            self.photo_list.find(result)

    def finish(self) -> list[Message]:
        """Once all photos were placed: ask about a layout that is ambiguous, or else return the notes."""
        self._doubts.ask()
        notes = self.photo_list.notes() if self.photo_list else []
        if self.unlisted:
            notes.append(note("unlisted", n=self.unlisted))
        if self.swapped:
            notes.append(note("swapped", n=self.swapped))
        return notes

    def _with_treatment(self, named: Named, outer: str) -> tuple[Named, str]:
        levels = [outer, *named.block.split("/")]
        if (at := self._treatment_level) is None or len(levels) < max(-at, 2) or not (levels[at] and named.block):
            return named, outer
        treatment = levels.pop(at)
        is_given = len(levels) < -at  # the treatment's folder was given to `detect` itself
        block = "/".join(levels if is_given else levels[1:])
        return named._replace(block=block, treatment=treatment), "" if is_given else outer

    @cached_property
    def _treatment_level(self) -> int | None:
        """Counted from the innermost level of a block's name. A control that is a whole block's name stays a block."""
        lines = (line for folder in self._results for line in read_lines(folder) if line.status == "ok")
        for inner, given in dict.fromkeys((self._folder(line), "/".join(line.outer_folders[-1:])) for line in lines):
            block = self._folders.read(inner).block
            levels = [name_key(level) for level in block.split("/")]
            levels = levels if self._control in levels else [name_key(given), *levels]
            if block and len(levels) > 1 and self._control in levels:
                return levels.index(self._control) - len(levels)
        return None

    def _by_outline(self, photo: SurveyedPhoto, outlines: Outlines, folder: str) -> str | None:
        # A phone's position is metres off, so a folder that names an outline is trusted over it.
        for name in (folder, *reversed(folder.split("/"))):
            if outlines.named(name):
                return self._first("block", folders=outlines.named(name)[0].block)
        if photo.lat is None or photo.lon is None:
            photo.reason = message("reasons.no_position")
        elif around := outlines.around(photo.lat, photo.lon):
            return self._first("block", outlines=around[0].block)
        else:
            self.swapped += bool(outlines.around(photo.lon, photo.lat))
        photo.status = "outside every block"
        return None

    def _first(self, what: str, **candidates: T | None) -> T | None:
        for origin, value in candidates.items():
            if value:
                self.origins[what]["folders" if origin == "given" else origin] += 1
                return value
        return None

    def _all_folders(self) -> set[tuple[str, str]]:
        lines = (line for folder in self._results for line in read_lines(folder))
        return {
            (folder, (line.taken_at or "")[:4])
            for line in lines
            if line.status == "ok"
            for folder in [self._folder(line)] + [self._given_folder(line)] * (not self._pattern)
        }

    def _folder(self, result: Result) -> str:
        inner = _inner_folder(result)
        if self._pattern:  # which may reach above the folder that `detect` was given
            return "/".join([*self._outer_levels(result), inner])
        shorter = without_day(inner, result.day)
        return shorter if shorter != inner and self._folders_name_days else inner

    @cached_property
    def _folders_name_days(self) -> bool:
        """Tree 6-25 may happen to be photographed on 25 June, but most photos' folders do not agree so by chance."""
        lines = (line for folder in self._results for line in read_lines(folder) if line.status == "ok" and line.day)
        agree = Counter(without_day(_inner_folder(line), line.day) != _inner_folder(line) for line in lines)
        return agree[True] > 2 * agree[False]

    def _given_folder(self, result: Result) -> str:
        """The folder that `detect` was given, after its parent if either is a date: the last resort for a name."""
        levels = self._outer_levels(result)[-2:]
        return "/".join(levels if _has_date(*levels) else levels[-1:])

    def _outer_levels(self, result: Result) -> list[str]:
        levels = result.outer_folders
        return levels if self._name is None else [*levels[:-1], self._name]


def _inner_folder(result: Result) -> str:
    return "" if "://" in result.source else posixpath.dirname(result.source)


@lru_cache(maxsize=256)
def _has_date(*levels: str) -> bool:
    return any(map(find_date, levels))


def _position(lat: float | None, lon: float | None) -> tuple[float, float] | None:
    """Devices without a fix write 0, 0 or NaN."""
    if lat is not None and lon is not None and abs(lat) <= 90 and abs(lon) <= 180 and (lat or lon):
        return lat, lon
    return None
