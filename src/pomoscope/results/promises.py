"""What a result folder stands for: the files that were promised to it, and those that were left out.

A run writes its promise before its first line, so a folder is unfinished however that run ends.
"""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import msgspec
from msgspec import Struct

from pomoscope.errors import PomoscopeError
from pomoscope.records import Run
from pomoscope.results.folder import ResultFolder
from pomoscope.results.reading import read_json_lines
from pomoscope.storage.files import write_json
from pomoscope.storage.stored import read_record

INPUTS_VERSION = 1


class LeftOut(Struct):
    path: str
    reason: str


class Promise(Struct):
    """The files that one command has yet to analyse: their names in the results, and their paths."""

    command: str
    files: dict[str, str]


class Inputs(Struct, kw_only=True):
    """inputs.json, which only `detect` writes."""

    format_version: int = INPUTS_VERSION
    first_run: Run | None = None  # of a folder that was analysed again; a default folder is named after it
    promises: list[Promise] = []
    left_out: dict[str, LeftOut] = {}


class Uploads(Struct, kw_only=True):
    """uploads.json, which only the page writes."""

    format_version: int = INPUTS_VERSION
    awaited: list[str] = []
    refused: dict[str, str] = {}


class Unfinished(Struct):
    missing: list[str]  # empty when it is not known which
    commands: list[str]  # that finish it; empty when they are not known
    remedy: str

    def __str__(self) -> str:
        count = len(self.missing)
        lacking = f"{count:,} file{'s' * (count != 1)}, such as {self.missing[0]}, " if count else "some files "
        return f"unfinished: {lacking}{'has' if count == 1 else 'have'} not been analysed to the end. {self.remedy}"


class _Progress(Struct):
    """Enough of a line to tell whether its file is done."""

    source: str
    status: str = "ok"
    frame: int | None = None
    path: str | None = None
    stamp: str | None = None

    @property
    def is_last(self) -> bool:
        return self.frame is None or self.stamp is not None or self.status == "error"


def check_finished(folder: Path) -> None:
    if lacking := unfinished(folder):
        raise PomoscopeError(f"{folder}: {lacking}")


def unfinished(folder: Path) -> Unfinished | None:
    """None when every file that was promised has a result or an error."""
    files = ResultFolder(folder)
    if files.again_whole.exists():
        commands = [promise.command for promise in read_inputs(files.again_whole).promises]
        return Unfinished([], commands, _running(commands))
    if awaited := _read_uploads(folder).awaited:
        return Unfinished(awaited, [], "Send the missing files to the page, or tell it to go on without them.")
    if not files.inputs.exists():
        return _unfinished_without_promises(files)
    promises = open_promises(folder, read_inputs(folder).promises)
    commands = [promise.command for promise in promises]
    missing = [name for promise in promises for name in promise.files]
    return Unfinished(missing, commands, _running(commands)) if promises else None


def open_promises(folder: Path, promises: list[Promise]) -> list[Promise]:
    """What the folder's lines leave of `promises`."""
    done = {line.source for line in _progress(folder) if line.is_last} if promises else set()
    left = (Promise(each.command, {n: file for n, file in each.files.items() if n not in done}) for each in promises)
    return [promise for promise in left if promise.files]


def read_inputs(folder: Path) -> Inputs:
    if not (path := ResultFolder(folder).inputs).exists():
        return Inputs()
    return read_record(path, Inputs, INPUTS_VERSION, "a list of inputs", "Delete it and run detect again")


def left_out(folder: Path) -> dict[str, str]:
    """The names of the files that were given but not analysed, and why."""
    return _read_uploads(folder).refused | {name: file.reason for name, file in read_inputs(folder).left_out.items()}


def await_files(folder: Path, names: Iterable[str]) -> None:
    """Say which files are still on their way to the page. The folder is unfinished until there are none."""
    with ResultFolder(folder).reviewing():
        uploads = _read_uploads(folder)
        uploads.awaited = list(names)
        _write_uploads(folder, uploads)


def note_refused(folder: Path, reasons: Mapping[str, str]) -> None:
    """Add files that the page did not take to those that were left out."""
    with ResultFolder(folder).reviewing():
        uploads = _read_uploads(folder)
        uploads.refused |= reasons
        _write_uploads(folder, uploads)


def _read_uploads(folder: Path) -> Uploads:
    if not (path := ResultFolder(folder).uploads).exists():
        return Uploads()
    return read_record(path, Uploads, INPUTS_VERSION, "a list of uploads", "Restore it, or delete it")


def _write_uploads(folder: Path, uploads: Uploads) -> None:
    if uploads == Uploads():
        ResultFolder(folder).uploads.unlink(missing_ok=True)
    else:
        write_json(ResultFolder(folder).uploads, uploads)


def _unfinished_without_promises(files: ResultFolder) -> Unfinished | None:
    """0.2.0 wrote none. It ended a video with a stamp, and a run with the table and the report."""
    begun: dict[str, bool] = {}
    of_camera = False
    for line in _progress(files.path):
        of_camera |= line.frame is not None and not line.path
        if line.path and (line.frame is not None or line.source in begun):
            begun[line.source] = line.is_last
    halves = [source for source, done in begun.items() if not done]
    killed = files.lock.exists() and not (of_camera or files.findings.exists() or files.report.exists())
    return Unfinished(halves, [], "Run the same `pomoscope detect` command again.") if halves or killed else None


def _progress(folder: Path) -> Iterator[_Progress]:
    decode = msgspec.json.Decoder(_Progress).decode
    return read_json_lines(ResultFolder(folder).results, decode, "a result", "run detect again")


def _running(commands: list[str]) -> str:
    return "To finish it, run: " + " and then: ".join(commands)
