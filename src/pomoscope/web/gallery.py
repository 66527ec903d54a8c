"""A batch's results, held so that the page can filter them and open any one at once."""

import os
import tempfile
import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from fastapi import HTTPException
from msgspec.structs import replace

from pomoscope.records import Finding, Result
from pomoscope.results.corrections import (
    Corrections,
    Key,
    read_corrections,
    save_correction,
)
from pomoscope.results.folder import ResultFolder
from pomoscope.results.reading import read_results
from pomoscope.results.sources import stamp_of
from pomoscope.web.batch import Batch

KEPT_OPEN = 4


class Gallery:
    """Masks are most of a result's size, so they wait in a temporary file."""

    def __init__(self, folder: Path, scratch: Path) -> None:
        self._folder = folder
        self._lock = threading.RLock()
        self._whole = tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115 (closed with the last request that uses it)
        self._entries: dict[Key, tuple[Result, int]] = {}
        self._corrections: tuple[str | None, Corrections] = None, {}
        self.stamp = stamp_of(ResultFolder(folder).results)
        for result in read_results(folder) if ResultFolder(folder).holds_results() else ():
            self.add(result)

    def __del__(self) -> None:
        self._whole.close()

    def add(self, result: Result) -> None:
        with self._lock:
            self._entries[result.source, result.frame] = without_masks(result), self._whole.seek(0, os.SEEK_END)
            self._whole.write(msgspec.json.encode(result) + b"\n")

    def results(self) -> list[Result]:
        """The model's own, without masks."""
        with self._lock:
            return [result for result, _ in self._entries.values()]

    def whole(self, source: str, frame: int | None) -> Result:
        with self._lock:
            if (source, frame) not in self._entries:
                raise HTTPException(404, "The batch has no such photo or frame.")
            self._whole.seek(self._entries[source, frame][1])
            return msgspec.json.decode(self._whole.readline(), type=Result)

    def corrections(self) -> Corrections:
        with self._lock:
            if (stamp := stamp_of(ResultFolder(self._folder).corrections)) != self._corrections[0]:
                self._corrections = stamp, read_corrections(self._folder)
            return self._corrections[1]

    def correct(self, result: Result, findings: list[Finding] | None, confirmed: bool) -> None:
        key = result.source, result.frame
        with self._lock:
            corrections = self.corrections().copy()
            corrections[key] = save_correction(self._folder, result, findings, confirmed=confirmed)
            if findings is None:
                del corrections[key]
            self._corrections = stamp_of(ResultFolder(self._folder).corrections), corrections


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
