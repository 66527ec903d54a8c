"""`pomoscope detect`."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Option

from pomoscope.card import DEFAULT_MODEL
from pomoscope.cli.options import LanguageOption
from pomoscope.cli.output import JsonOption, print_json, progress_bar

if TYPE_CHECKING:
    from pomoscope.jobs.detect import DetectReport

VIDEO, SPEED = "Video and cameras", "Speed"


def register(app: typer.Typer) -> None:
    app.command()(detect)


def detect(
    sources: Annotated[
        list[str] | None, typer.Argument(help="Photos, folders and videos; or one camera (0) or stream (rtsp://...).")
    ] = None,
    model: Annotated[str, Option(help="A bundled model's name, or a model folder.")] = DEFAULT_MODEL,
    out: Annotated[
        Path | None, Option(help="Results folder; a rerun continues in it.", show_default="in pomoscope-results")
    ] = None,
    again: Annotated[
        bool, Option("--again", help="Analyse all that the folder holds with this model, and keep corrections.")
    ] = False,
    pictures: Annotated[bool, Option(help="Write annotated pictures and videos.")] = True,
    language: LanguageOption = None,
    confidence: Annotated[
        float | None, Option(help="Keep boxes from this score, 0 to 1.", show_default="the model's")
    ] = None,
    scale: Annotated[str | None, Option(help="Grades for areas: four-grade, horsfall-barratt or a YAML file.")] = None,
    tile: Annotated[
        int | None, Option(help="Side of a tile in pixels; 0 for none.", show_default="lesion models tile large photos")
    ] = None,
    every_frame: Annotated[
        bool, Option("--every-frame", help="Run the networks on every frame, which is slower.", rich_help_panel=VIDEO)
    ] = False,
    gpx: Annotated[Path | None, Option(help="A GPX track that places the frames.", rich_help_panel=VIDEO)] = None,
    clock_offset: Annotated[
        float | None, Option(help="Seconds to add to the camera's clock to match the track.", rich_help_panel=VIDEO)
    ] = None,
    seconds: Annotated[float | None, Option(help="Stop a camera after this long.", rich_help_panel=VIDEO)] = None,
    engine: Annotated[
        Literal["openvino", "onnxruntime"],
        Option(help="onnxruntime uses an NVIDIA GPU if it can.", rich_help_panel=SPEED),
    ] = "openvino",
    precision: Annotated[
        Literal["auto", "f32"], Option(help="auto uses INT8 and bf16 where they fit.", rich_help_panel=SPEED)
    ] = "auto",
    scheduler: Annotated[
        str | None, Option(help="Spread photos over this Dask cluster.", rich_help_panel=SPEED)
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Find and grade diseases in photos, videos or a live camera."""
    import cv2

    from pomoscope.jobs import detect as job
    from pomoscope.media.camera import is_live

    cv2.setNumThreads(1)  # every core has a photo of its own already
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)  # or it warns at each try of a lost camera
    if not sources and not (again and out):
        raise typer.BadParameter("Give photos, folders, videos, a camera or a stream.", param_hint="SOURCES")
    live = any(map(is_live, sources or ()))
    chosen: dict[str, Any] = {"scale": scale} if scale else {}
    with _stopping() as cancel, progress_bar("Detecting") as progress:
        report = job.detect(
            sources or (),
            model=model,
            out=out,
            again=again,
            pictures=pictures,
            language=language,
            every_frame=every_frame,
            confidence=confidence,
            tile=tile,
            engine=engine,
            precision=precision,
            gpx=gpx,
            clock_offset_s=clock_offset,
            seconds=seconds,
            scheduler=scheduler,
            progress=None if live else progress,
            cancel=cancel,
            on_result=print_json if live else None,
            **chosen,
        )
    if as_json:
        print_json(report)
    else:
        typer.echo(summary(report, live), err=live)
    raise typer.Exit(130 if report.cancelled and not live else 1 if report.failed else 0)


def summary(report: "DetectReport", live: bool = False) -> str:
    lines = [f"Failed: {error}" for error in report.errors[:10]]
    if report.failed > len(lines):
        lines.append(f"... and {report.failed - len(lines)} more.")
    read = [_counted(count, noun) for count, noun in ((report.photos, "photo"), (report.videos, "video")) if count]
    kept = f" ({report.kept} done before)" if report.kept else ""
    lines.append(f"{_counted(report.findings, 'finding')} in {' and '.join(read) or '0 photos'}{kept}")
    lines += [f"{count:>7,}  {disease.replace('_', ' ')}" for disease, count in report.diseases.items()]
    if report.unassessed:
        lines.append(f"Not assessed, being grey or too dark: {_counted(report.unassessed, 'photo')}")
    if report.left_out:
        lines.append(f"Left out: {_counted(report.left_out, 'file')}; photos.csv says why")
    lines += report.notes
    if report.cancelled and not live:
        lines.append("Stopped early. Run the same command to continue.")
    return "\n".join([*lines, f"Report: {report.report}"])


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


@contextmanager
def _stopping() -> Iterator[threading.Event]:
    """The first Ctrl-C or SIGTERM asks the run to end with whole files; a second ends it at once."""
    cancel = threading.Event()
    usual = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def restore() -> None:
        for number, handler in usual.items():
            signal.signal(number, handler)

    def stop(*_: object) -> None:
        cancel.set()
        restore()

    for number in usual:
        signal.signal(number, stop)
    try:
        yield cancel
    finally:
        restore()
