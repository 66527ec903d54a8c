"""Writing a folder of results: one run at a time, one model, each photo once, and whole lines only."""

import os
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path

import msgspec
from msgspec import Struct

from pomoscope.errors import PomoscopeError
from pomoscope.records import Result, Run
from pomoscope.results.folder import ResultFolder
from pomoscope.results.reading import read_lines, read_run
from pomoscope.results.sources import Input, fingerprint_of, printable, stamp_of
from pomoscope.storage.disk import owning
from pomoscope.storage.files import replacing, write_json

SYNC_EVERY_S = 2.0  # bounds what a power cut can take; a killed process loses nothing


class _Known(Struct):
    """What the folder holds about one source."""

    name: str
    path: str | None
    fingerprint: str | None = None
    stamp: str | None = None  # set once the source is finished
    frames: int = 0
    failed: bool = False


class Store:
    """An open folder of results; use it in a `with`."""

    def __init__(self, folder: Path, run: Run) -> None:
        self.folder = folder
        self._path = ResultFolder(folder).results
        self._names: set[str] = set()
        self._synced = time.monotonic()
        _check(folder, run)  # before the lock, so that a refused folder is left as it was
        with ExitStack() as opened:
            opened.enter_context(owning(folder, "run"))
            if not _check(folder, run):
                write_json(ResultFolder(folder).run, run)
            self._file = self._path.open("ab", buffering=0)
            self._unlock = opened.pop_all().close

    def __enter__(self) -> "Store":
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError, ValueError):
            os.fsync(self._file.fileno())
        self._file.close()
        self._unlock()

    def resume(self, inputs: list[Input]) -> list[Result]:
        """Name each input for good and mark what is done, and take out the lines of what will be done again.

        Returns the keys of the results that changed files made obsolete.
        """
        known = self._index()
        by_path = {entry.path: entry for entry in known.values()}
        wanted = {printable(item.file) for item in inputs}
        self._names = {name.casefold() for name in known}
        changed: set[str] = set()
        moved: dict[str, _Known] = {}
        for item in inputs:
            file, path = Path(item.file), printable(item.file)
            entry = by_path.get(path)
            same = entry is not None and entry.stamp is not None and entry.stamp == stamp_of(file)
            if not entry and (namesake := known.get(item.name)) and namesake.path not in wanted:
                # The folder was moved or copied, or this is another photo with the same name.
                same = _unchanged(file, namesake, unreadable=False)
                entry = namesake if same or (namesake.path and not namesake.fingerprint) else None
            if not entry:
                item.name = self.new_name(item.name)
                continue
            item.name = entry.name
            if same or _unchanged(file, entry, unreadable=entry.stamp is not None):
                item.frames_done, item.finished = entry.frames, entry.stamp is not None
                stamp = entry.stamp and (stamp_of(file) or entry.stamp)
                if (path, stamp) != (entry.path, entry.stamp):
                    entry.path, entry.stamp, moved[entry.name] = path, stamp, entry
            else:
                changed.add(entry.name)
        # Failures are tried again, and forgotten once the user has removed the file.
        retried = {e.name for e in known.values() if e.failed and e.path and (e.path in wanted or _was_removed(e.path))}
        obsolete = []

        def kept(line: Result) -> bool:
            if line.source in moved:
                line.path, line.stamp = moved[line.source].path, line.stamp and moved[line.source].stamp
            if line.source in changed and line.frame in (None, 0):
                obsolete.append(Result(source=line.source, frame=line.frame))
            return line.source not in changed and not (line.status == "error" and line.source in retried)

        if changed or moved or retried or self._is_torn():
            self._rewrite(kept)
        return obsolete

    def new_name(self, name: str) -> str:
        """`name`, numbered if the folder has it already in any case, as some disks do not tell cases apart."""
        stem, suffix = os.path.splitext(name) if "://" not in name else (name, "")  # noqa: PTH122
        names = (f"{stem} ({number}){suffix}" if number > 1 else name for number in count(1))
        free = next(name for name in names if name.casefold() not in self._names)
        self._names.add(free.casefold())
        return free

    def append(self, result: Result) -> None:
        line = memoryview(msgspec.json.encode(result) + b"\n")
        written = 0
        try:
            while written < len(line):
                written += self._file.write(line[written:])
        finally:
            if 0 < written < len(line):  # the disk is full
                self._file.truncate(self._file.tell() - written)
        if time.monotonic() - self._synced > SYNC_EVERY_S:
            os.fsync(self._file.fileno())
            self._synced = time.monotonic()

    def _index(self) -> dict[str, _Known]:
        known: dict[str, _Known] = {}
        for line in read_lines(self.folder):
            entry = known.setdefault(line.source, _Known(line.source, line.path))
            if line.status == "error":
                entry.failed = True
            else:
                entry.fingerprint, entry.stamp = line.fingerprint, line.stamp
                entry.frames += line.frame is not None
        return known

    def _is_torn(self) -> bool:
        with self._path.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - 1))
            return file.read() not in (b"", b"\n")

    def _rewrite(self, kept: Callable[[Result], bool]) -> None:
        self._file.close()  # Windows cannot replace an open file
        with replacing(self._path) as scratch, scratch.open("wb") as file:
            file.writelines(msgspec.json.encode(line) + b"\n" for line in read_lines(self.folder) if kept(line))
        self._file = self._path.open("ab", buffering=0)


def _check(folder: Path, run: Run) -> bool:
    """Whether the folder holds this run already. Raises if it holds anything that the run would mix with or replace."""
    files = ResultFolder(folder)
    if not files.run.exists():
        for path in (files.results, files.findings, files.report, files.pictures):
            if path.exists():
                raise PomoscopeError(
                    f"{folder}: already holds {path.name}, which is not from a run. Give another --out."
                )
        return False
    before, now = (
        {"model": f"{each.model} ({each.model_checksum[:12]})", "scale": each.scale, **each.settings}
        for each in (read_run(folder), run)
    )
    for key in before | now:
        if before.get(key) != now.get(key):
            if all(line.status == "error" for line in read_lines(folder)):
                return False  # nothing to mix with: the change may be what an error asked for
            old, new = (getattr(each.get(key), "name", each.get(key)) for each in (before, now))
            raise PomoscopeError(
                f"{folder}: holds results made with another {key} ({old}; now {new}). Give another --out."
            )
    return True


def _unchanged(file: Path, entry: _Known, *, unreadable: bool) -> bool:
    try:
        return entry.fingerprint is not None and fingerprint_of(file) == entry.fingerprint
    except (PomoscopeError, OSError):
        return unreadable  # a card that is out of its slot must not cost finished results


def _was_removed(path: str) -> bool:
    return os.path.isdir(Path(path).parent) and not os.path.lexists(path)  # noqa: PTH112
