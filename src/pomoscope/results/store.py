"""Writing a folder of results: one run at a time, one model, each photo once, and whole lines only."""

import os
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import msgspec

from pomoscope.errors import PomoscopeError
from pomoscope.records import Result, Run
from pomoscope.results.folder import ResultFolder
from pomoscope.results.naming import Namer
from pomoscope.results.planning import RunPlan
from pomoscope.results.promises import Promise, open_promises, read_inputs
from pomoscope.results.reading import read_lines, read_run
from pomoscope.results.recognising import Known
from pomoscope.results.sources import printable
from pomoscope.storage.disk import owning
from pomoscope.storage.files import replacing, write_json

SYNC_EVERY_S = 2.0  # bounds what a power cut can take; a killed process loses nothing

# The command that analyses these sources into the folder; without any, the run's own.
Command = Callable[[Sequence[str]], str]


class OtherRun(PomoscopeError):
    """The folder holds results of another model, or of other settings."""


class Store:
    """An open folder of results; use it in a `with`. `remedy` is for one that holds another run."""

    def __init__(self, folder: Path, run: Run, remedy: str = "Give another --out.") -> None:
        self.folder = folder
        self._files = ResultFolder(folder)
        self._namer = Namer()
        self._known_as: dict[str, str | None] = {}
        self._synced = time.monotonic()
        _check(folder, run, remedy)  # before the lock, so that a refused folder is left as it was
        with ExitStack() as opened:
            opened.enter_context(owning(folder, "run"))
            if not _check(folder, run, remedy):
                write_json(self._files.run, run)
            self._file = self._files.results.open("ab", buffering=0)
            self._unlock = opened.pop_all().close

    def __enter__(self) -> "Store":
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError, ValueError):
            os.fsync(self._file.fileno())
        self._file.close()
        self._unlock()

    def begin(self, plan: RunPlan, command: Command) -> None:
        """Promise the plan's files, move what was moved, and take out the lines of what will be done again."""
        self._namer = plan.namer
        self._known_as = {item.name: item.known_as for item in plan.inputs if item.known_as}
        own = Promise(command(()), {item.name: printable(item.file) for item in plan.inputs if not item.finished})
        promised = {name for promise in plan.promises for name in promise.files}
        halves = [e for e in plan.absent if e.path and e.frames and not (e.stamp or e.failed or e.name in promised)]
        lost = [entry for entry in halves if not entry.is_in(entry.path)]
        unpromised = [Promise(command([e.path]), {e.name: e.path}) for e in halves if e.path and e not in lost]
        inputs = read_inputs(self.folder)
        inputs.promises, inputs.left_out = [*plan.promises, *unpromised, own], plan.left_out
        write_json(self._files.inputs, inputs)
        if plan.updated or plan.dropped or plan.retried or self._is_torn():
            with self._moving_pictures(plan):
                self._rewrite(plan)
        for entry in lost:
            error = f"{entry.name}: was gone before it had been analysed to its end. Put it back and run detect again."
            self._known_as[entry.name] = _known_as(entry)
            self.append(Result(source=entry.name, status="error", error=error, path=entry.path))

    def settle(self) -> None:
        """Strike from the promises what has been done, so that readers need not work it out."""
        os.fsync(self._file.fileno())
        inputs = read_inputs(self.folder)
        inputs.promises = open_promises(self.folder, inputs.promises)
        write_json(self._files.inputs, inputs)

    def new_name(self, name: str) -> str:
        return self._namer.new_name(name)

    def append(self, result: Result) -> None:
        result.known_as = self._known_as.get(result.source)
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

    def _is_torn(self) -> bool:
        with self._files.results.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - 1))
            return file.read() not in (b"", b"\n")

    def _rewrite(self, plan: RunPlan) -> None:
        self._file.close()  # Windows cannot replace an open file
        with replacing(self._files.results) as scratch, scratch.open("wb") as file:
            for line in read_lines(self.folder):
                if line.source in plan.dropped or (line.status == "error" and line.source in plan.retried):
                    continue
                if now := plan.updated.get(line.source):
                    line.source, line.known_as = now.name, _known_as(now)
                    line.path, line.stamp = now.path, line.stamp and now.stamp
                file.write(msgspec.json.encode(line) + b"\n")
        self._file = self._files.results.open("ab", buffering=0)

    @contextmanager
    def _moving_pictures(self, plan: RunPlan) -> Iterator[None]:
        """They wait aside while their lines change, so that none is ever under another photo's name."""
        aside = self._files.pictures_moving
        shutil.rmtree(aside, ignore_errors=True)
        renamed = {name: now for name, now in plan.updated.items() if now.name != name}
        moves = {}
        for number, name in enumerate([*renamed, *plan.dropped]):
            entry = plan.known[name]
            if entry.fingerprint and (path := self._files.pictures_of(name, entry.is_video)).exists():
                _move(path, waiting := aside / str(number))
                with suppress(OSError):  # unless it holds other pictures
                    os.removedirs(path.parent)
                if name in renamed:
                    moves[waiting] = self._files.pictures_of(renamed[name].name, entry.is_video)
        yield
        for waiting, path in moves.items():
            _move(waiting, path)
        shutil.rmtree(aside, ignore_errors=True)


def difference(before: Run, now: Run) -> str | None:
    """What keeps the results of two runs from sharing a folder."""
    old, new = (
        {"model": f"{each.model} ({each.model_checksum[:12]})", "scale": each.scale, **each.settings}
        for each in (before, now)
    )
    for key in old | new:
        if old.get(key) != new.get(key):
            return "{} ({}; now {})".format(
                key, *(getattr(each.get(key), "name", each.get(key)) for each in (old, new))
            )
    return None


def _check(folder: Path, run: Run, remedy: str) -> bool:
    """Whether the folder holds this run already. Raises if it holds anything that the run would mix with or replace."""
    files = ResultFolder(folder)
    if not files.run.exists():
        for path in (files.results, files.inputs, files.findings, files.photos, files.report, files.pictures):
            if path.exists():
                raise PomoscopeError(
                    f"{folder}: already holds {path.name}, which is not from a run. Give another --out."
                )
        return False
    if not (other := difference(read_run(folder), run)):
        return True
    if all(line.status == "error" for line in read_lines(folder)):
        return False  # nothing to mix with: the change may be what an error asked for
    raise OtherRun(f"{folder}: holds results made with another {other}. {remedy}")


def _known_as(entry: Known) -> str | None:
    return None if entry.identity == entry.name else entry.identity


def _move(path: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    path.replace(target)
