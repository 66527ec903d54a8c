"""From the examined views of one leaf or fruit to its verdict."""

import math
from collections import defaultdict
from typing import Generic, TypeVar

import numpy as np
from msgspec.structs import replace

from pomoscope.inference.scales import grade_for
from pomoscope.records import UNKNOWN, Finding, Result, Scale
from pomoscope.results.severities import Severities, Severity
from pomoscope.tracking.visibility import CUT_WEIGHT, touches_edge

Extra = TypeVar("Extra")

NEARER = 1.25  # a view this many times as large, by side, is a better one


class Evidence(Generic[Extra]):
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
        weight *= (CUT_WEIGHT if touches_edge(finding.box, frame) else 1) * side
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


class Votes(Generic[Extra]):
    def __init__(self) -> None:
        self.verdicts: dict[tuple[str | None, str], Evidence[Extra]] = defaultdict(Evidence)

    def add(self, frame: Result, finding: Finding, extra: Extra) -> None:
        self.verdicts[finding.organ, finding.disease].add(frame, finding, extra)

    def winner(self) -> Evidence[Extra]:
        """However long a leaf was too far off to judge, that does not outvote the nearer views that named it."""
        named = [evidence for (_, disease), evidence in self.verdicts.items() if disease != UNKNOWN]
        nearest = max((evidence.largest_side for evidence in named), default=0)
        voting = [each for each in self.verdicts.values() if each in named or each.largest_side * NEARER > nearest]
        return max(voting, key=lambda evidence: evidence.weight)
