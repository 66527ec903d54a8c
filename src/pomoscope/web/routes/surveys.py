"""Orchard numbers from batches or tables of leaves."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from fastapi import HTTPException, Request
from msgspec import Meta, Struct
from starlette.responses import FileResponse, Response

from pomoscope.errors import PomoscopeError
from pomoscope.inference.scales import scale_names
from pomoscope.storage.files import write_json
from pomoscope.storage.stored import Record, read_record
from pomoscope.web.desk import Desk, TheDesk
from pomoscope.web.routes.batches import Stored
from pomoscope.web.routing import FILE_BODY, Router, file_reply, json_body
from pomoscope.web.uploads import keep, receive, safe_name
from pomoscope.web.workspace import file_within, new_id, now

ATTACHMENT_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods", ".geojson", ".json", ".yaml", ".yml")
SHOWN_FILE = "page.json"
SHOWN_VERSION = 1
MAX_ROWS = 500  # the files hold them all

Text = Annotated[str, Meta(max_length=200)]

router = Router("surveys")


class NewSurvey(Struct, kw_only=True, forbid_unknown_fields=True):
    """The options of `pomoscope survey`. Tables, the photo list, the blocks and a scale file name attachments."""

    batches: list[str] = []
    tables: list[str] = []
    photo_list: str | None = None
    blocks: str | None = None
    scale: str | None = None
    folders: Text | None = None
    control: Text | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    encoding: Text | None = None
    coordinates: bool = True
    title: Text = "Orchard survey"


class SurveyHeading(Struct, kw_only=True):
    format_version: int = SHOWN_VERSION
    id: str
    title: str
    created_at: str


class ShownSurvey(SurveyHeading, kw_only=True):
    """`summary`, `efficacy` and `agreement` are the first rows of the CSV files of those names."""

    files: list[str]
    summary: list[dict[str, Any]]
    efficacy: list[dict[str, Any]]
    agreement: list[dict[str, Any]]
    rows_left_out: int
    accounting: dict[str, int]
    notes: list[str]


@router.post("/attachments", openapi_extra=FILE_BODY)
async def add_attachment(request: Request, desk: TheDesk, name: str) -> Stored:
    """Store a table, photo list, GeoJSON file or scale, sent as the body, for surveys to name."""
    target = desk.workspace.attachments / safe_name(name, ATTACHMENT_SUFFIXES).name
    async with receive(request, desk.workspace.scratch, desk.upload_limit) as path:
        return Stored((await desk.exporting(lambda: keep(path, target)))[0].name)


@router.get("/surveys")
def list_surveys(desk: TheDesk) -> list[SurveyHeading]:
    """Newest first."""
    headings = []
    for path in desk.workspace.surveys.glob(f"*/{SHOWN_FILE}"):
        with suppress(PomoscopeError, FileNotFoundError):
            headings.append(_read_shown(path, SurveyHeading))
    return sorted(headings, key=lambda heading: heading.created_at, reverse=True)


@router.post("/surveys")
async def create_survey(desk: TheDesk, body: Annotated[NewSurvey, json_body(NewSurvey)]) -> ShownSurvey:
    """Make a survey, from the corrections and audits as they stand."""
    return await desk.exporting(lambda: _survey(desk, body))


@router.get("/surveys/{survey_id}")
def read_survey(desk: TheDesk, survey_id: str) -> ShownSurvey:
    """Its figures and the names of its files."""
    return _read_shown(file_within(desk.workspace.surveys, f"{survey_id}/{SHOWN_FILE}"), ShownSurvey)


@router.delete("/surveys/{survey_id}", status_code=204)
def delete_survey(desk: TheDesk, survey_id: str) -> None:
    """Delete its files. Its batches stay."""
    folder = file_within(desk.workspace.surveys, f"{survey_id}/{SHOWN_FILE}").parent
    if folder.parent == desk.workspace.surveys:
        shutil.rmtree(folder)


@router.get("/surveys/{survey_id}/{name}", responses=file_reply("*/*"))
def download_survey_file(desk: TheDesk, survey_id: str, name: str) -> Response:
    """One of its `files`."""
    return FileResponse(file_within(desk.workspace.surveys, f"{survey_id}/{name}"))


def _read_shown(path: Path, kind: type[Record]) -> Record:
    return read_record(path, kind, SHOWN_VERSION, "a survey", "Make the survey again")


def _survey(desk: Desk, asked: NewSurvey) -> ShownSurvey:
    from pomoscope.jobs.survey import survey

    def attached(name: str) -> Path:
        return file_within(desk.workspace.attachments, name)

    batches = [desk.workspace.batch(batch_id) for batch_id in asked.batches]
    if unfinished := next((batch for batch in batches if not batch.record.finished), None):
        raise HTTPException(409, f"{unfinished.record.name or unfinished.id}: not fully analysed. Continue it first.")
    out = desk.workspace.surveys / new_id()
    report = survey(
        [*(batch.analysed() for batch in batches), *map(attached, asked.tables)],
        out=out,
        photo_list=attached(asked.photo_list) if asked.photo_list else None,
        blocks=attached(asked.blocks) if asked.blocks else None,
        scale=attached(asked.scale) if asked.scale and asked.scale not in scale_names() else asked.scale,
        folders=asked.folders,
        control=asked.control,
        date_order=asked.date_order,
        encoding=asked.encoding,
        coordinates=asked.coordinates,
        title=asked.title,
    )
    shown = ShownSurvey(
        id=out.name,
        title=asked.title,
        created_at=now(),
        files=report.files,
        summary=msgspec.to_builtins(report.summary[:MAX_ROWS]),
        efficacy=msgspec.to_builtins(report.efficacy[:MAX_ROWS]),
        agreement=msgspec.to_builtins(report.agreement),
        rows_left_out=max(0, len(report.summary) - MAX_ROWS),
        accounting={str(status): count for status, count in report.accounting.items()},
        notes=report.notes,
    )
    write_json(out / SHOWN_FILE, shown)
    return shown
