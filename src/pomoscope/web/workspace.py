"""The work folder: all that the page is given or makes, and its list of the result folders that it has opened."""

import logging
import os
import secrets
import shutil
import threading
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

from pomoscope.errors import PomoscopeError
from pomoscope.results.folder import ResultFolder
from pomoscope.results.reading import read_run
from pomoscope.storage.disk import owning
from pomoscope.web.batch import BATCH_FILE, Batch, BatchRecord, read_batch
from pomoscope.web.refusals import RefusalError, no_batch, no_file


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder = folder.expanduser().resolve()
        self.surveys, self.attachments = folder / "surveys", folder / "attachments"
        self.models = folder / "models"  # that were taught on the page
        self.scratch = folder / ".pomoscope-scratch"
        self._lock = ExitStack()
        self._lock.enter_context(owning(folder, "page", "--work"))
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir(exist_ok=True)
        self._adding = threading.RLock()
        self._batches: dict[str, Batch] = {}
        for path in folder.glob(f"batches/*/{BATCH_FILE}"):
            try:
                self._batches[path.parent.name] = read_batch(path.parent)
            except PomoscopeError as error:  # one damaged batch must not lock a grower out of the others
                logging.getLogger(__name__).warning("%s", error)

    def close(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)
        self._lock.close()

    def batches(self) -> list[Batch]:
        """Newest first."""
        return sorted(self._batches.copy().values(), key=lambda batch: batch.record.created_at, reverse=True)

    def batch(self, batch_id: str) -> Batch:
        if batch := self._batches.get(batch_id):
            return batch
        raise no_batch()

    def add(self, record: BatchRecord) -> Batch:
        """A new batch, or the one that has the record's key."""
        with self._adding:
            if known := next((each for each in self.batches() if record.key and each.record.key == record.key), None):
                return known
            batch = Batch(self.folder / "batches" / new_id(), record)
            batch.save()
            self._batches[batch.id] = batch
            return batch

    def open(self, folder: Path) -> list[Batch]:
        """The batch of a result folder, or those of the result folders in a folder. They stay where they are."""
        folder = folder.expanduser().resolve()
        inner = [folder] if ResultFolder(folder).holds_results() else sorted(folder.glob("*/"))
        if not (found := [path.resolve() for path in inner if ResultFolder(path).holds_results()]):
            detail = f"{folder}: holds no results. Give a folder that `pomoscope detect` wrote."
            raise RefusalError(400, "no_results", detail, "path", path=str(folder))
        return [self._batch_at(path) for path in found]

    def _batch_at(self, results: Path) -> Batch:
        run = read_run(results)
        record = BatchRecord(
            name=results.name, created_at=now(), model=run.model, confidence=0, results_folder=str(results)
        )
        with self._adding:
            return next((each for each in self.batches() if each.results == results), None) or self.add(record)

    def without_paths(self, message: str) -> str:
        """A message that names files as the page does."""
        for batch in self.batches():
            message = message.replace(str(batch.results), batch.record.name or batch.id)
        for folder in (self.attachments, self.folder):
            message = message.replace(f"{folder}{os.sep}", "")
        return message

    def remove(self, batch: Batch) -> None:
        with batch.writing:
            if self._batches.pop(batch.id, None):
                # Renamed first, so that a crash leaves all of it or nothing.
                shutil.rmtree(batch.folder.rename(self.scratch / batch.id), ignore_errors=True)


def new_id() -> str:
    return f"{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="milliseconds")


def file_within(folder: Path, name: str) -> Path:
    """The file that a client named. Neither `..` nor a link leads out of the folder."""
    try:
        if not (name.startswith("/") or any(mark in name for mark in "\\:\0")):  # drives and shares on Windows
            path = (folder / name).resolve()
            if path.is_relative_to(folder) and not path.name.startswith(".") and path.is_file():
                return path
    except (OSError, ValueError):
        pass
    raise no_file()
