"""What people made of the model's findings: corrections.jsonl, which lies beside results.jsonl and only grows.

A line is a person's whole version of one photo or best frame, and the last line for it counts.
"""

import os
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import IO

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from pomoscope.errors import PomoscopeError
from pomoscope.records import Finding, Result
from pomoscope.results.folder import ResultFolder
from pomoscope.results.reading import plain_line, read_json_lines, read_results
from pomoscope.results.sources import fingerprint_of
from pomoscope.storage.disk import writing_to
from pomoscope.storage.stored import UNDECODABLE, decode_record

CORRECTIONS_VERSION = 1

Key = tuple[str, int | None]  # a result's identity and frame


class Correction(Struct, kw_only=True):
    format_version: int = CORRECTIONS_VERSION
    source: str  # the result's identity
    frame: int | None = None
    fingerprint: str | None = None  # of the photo that the person saw
    tracks: list[int] = []  # that the frame stood for; finishing a cancelled video can move them to other frames
    saved_at: str = ""
    confirmed: bool = False  # the person said that nothing else on the photo is wrong or missing
    findings: list[Finding] | None  # None withdraws the earlier lines


Corrections = dict[Key, Correction]


class StaleCorrection(PomoscopeError):
    """The person was looking at a version that has since been replaced."""


def key_of(result: Result) -> Key:
    return result.identity, result.frame


def read_corrections(folder: Path) -> Corrections:
    """The last word on each photo or frame, unless it was withdrawn."""
    last = {(line.source, line.frame): line for line in read_history(folder)}
    return {key: line for key, line in last.items() if line.findings is not None}


def correction_of(result: Result, corrections: Corrections) -> Correction | None:
    """None when nobody checked this result, or the photo has changed since."""
    line = corrections.get(key_of(result))
    if line and result.status == "ok" and (line.fingerprint, line.tracks) == (result.fingerprint, _tracks(result)):
        return line
    return None


def corrected(result: Result, corrections: Corrections) -> Result | None:
    """The person's version of one of the model's results, if there is one."""
    line = correction_of(result, corrections)
    if not line or line.findings is None:
        return None
    # A person may be able to judge a photo that the model could not.
    return replace(
        result, findings=line.findings, unassessed=None if line.confirmed and line.findings else result.unassessed
    )


def revision_of(result: Result, corrections: Corrections) -> str:
    """A short text that changes whenever what a person is shown of the model's `result` does."""
    line = correction_of(result, corrections)
    shown = [
        replace(finding, outline=None, lesions=None) for finding in (line.findings or [] if line else result.findings)
    ]
    # Through the stored form, in which a whole number is a float too.
    stored = msgspec.json.decode(msgspec.json.encode(shown), type=list[Finding])
    return fingerprint_of(msgspec.json.encode([result.fingerprint, line and line.confirmed, stored]))[:16]


def read_reviewed(folder: str | Path) -> Iterator[Result]:
    """As `read_results`, with the person's version wherever there is one."""
    corrections = read_corrections(Path(folder).expanduser())
    return (corrected(result, corrections) or result for result in read_results(folder))


def read_history(folder: Path) -> Iterator[Correction]:
    """Every line, oldest first. A last line cut off by a crash was never reported as saved, and is left out."""
    path = ResultFolder(folder).corrections
    return read_json_lines(path, lambda line: _decode(line, path), "a correction", "review that photo again")


def save_correction(
    folder: Path, result: Result, findings: list[Finding] | None, *, confirmed: bool = True, revision: str | None = None
) -> Correction:
    """Store `findings` as the person's version of the model's `result`; None returns to the model's own.

    `revision` is that of the version which the person saw. The line is on the disk when this returns. Several threads
    and processes may save at once.
    """
    if result.status != "ok":
        raise PomoscopeError(f"{result.source}: could not be read, so there is nothing to review. Replace the file.")
    correction = new_correction(result, findings, confirmed)
    with ResultFolder(folder).reviewing():
        if revision is not None and revision != revision_of(result, _corrections_at(folder, key_of(result))):
            raise StaleCorrection(
                f"{result.source}: was changed elsewhere after you opened it. Look at it again.", code="stale"
            )
        append_corrections(folder, [correction])
    return correction


def new_correction(result: Result, findings: list[Finding] | None, confirmed: bool) -> Correction:
    return Correction(
        source=result.identity,
        frame=result.frame,
        fingerprint=result.fingerprint,
        tracks=_tracks(result),
        saved_at=datetime.now().astimezone().isoformat(timespec="seconds"),
        confirmed=confirmed and findings is not None,
        findings=[replace(finding, doubtful=False) for finding in findings] if confirmed and findings else findings,
    )


def append_corrections(folder: Path, corrections: Iterable[Correction]) -> None:
    """The caller holds `ResultFolder.reviewing`."""
    path = ResultFolder(folder).corrections
    with writing_to(path), path.open("ab+") as file:
        _mend(file, path)
        file.writelines(msgspec.json.encode(correction) + b"\n" for correction in corrections)
        file.flush()
        os.fsync(file.fileno())


class _Head(Struct):
    source: str
    frame: int | None = None


def _corrections_at(folder: Path, key: Key) -> Corrections:
    """As `read_corrections` for one key, without building every other photo's masks."""
    path, head = ResultFolder(folder).corrections, msgspec.json.Decoder(_Head).decode

    def wanted(line: bytes) -> Correction | None:
        return _decode(line, path) if head(line) == _Head(*key) else None

    lines = list(filter(None, read_json_lines(path, wanted, "a correction", "review that photo again")))
    return {key: lines[-1]} if lines and lines[-1].findings is not None else {}


def _decode(line: bytes, path: Path) -> Correction:
    return decode_record(line, Correction, CORRECTIONS_VERSION, path)


def _tracks(result: Result) -> list[int]:
    return sorted(finding.track for finding in result.findings if finding.track is not None)


def _mend(file: IO[bytes], path: Path) -> None:
    """End a last line that lacks only its line break, and drop one that was cut off."""
    end = file.seek(0, os.SEEK_END)
    file.seek(max(0, end - 1))
    if file.read() in (b"", b"\n"):
        return
    file.seek(0)
    last = next(line for line in file if not line.endswith(b"\n"))
    try:
        _decode(plain_line(last, path), path)
    except UNDECODABLE:
        file.truncate(end - len(last))
    else:
        file.write(b"\n")
