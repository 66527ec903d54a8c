"""What a folder of results holds, counted in one pass and in little memory."""

import datetime
import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, zip_longest

from msgspec import Struct, field

from pomoscope.records import HEALTHY, UNKNOWN, Finding, Result, Run, Unassessed
from pomoscope.results.severities import Severities

# The report stays small however large the run; the tables have everything.
MAX_GALLERY, MAX_ROWS = 24, 100


class Kind(Struct):
    """All findings of one disease on one organ."""

    count: int = 0
    as_second: int = 0
    grades: Counter[str | None] = field(default_factory=Counter)
    measured: int = 0
    area_sum: float = 0
    estimated: int = 0
    doubtful: int = 0


class FolderCounts:
    """A tracked leaf counts once."""

    def __init__(self, run: Run) -> None:
        self.photos = self.empty = self.failed = self.findings = self.left_out = 0
        self.unassessed: Counter[Unassessed] = Counter()
        self.videos: dict[str, int] = {}
        self.kinds: dict[tuple[str | None, str], Kind] = defaultdict(Kind)
        self.diseases: Counter[str] = Counter()
        self.folders: dict[str, Counter[str]] = defaultdict(Counter)
        self.notes: Counter[str] = Counter()
        self.failures: list[Result] = []
        self.days: set[datetime.date] = set()
        self._ranks = {grade.name: rank for rank, grade in enumerate(run.scale.grades)} if run.scale else {}
        self._worst: dict[str, list[tuple[tuple[float, ...], int, Result]]] = defaultdict(list)
        self._added = 0

    def add(self, result: Result) -> None:
        self._added += 1
        if result.status == "error":
            self.failed += 1
            if len(self.failures) < MAX_ROWS:
                self.failures.append(result)
            return
        if result.day:
            self.days.add(result.day)
        if result.unassessed:
            self.unassessed[result.unassessed] += 1
            self.photos += result.frame is None
            if result.frame is not None:
                self.videos[result.source] = 0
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
            kind.doubtful += finding.doubtful
            # Where two diseases were graded apart, each one's row has only its own.
            apart = finding.first_grade or finding.second_grade
            grade, area_pct = Severities.of(finding).first if apart else Severities.of(finding).whole
            kind.grades[grade] += 1
            if area_pct is not None:
                kind.measured, kind.area_sum = kind.measured + 1, kind.area_sum + area_pct
                kind.estimated += finding.area_estimated
            if finding.second_disease:
                self.kinds[finding.organ, finding.second_disease].as_second += 1
        worst = max(result.findings, key=self._severity, default=None)
        heap = self._worst[worst.disease if worst else ""]
        heapq.heappush(heap, (self._severity(worst) if worst else (), -self._added, result))
        if len(heap) > MAX_GALLERY:
            heapq.heappop(heap)

    @property
    def errors(self) -> list[str]:
        return [result.error or result.source for result in self.failures]

    def telling(self) -> Iterator[Result]:
        """The worst cases of each disease in turn, and then photos without disease."""
        ranked = {disease: [entry[2] for entry in sorted(heap, reverse=True)] for disease, heap in self._worst.items()}
        others = [ranked.pop(key, []) for key in (HEALTHY, UNKNOWN, "")]
        turns = chain(zip_longest(*ranked.values()), zip_longest(*others))
        return (result for turn in turns for result in turn if result)

    def _severity(self, finding: Finding) -> tuple[float, ...]:
        diseased = finding.disease not in (HEALTHY, UNKNOWN)
        return diseased, self._ranks.get(finding.grade or "", 0), finding.area_pct or 0, finding.confidence
