"""From the frames of a video to one finding for each tracked leaf or fruit, shown in its best frame."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Generic, TypeVar

import numpy as np
from msgspec.structs import replace

from pomoscope.inference.scales import grade_for
from pomoscope.records import UNKNOWN, Finding, Result, Scale
from pomoscope.results.severities import Severities, Severity
from pomoscope.tracking.visibility import is_lost, touches_edge

Extra = TypeVar("Extra")
OrganAndDisease = tuple[str | None, str]

# What shows for less than this, or in a single frame, is a flicker of the detector and not a leaf.
MIN_SEEN_S = 0.12
TIME_LAPSE_GAP_S = 0.25  # with frames this far apart, one may be all that a leaf gets
NEARER = 1.25  # a view this many times as large, by side, is a better one


class _Evidence(Generic[Extra]):
    """What the frames that agree on a verdict say. Its size does not grow with their number."""

    def __init__(self) -> None:
        self.weight = self.confidence = self.largest_side = 0.0
        self.areas: dict[float, float] = defaultdict(float)
        self.seconds: dict[str | None, float] = defaultdict(float)
        self.grades: dict[tuple[str | None, str | None], float] = defaultdict(float)
        self.doubtful = self.estimated = 0.0
        # For each second disease: the weight of the frames that share the area out, and their weighted shares.
        self.shares: dict[str | None, np.ndarray] = defaultdict(lambda: np.zeros(3))
        self.best_weight = -1.0
        self.best: tuple[Result, Finding, Extra]

    def add(self, frame: Result, finding: Finding, extra: Extra) -> None:
        x0, y0, x1, y1 = finding.box
        # Near views show most, the frame's edge may hide lesions, and `unknown` is often only a poor view.
        weight = 0.5 if finding.disease == UNKNOWN else max(finding.confidence, 0.01)
        side = math.sqrt(1 + abs((x1 - x0) * (y1 - y0)))
        weight *= (0.2 if touches_edge(finding, frame) else 1) * side
        self.largest_side = max(self.largest_side, side)
        self.weight += weight
        self.confidence += weight * finding.confidence
        self.seconds[finding.second_disease] += weight
        self.grades[finding.grade, finding.category] += weight
        if finding.area_pct is not None:
            self.areas[finding.area_pct] += weight
            self.estimated += weight * finding.area_estimated
        self.doubtful += weight * finding.doubtful
        if finding.area_pct and finding.first_area_pct is not None and finding.second_area_pct is not None:
            parts = np.array([finding.area_pct, finding.first_area_pct, finding.second_area_pct])
            self.shares[finding.second_disease] += weight * parts / finding.area_pct
        if weight > self.best_weight:
            self.best_weight, self.best = weight, (frame, finding, extra)

    def pooled(self, scale: Scale | None) -> Finding:
        best = self.best[1]
        grade, category = max(self.grades, key=self.grades.__getitem__)
        area = None
        remaining = sum(self.areas.values()) / 2
        for area in sorted(self.areas):  # to the weighted median
            if (remaining := remaining - self.areas[area]) <= 0:
                break
        if scale and scale.kind == "area":
            grade = grade_for(scale, best.disease, area)
        second = max(self.seconds, key=self.seconds.__getitem__)
        parts = []
        if scale and area is not None and second in self.shares:
            weight, *shares = self.shares[second].tolist()
            areas = (round(area * share / weight, 2) for share in shares)
            parts = [Severity(grade_for(scale, best.disease, part), part) for part in areas]
        estimated = 2 * self.estimated > sum(self.areas.values())
        return replace(
            Severities(Severity(grade, area), *parts).put_on(best),
            confidence=round(self.confidence / self.weight, 4),
            category=category,
            second_disease=second,
            doubtful=2 * self.doubtful > self.weight,
            area_estimated=estimated,
            lesions=None if estimated else best.lesions,
        )


class _PooledTrack(Generic[Extra]):
    def __init__(self) -> None:
        self.verdicts: dict[OrganAndDisease, _Evidence[Extra]] = defaultdict(_Evidence)
        self.frames = self.last_count = 0
        self.last_s = 0.0
        self.from_start = False

    def verdict(self) -> _Evidence[Extra]:
        """However long a leaf was too far off to judge, that does not outvote the nearer views that named it."""
        named = [evidence for (_, disease), evidence in self.verdicts.items() if disease != UNKNOWN]
        nearest = max((evidence.largest_side for evidence in named), default=0)
        voting = [each for each in self.verdicts.values() if each in named or each.largest_side * NEARER > nearest]
        return max(voting, key=lambda evidence: evidence.weight)


class Pool(Generic[Extra]):
    """Takes the frames of one source in order, and gives back best frames that hold only pooled findings.

    Each track is in exactly one of them. A frame can bring an `extra`, such as its pixels, which comes back with it.
    Only what open tracks need is held.
    """

    def __init__(self, scale: Scale | None) -> None:
        self._scale = scale
        self._open: dict[int | None, _PooledTrack[Extra]] = defaultdict(_PooledTrack)
        self._ready: dict[int | None, tuple[Result, Extra]] = {}
        self._first: tuple[Result, Extra] | None = None  # stands for a source in which nothing was found
        self._count = 0
        self._now_s = 0.0
        self._gaps_ms: Counter[int] = Counter()

    def add(self, frame: Result, extra: Extra) -> Iterator[tuple[Result, Extra]]:
        if self._count:
            self._gaps_ms[min(round(((frame.time_s or 0) - self._now_s) * 1000), 1000)] += 1
        # A source is unassessed only if all its frames are.
        if not self._count or (self._first and self._first[0].unassessed and not frame.unassessed):
            self._first = replace(frame, findings=[]), extra
        self._count += 1
        self._now_s = frame.time_s or 0
        for finding in frame.findings:
            track = self._open[finding.track]
            track.from_start |= self._count == 1
            track.verdicts[finding.organ, finding.disease].add(frame, finding, extra)
            track.frames, track.last_count, track.last_s = track.frames + 1, self._count, self._now_s
        lost = [
            n for n, track in self._open.items() if is_lost(self._now_s - track.last_s, self._count - track.last_count)
        ]
        return self._end(lost) if lost else iter(())

    def finish(self) -> Iterator[tuple[Result, Extra]]:
        yield from self._end(list(self._open))
        if self._first:
            yield self._first

    def _end(self, numbers: list[int | None]) -> Iterator[tuple[Result, Extra]]:
        usual_gap_s = max(self._gaps_ms, key=self._gaps_ms.__getitem__, default=0) / 1000
        for number in numbers:
            track = self._open.pop(number)
            # Where the video's start or end cut a track short, as much again is taken on trust.
            frames = track.frames * (2 if track.from_start or track.last_count == self._count else 1)
            lasting = frames > 1 and frames * usual_gap_s >= MIN_SEEN_S
            if lasting or usual_gap_s >= TIME_LAPSE_GAP_S or 2 * track.frames > self._count:
                evidence = track.verdict()
                frame, _, extra = evidence.best
                result, _ = self._ready.setdefault(frame.frame, (replace(frame, findings=[]), extra))
                result.findings.append(evidence.pooled(self._scale))
                self._first = None
        claimed = {evidence.best[0].frame for track in self._open.values() for evidence in track.verdicts.values()}
        return iter([self._ready.pop(frame) for frame in list(self._ready) if frame not in claimed])
