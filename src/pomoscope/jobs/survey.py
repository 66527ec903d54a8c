"""`survey`: result folders or leaf tables in, orchard numbers and their report out."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from pomoscope.errors import PomoscopeError
from pomoscope.inference.scales import load_any_scale
from pomoscope.phrases.stored import stored_note
from pomoscope.phrases.voice import Message
from pomoscope.records import Progress, Scale
from pomoscope.report import REPORT_FILE
from pomoscope.report.survey.geojson import LAYER_FILES, write_layers
from pomoscope.report.survey.tables import TABLE_NAMES, WORKBOOK_FILE, write_tables
from pomoscope.report.survey.writing import write_report
from pomoscope.storage.disk import remove_partial_files
from pomoscope.storage.files import write_json
from pomoscope.surveys.agreement import AgreementRow
from pomoscope.surveys.analysis import Input, analyse
from pomoscope.surveys.dates import DateOrder, asking_for_order
from pomoscope.surveys.efficacy import EfficacyRow
from pomoscope.surveys.outlines import Outlines
from pomoscope.surveys.photo_list import PhotoList
from pomoscope.surveys.placing import Placer
from pomoscope.surveys.progress import ProgressRow
from pomoscope.surveys.questions import UnansweredError
from pomoscope.surveys.reading import Reading
from pomoscope.surveys.sources import find_sources, has_run
from pomoscope.surveys.summary import SummaryRow
from pomoscope.surveys.tables.reader import TableOptions
from pomoscope.surveys.tables.units import Blanks
from pomoscope.surveys.visits import Status

SURVEY_FILE = "survey.json"  # marks the folder as a survey's, whose files the next survey may replace
SURVEY_VERSION = 1
OUTPUTS = (REPORT_FILE, WORKBOOK_FILE, *LAYER_FILES, *(f"{name}.csv" for name in TABLE_NAMES))


class SurveyReport(Struct, kw_only=True):
    out: Path
    report: Path
    files: list[str]
    summary: list[SummaryRow]
    progress: list[ProgressRow]
    efficacy: list[EfficacyRow]
    agreement: list[AgreementRow]
    accounting: dict[Status, int]  # of the files in result folders
    failed: int  # files that `detect` could not read
    reading: Reading
    notes: list[str]
    messages: list[Message]  # the notes as codes with their parameters


def survey(
    sources: str | Path | Sequence[str | Path],
    *,
    out: str | Path = "pomoscope-survey",
    photo_list: str | Path | None = None,
    encoding: str | None = None,
    blocks: str | Path | None = None,
    folders: str | None = None,
    scale: str | Path | Scale | None = None,
    control: str | None = None,
    date_order: DateOrder | None = None,
    columns: Mapping[str, str] | None = None,
    fill: Mapping[str, str] | None = None,
    blanks: Blanks | None = None,
    main_only: bool = False,
    names: Mapping[Path, str] | None = None,
    coordinates: bool = True,
    title: str = "Orchard survey",
    notice: str | None = None,
    progress: Progress | None = None,
) -> SurveyReport:
    """Turn `detect`'s result folders, or CSV and XLSX tables of leaves, into figures by block and date.

    Photos are placed by `photo_list` (a table), `blocks` (outlines), their folders' names and EXIF. `folders`
    names the levels, like "block/tree/date". `scale` is the tables'. `control` is the treatment or block to measure
    efficacy against. Without `coordinates`, no output holds a position. `notice` heads the report. `encoding` is that
    of the CSV files, if they are not UTF-8 or UTF-16. With `main_only`, each photo counts as its main leaf or fruit.

    Input that can be read in two ways raises UnansweredError. `columns` gives headings their roles, `fill` gives
    tables the block, date, disease or organ that they have no column for, and `blanks` says what empty cells mean.
    `names` gives result folders the block's name for photos that nothing else places.
    """
    out = Path(out).expanduser()
    _check_out(out, [*find_sources(sources)[1], *(Path(path).expanduser() for path in (photo_list, blocks) if path)])
    read = _read(
        sources,
        photo_list=photo_list,
        encoding=encoding,
        blocks=blocks,
        folders=folders,
        scale=scale,
        date_order=date_order,
        columns=columns,
        fill=fill,
        blanks=blanks,
        main_only=main_only,
        names=names,
        progress=progress,
    )
    found = analyse(read, control)
    del read  # its flat arrays are as large as the figures, and writing needs memory too
    notices = list(dict.fromkeys(filter(None, [notice, *found.notices])))
    messages = [*map(stored_note, notices), *found.caveats, *found.notes]
    notes = list(map(str, messages))

    write_json(out / SURVEY_FILE, {"format_version": SURVEY_VERSION})
    for name in OUTPUTS:  # first, so that neither a crash nor leaving out coordinates keeps a file of an earlier survey
        (out / name).unlink(missing_ok=True)
    remove_partial_files(out)
    files = write_tables(out, found, [title, *notes], coordinates) + (write_layers(out, found) if coordinates else [])
    write_report(out / REPORT_FILE, found, title=title, notice=" ".join(notices), coordinates=coordinates, files=files)
    return SurveyReport(
        out=out,
        report=out / REPORT_FILE,
        files=[REPORT_FILE, *files],
        summary=[tally.row for tally in found.tallies],
        progress=found.progress,
        efficacy=found.efficacy,
        agreement=found.agreement,
        accounting=found.accounting,
        failed=found.accounting.get("unreadable", 0),
        reading=found.reading,
        notes=notes,
        messages=messages,
    )


def preview_survey(sources: str | Path | Sequence[str | Path], **options: Any) -> Reading:
    """How `survey` would read the sources with these of its options, or what it would ask. Nothing is written."""
    try:
        return _read(sources, **options).reading
    except UnansweredError as error:
        return Reading(questions=error.questions)


def _read(
    sources: str | Path | Sequence[str | Path],
    *,
    photo_list: str | Path | None = None,
    encoding: str | None = None,
    blocks: str | Path | None = None,
    folders: str | None = None,
    scale: str | Path | Scale | None = None,
    date_order: DateOrder | None = None,
    columns: Mapping[str, str] | None = None,
    fill: Mapping[str, str] | None = None,
    blanks: Blanks | None = None,
    main_only: bool = False,
    names: Mapping[Path, str] | None = None,
    progress: Progress | None = None,
) -> Input:
    results, tables = find_sources(sources)
    if scale and not tables:
        raise PomoscopeError("--scale is for tables. Results keep their own: give it to `pomoscope detect` instead.")
    if (columns or fill or blanks) and not tables:
        raise PomoscopeError(
            "--column, --fill and --blanks are for tables of leaves, but there is none. Leave them out."
        )
    if (photo_list or folders or main_only) and not results:
        raise PomoscopeError(
            "--photo-list, --folders and --main-only are for photos, but there are only tables. Leave them out."
        )
    if date_order not in (None, "dmy", "mdy"):
        raise PomoscopeError(f"{date_order!r} is no order of dates. Give dmy or mdy.")
    with asking_for_order():
        placer = Placer(
            results,
            photo_list=PhotoList(Path(photo_list).expanduser(), date_order, encoding) if photo_list else None,
            outlines=Outlines(Path(blocks).expanduser()) if blocks else None,
            pattern=folders,
            date_order=date_order,
            names=names,
        )
        options = TableOptions(
            scale=load_any_scale(scale) if scale else None,
            columns=columns or {},
            fill=fill or {},
            blanks=blanks,
            date_order=date_order,
            encoding=encoding,
            outlines=placer.outlines,
        )
        return Input(results, tables, placer, options, main_only, progress)


def _check_out(out: Path, inputs: list[Path]) -> None:
    if has_run(out):
        raise PomoscopeError(
            f"{out}: holds the results and report of `detect`. Give another --out, such as a subfolder."
        )
    for path in filter(Path.exists, (out / name for name in OUTPUTS)):
        if any(given.exists() and path.samefile(given) for given in inputs):
            raise PomoscopeError(f"{path}: is an input, and the survey would replace it. Give another --out.")
        if not (out / SURVEY_FILE).exists():
            raise PomoscopeError(f"{path}: was not written by a survey, which would replace it. Give another --out.")
