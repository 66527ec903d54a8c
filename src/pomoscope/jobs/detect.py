"""`detect`: photos, folders, videos or a camera in, a folder of results out."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import msgspec
from msgspec import Struct

from pomoscope.card import DEFAULT_MODEL
from pomoscope.errors import PomoscopeError
from pomoscope.inference.analyser import Analyser, Settings
from pomoscope.inference.backend import usable_cores
from pomoscope.jobs.detect_command import DetectCommand
from pomoscope.jobs.detect_loop import Detecting
from pomoscope.media.camera import Camera, is_live
from pomoscope.phrases import Language
from pomoscope.phrases.catalogue import check_language
from pomoscope.pipeline.cluster import cluster
from pomoscope.records import Progress, Result, Run
from pomoscope.report.redrawing import update_outputs, use_language
from pomoscope.results.again import finish_replacing, has_carried_findings, is_outdated, plan_again, replace_results
from pomoscope.results.default_folder import default_out
from pomoscope.results.folder import ResultFolder
from pomoscope.results.planning import plan_run
from pomoscope.results.promises import unfinished
from pomoscope.results.reading import read_run
from pomoscope.results.sources import Input, Sources, find_sources, fingerprint_of
from pomoscope.results.store import OtherRun, Store
from pomoscope.storage.disk import owning, writing_to

if TYPE_CHECKING:
    from pomoscope.pipeline.footage import Footage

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
    unassessed: int = 0  # photos that are grey or too dark; they are among `photos`
    left_out: int = 0  # files that were passed over, which photos.csv names
    notes: list[str] = []


def detect(
    sources: Source | Sequence[Source] = (),
    *,
    model: str | Path | Analyser = DEFAULT_MODEL,
    out: str | Path | None = None,
    again: bool = False,
    pictures: bool = True,
    every_frame: bool = False,
    gpx: str | Path | None = None,
    clock_offset_s: float | None = None,
    seconds: float | None = None,
    scheduler: str | None = None,
    notice: str | None = None,
    language: Language | None = None,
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

    In video the networks see only the frames that add something, unless `every_frame` is set.

    `language` is that of the report and the labels on pictures. A folder keeps its own until another is given.

    `again` analyses all that `out` holds with this model and these settings, if others made it. People's corrections
    and the audit are kept, and the old results stay until the new ones are whole.
    """
    check_language(language or "en")
    named = [sources] if isinstance(sources, str | Path | int) else list(sources)
    camera = _camera(named, seconds, again) if named or not (again and out) else None
    gpx = Path(gpx).expanduser() if gpx else None
    if isinstance(model, Analyser) and settings:
        raise PomoscopeError(f"An Analyser has its settings already. Give {', '.join(settings)} to it instead.")
    analyser = (
        model if isinstance(model, Analyser) else Analyser(model, streams=1 if camera else usable_cores(), **settings)
    )
    run = _described(analyser.run, gpx, clock_offset_s, notice)
    paths = [] if camera else [Path(str(source)).expanduser() for source in named]
    if out is None:
        folder, older = default_out(paths, camera.name if camera else None, run, again)
    else:
        folder, older = Path(out).expanduser(), None
    found = find_sources(paths, folder) if paths else Sources()
    finish_replacing(folder)
    if again and (not named or ResultFolder(folder).holds_results()):
        run = _described(run, gpx, clock_offset_s, notice or read_run(folder).settings.get("notice"))
    is_sparse = every_frame and not camera and has_carried_findings(folder)
    redo = again and (is_sparse or is_outdated(folder, run))
    command = DetectCommand(
        found.roots, folder, analyser, settings.get("scale"), pictures, every_frame, gpx, clock_offset_s, redo
    )
    if is_sparse and not redo:
        raise OtherRun(f"{folder}: holds videos that were analysed without --every-frame. {command.remedy()}")
    footage = None if redo else _footage(command, camera, found.inputs)
    cancel = cancel or threading.Event()

    with writing_to(folder), ExitStack() as held, ExitStack() as opened:
        remote = opened.enter_context(cluster(scheduler)) if scheduler else None
        if redo:
            held.enter_context(owning(folder, "run"))
            plan = plan_again(folder, found, run)
            footage = _footage(command, None, plan.inputs)
            store = opened.enter_context(Store(ResultFolder(folder).again, run))
        else:
            store = held.enter_context(Store(folder, run, "Give another --out." if camera else command.remedy()))
            plan = plan_run(folder, found)
        store.begin(plan, command)
        # One thread more than there are streams, to fill in while another waits for the disk.
        threads = opened.enter_context(ThreadPoolExecutor(analyser.streams + 1))
        job = Detecting(analyser, store, pictures, use_language(folder, language), threads, cancel, progress, on_result)
        if footage and camera:
            job.watch(footage, camera, seconds)
        else:
            job.files(plan.inputs, footage, remote)
        opened.close()
        notes = []
        if older and not camera:
            carry = msgspec.structs.replace(command, out=older, again=True)()
            notes.append(
                f"An earlier version of the model wrote {older}. To go on in that folder instead, run: {carry}"
            )
        if not redo:
            store.settle()
        elif cancel.is_set():
            notes.append("The folder keeps its earlier results until the new ones are whole.")
        elif lost := replace_results(folder):
            notes.append(f"{lost:,} corrected finding(s) in videos match nothing that this model tracked. Review them.")
        return _report(folder, job, sum(item.finished for item in plan.inputs), notes)


def _report(folder: Path, job: Detecting, kept: int, notes: list[str]) -> DetectReport:
    from pomoscope.report.detections import write_outputs

    counts = update_outputs(folder) or write_outputs(folder)
    if not job.cancel.is_set() and (lacking := unfinished(folder)):
        notes.append(f"The folder is still {lacking}")
    return DetectReport(
        out=folder,
        report=ResultFolder(folder).report,
        photos=counts.photos,
        videos=len(counts.videos),
        findings=counts.findings,
        diseases=dict(counts.diseases.most_common()),
        failed=counts.failed,
        errors=counts.errors,
        frames=job.frames,
        kept=kept,
        cancelled=job.cancel.is_set(),
        unassessed=counts.unassessed.total(),
        left_out=counts.left_out,
        notes=notes,
    )


def _footage(command: DetectCommand, camera: Camera | None, inputs: list[Input]) -> "Footage | None":
    gpx = command.gpx
    if camera or any(item.is_video for item in inputs):
        from pomoscope.media.gpx import Route
        from pomoscope.pipeline.footage import Footage

        route = Route(gpx, command.clock_offset_s) if gpx else None
        return Footage(command.analyser, route, command.pictures, command.every_frame)
    if gpx and inputs:
        raise PomoscopeError(f"{gpx}: a track places videos and cameras, but there are only photos. Leave it out.")
    return None


def _camera(sources: list[Source], seconds: float | None, again: bool) -> Camera | None:
    if not sources:
        raise PomoscopeError(
            "Nothing to look at. Give photos, folders, videos, a camera's number or a stream's address."
        )
    live = [source for source in sources if is_live(source)]
    if live and len(sources) > 1:
        raise PomoscopeError("A camera or stream must be the only source of its run. Start a run for each.")
    if live and again:
        raise PomoscopeError("What a camera saw cannot be analysed again. Leave out --again, and give another --out.")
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
