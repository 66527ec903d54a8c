"""The most diseased leaves and fruit, for the report to show."""

import heapq
from collections import defaultdict
from pathlib import Path

from msgspec import Struct

from pomoscope.records import Finding, Result
from pomoscope.surveys.visits import Method, SurveyedPhoto

KEPT = 6  # for each method, organ, disease and date


class Case(Struct):
    photo: SurveyedPhoto
    folder: Path
    result: Result
    finding: Finding


class Worst:
    """By grade, then area, then confidence; one from a photo, so that the cases are not all neighbours."""

    def __init__(self) -> None:
        self._heaps: dict[tuple[tuple[str, str, str], object], list[tuple[tuple[float, ...], Case]]] = defaultdict(list)
        self._offered = 0

    def offer(
        self, method: Method, photo: SurveyedPhoto, folder: Path, result: Result, diseased: list[Finding]
    ) -> None:
        self._offered += 1
        best: dict[tuple[str, str, str], tuple[tuple[float, ...], Finding]] = {}
        for finding in diseased:
            key = method.name, method.organ_of(finding.organ), finding.disease
            badness: tuple[float, ...]
            badness = method.grade_of(finding) or 0, finding.area_pct or 0, finding.confidence, -self._offered
            if key not in best or badness > best[key][0]:
                best[key] = badness, finding
        for key, (badness, finding) in best.items():
            heap = self._heaps[key, photo.date]
            push = heapq.heappush if len(heap) < KEPT else heapq.heappushpop
            push(heap, (badness, Case(photo, folder, result, finding)))

    def cases(self) -> dict[tuple[str, str, str], list[Case]]:
        """Worst first, whatever their date."""
        every: dict[tuple[str, str, str], list[tuple[tuple[float, ...], Case]]] = defaultdict(list)
        for (key, _), heap in self._heaps.items():
            every[key] += heap
        return {key: [case for _, case in sorted(cases, reverse=True)] for key, cases in every.items()}
