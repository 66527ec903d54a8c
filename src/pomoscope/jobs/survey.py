"""`survey`: result folders or leaf tables in, orchard numbers and their report out."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Unpack

from msgspec import Struct

from pomoscope.errors import PomoscopeError
from pomoscope.jobs.survey_input import ReadingOptions, read_input
from pomoscope.phrases import LANGUAGES, Language
from pomoscope.phrases.catalogue import check_language
from pomoscope.phrases.stored import stored_note
from pomoscope.phrases.voice import Message, Voice, message
from pomoscope.report import REPORT_FILE
from pomoscope.report.survey.geojson import LAYER_FILES, write_layers
from pomoscope.report.survey.tables import TABLE_NAMES, WORKBOOK_FILE, write_sheets, write_tables
from pomoscope.report.survey.writing import HtmlReport
from pomoscope.storage.disk import remove_partial_files
from pomoscope.storage.files import write_json
from pomoscope.surveys.agreement import AgreementRow
from pomoscope.surveys.analysis import analyse
from pomoscope.surveys.decisions import DecisionRow
from pomoscope.surveys.positions import drop_positions
from pomoscope.surveys.progress import ProgressRow
from pomoscope.surveys.questions import UnansweredError
from pomoscope.surveys.reading import Reading
from pomoscope.surveys.sources import folders_and_tables, has_run
from pomoscope.surveys.summary import SummaryRow
from pomoscope.surveys.thresholds import Threshold, checked, read_thresholds
from pomoscope.surveys.trials.comparisons import AnovaRow, TreatmentRow, TukeyRow
from pomoscope.surveys.trials.efficacy import EfficacyRow
from pomoscope.surveys.visits import Status

SURVEY_FILE = "survey.json"  # marks the folder as a survey's, whose files the next survey may replace
SURVEY_VERSION = 1
LONGEST_COMMENT = 600  # characters, which leave the grower's page on one sheet


def translated_name(name: str, language: Language) -> str:
    return name.replace(".", f".{language}.")


OUTPUTS = (
    *(REPORT_FILE, WORKBOOK_FILE, *LAYER_FILES, *(f"{name}.csv" for name in TABLE_NAMES)),
    *(translated_name(name, language) for name in (REPORT_FILE, WORKBOOK_FILE) for language in LANGUAGES),
)


class SurveyReport(Struct, kw_only=True):
    out: Path
    report: Path
    files: list[str]
    summary: list[SummaryRow]
    overall: list[SummaryRow]  # of any disease
    thresholds: list[DecisionRow]
    trial: list[TreatmentRow]
    anova: list[AnovaRow]
    tukey: list[TukeyRow]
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
    coordinates: bool = True,
    thresholds: str | Path | Sequence[Threshold] = (),
    title: str | None = None,
    source_names: Sequence[str] = (),
    comment: str | None = None,
    language: Language = "en",
    translations: Sequence[Language] = (),
    notice: str | None = None,
    **reading: Unpack[ReadingOptions],
) -> SurveyReport:
    """Turn `detect`'s result folders, or CSV and XLSX tables of leaves, into figures by block and date.

    The `reading` options say how photos are placed and how tables are read. Input that can be read in two ways raises
    UnansweredError. Without `coordinates`, no output holds a position. `notice` heads the report.

    `thresholds` are the user's own, or a table of them. `comment` stands on the grower's page. The report and the
    workbook are in `language`, with a copy such as report.zh.html for each of the `translations`. The report
    calls the sources by their `source_names`, or else by their own.
    """
    out = Path(out).expanduser()
    for each in (language, *translations):
        check_language(each)
    if comment and len(comment) > LONGEST_COMMENT:
        raise PomoscopeError(message("faults.long_comment", n=len(comment), most=LONGEST_COMMENT), field="comment")
    results, leaf_tables = folders_and_tables(sources)
    others = reading.get("photo_list"), reading.get("blocks"), thresholds
    _check_out(out, [*leaf_tables, *(Path(path).expanduser() for path in others if isinstance(path, str | Path))])
    if isinstance(thresholds, str | Path):
        thresholds = read_thresholds(Path(thresholds).expanduser(), reading.get("encoding"))
    limits = checked(thresholds)
    read = read_input(results, leaf_tables, reading)
    if not coordinates:
        drop_positions(read.visits, read.reading)
    found = analyse(read, reading.get("control"), limits)
    del read  # its flat arrays are as large as the figures, and writing needs memory too
    found.sources = list(source_names) or found.sources
    found.notices = list(dict.fromkeys(filter(None, [notice, *found.notices])))
    messages = [*map(stored_note, found.notices), *found.caveats, *found.notes]

    write_json(out / SURVEY_FILE, {"format_version": SURVEY_VERSION})
    for name in OUTPUTS:  # first, so that neither a crash nor leaving out coordinates keeps a file of an earlier survey
        (out / name).unlink(missing_ok=True)
    remove_partial_files(out)
    tables = write_tables(out, found, coordinates)
    files = [*(f"{name}.csv" for name in tables), WORKBOOK_FILE, *(write_layers(out, found) if coordinates else [])]
    report = HtmlReport(found, comment=comment, coordinates=coordinates)
    for each in (language, *translations):
        say = Voice(each)
        heading = title or say("survey.title")
        about = [heading, *filter(None, [comment]), *map(say, messages)]
        names_as = str if each == language else partial(translated_name, language=each)
        write_sheets(out / names_as(WORKBOOK_FILE), tables, about, each)
        report.write(out / names_as(REPORT_FILE), each, heading, files)
    return SurveyReport(
        out=out,
        report=out / REPORT_FILE,
        files=[REPORT_FILE, *files],
        summary=[tally.row for tally in found.tallies],
        overall=[tally.row for tally in found.overall],
        thresholds=found.decisions,
        trial=[row for comparison in found.trial for row in comparison.treatments],
        anova=[row for comparison in found.trial for row in comparison.anova],
        tukey=[row for comparison in found.trial for row in comparison.tukey],
        progress=found.progress,
        efficacy=found.efficacy,
        agreement=found.agreement,
        accounting=found.accounting,
        failed=found.accounting.get("unreadable", 0),
        reading=found.reading,
        notes=list(map(str, messages)),
        messages=messages,
    )


def preview_survey(sources: str | Path | Sequence[str | Path], **reading: Unpack[ReadingOptions]) -> Reading:
    """How `survey` would read the sources with these of its options, or what it would ask. Nothing is written."""
    try:
        return read_input(*folders_and_tables(sources), reading).reading
    except UnansweredError as error:
        return Reading(questions=error.questions)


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
