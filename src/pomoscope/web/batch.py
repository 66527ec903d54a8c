"""A batch: photos and videos given to the page together, or a result folder that it opened, and their results."""

import threading
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from pomoscope.results.folder import ResultFolder
from pomoscope.results.promises import await_files, note_refused
from pomoscope.storage.files import write_json
from pomoscope.storage.stored import read_record
from pomoscope.web.arrivals import REASONS, Arrival, Arrivals
from pomoscope.web.holdings import Holdings
from pomoscope.web.refusals import RefusalError, no_batch
from pomoscope.web.uploads import safe_part

BATCH_FILE = "batch.json"
BATCH_VERSION = 1
MAX_FILES = 100_000


class ItemKey(Struct):
    """A photo, or a frame of a video."""

    source: str
    frame: int | None = None


class BatchFacts(Struct, kw_only=True):
    """What every client may know of a batch."""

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
    cover: ItemKey | None = None  # the picture that stands for it
    copy_of: str | None = None


class BatchRecord(BatchFacts, kw_only=True):
    """batch.json"""

    again: bool = False  # the model was changed, and the results may still be the earlier one's
    key: str | None = None  # the client's, so that asking twice makes one batch
    dropped_folder: str | None = None
    photos_folder: str | None = None  # under photos/; by default from the name
    results_folder: str | None = None  # of a batch that is reviewed where `detect` wrote it
    unfinished: str | None = None  # the commands that finish that folder
    counted: str | None = None  # the stamps of the files that the counts were taken from


class Batch:
    def __init__(self, folder: Path, record: BatchRecord) -> None:
        self.folder, self.id, self.record = folder, folder.name, record
        self.in_place = record.results_folder is not None
        record.photos_folder = record.photos_folder or folder_name(record.name)
        # `survey` falls back on this folder's name for the block and date, as it does on the command line.
        self.photos = folder / "photos" / record.photos_folder
        self.originals = None if self.in_place else self.photos  # as `find_original` takes it
        self.results, self.cache = Path(record.results_folder or folder / "results"), folder / "cache"
        self.arrivals = Arrivals(folder)
        self.lock = threading.RLock()  # held briefly, for the fields below, the files and the record
        self.writing = threading.RLock()  # held while the result folder is rewritten or packed
        self.activity: Literal["waiting", "running"] | None = None
        self.cancel = threading.Event()
        self.error: str | None = None
        self.error_code: str | None = None
        self.progress: tuple[int, int | None] = 0, None

    @cached_property
    def holdings(self) -> Holdings:
        """For those who hold `lock`."""
        return Holdings(self.photos)

    @property
    def files(self) -> int:
        with self.lock:
            return len(self.holdings.files)

    def save(self) -> None:
        with self.lock:
            write_json(self.folder / BATCH_FILE, self.record)

    def expect(self, arrivals: Sequence[Arrival]) -> None:
        """Record files that are on their way, or that will not come."""
        with self.lock:
            self.check_own()
            held = set(self.holdings.files)
            news = [arrival for arrival in arrivals if (arrival.name, arrival.size) not in held]
            known = {(arrival.name, arrival.size) for arrival in (*self.arrivals.missing, *news)}
            _check_room(len(held) + len(known))
            self.arrivals.note(news)
            self.tell_results()

    def give_up(self) -> None:
        with self.lock:
            self.check_own()
            held = set(self.holdings.files)  # a crash can come between keeping a file and noting it
            missing = self.arrivals.missing
            self.arrivals.note(replace(m, fate="arrived" if (m.name, m.size) in held else "given_up") for m in missing)
            self.tell_results()

    def add(self, received: Path, name: Path) -> tuple[str, bool]:
        """Move a file in, unless the batch has the same contents already. Returns its name, and whether it is new."""
        with self.lock:
            self.check_own()
            arrival = Arrival(name=name.as_posix(), size=received.stat().st_size, fate="arrived")
            count, awaited = self.files, self.arrivals.count_missing()
            if not (stored := self.holdings.twin_of(received)):
                _check_room(count + 1)
                if self.record.finished:  # first, so that no crash leaves a file that nothing will look at
                    self.record.finished = False
                    self.save()
                stored = self.holdings.add(received, name)
            elif stored != arrival.name:
                arrival = replace(arrival, fate="copy", same_as=stored)
            self.arrivals.note([arrival])
            if awaited and not self.arrivals.count_missing():
                self.tell_results()
            return stored, self.files > count

    def tell_results(self) -> None:
        """The result folder can be downloaded or surveyed alone, so it must know what it lacks."""
        with self.lock:
            self.results.mkdir(exist_ok=True)
            await_files(self.results, [arrival.name for arrival in self.arrivals.missing])
            reasons = {each.name: REASONS[each.fate].format(each.same_as) for each in self.arrivals.left_out}
            note_refused(self.results, reasons)

    def check_own(self) -> None:
        """Refuse to add to, or to analyse, what is not the page's own."""
        if not self.folder.exists():
            raise no_batch()
        if self.in_place:
            raise RefusalError(409, "in_place", "This folder is only reviewed here. Run detect to add to it.")

    def analysed(self) -> Path:
        """The result folder, for work that needs it to stand still."""
        if self.activity or not ResultFolder(self.results).holds_results():
            raise RefusalError(409, "not_analysed", "The batch is not analysed yet. Wait for that, or cancel it.")
        # Writing a table into a killed run of 0.2.0 would make it look finished.
        return self.whole() if self.in_place else self.results

    def whole(self) -> Path:
        """The result folder, for work whose figures would be wrong for a part of it."""
        name = self.record.name or self.id
        if missing := self.arrivals.count_missing():
            detail = f"{name}: {missing:,} of its files did not arrive. Send them, or go on without them."
            raise RefusalError(409, "files_missing", detail, "batches", name=name, n=missing)
        if self.activity or not self.record.finished:
            detail = f"{name}: not fully analysed. Continue it first."
            raise RefusalError(409, "unfinished", detail, "batches", name=name)
        return self.results

    def update_outputs(self) -> None:
        """Bring the tables, report and pictures up to date with the corrections, and with a run that was killed."""
        from pomoscope.report.detections import write_outputs
        from pomoscope.report.redrawing import update_outputs

        files = ResultFolder(self.results)
        with self.writing:
            update_outputs(self.results, self.originals)
            if _changed(files.findings) <= max(map(_changed, (files.results, files.uploads))):
                write_outputs(self.results)


def folder_name(name: str) -> str:
    return safe_part(name.lstrip(". ") or "photos")


def place_name(name: str, dropped: str | None) -> str:
    """What places photos that lie in no subfolder. The batch's name counts only if its dropped folder is no place."""
    from pomoscope.surveys.folders import is_place, split_date

    date, words = split_date(dropped or "")
    if dropped and (name in ("", dropped) or is_place(words)):
        return folder_name(dropped)
    return folder_name(f"{name} {date}".strip())


def read_batch(folder: Path) -> Batch:
    remedy = "Restore it, or drop its photos again"
    return Batch(folder, read_record(folder / BATCH_FILE, BatchRecord, BATCH_VERSION, "a batch", remedy))


def _check_room(files: int) -> None:
    if files > MAX_FILES:
        detail = f"A batch holds at most {MAX_FILES:,} files. Start another."
        raise RefusalError(413, "batch_full", detail, n=MAX_FILES)


def _changed(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else 0
