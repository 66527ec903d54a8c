"""`survey`: result folders or leaf tables in, orchard numbers and their report out."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from pomoscope.errors import PomoscopeError
from pomoscope.inference.scales import load_scale
from pomoscope.records import Progress, Scale
from pomoscope.report import REPORT_FILE
from pomoscope.report.survey.geojson import LAYER_FILES, write_layers
from pomoscope.report.survey.tables import TABLE_NAMES, WORKBOOK_FILE, write_tables
from pomoscope.report.survey.writing import caveats, write_report
from pomoscope.results.folder import ResultFolder
from pomoscope.storage.files import write_json
from pomoscope.surveys.agreement import AgreementRow
from pomoscope.surveys.analysis import analyse
from pomoscope.surveys.dates import DateOrder
from pomoscope.surveys.efficacy import EfficacyRow
from pomoscope.surveys.outlines import Outlines
from pomoscope.surveys.photo_list import PhotoList
from pomoscope.surveys.placing import Placer
from pomoscope.surveys.progress import ProgressRow
from pomoscope.surveys.summary import SummaryRow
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
    notes: list[str]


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
    coordinates: bool = True,
    title: str = "Orchard survey",
    notice: str | None = None,
    progress: Progress | None = None,
) -> SurveyReport:
    """Turn `detect`'s result folders, or CSV and XLSX tables with a row for each leaf, into figures by block and date.

    Photos are placed by `photo_list` (a table), `blocks` (GeoJSON outlines), their folders' names and EXIF. `folders`
    names the levels, like "block/tree/date". `scale` is the tables'. `control` is the treatment or block to measure
    efficacy against. Without `coordinates`, no output holds a position. `notice` heads the report. `encoding` is that
    of the CSV files, if they are not UTF-8 or UTF-16.
    """
    results, tables = _find_sources([sources] if isinstance(sources, str | Path) else sources)
    list_path, blocks_path = (Path(path).expanduser() if path else None for path in (photo_list, blocks))
    out = Path(out).expanduser()
    if scale and not tables:
        raise PomoscopeError("--scale is for tables. Results keep their own: give it to `pomoscope detect` instead.")
    if (photo_list or folders) and not results:
        raise PomoscopeError("--photo-list and --folders place photos, but there are only tables. Leave them out.")
    if date_order not in (None, "dmy", "mdy"):
        raise PomoscopeError(f"{date_order!r} is no order of dates. Give dmy or mdy.")
    _check_out(out, [*tables, *filter(None, (list_path, blocks_path))])

    placer = Placer(
        results,
        photo_list=PhotoList(list_path, date_order, encoding) if list_path else None,
        outlines=Outlines(blocks_path) if blocks_path else None,
        pattern=folders,
        date_order=date_order,
    )
    used_scale = load_scale(scale) if scale else None
    found = analyse(
        results,
        tables,
        placer,
        scale=used_scale,
        control=control,
        date_order=date_order,
        encoding=encoding,
        on_progress=progress,
    )
    notices = list(dict.fromkeys(filter(None, [notice, *found.notices])))
    notes = notices + caveats(found) + found.notes

    write_json(out / SURVEY_FILE, {"format_version": SURVEY_VERSION})
    for name in OUTPUTS:  # first, so that neither a crash nor leaving out coordinates keeps a file of an earlier survey
        (out / name).unlink(missing_ok=True)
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
        notes=notes,
    )


def _find_sources(sources: Sequence[str | Path]) -> tuple[list[Path], list[Path]]:
    """Result folders and tables, each once. A folder of result folders stands for them all."""
    results: dict[Path, Path] = {}
    tables: dict[Path, Path] = {}
    for path in (Path(source).expanduser() for source in sources):
        if not path.exists():
            raise PomoscopeError(f"{path}: no such file or folder. Check the path.")
        if path.is_dir():
            inner = [] if _has_run(path) else sorted(filter(_has_run, path.glob("*/")))
            results |= {folder.resolve(): folder for folder in inner or [path]}
        else:
            tables[path.resolve()] = path
    if not (results or tables):
        raise PomoscopeError("Nothing to survey. Give folders that `pomoscope detect` wrote, or tables of leaves.")
    return list(results.values()), list(tables.values())


def _has_run(folder: Path) -> bool:
    return os.path.exists(ResultFolder(folder).run)  # noqa: PTH110 (Path.exists raises in a folder that is closed to us)


def _check_out(out: Path, inputs: list[Path]) -> None:
    if _has_run(out):
        raise PomoscopeError(
            f"{out}: holds the results and report of `detect`. Give another --out, such as a subfolder."
        )
    for path in filter(Path.exists, (out / name for name in OUTPUTS)):
        if any(given.exists() and path.samefile(given) for given in inputs):
            raise PomoscopeError(f"{path}: is an input, and the survey would replace it. Give another --out.")
        if not (out / SURVEY_FILE).exists():
            raise PomoscopeError(f"{path}: was not written by a survey, which would replace it. Give another --out.")
