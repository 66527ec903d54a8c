"""Telling which result each file already has: by its place and contents, wherever it has been moved."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from pomoscope.errors import PomoscopeError
from pomoscope.media.photos import photo_date
from pomoscope.results.reading import read_lines
from pomoscope.results.sources import Input, fingerprint_of, printable, stamp_of


class Known(Struct):
    """What a folder of results holds about one source."""

    name: str
    identity: str
    path: str | None  # None for a camera
    taken_at: str | None
    is_video: bool = False
    fingerprint: str | None = None  # None if it only ever failed
    stamp: str | None = None  # set once the source is finished
    frames: int = 0
    failed: bool = False

    def is_in(self, file: str | None) -> bool:
        """Whether that file has the contents that were analysed."""
        if not (file and self.fingerprint):
            return False
        return (self.stamp is not None and self.stamp == stamp_of(Path(file))) or _fingerprint(file) == self.fingerprint


class Recognised(Struct):
    """By each input's file. An input in neither is new."""

    same: dict[str, Known] = {}
    replaced: dict[str, Known] = {}  # the file is an edit of that one, or another try after an error


def read_known(folder: Path) -> dict[str, Known]:
    known: dict[str, Known] = {}
    for line in read_lines(folder):
        if not (entry := known.get(line.source)):
            entry = known[line.source] = Known(line.source, line.identity, line.path, line.taken_at)
        if line.status == "error":
            entry.failed = True
        else:
            entry.fingerprint, entry.stamp, entry.is_video = line.fingerprint, line.stamp, line.frame is not None
            entry.frames += entry.is_video
    return known


def recognise(inputs: list[Input], known: Iterable[Known]) -> Recognised:
    """No result goes to two files. Only files that were touched, or have the size of a result's, are read."""
    at_path: dict[str | None, list[Known]] = defaultdict(list)
    for each in known:
        at_path[each.path].insert(0, each)  # latest first; a reused card has several at one path
    at_path.pop(None, None)
    found = Recognised()
    for item in inputs:
        if entry := _in_place(item.file, here := at_path.get(printable(item.file), [])):
            found.same[item.file] = entry
            here.remove(entry)
    waiting = [item for item in inputs if item.file not in found.same]
    for item, entry in _moved(waiting, [entry for here in at_path.values() for entry in here if entry.fingerprint]):
        found.same[item.file] = entry
        at_path[entry.path].remove(entry)
    for item in waiting:
        if item.file not in found.same and (entry := _edited(item, at_path.get(printable(item.file), []))):
            found.replaced[item.file] = entry
    return found


def _in_place(file: str, entries: list[Known]) -> Known | None:
    if not (entries := [entry for entry in entries if entry.fingerprint]):
        return None
    stamp = stamp_of(Path(file))
    if untouched := next((entry for entry in entries if stamp and entry.stamp == stamp), None):
        return untouched
    if (fingerprint := _fingerprint(file)) is None:  # a card that is out of its slot must not cost finished results
        return entries[0] if entries[0].stamp else None
    return next((entry for entry in entries if entry.fingerprint == fingerprint), None)


def _moved(inputs: list[Input], entries: list[Known]) -> Iterable[tuple[Input, Known]]:
    """A file takes the result of one that is gone, or of its namesake in the folder that it was copied from."""
    sizes = {_size(entry.stamp) for entry in entries}
    likely = (item for item in inputs if _size(stamp_of(Path(item.file))) in sizes or (None in sizes and item.is_video))
    waiting = [(item, _fingerprint(item.file)) for item in likely] if entries else []
    contents = {fingerprint for _, fingerprint in waiting}
    free = {entry.name: entry for entry in entries if entry.fingerprint in contents}
    # Among copies of one photo, each takes the result whose name is most like its own.
    for likeness in (str, posixpath.basename, lambda _: ""):
        alike: dict[tuple[str | None, str], list[Known]] = defaultdict(list)
        for entry in reversed(free.values()):
            if likeness is str or not entry.is_in(entry.path):
                alike[entry.fingerprint, likeness(entry.name)].append(entry)
        unmatched = []
        for item, fingerprint in waiting:
            if copies := alike.get((fingerprint, likeness(item.name))):
                yield item, free.pop(copies.pop().name)
            else:
                unmatched.append((item, fingerprint))
        waiting = unmatched


def _edited(item: Input, entries: list[Known]) -> Known | None:
    """A file that was taken at another time is another photo, as when a camera's card is used again."""
    if not entries or not entries[0].fingerprint:
        return entries[0] if entries else None
    try:
        taken_at = _taken_at(item)
    except PomoscopeError:  # perhaps half copied, which is no reason to drop an earlier visit
        return None if entries[0].taken_at else entries[0]
    same_time = next((entry for entry in entries if entry.taken_at == taken_at), None)
    return same_time or (None if taken_at and entries[0].taken_at else entries[0])


def _taken_at(item: Input) -> str | None:
    if not item.is_video:
        return photo_date(Path(item.file))
    from pomoscope.media.video import Video

    with Video(Path(item.file)) as video:
        return video.started.isoformat(timespec="milliseconds") if video.started else None


def _fingerprint(file: str) -> str | None:
    try:
        return fingerprint_of(Path(file))
    except PomoscopeError:
        return None


def _size(stamp: str | None) -> str | None:
    return stamp and stamp.partition(":")[0]


def was_deleted(path: str) -> bool:
    """As against lying on a drive that is not plugged in."""
    return os.path.isdir(Path(path).parent) and not os.path.lexists(path)  # noqa: PTH112
