"""findings.csv and report.html, made from a folder's saved results in one pass."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from pathlib import Path

from msgspec import Struct, field

from pomoscope.errors import PomoscopeError
from pomoscope.media.jpeg import to_jpeg
from pomoscope.media.photos import read_photo
from pomoscope.media.resizing import fit
from pomoscope.records import HEALTHY, UNKNOWN, Finding, Result, Run
from pomoscope.report.csv_file import write_csv
from pomoscope.report.html import data_uri, write_html
from pomoscope.report.palette import grade_colour
from pomoscope.report.pictures import label
from pomoscope.results.corrections import read_reviewed
from pomoscope.results.folder import ResultFolder
from pomoscope.results.reading import read_run

OF_RESULT = ("frame", "time_s", "taken_at", "lat", "lon")
OF_FINDING = ("organ", "disease", "second_disease", "confidence", "grade", "area_pct", "lesion_count", "track")
COLUMNS = ("source", *OF_FINDING, "x0", "y0", "x1", "y1", *OF_RESULT)
# The report stays small however large the run; the CSV has everything.
MAX_GALLERY, MAX_ROWS, THUMBNAIL = 24, 100, 560


class Kind(Struct):
    """All findings of one disease on one organ."""

    count: int = 0
    as_second: int = 0
    grades: Counter[str | None] = field(default_factory=Counter)
    measured: int = 0
    area_sum: float = 0


class FolderCounts:
    """What a folder of results holds. A tracked leaf counts once."""

    def __init__(self, run: Run) -> None:
        self.photos = self.empty = self.failed = self.findings = 0
        self.videos: dict[str, int] = {}
        self.kinds: dict[tuple[str | None, str], Kind] = defaultdict(Kind)
        self.diseases: Counter[str] = Counter()
        self.folders: dict[str, Counter[str]] = defaultdict(Counter)
        self.notes: Counter[str] = Counter()
        self.errors: list[str] = []
        self._ranks = {grade.name: rank for rank, grade in enumerate(run.scale.grades)} if run.scale else {}
        self._worst: dict[str, list[tuple[tuple[float, ...], int, Result]]] = defaultdict(list)
        self._added = 0

    def add(self, result: Result) -> None:
        self._added += 1
        if result.status == "error":
            self.failed += 1
            if len(self.errors) < MAX_ROWS:
                self.errors.append(result.error or result.source)
            return
        if result.frame is None:
            self.notes.update(result.notes)
            self.photos += 1
            self.empty += not result.findings
        else:
            self.videos[result.source] = self.videos.get(result.source, 0) + len(result.findings)
        self.findings += len(result.findings)
        for finding in result.findings:
            self.diseases[finding.disease] += 1
            self.folders[result.source.rpartition("/")[0] if result.path else ""][finding.disease] += 1
            kind = self.kinds[finding.organ, finding.disease]
            kind.count += 1
            kind.grades[finding.grade] += 1
            if finding.area_pct is not None:
                kind.measured, kind.area_sum = kind.measured + 1, kind.area_sum + finding.area_pct
            if finding.second_disease:
                self.kinds[finding.organ, finding.second_disease].as_second += 1
        worst = max(result.findings, key=self._severity, default=None)
        heap = self._worst[worst.disease if worst else ""]
        heapq.heappush(heap, (self._severity(worst) if worst else (), -self._added, result))
        if len(heap) > MAX_GALLERY:
            heapq.heappop(heap)

    def telling(self) -> Iterator[Result]:
        """The worst cases of each disease in turn, and then photos without disease."""
        ranked = {disease: [entry[2] for entry in sorted(heap, reverse=True)] for disease, heap in self._worst.items()}
        others = [ranked.pop(key, []) for key in (HEALTHY, UNKNOWN, "")]
        turns = chain(zip_longest(*ranked.values()), zip_longest(*others))
        return (result for turn in turns for result in turn if result)

    def _severity(self, finding: Finding) -> tuple[float, ...]:
        diseased = finding.disease not in (HEALTHY, UNKNOWN)
        return diseased, self._ranks.get(finding.grade or "", 0), finding.area_pct or 0, finding.confidence


def write_outputs(folder: Path) -> FolderCounts:
    """Write findings.csv and report.html afresh."""
    run, files = read_run(folder), ResultFolder(folder)
    tally = FolderCounts(run)

    def rows() -> Iterator[list[object]]:
        for result in read_reviewed(folder):
            tally.add(result)
            where = [getattr(result, name) for name in OF_RESULT]
            for finding in result.findings:
                yield [result.source, *(getattr(finding, name) for name in OF_FINDING), *finding.box, *where]

    write_csv(files.findings, COLUMNS, rows())
    grades = run.scale.grades if run.scale else ()
    last = (HEALTHY, UNKNOWN)
    write_html(
        files.report,
        "detections.html",
        run=run,
        files=files,
        notice=run.settings.get("notice"),
        tally=tally,
        corrected=files.corrections.exists(),
        diseased=tally.findings - sum(tally.diseases[name] for name in last),
        kinds=sorted(
            tally.kinds.items(), key=lambda item: (item[0][1] == UNKNOWN, item[0][1] == HEALTHY, -item[1].count)
        ),
        grades=[(grade, grade_colour(index, len(grades))) for index, grade in enumerate(grades)],
        folders=list(islice(tally.folders.items(), MAX_ROWS)),
        videos=[(name, n, _link(folder, files.video(name))) for name, n in islice(tally.videos.items(), MAX_ROWS)],
        gallery=list(islice(filter(None, (_card(folder, result) for result in tally.telling())), MAX_GALLERY)),
    )
    return tally


def _link(folder: Path, path: Path) -> str | None:
    return path.relative_to(folder).as_posix() if path.is_file() else None


def _card(folder: Path, result: Result) -> dict[str, object] | None:
    path = ResultFolder(folder).picture(result)
    try:
        pixels = read_photo(path, THUMBNAIL).pixels
    except PomoscopeError:  # pictures are optional
        return None
    return {
        "result": result,
        "image": data_uri(to_jpeg(fit(pixels, THUMBNAIL), 75), "image/jpeg"),
        "link": _link(folder, path),
        "labels": Counter((finding.disease, label(finding)) for finding in result.findings),
    }
