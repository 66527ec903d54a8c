"""Running `detect` on batches in the background, a few at a time."""

import logging
import os
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from pomoscope.errors import PomoscopeError
from pomoscope.jobs.detect import detect
from pomoscope.results.folder import ResultFolder
from pomoscope.results.reading import read_run
from pomoscope.storage.disk import is_disk_full
from pomoscope.web.batch import Batch
from pomoscope.web.counting import count
from pomoscope.web.gallery import Galleries
from pomoscope.web.models import Models
from pomoscope.web.pictures import save_stills

AT_ONCE = 2  # so that a long video does not keep a phone's one photo waiting


class Analysis:
    def __init__(self, models: Models, galleries: Galleries) -> None:
        self._models, self._galleries = models, galleries
        self._threads = ThreadPoolExecutor(AT_ONCE)
        self._queued: dict[str, Future[None]] = {}

    def start(self, batch: Batch) -> None:
        """Analyse what is new in the batch, and then whatever has arrived meanwhile."""
        with batch.lock:
            if not batch.activity:
                batch.cancel.clear()
                batch.activity, batch.error, batch.progress = "waiting", None, (0, None)
                self._queued[batch.id] = self._threads.submit(self._run, batch)

    def cancel(self, batch: Batch) -> None:
        with batch.lock:
            batch.cancel.set()
            if (queued := self._queued.pop(batch.id, None)) and queued.cancel():
                batch.activity = None

    def shutdown(self) -> None:
        self._threads.shutdown()

    def _run(self, batch: Batch) -> None:
        batch.activity = "running"
        try:
            with batch.writing:
                while not self._look(batch):
                    pass
        except Exception as error:  # nobody waits on this thread, so the page must be told
            if not isinstance(error, PomoscopeError | OSError):
                logging.getLogger(__name__).exception("Analysing %s failed", batch.folder)
            is_full = is_disk_full(error.__cause__ or error)
            batch.error_code = "disk_full" if is_full else getattr(error, "code", None)
            batch.error, batch.activity = str(error).replace(f"{batch.folder}{os.sep}", ""), None

    def _look(self, batch: Batch) -> bool:
        """One run of `detect`. Returns whether that is the end."""
        record = batch.record
        analyser = self._models.analyser(record.model, record.confidence)
        if (
            not record.again
            and ResultFolder(batch.results).holds_results()
            and read_run(batch.results).model_checksum != analyser.run.model_checksum
        ):
            detail = f"The model {record.model} has changed since this batch began. Use Analyse again."
            raise PomoscopeError(detail, code="model_changed")
        notice = _render(batch) if record.rendered else None
        files = batch.files
        batch.tell_results()
        with self._galleries.following(batch) as gallery:
            report = detect(
                batch.photos,
                model=analyser,
                out=batch.results,
                again=record.again,
                notice=notice,
                cancel=batch.cancel,
                progress=lambda done, total: setattr(batch, "progress", (done, total)),
                # Another model's results are shown only once they are whole.
                on_result=lambda result: gallery.add(result) if result.frame is None and not record.again else None,
            )
        if not report.cancelled:
            with suppress(PomoscopeError):  # which the request for the picture will then report
                save_stills(batch, self._galleries.of(batch).results())
        count(batch, self._galleries)
        with batch.lock:
            record.again &= report.cancelled
            record.finished = not report.cancelled and batch.files == files
            batch.save()
            if ended := record.finished or report.cancelled:
                batch.activity = None
            return ended


def _render(batch: Batch) -> str:
    """Fill the batch with the demo's orchard, and return the notice that must go with it."""
    from pomoscope.jobs.demo import NOTICE
    from pomoscope.rendering.visits import plan_visits, take_shot

    shots = list(plan_visits())
    for done, shot in enumerate(shots):
        if not (batch.photos / shot.name).exists() and not (done and batch.cancel.is_set()):
            take_shot(batch.cache, shot)
            batch.add(batch.cache / shot.name, Path(shot.name))
    return NOTICE
