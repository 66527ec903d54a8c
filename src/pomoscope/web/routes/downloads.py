"""A batch's files, always with every correction in them."""

import shutil
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

import msgspec
from starlette.background import BackgroundTask
from starlette.responses import FileResponse, Response

from pomoscope.datasets.dataset import Format
from pomoscope.media.folders import walk
from pomoscope.phrases import Language
from pomoscope.report.pictures import read_language
from pomoscope.report.redrawing import redraw
from pomoscope.results.corrections import read_reviewed
from pomoscope.results.folder import ResultFolder
from pomoscope.web.batch import Batch, folder_name
from pomoscope.web.desk import Desk, TheBatch, TheDesk
from pomoscope.web.refusals import no_file
from pomoscope.web.routing import Router, file_reply
from pomoscope.web.workspace import file_within

COMPRESSED = (".csv", ".json", ".jsonl", ".html", ".txt", ".xml")

router = Router("downloads")


@router.get("/batches/{batch_id}/results/{name:path}", responses=file_reply("*/*"))
async def download_file(desk: TheDesk, batch: TheBatch, name: str, language: Language | None = None) -> Response:
    """A file of the result folder: findings.csv, photos.csv, report.html, or a picture or video under pictures/.

    With a `language`, the report is one that stands alone, and it and the videos are in that language.
    """
    folder = batch.analysed()
    await desk.exporting(batch.update_outputs)
    if not _is_result(path := file_within(folder, name), folder):
        raise no_file()
    is_report = path == ResultFolder(folder).report
    if not language or not (is_report or (path.suffix == ".mp4" and language != read_language(folder))):
        return FileResponse(path)

    def make(scratch: Path) -> Path:
        from pomoscope.report.detection_report import write_copy

        copy = scratch / path.relative_to(folder)
        if is_report:
            write_copy(copy, folder, language, batch.record.name, batch.originals)
        else:
            video = (result for result in read_reviewed(folder) if ResultFolder(folder).video(result.source) == path)
            redraw(folder, scratch, language, batch.originals, {(result.identity, None) for result in video})
        return copy if copy.exists() else path

    return await _made(desk, batch, make)


@router.get("/batches/{batch_id}/results.zip", responses=file_reply("application/zip"))
async def download_results(desk: TheDesk, batch: TheBatch, language: Language | None = None) -> Response:
    """The whole result folder, which `survey` accepts, and reviewed.jsonl: each result with its corrections."""

    def gather(scratch: Path) -> list[Path]:
        batch.update_outputs()
        with ResultFolder(scratch).reviewed.open("wb") as file:
            file.writelines(msgspec.json.encode(result) + b"\n" for result in read_reviewed(batch.results))
        if language and language != read_language(batch.results):
            from pomoscope.report.detection_report import write_copy

            files = ResultFolder(scratch)
            redraw(batch.results, scratch, language, batch.originals)
            write_copy(files.report, batch.results, language, batch.record.name, batch.originals, has_links=True)
            files.language.write_text(language)
        return [scratch, batch.results]

    return await _archive(desk, batch, "results", gather)


@router.get("/batches/{batch_id}/dataset.zip", responses=file_reply("application/zip"))
async def download_dataset(desk: TheDesk, batch: TheBatch, format: Format = "yolo") -> Response:
    """The corrected and confirmed photos, as a dataset for `train`."""

    def gather(scratch: Path) -> list[Path]:
        from pomoscope.jobs.corrections import export_corrections

        return [export_corrections(batch.results, out=scratch / "dataset", format=format, photos=batch.originals).out]

    return await _archive(desk, batch, "dataset", gather)


def _is_result(path: Path, folder: Path) -> bool:
    """A folder that was opened in place may hold anything else of the user's."""
    files = ResultFolder(folder)
    own = (files.run, files.results, files.inputs, files.uploads, files.corrections, files.removed, files.audit)
    return path in (*own, files.findings, files.photos, files.report, files.language) or path.is_relative_to(
        files.pictures
    )


async def _archive(desk: Desk, batch: Batch, kind: str, gather: Callable[[Path], list[Path]]) -> Response:
    """Of files with one name in the folders that `gather` returns, the first is packed."""
    batch.analysed()
    name = f"{folder_name(batch.record.name)}-{kind}.zip"

    def pack(outer: Path) -> Path:
        with (
            tempfile.TemporaryDirectory(dir=outer) as scratch,
            zipfile.ZipFile(outer / name, "w", strict_timestamps=False) as zipped,
        ):
            packed: dict[Path, Path] = {}
            for folder in gather(Path(scratch)):
                for path in [*walk(folder, None), *filter(Path.exists, [ResultFolder(folder).language])]:
                    if path.resolve().is_relative_to(folder) and (folder != batch.results or _is_result(path, folder)):
                        packed.setdefault(path.relative_to(folder), path)
            for inner, path in packed.items():
                zipped.write(path, inner, zipfile.ZIP_DEFLATED if path.suffix in COMPRESSED else zipfile.ZIP_STORED, 1)
        return outer / name

    return await _made(desk, batch, pack, name)


async def _made(desk: Desk, batch: Batch, make: Callable[[Path], Path], name: str | None = None) -> Response:
    """A file that `make` writes into a scratch folder, which lasts until the file is sent."""
    scratch = Path(tempfile.mkdtemp(dir=desk.workspace.scratch))

    def work() -> Path:
        with batch.writing:
            return make(scratch)

    try:
        path = await desk.exporting(work)
    except BaseException:
        shutil.rmtree(scratch, ignore_errors=True)
        raise
    return FileResponse(path, filename=name, background=BackgroundTask(shutil.rmtree, scratch, True))
