"""From result folders and leaf tables to all of a survey's figures."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from msgspec import Struct

from pomoscope.errors import PomoscopeError
from pomoscope.records import Progress, Scale
from pomoscope.surveys.agreement import AgreementRow, agreement
from pomoscope.surveys.dates import DateOrder
from pomoscope.surveys.efficacy import EfficacyRow, efficacy
from pomoscope.surveys.leaf_table import read_leaf_table
from pomoscope.surveys.names import name_key
from pomoscope.surveys.outlines import Outline, Outlines
from pomoscope.surveys.placing import WHOLE_ORCHARD, Placer
from pomoscope.surveys.progress import ProgressRow, progress
from pomoscope.surveys.result_folders import ResultReader
from pomoscope.surveys.summary import Tally, rated_apart, summarise
from pomoscope.surveys.visits import Observations, Status, SurveyedPhoto, Visit, VisitKey
from pomoscope.surveys.worst import Case

# A video has a record for each of its frames, and counts under the first of these that any has.
PRECEDENCE: tuple[Status, ...] = ("unreadable", "used", "no organ found", "outside every block", "duplicate")


class Survey(Struct, kw_only=True):
    visits: list[Visit]
    tallies: list[Tally]
    progress: list[ProgressRow]
    efficacy: list[EfficacyRow]
    agreement: list[AgreementRow]
    photos: list[SurveyedPhoto]
    accounting: dict[Status, int]  # files
    outlines: Outlines | None
    worst: dict[tuple[str, str, str], list[Case]]  # by method, organ and disease
    origins: dict[str, Counter[str]]  # what told the photos' block, tree and date
    notes: list[str]
    notices: list[str]

    def outline_of(self, place: VisitKey) -> Outline | None:
        plots = self.outlines.named(place.block) if self.outlines else []
        own = (plot for plot in plots if name_key(plot.treatment or "") == name_key(place.treatment or ""))
        return next(own, plots[0] if len(plots) == 1 else None)


def analyse(
    folders: Sequence[Path],
    tables: Sequence[Path],
    placer: Placer,
    *,
    scale: Scale | None = None,
    control: str | None = None,
    date_order: DateOrder | None = None,
    encoding: str | None = None,
    on_progress: Progress | None = None,
) -> Survey:
    seen = Observations()
    reader = ResultReader(seen, placer, on_progress)
    notes = [
        note for table in tables for note in read_leaf_table(table, seen, scale, date_order, placer.outlines, encoding)
    ]
    reader.read(folders)
    if not (tables or reader.photos):
        raise PomoscopeError(f"{folders[0]}: holds no results yet. Run `pomoscope detect` first.")
    visits = seen.visits()
    tallies = summarise(visits)
    return Survey(
        visits=visits,
        tallies=tallies,
        progress=progress(tallies),
        efficacy=efficacy(tallies, control) if control else [],
        agreement=[agreement(method, photos) for method, photos in reader.audited.items()],
        photos=reader.photos,
        accounting=_accounting(reader.photos),
        outlines=placer.outlines,
        worst=reader.worst.cases(),
        origins=dict(placer.origins),
        notes=notes + placer.notes() + _notes(visits),
        notices=reader.notices,
    )


def _accounting(photos: list[SurveyedPhoto]) -> dict[Status, int]:
    counts = Counter[Status](photo.status for photo in photos if photo.frame is None and photo.status != "unreadable")
    others = (photo for photo in photos if photo.frame is not None or photo.status == "unreadable")
    ordered = sorted(others, key=lambda photo: -PRECEDENCE.index(photo.status))
    counts.update({(photo.results, photo.source): photo.status for photo in ordered}.values())
    return {status: counts[status] for status in get_args(Status)} if photos else {}


def _notes(visits: list[Visit]) -> list[str]:
    notes = []
    if undated := sum(len(visit.photos) for visit in visits if not visit.place.date):
        notes.append(f"{undated:,} photos have no date, so they are in no curve. Date them by folder or photo list.")
    unplaced = sum(len(visit.photos) for visit in visits if visit.place.block == WHOLE_ORCHARD)
    if unplaced and any(visit.place.block != WHOLE_ORCHARD for visit in visits):
        notes.append(f"Nothing names the block of {unplaced:,} photos. They are under {WHOLE_ORCHARD!r}.")
    if rated_apart(visits):
        notes.append(
            "The table gives grade 0 under several diseases, so each row counts only toward the disease that it names."
        )
    if len({visit.place.method for visit in visits}) > 1:
        notes.append("These results come from different models, tables or scales. They are kept apart, never pooled.")
    return notes
