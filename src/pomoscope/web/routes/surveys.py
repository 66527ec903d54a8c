"""Orchard numbers from batches or tables of leaves."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
from fastapi import Request
from msgspec import Struct
from starlette.responses import FileResponse, Response

from pomoscope.errors import PomoscopeError
from pomoscope.phrases import LANGUAGES, Language
from pomoscope.report.palette import disease_colour
from pomoscope.storage.files import write_json
from pomoscope.storage.stored import Record, read_record
from pomoscope.web.desk import Desk, TheDesk
from pomoscope.web.routes.files import Stored
from pomoscope.web.routing import FILE_BODY, Router, Text, file_reply, json_body
from pomoscope.web.surveying import NewSurvey, naming_fields, reading_options, without_paths
from pomoscope.web.uploads import keep, receive, safe_name
from pomoscope.web.workspace import file_within, new_id, now

if TYPE_CHECKING:
    from pomoscope.surveys.reading import Reading

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods")
# The last three cannot be read, but the survey says what to export instead.
OUTLINE_SUFFIXES = (".geojson", ".json", ".kml", ".kmz", ".shp", ".zip", ".gpkg")
ATTACHMENT_SUFFIXES = (*TABLE_SUFFIXES, *OUTLINE_SUFFIXES, ".yaml", ".yml")
SHOWN_FILE = "page.json"
SHOWN_VERSION = 1
MAX_ROWS = 500  # the files hold them all

router = Router("surveys")


class Retitling(Struct, forbid_unknown_fields=True):
    title: Text


class SurveyHeading(Struct, kw_only=True):
    format_version: int = SHOWN_VERSION
    id: str
    title: str
    created_at: str
    files: list[str]
    has_coordinates: bool = False

    def __post_init__(self) -> None:
        # A survey with any position or outline writes a layer, and one without writes none.
        self.has_coordinates = any(name.endswith(".geojson") for name in self.files)


class ShownSurvey(SurveyHeading, kw_only=True):
    """The lists from `summary` to `trial` are the first rows of the CSV files of those names."""

    summary: list[dict[str, Any]]
    efficacy: list[dict[str, Any]]
    agreement: list[dict[str, Any]]
    thresholds: list[dict[str, Any]] = []
    trial: list[dict[str, Any]] = []
    rows_left_out: int
    accounting: dict[str, int]
    notes: list[str]  # in English
    messages: list[dict[str, Any]] | None = None  # the same as codes with parameters; version 0.2.0 stored none
    reading: dict[str, Any] | None = None
    colours: dict[str, str] = {}

    def __post_init__(self) -> None:
        super().__post_init__()
        self.colours = {row["disease"]: disease_colour(row["disease"]) for row in self.summary}


@router.post("/attachments", openapi_extra=FILE_BODY)
async def add_attachment(request: Request, desk: TheDesk, name: str) -> Stored:
    """Store a table, photo list, file of outlines or scale, sent as the body, for surveys to name."""
    target = desk.workspace.attachments / safe_name(name, ATTACHMENT_SUFFIXES).name
    async with receive(request, desk.workspace.scratch, desk.upload_limit) as path:
        kept, is_new = await desk.exporting(lambda: keep(path, target))
        return Stored(kept.name, is_new)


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


@router.post("/survey-preview")
async def preview(desk: TheDesk, body: Annotated[NewSurvey, json_body(NewSurvey)]) -> dict[str, Any]:
    """How a survey would read its input, or the questions that must be answered first. Nothing is kept."""

    def read() -> dict[str, Any]:
        from pomoscope.jobs.survey import preview_survey

        with naming_fields(desk):
            return _shown_reading(desk, preview_survey(**reading_options(desk, body)))

    return await desk.exporting(read)


@router.get("/surveys/{survey_id}")
def read_survey(desk: TheDesk, survey_id: str) -> ShownSurvey:
    """Its figures and the names of its files."""
    return _read_shown(file_within(desk.workspace.surveys, f"{survey_id}/{SHOWN_FILE}"), ShownSurvey)


@router.patch("/surveys/{survey_id}")
def rename_survey(desk: TheDesk, survey_id: str, body: Annotated[Retitling, json_body(Retitling)]) -> ShownSurvey:
    """Give it another title on the page. Its report and workbook stay as they were made."""
    path = file_within(desk.workspace.surveys, f"{survey_id}/{SHOWN_FILE}")
    shown = _read_shown(path, ShownSurvey)
    shown.title = body.title
    write_json(path, shown)
    return shown


@router.delete("/surveys/{survey_id}", status_code=204)
def delete_survey(desk: TheDesk, survey_id: str) -> None:
    """Delete its files. Its batches stay."""
    folder = file_within(desk.workspace.surveys, f"{survey_id}/{SHOWN_FILE}").parent
    if folder.parent == desk.workspace.surveys:
        shutil.rmtree(folder)


@router.get("/surveys/{survey_id}/{name}", responses=file_reply("*/*"))
def download_survey_file(desk: TheDesk, survey_id: str, name: str, language: Language | None = None) -> Response:
    """One of its `files`. The report and the workbook come in either `language`, unless version 0.2.0 made them."""
    from pomoscope.jobs.survey import translated_name

    path = file_within(desk.workspace.surveys, f"{survey_id}/{name}")
    copy = path.with_name(translated_name(path.name, language)) if language else path
    return FileResponse(copy if copy.is_file() else path)


def _read_shown(path: Path, kind: type[Record]) -> Record:
    return read_record(path, kind, SHOWN_VERSION, "a survey", "Make the survey again")


def _shown_reading(desk: Desk, reading: "Reading") -> dict[str, Any]:
    shown, plain = msgspec.to_builtins(reading), desk.workspace.without_paths
    return shown | {
        "visits": shown["visits"][:MAX_ROWS],
        "visits_left_out": max(0, len(shown["visits"]) - MAX_ROWS),
        "notes": without_paths(desk, shown["notes"]),
        "questions": [
            question | {"text": plain(str(asked.why)), "why": without_paths(desk, question["why"])}
            for question, asked in zip(shown["questions"], reading.questions, strict=True)
        ],
    }


def _survey(desk: Desk, asked: NewSurvey) -> ShownSurvey:
    from pomoscope.jobs.survey import survey

    out = desk.workspace.surveys / new_id()
    with naming_fields(desk):
        options = reading_options(desk, asked)
        options |= {
            name: getattr(asked, name) for name in ("coordinates", "thresholds", "title", "comment", "language")
        }
        batches = map(desk.workspace.batch, asked.batches)
        options["source_names"] = [*(batch.record.name or batch.id for batch in batches), *asked.tables]
        report = survey(**options, out=out, translations=[each for each in LANGUAGES if each != asked.language])
    shown = ShownSurvey(
        id=out.name,
        title=asked.title,
        created_at=now(),
        files=report.files,
        summary=msgspec.to_builtins(report.summary[:MAX_ROWS]),
        efficacy=msgspec.to_builtins(report.efficacy[:MAX_ROWS]),
        agreement=msgspec.to_builtins(report.agreement),
        thresholds=msgspec.to_builtins(report.thresholds[:MAX_ROWS]),
        trial=msgspec.to_builtins(report.trial[:MAX_ROWS]),
        rows_left_out=max(0, len(report.summary) - MAX_ROWS),
        accounting={str(status): count for status, count in report.accounting.items()},
        notes=[desk.workspace.without_paths(note) for note in report.notes],
        messages=without_paths(desk, msgspec.to_builtins(report.messages)),
        reading=_shown_reading(desk, report.reading),
    )
    write_json(out / SHOWN_FILE, shown)
    return shown
