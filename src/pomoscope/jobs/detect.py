"""`detect`: photos, folders, videos or a camera in, a folder of results out."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import msgspec
from msgspec import Struct

from pomoscope.card import DEFAULT_MODEL
from pomoscope.errors import PomoscopeError
from pomoscope.inference.analyser import Analyser, Settings
from pomoscope.inference.backend import usable_cores
from pomoscope.media.camera import Camera, is_live
from pomoscope.pipeline.cluster import RemoteAnalyser, cluster
from pomoscope.pipeline.photos import analyse_photo, in_order
from pomoscope.records import Progress, Result, Run
from pomoscope.report.pictures import picture, remove_pictures, save_picture
from pomoscope.results.folder import ResultFolder
from pomoscope.results.reading import read_lines
from pomoscope.results.sources import Input, default_out, find_inputs, fingerprint_of
from pomoscope.results.store import Store
from pomoscope.storage.disk import writing_to

if TYPE_CHECKING:
    from pomoscope.pipeline.footage import Footage, Frames

Source = str | Path | int


class DetectReport(Struct, kw_only=True):
    """The counts from `photos` to `errors` are of the whole folder, earlier runs included."""

    out: Path
    report: Path
    photos: int
    videos: int
    findings: int  # in video, each tracked leaf or fruit once
    diseases: dict[str, int]
    failed: int
    errors: list[str]  # the first hundred
    frames: int  # analysed in this run
    kept: int  # files that an earlier run had finished
    cancelled: bool


def detect(
    sources: Source | Sequence[Source],
    *,
    model: str | Path | Analyser = DEFAULT_MODEL,
    out: str | Path | None = None,
    pictures: bool = True,
    gpx: str | Path | None = None,
    clock_offset_s: float | None = None,
    seconds: float | None = None,
    scheduler: str | None = None,
    notice: str | None = None,
    progress: Progress | None = None,
    cancel: threading.Event | None = None,
    on_result: Callable[[Result], None] | None = None,
    **settings: Unpack[Settings],
) -> DetectReport:
    """Analyse photos, folders and videos, or one camera or stream, continuing from what `out` already holds.

    `settings` are the `Analyser`'s. `gpx` places the frames of videos and cameras, with `clock_offset_s` added to
    their clock. `seconds` ends a live run. `scheduler` is the address of a Dask cluster that shares the photos' and
    the model's folders. `notice` heads the report. `on_result` gets each line once it is stored. Setting `cancel`
    ends the run early with whole files.
    """
    named = [sources] if isinstance(sources, str | Path | int) else list(sources)
    camera = _camera(named, seconds)
    gpx = Path(gpx).expanduser() if gpx else None
    if isinstance(model, Analyser) and settings:
        raise PomoscopeError(f"An Analyser has its settings already. Give {', '.join(settings)} to it instead.")
    analyser = (
        model if isinstance(model, Analyser) else Analyser(model, streams=1 if camera else usable_cores(), **settings)
    )
    run = _described(analyser.run, gpx, clock_offset_s, notice)
    paths = [] if camera else [Path(str(source)).expanduser() for source in named]
    folder = default_out(paths, camera.name if camera else None, run) if out is None else Path(out).expanduser()
    inputs = find_inputs(paths, folder) if paths else []

    footage = None
    if camera or any(item.is_video for item in inputs):
        from pomoscope.media.gpx import Route
        from pomoscope.pipeline.footage import Footage

        footage = Footage(analyser, Route(gpx, clock_offset_s) if gpx else None, show=pictures)
    elif gpx:
        raise PomoscopeError(f"{gpx}: a track places videos and cameras, but there are only photos. Leave it out.")

    with writing_to(folder), ExitStack() as opened:
        remote = opened.enter_context(cluster(scheduler)) if scheduler else None
        store = opened.enter_context(Store(folder, run))
        # One thread more than there are streams, to fill in while another waits for the disk.
        threads = opened.enter_context(ThreadPoolExecutor(analyser.streams + 1))
        remove_pictures(folder, store.resume(inputs))
        job = _Job(analyser, store, pictures, threads, cancel or threading.Event(), progress, on_result)
        if footage and camera:
            job.watch(footage, camera, seconds)
        else:
            job.files(inputs, footage, remote)
        return job.report(kept=sum(item.finished for item in inputs))


def _camera(sources: list[Source], seconds: float | None) -> Camera | None:
    if not sources:
        raise PomoscopeError(
            "Nothing to look at. Give photos, folders, videos, a camera's number or a stream's address."
        )
    live = [source for source in sources if is_live(source)]
    if live and len(sources) > 1:
        raise PomoscopeError("A camera or stream must be the only source of its run. Start a run for each.")
    if seconds is not None and not (live and seconds > 0):
        raise PomoscopeError(
            "--seconds ends the run of a camera or stream, and must be above 0. Leave it out for files."
        )
    return Camera(live[0]) if live else None


def _described(run: Run, gpx: Path | None, clock_offset_s: float | None, notice: str | None) -> Run:
    if clock_offset_s is not None and not gpx:
        raise PomoscopeError("A clock offset is for matching a GPX track. Give the track too, with --gpx.")
    more = {"gpx": gpx and fingerprint_of(gpx), "clock_offset_s": clock_offset_s, "notice": notice}
    return msgspec.structs.replace(run, settings=run.settings | {k: v for k, v in more.items() if v is not None})


def _photo(analyser: Analyser | RemoteAnalyser, draw: bool, item: Input) -> tuple[Result, bytes | None]:
    result, photo = analyse_photo(analyser if isinstance(analyser, Analyser) else analyser.open(), item)
    return result, picture(photo.pixels, result) if draw and photo else None


class _Job(Struct):
    analyser: Analyser
    store: Store
    pictures: bool
    threads: Executor
    cancel: threading.Event
    progress: Progress | None
    on_result: Callable[[Result], None] | None
    done: int = 0
    total: int | None = None
    frames: int = 0

    def files(self, inputs: list[Input], footage: "Footage | None", remote: tuple[Executor, int] | None) -> None:
        folder = self.store.folder
        photos = [item for item in inputs if not item.is_video]
        videos = [item for item in inputs if item.is_video and not (item.finished and self._has_film(item))]
        lengths = [_frame_count(item) for item in videos]
        self.total = len(photos) + sum(lengths)
        self._advance(sum(item.finished for item in photos))
        if self.pictures and self.done:
            self._draw_missing({item.name: item for item in photos if item.finished})

        executor, slots = remote or (self.threads, self.analyser.streams)
        work = partial(_photo, RemoteAnalyser(self.analyser) if remote else self.analyser, self.pictures)
        waiting = (item for item in photos if not item.finished and not self.cancel.is_set())
        with closing(in_order(work, waiting, executor, 2 * slots + 2)) as outcomes:
            for result, jpeg in outcomes:
                if jpeg:
                    save_picture(folder, result, jpeg)
                self._keep(result)
                self._advance()
                if self.cancel.is_set():
                    break
        for item, length in zip(videos, lengths, strict=True):
            if footage and not self.cancel.is_set():
                end = self.done + length
                self._video(footage, item)
                self._advance(0 if self.cancel.is_set() else max(0, end - self.done))

    def watch(self, footage: "Footage", camera: Camera, seconds: float | None) -> None:
        name = self.store.new_name(camera.name)
        self._follow(footage.live(camera, name, self.cancel, seconds), name, rate=30, stored=0)

    def report(self, kept: int) -> DetectReport:
        from pomoscope.report.detections import write_outputs

        folder = self.store.folder
        tally = write_outputs(folder)
        return DetectReport(
            out=folder,
            report=ResultFolder(folder).report,
            photos=tally.photos,
            videos=len(tally.videos),
            findings=tally.findings,
            diseases=dict(tally.diseases.most_common()),
            failed=tally.failed,
            errors=tally.errors,
            frames=self.frames,
            kept=kept,
            cancelled=self.cancel.is_set(),
        )

    def _video(self, footage: "Footage", item: Input) -> None:
        from pomoscope.media.video import Video

        lines = (line for line in read_lines(self.store.folder) if line.source == item.name and line.frame is not None)
        try:
            with Video(Path(item.file), item.name) as video, closing(lines):
                # The best frames of a video's first part need not be those of the whole.
                remove_pictures(self.store.folder, [Result(source=item.name, frame=0)])
                frames = footage.video(video, item, islice(lines, item.frames_done), self.threads)
                self._follow(frames, item.name, video.rate, item.frames_done)
        except PomoscopeError as error:
            self._keep(item.failure(error))

    def _follow(self, frames: "Frames", name: str, rate: float, stored: int) -> None:
        from pomoscope.report.film import Film

        with closing(frames), Film(self.store.folder, name, self.analyser.scale, rate) as film:
            for result, shown in frames:
                if (result.frame or 0) >= stored:
                    self._keep(result)  # before drawing, which a robot should not wait for
                    self.frames += result.status == "ok"
                if shown is not None:
                    film.add(result, shown)
                self._advance()
                if self.cancel.is_set():
                    break

    def _has_film(self, item: Input) -> bool:
        return not self.pictures or ResultFolder(self.store.folder).video(item.name).is_file()

    def _draw_missing(self, finished: dict[str, Input]) -> None:
        """The pictures of photos that an earlier run finished without them."""
        folder = self.store.folder
        for result in read_lines(folder):
            if (item := finished.get(result.source)) and not (
                self.cancel.is_set() or ResultFolder(folder).picture(result).is_file()
            ):
                with suppress(PomoscopeError):
                    save_picture(folder, result, picture(self.analyser.read(Path(item.file)).pixels, result))

    def _keep(self, result: Result) -> None:
        self.store.append(result)
        if self.on_result:
            self.on_result(result)

    def _advance(self, steps: int = 1) -> None:
        self.done += steps
        if self.progress:
            self.progress(self.done, self.total and max(self.total, self.done))


def _frame_count(item: Input) -> int:
    from pomoscope.media.video import Video

    with suppress(PomoscopeError), Video(Path(item.file)) as video:
        return max(1, video.frame_count)
    return 1
