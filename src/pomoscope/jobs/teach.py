"""`teach`: from a few labelled photos to a model that knows them too, in seconds and without torch."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from pomoscope.card import (
    DEFAULT_MODEL,
    MEMORY_FILE,
    TEACHING_FILE,
    Card,
    Taught,
    copy_stage,
    find_model,
    read_card,
    write_card,
)
from pomoscope.datasets.dataset import Dataset
from pomoscope.datasets.folder import check_outside
from pomoscope.datasets.write import check_empty
from pomoscope.errors import PomoscopeError
from pomoscope.inference.adjustment import write_adjustment
from pomoscope.inference.analyser import Analyser
from pomoscope.inference.backend import usable_cores
from pomoscope.phrases.voice import Message, message
from pomoscope.records import HEALTHY, Progress
from pomoscope.storage.disk import writing_to
from pomoscope.storage.files import write_json
from pomoscope.teaching.assessing import Assessment, assess
from pomoscope.teaching.examples import read_examples, write_examples
from pomoscope.teaching.fitting import fit
from pomoscope.teaching.gathering import as_examples, still_taught, study
from pomoscope.teaching.memory import read_memory
from pomoscope.teaching.sources import read_source

LIMIT = "Taught from a few photos. The figures of the model that it started from do not hold for it: see teaching.json."

Source = str | Path | Dataset


class TeachReport(Struct, kw_only=True):
    """teaching.json"""

    format_version: int = 1
    started_from: str
    photos: int  # given this time
    earlier_photos: int  # that the model had been taught before, and was taught again
    assessment: Assessment
    notes: list[Message]
    model: str | None = None  # the folder; None in a `WorseModel`


class WorseModel(PomoscopeError):
    """Teaching would make the model worse, so nothing was written."""

    def __init__(self, report: TeachReport) -> None:
        reasons = " ".join(map(str, report.assessment.worse))
        super().__init__(
            f"Nothing was written, because the model would be worse. {reasons} "
            "Check the labels and add examples, or accept it with `pomoscope teach --even-if-worse`.",
            code="worse",
        )
        self.report = report


def teach(
    examples: Source | Sequence[Source],
    *,
    out: str | Path,
    model: str | Path = DEFAULT_MODEL,
    even_if_worse: bool = False,
    photos: str | Path | None = None,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> TeachReport:
    """`examples` are class folders, datasets and reviewed result folders. `out` becomes an ordinary model folder.

    `photos` is the folder that holds the photos of a result folder now, if they were moved.
    """
    sources = [examples] if isinstance(examples, str | Path | Dataset) else list(examples)
    out, folder, moved = Path(out).expanduser(), find_model(model), Path(photos).expanduser() if photos else None
    if reason := why_unteachable(folder):
        raise PomoscopeError(f"{model}: cannot be taught, because {reason}.", code="unteachable")
    check_empty(out)
    notes: list[Message] = []
    with tempfile.TemporaryDirectory(prefix="pomoscope-") as scratch:
        datasets = [read_source(source, Path(scratch), notes, moved, encoding) for source in sources]
        for dataset in datasets:
            check_outside(out, dataset.root)
        analyser, memory = Analyser(folder, streams=usable_cores()), read_memory(folder)
        studied = study(datasets, analyser, notes, progress)
    if not studied:
        raise PomoscopeError(" ".join(["There is nothing to learn from.", *map(str, notes)]), code="nothing_to_learn")

    assert analyser.examiner
    old = analyser.examiner.card
    new, categories = as_examples(studied, analyser, memory)
    kept = still_taught(read_examples(folder), new) if old.taught else []
    known = sorted({example.about.fingerprint for example in (*kept, *new)})
    taught = replace(old.taught or Taught(trained=len(old.categories)), photos=known)
    examiner = replace(old, categories=categories, taught=taught)
    adjustment = fit([*kept, *new], memory, categories)
    assessment = assess([*kept, *new], len(kept), memory, (old, examiner), (analyser.examiner.adjustment, adjustment))
    report = TeachReport(
        started_from=analyser.card.name,
        photos=len(studied),
        earlier_photos=len(known) - len(studied),
        assessment=assessment,
        notes=notes + _advice(assessment),
    )
    if assessment.worse and not even_if_worse:
        raise WorseModel(report)

    with writing_to(out):
        for stage in analyser.card.stages:
            copy_stage(stage, folder, out)
        write_adjustment(out, adjustment)
        write_examples(out, [*kept, *new])
        write_json(out / TEACHING_FILE, report)
        write_card(out, _described(replace(analyser.card, name=out.resolve().name, examiner=examiner), report))
    return replace(report, model=str(out))


def why_unteachable(folder: Path) -> str | None:
    examiner = read_card(folder).examiner
    if not examiner:
        return f"it has only a detector. Teach a two-stage model such as {DEFAULT_MODEL}, or use `pomoscope train`"
    if not examiner.questions:
        return "its examiner is from Pomoscope 0.2.0. Teach a newer model, or make one with `pomoscope train`"
    if not (folder / MEMORY_FILE).is_file():
        return f"its folder has no {MEMORY_FILE}. Copy the whole model folder again"
    return None


def _advice(assessment: Assessment) -> list[Message]:
    healthy = {row.organ for row in assessment.classes if row.disease == HEALTHY}
    organs = dict.fromkeys(row.organ for row in assessment.classes if row.new and row.organ not in healthy)
    return [message("teach.no_healthy", organ=organ) for organ in organs if organ]


def _described(card: Card, report: TeachReport) -> Card:
    found = report.assessment
    figures = {name: getattr(found, name) for name in ("before", "after", "old_lost", "old_to_new")}
    photos = report.photos + report.earlier_photos
    return replace(
        card,
        summary=f"{report.started_from}, taught {', '.join(row.name for row in found.classes)} from {photos:,} photos.",
        results={"teaching": figures},
        limits=list(dict.fromkeys([*card.limits, LIMIT, *map(str, found.worse)])),
    )
