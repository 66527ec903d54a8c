"""The work folder: all that the page is given or makes, and the only place that it serves from."""

import logging
import secrets
import shutil
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

from fastapi import HTTPException

from pomoscope.errors import PomoscopeError
from pomoscope.storage.disk import owning
from pomoscope.web.batch import BATCH_FILE, Batch, BatchRecord, read_batch


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder = folder.expanduser().resolve()
        self.surveys, self.attachments = folder / "surveys", folder / "attachments"
        self.scratch = folder / ".pomoscope-scratch"
        self._lock = ExitStack()
        self._lock.enter_context(owning(folder, "page", "--work"))
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir(exist_ok=True)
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
        raise HTTPException(404, "There is no such batch. It may have been deleted.")

    def add(self, record: BatchRecord) -> Batch:
        batch = Batch(self.folder / "batches" / new_id(), record)
        batch.save()
        self._batches[batch.id] = batch
        return batch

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
    raise HTTPException(404, "There is no such file.")
