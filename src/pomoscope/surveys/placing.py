"""Giving each photo its block, tree, date and position from all that is known about it."""

import datetime
import posixpath
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from pomoscope.records import Result
from pomoscope.results.reading import read_lines
from pomoscope.surveys.dates import DateOrder, find_date
from pomoscope.surveys.folders import FolderNames
from pomoscope.surveys.outlines import Outlines
from pomoscope.surveys.photo_list import Listed, PhotoList
from pomoscope.surveys.visits import SurveyedPhoto

WHOLE_ORCHARD = "orchard"  # the block of photos that nothing places

T = TypeVar("T")


class Placer:
    """What a person wrote down comes before what a device recorded: the photo list, then folder names, then EXIF."""

    def __init__(
        self,
        results: Sequence[Path],
        *,
        photo_list: PhotoList | None = None,
        outlines: Outlines | None = None,
        pattern: str | None = None,
        date_order: DateOrder | None = None,
    ) -> None:
        self.photo_list, self.outlines, self._pattern = photo_list, outlines, pattern
        self.origins: dict[str, Counter[str]] = defaultdict(Counter)  # for the block, tree and date
        self.unlisted = self.swapped = 0
        self._folders = FolderNames(
            pattern, date_order, lambda: {self._folder(line) for folder in results for line in read_lines(folder)}
        )

    def place(self, result: Result, results: str) -> SurveyedPhoto:
        photo = SurveyedPhoto(results=results, source=result.source, frame=result.frame)
        listed = self.photo_list.find(result) if self.photo_list else None
        self.unlisted += bool(self.photo_list and not listed)
        listed = listed or Listed()
        named = self._folders.read(self._folder(result))
        given = named if self._pattern else self._folders.read(self._given_folder(result))
        taken = _day(result.taken_at)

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
            block = self._by_outline(photo, self.outlines, folder or given.tree or given.block)
        else:
            block = self._first("block", list=listed.block, folders=folder, given=given.tree or given.block)
        photo.tree = self._first("tree", list=listed.tree, folders=tree)
        photo.block = block or (WHOLE_ORCHARD if photo.status == "used" else None)
        if self.outlines and not photo.treatment:
            photo.treatment = self.outlines.treatment(photo.block or "", photo.lat, photo.lon)
        return photo

    def set_aside(self, result: Result) -> None:
        """A file that could not be read needs no place, but its row in the photo list is no mistake."""
        if self.photo_list:
            self.photo_list.find(result)

    def notes(self) -> list[str]:
        """Once all photos were placed."""
        notes = self.photo_list.notes() if self.photo_list else []
        if self.unlisted:
            notes.append(f"{self.unlisted:,} photos are not in the photo list, and were placed without it.")
        if self.swapped:
            notes.append(f"{self.swapped:,} photos would lie in a block if latitude and longitude were swapped.")
        return notes

    def _by_outline(self, photo: SurveyedPhoto, outlines: Outlines, folder: str) -> str | None:
        # A phone's position is metres off, so a folder that names an outline is trusted over it.
        for name in (folder, *reversed(folder.split("/"))):
            if outlines.named(name):
                return self._first("block", folders=outlines.named(name)[0].block)
        if photo.lat is None or photo.lon is None:
            photo.reason = "it has no position, and its folder names no outline"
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

    def _folder(self, result: Result) -> str:
        if self._pattern and result.path:  # a pattern may reach above the folder that `detect` was given
            return posixpath.dirname(result.path.replace("\\", "/"))
        return "" if "://" in result.source else posixpath.dirname(result.source)

    @staticmethod
    def _given_folder(result: Result) -> str:
        """The folder that `detect` was given, after its parent if either is a date: the last resort for a name."""
        path = (result.path or "").replace("\\", "/")
        levels = path.removesuffix(result.source).rstrip("/").split("/") if path.endswith(f"/{result.source}") else []
        return _last_levels(*levels[-2:])


@lru_cache(maxsize=256)
def _last_levels(*levels: str) -> str:
    return "/".join(levels if any(map(find_date, levels)) else levels[-1:])


def _position(lat: float | None, lon: float | None) -> tuple[float, float] | None:
    """Devices without a fix write 0, 0 or NaN."""
    if lat is not None and lon is not None and abs(lat) <= 90 and abs(lon) <= 180 and (lat or lon):
        return lat, lon
    return None


def _day(taken_at: str | None) -> datetime.date | None:
    with suppress(ValueError):
        return datetime.date.fromisoformat((taken_at or "")[:10])
    return None
