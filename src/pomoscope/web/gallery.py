"""A batch's results, held so that the page can filter them and open any one at once."""

import os
import tempfile
import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw
from msgspec.structs import replace

from pomoscope.records import Finding, Result
from pomoscope.results.corrections import Corrections, key_of, read_corrections, save_correction
from pomoscope.results.folder import ResultFolder
from pomoscope.results.reading import pooled, read_json_lines, read_run
from pomoscope.results.removals import read_removals
from pomoscope.results.sources import stamp_of
from pomoscope.web.batch import Batch
from pomoscope.web.refusals import RefusalError

KEPT_OPEN = 4


class _SkimmedFinding(Finding, kw_only=True):
    outline: Raw = Raw()  # type: ignore[assignment]
    lesions: Raw = Raw()  # type: ignore[assignment]


class _Skimmed(Result, kw_only=True):
    """A result whose masks are passed over, as decoding them would take most of the time."""

    findings: list[_SkimmedFinding] = msgspec.field(default_factory=list)  # type: ignore[assignment]


class Gallery:
    """Masks are most of a result's size, so they wait in a temporary file."""

    def __init__(self, folder: Path, scratch: Path) -> None:
        self._folder, self._files = folder, ResultFolder(folder)
        self._lock = threading.RLock()
        self._whole = tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115 (closed with the last request that uses it)
        self._entries: dict[tuple[str, int | None], tuple[Result, int]] = {}
        self._corrections: tuple[str | None, Corrections] = None, {}
        self.videos: dict[str, Result] = {}  # a frame of each, also of those in which nothing was found
        self.stamp = stamp_of(self._files.results)
        if self._files.holds_results():
            lines = read_json_lines(self._files.results, self._skim, "a result", "run detect again")
            for result in pooled(lines, read_run(folder).scale):
                if result.frame is not None:
                    self.add(result)

    def __del__(self) -> None:
        self._whole.close()

    def add(self, result: Result) -> None:
        self._keep(without_masks(result), msgspec.json.encode(result) + b"\n")

    def results(self, removed: bool = False) -> list[Result]:
        """The model's own, without masks: those that count, or else those that a person removed."""
        removals = read_removals(self._folder)
        with self._lock:
            return [result for result, _ in self._entries.values() if (result in removals) == removed]

    def whole(self, source: str, frame: int | None) -> Result:
        with self._lock:
            if (source, frame) not in self._entries:
                raise no_photo()
            result, place = self._entries[source, frame]
            self._whole.seek(place)
            return replace(result, findings=msgspec.json.decode(self._whole.readline(), type=Result).findings)

    def corrections(self) -> Corrections:
        with self._lock:
            if (stamp := stamp_of(self._files.corrections)) != self._corrections[0]:
                self._corrections = stamp, read_corrections(self._folder)
            return self._corrections[1]

    def correct(self, result: Result, findings: list[Finding] | None, confirmed: bool, revision: str | None) -> None:
        key = key_of(result)
        with self._lock:
            corrections = self.corrections().copy()
            corrections[key] = save_correction(self._folder, result, findings, confirmed=confirmed, revision=revision)
            if findings is None:
                del corrections[key]
            self._corrections = stamp_of(self._files.corrections), corrections

    def _skim(self, line: bytes) -> Result:
        result: Any = msgspec.json.decode(line, type=_Skimmed)
        if result.frame is not None:  # pooling a track needs whole frames
            self.videos.setdefault(result.source, replace(result, findings=[]))
            return msgspec.json.decode(line, type=Result)
        for finding in result.findings:
            finding.outline = finding.lesions = None
        self._keep(result, line if line.endswith(b"\n") else line + b"\n")
        return result

    def _keep(self, result: Result, line: bytes) -> None:
        with self._lock:
            self._entries[result.source, result.frame] = result, self._whole.seek(0, os.SEEK_END)
            self._whole.write(line)


class Galleries:
    """The galleries in use."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._lock = threading.Lock()
        self._recent: OrderedDict[str, Gallery] = OrderedDict()
        self._following: dict[str, Gallery] = {}

    def of(self, batch: Batch) -> Gallery:
        with self._lock:
            if following := self._following.get(batch.id):
                return following
            gallery = self._recent.pop(batch.id, None)
            if not gallery or gallery.stamp != stamp_of(ResultFolder(batch.results).results):
                gallery = Gallery(batch.results, self._scratch)
            self._recent[batch.id] = gallery
            if len(self._recent) > KEPT_OPEN:
                self._recent.popitem(last=False)
            return gallery

    @contextmanager
    def following(self, batch: Batch) -> Iterator[Gallery]:
        """A gallery that the caller adds to while `detect` runs, so that the growing file is not read over and over."""
        self._following[batch.id] = gallery = self.of(batch)
        try:
            yield gallery
        finally:
            del self._following[batch.id]


def without_masks(result: Result) -> Result:
    return replace(result, findings=[replace(finding, outline=None, lesions=None) for finding in result.findings])


def no_photo() -> RefusalError:
    return RefusalError(404, "no_photo", "The batch has no such photo or frame.", "source")
