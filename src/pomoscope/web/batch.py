"""A batch: photos and videos given to the page together, and the results of one model with one threshold."""

import threading
from pathlib import Path
from typing import Literal

from fastapi import HTTPException
from msgspec import Struct

from pomoscope.media.folders import walk
from pomoscope.results.folder import ResultFolder
from pomoscope.storage.files import write_json
from pomoscope.storage.stored import read_record
from pomoscope.web.uploads import keep, safe_part

BATCH_FILE = "batch.json"
BATCH_VERSION = 1
MAX_FILES = 100_000


class Cover(Struct):
    """The picture that stands for a batch."""

    source: str
    frame: int | None = None


class BatchRecord(Struct, kw_only=True):
    """batch.json. The counts are from the last analysis."""

    format_version: int = BATCH_VERSION
    name: str = ""
    created_at: str
    model: str
    confidence: float
    rendered: bool = False
    finished: bool = False  # every file has been analysed
    photos: int = 0
    videos: int = 0
    failed: int = 0
    cover: Cover | None = None


class Batch:
    def __init__(self, folder: Path, record: BatchRecord) -> None:
        self.folder, self.id, self.record = folder, folder.name, record
        # `survey` falls back on this folder's name for the block and date, as it does on the command line.
        self.photos = folder / "photos" / safe_part(record.name.lstrip(". ") or "photos")
        self.results, self.cache = folder / "results", folder / "cache"
        self.lock = threading.RLock()  # held briefly, for the fields below and the record
        self.writing = threading.RLock()  # held while the result folder is rewritten or packed
        self.activity: Literal["waiting", "running"] | None = None
        self.cancel = threading.Event()
        self.error: str | None = None
        self.progress: tuple[int, int | None] = 0, None
        self._files: int | None = None

    @property
    def files(self) -> int:
        with self.lock:
            if self._files is None:
                self._files = sum(path.is_file() for path in walk(self.photos, None))
            return self._files

    def save(self) -> None:
        with self.lock:
            write_json(self.folder / BATCH_FILE, self.record)

    def add(self, received: Path, name: Path) -> str:
        """Move a file in, and return the name that it got."""
        with self.lock:
            if not self.folder.exists():
                raise HTTPException(404, "The batch was deleted.")
            if (count := self.files) >= MAX_FILES:
                raise HTTPException(413, f"A batch holds at most {MAX_FILES:,} files. Start another.")
            if self.record.finished:  # first, so that no crash leaves a file that nothing will look at
                self.record.finished = False
                self.save()
            path, is_new = keep(received, self.photos / name)
            self._files = count + is_new
        return path.relative_to(self.photos).as_posix()

    def analysed(self) -> Path:
        """The result folder, for work that needs it to stand still."""
        if self.activity or not ResultFolder(self.results).holds_results():
            raise HTTPException(409, "The batch is not analysed yet. Wait for that, or cancel it.")
        return self.results

    def update_outputs(self) -> None:
        from pomoscope.report.redrawing import update_outputs

        with self.writing:
            update_outputs(self.results, self.photos)


def read_batch(folder: Path) -> Batch:
    remedy = "Restore it, or drop its photos again"
    return Batch(folder, read_record(folder / BATCH_FILE, BatchRecord, BATCH_VERSION, "a batch", remedy))
