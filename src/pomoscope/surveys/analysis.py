"""From result folders and leaf tables to all of a survey's figures."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from msgspec import Struct

from pomoscope.errors import PomoscopeError
from pomoscope.phrases.voice import Message
from pomoscope.records import Progress
from pomoscope.surveys.agreement import AgreementRow, agreement
from pomoscope.surveys.changes import add_changes
from pomoscope.surveys.correction import overall_status
from pomoscope.surveys.counting import summarise, summarise_overall
from pomoscope.surveys.decisions import DecisionRow, decide
from pomoscope.surveys.names import ANY_DISEASE, WHOLE_ORCHARD, name_key
from pomoscope.surveys.notes import note
from pomoscope.surveys.outlines import Outline, Outlines
from pomoscope.surveys.placing import Placer
from pomoscope.surveys.progress import ProgressRow, progress
from pomoscope.surveys.reading import Reading, visit_reading
from pomoscope.surveys.result_folders import ResultReader
from pomoscope.surveys.summary import Tally, visits_named
from pomoscope.surveys.tables.reader import TableOptions, TableReader
from pomoscope.surveys.thresholds import Threshold
from pomoscope.surveys.trials.comparisons import TrialAnalysis, compare_treatments
from pomoscope.surveys.trials.efficacy import EfficacyRow, efficacy, find_control
from pomoscope.surveys.visits import Observations, Status, SurveyedPhoto, Visit, VisitKey
from pomoscope.surveys.worst import Case

# A video has a record for each of its frames, and counts under the first of these that any has.
PRECEDENCE: tuple[Status, ...] = (
    "unreadable",
    "used",
    "no organ found",
    "not assessed",
    "outside every block",
    "duplicate",
)


class Survey(Struct, kw_only=True):
    visits: list[Visit]
    tallies: list[Tally]
    overall: list[Tally]  # of any disease
    progress: list[ProgressRow]
    efficacy: list[EfficacyRow]
    control: str | None
    trial: list[TrialAnalysis]
    decisions: list[DecisionRow]
    agreement: list[AgreementRow]
    sources: list[str]  # the names of what was read, for the report
    photos: list[SurveyedPhoto]
    accounting: dict[Status, int]  # files
    outlines: Outlines | None
    worst: dict[tuple[str, str, str], list[Case]]  # by method, organ and disease
    origins: dict[str, Counter[str]]  # what told the photos' block, tree and date
    reading: Reading
    notices: list[str]
    caveats: list[Message]  # how far a person checked the photos, and how they must be chosen
    notes: list[Message]

    def outline_of(self, place: VisitKey) -> Outline | None:
        plots = self.outlines.named(place.block) if self.outlines else []
        own = (plot for plot in plots if name_key(plot.treatment or "") == name_key(place.treatment or ""))
        return next(own, plots[0] if len(plots) == 1 else None)


class SurveyInput:
    """Result folders and tables, read and placed. Raises UnansweredError where they can be read in two ways."""

    def __init__(
        self,
        folders: Sequence[Path],
        tables: Sequence[Path],
        placer: Placer,
        options: TableOptions,
        main_only: bool = False,
        on_progress: Progress | None = None,
    ) -> None:
        seen = Observations()
        self.placer, self.results = placer, ResultReader(seen, placer, main_only, on_progress)
        reader = TableReader(seen, options)
        reader.read(tables)
        self.tables = tables
        self.results.read(folders)
        if not (tables or self.results.photos):
            raise PomoscopeError(f"{folders[0]}: holds no results yet. Run `pomoscope detect` first.")
        notes = reader.notes + placer.finish() + self.results.notes()
        self.visits = seen.visits()
        self.reading = Reading(
            tables=reader.readings + (placer.photo_list.readings if placer.photo_list else []),
            visits=list(map(visit_reading, self.visits)),
            treatments=list(dict.fromkeys(visit.place.treatment for visit in self.visits if visit.place.treatment)),
            notes=notes + _visit_notes(self.visits),
        )


def analyse(read: SurveyInput, control: str | None = None, thresholds: Sequence[Threshold] = ()) -> Survey:
    tallies, results = summarise(read.visits), read.results
    overall = summarise_overall(read.visits)
    add_changes(tallies)
    add_changes(overall)
    field, control = find_control(tallies, control) if control else (None, None)
    decisions, threshold_notes = decide([t for t in tallies if t.row.disease != ANY_DISEASE] + overall, thresholds)
    curves, curve_notes = progress(tallies)
    comparisons, comparison_notes = efficacy(tallies, control) if control else ([], [])
    return Survey(
        visits=read.visits,
        tallies=tallies,
        overall=overall,
        progress=curves,
        efficacy=comparisons,
        control=control,
        trial=compare_treatments(tallies, control if field == "treatment" else None),
        decisions=decisions,
        agreement=[agreement(method, photos) for method, photos in results.audited.items()],
        sources=[*results.names, *(table.name for table in read.tables)],
        photos=results.photos,
        accounting=_accounting(results.photos),
        outlines=read.placer.outlines,
        worst=results.worst.cases(),
        origins=dict(read.placer.origins),
        reading=read.reading,
        notes=read.reading.notes + _severity_notes(tallies) + curve_notes + comparison_notes + threshold_notes,
        notices=results.notices,
        caveats=_caveats(tallies),
    )


def _accounting(photos: list[SurveyedPhoto]) -> dict[Status, int]:
    counts = Counter[Status](photo.status for photo in photos if photo.frame is None and photo.status != "unreadable")
    others = (photo for photo in photos if photo.frame is not None or photo.status == "unreadable")
    ordered = sorted(others, key=lambda photo: -PRECEDENCE.index(photo.status))
    counts.update({(photo.results, photo.source): photo.status for photo in ordered}.values())
    return {status: counts[status] for status in get_args(Status)} if photos else {}


def _caveats(tallies: list[Tally]) -> list[Message]:
    if not (status := overall_status(tally.row.audit for tally in tallies)):
        return []
    code = status.replace(" ", "_")
    if status != "unaudited" and not any(tally.row.audit_photos for tally in tallies):  # no random sample is used
        code = code.replace("audited", "checked")
    return [note(code), note("sampling")]


def _visit_notes(visits: list[Visit]) -> list[Message]:
    notes = []
    if undated := sum(len(visit.photos) for visit in visits if not visit.place.date):
        notes.append(note("undated", n=undated))
    unplaced = sum(len(visit.photos) for visit in visits if visit.place.block == WHOLE_ORCHARD)
    if unplaced and any(visit.place.block != WHOLE_ORCHARD for visit in visits):
        notes.append(note("unplaced", n=unplaced, block=WHOLE_ORCHARD))
    return notes + [note("methods")] * (len({visit.place.method for visit in visits}) > 1)


def _severity_notes(tallies: list[Tally]) -> list[Message]:
    notes = []
    gradable = (tally for tally in tallies if tally.row.scale and any(each.gradable for each in tally.visit.verdicts))
    ungraded = [tally for tally in gradable if tally.row.ungraded]
    if filled := [tally for tally in ungraded if "dsi" in tally.estimates]:
        notes.append(note("ungraded", n=sum(each.row.ungraded or 0 for each in filled), where=visits_named(filled)))
    if lacking := [tally for tally in ungraded if "dsi" not in tally.estimates]:
        notes.append(note("no_index", where=visits_named(lacking)))
    if estimated := sum(tally.row.area_estimated or 0 for tally in tallies):
        notes.append(note("estimated", n=estimated))
    return notes
