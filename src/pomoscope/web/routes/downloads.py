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
async def download_file(desk: TheDesk, batch: TheBatch, name: str) -> Response:
    """A file of the result folder: findings.csv, photos.csv, report.html, or a picture or video under pictures/."""
    folder = batch.analysed()
    await desk.exporting(batch.update_outputs)
    if not _is_result(path := file_within(folder, name), folder):
        raise no_file()
    return FileResponse(path)


@router.get("/batches/{batch_id}/results.zip", responses=file_reply("application/zip"))
async def download_results(desk: TheDesk, batch: TheBatch) -> Response:
    """The whole result folder, which `survey` accepts, and reviewed.jsonl: each result with its corrections."""

    def gather(scratch: Path) -> list[Path]:
        batch.update_outputs()
        with ResultFolder(scratch).reviewed.open("wb") as file:
            file.writelines(msgspec.json.encode(result) + b"\n" for result in read_reviewed(batch.results))
        return [batch.results, scratch]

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
    return path in (*own, files.findings, files.photos, files.report) or path.is_relative_to(files.pictures)


async def _archive(desk: Desk, batch: Batch, kind: str, gather: Callable[[Path], list[Path]]) -> Response:
    batch.analysed()
    outer = Path(tempfile.mkdtemp(dir=desk.workspace.scratch))
    archive = outer / f"{folder_name(batch.record.name)}-{kind}.zip"

    def pack() -> None:
        with (
            batch.writing,
            tempfile.TemporaryDirectory(dir=outer) as scratch,
            zipfile.ZipFile(archive, "w", strict_timestamps=False) as zipped,
        ):
            for folder in gather(Path(scratch)):
                for path in walk(folder, None):
                    if path.resolve().is_relative_to(folder) and (folder != batch.results or _is_result(path, folder)):
                        method = zipfile.ZIP_DEFLATED if path.suffix in COMPRESSED else zipfile.ZIP_STORED
                        zipped.write(path, path.relative_to(folder), method, 1)

    try:
        await desk.exporting(pack)
    except BaseException:
        shutil.rmtree(outer, ignore_errors=True)
        raise
    return FileResponse(archive, filename=archive.name, background=BackgroundTask(shutil.rmtree, outer, True))
