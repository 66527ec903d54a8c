"""Keeping a batch's counts true to its result folder, which a kill or another program may have changed."""

from pomoscope.errors import PomoscopeError
from pomoscope.results.folder import ResultFolder
from pomoscope.results.promises import unfinished
from pomoscope.results.reading import read_run
from pomoscope.results.removals import read_removals
from pomoscope.results.sources import stamp_of
from pomoscope.web.batch import Batch, ItemKey
from pomoscope.web.gallery import Galleries


def refresh_counts(batch: Batch, galleries: Galleries) -> None:
    """Count again if anything has changed. A fault in the folder becomes the batch's error."""
    record = batch.record
    if batch.activity or (record.finished and not batch.in_place and record.counted is None):  # the last, from 0.2.0
        return
    try:
        if batch.in_place:
            run = read_run(batch.results)
            record.model, record.confidence, batch.error = run.model, run.settings.get("confidence") or 0, None
        if ResultFolder(batch.results).holds_results() and record.counted != _stamps(batch):
            count(batch, galleries)
    except (PomoscopeError, OSError) as error:
        batch.error = str(error)


def count(batch: Batch, galleries: Galleries) -> None:
    stamps, gallery, removals = _stamps(batch), galleries.of(batch), read_removals(batch.results)
    results = gallery.results()
    readable = [result for result in results if result.status == "ok"]
    lacking = unfinished(batch.results) if batch.in_place else None
    with batch.lock:
        record = batch.record
        record.photos, record.failed = sum(result.frame is None for result in readable), len(results) - len(readable)
        record.videos = sum(frame not in removals for frame in gallery.videos.values())
        record.cover = ItemKey(readable[0].source, readable[0].frame) if readable else None
        record.counted = stamps
        if batch.in_place:
            record.finished, record.unfinished = not lacking, "\n".join(lacking.commands) if lacking else None
        if batch.folder.exists():
            batch.save()


def _stamps(batch: Batch) -> str:
    files = ResultFolder(batch.results)
    watched = [files.results, files.removed, *((files.inputs, files.uploads, files.findings) if batch.in_place else ())]
    return " ".join(stamp_of(path) or "-" for path in watched)
