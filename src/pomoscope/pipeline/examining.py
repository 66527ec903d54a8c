"""Running the examiner on a track's few best views, and on no others."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from pomoscope.boxes import areas, intersections, iou, match_greedily
from pomoscope.inference.analyser import Analyser
from pomoscope.inference.locator import Located
from pomoscope.records import UNKNOWN, Box, Finding, Result
from pomoscope.tracking.motion import View
from pomoscope.tracking.visibility import CUT_WEIGHT, touches_edge

VIEWS, VIEWS_IN_DOUBT = 3, 6  # of the whole organ
BETTER = 1.2  # a view of this many times the quality is examined, however many there have been

# As the built-in `map`, or an executor's.
Mapper = Callable[..., Iterable]


class _Examined(Struct):
    best: Finding
    quality: float = 0.0  # of that view; 0 while the detector has been too unsure of the box for a verdict
    whole_views: int = 0
    in_doubt: bool = False


class Examinations:
    """What has been seen of each track. As with `Tracker`, only `commit` changes it."""

    def __init__(self, analyser: Analyser) -> None:
        self._analyser = analyser
        self._least_score = analyser.examiner.least_score if analyser.examiner else 0
        self._tracks: dict[int | None, _Examined] = {}

    def carried(self, number: int, box: Box) -> Finding:
        """The verdict of the track's best view, at another place. Masks hold only for the frame that they are of."""
        return replace(self._tracks[number].best, box=box, outline=None, lesions=None, examined=False)

    def findings(
        self, located: Located, numbers: Sequence[int | None], frame: Result, view: View, mapper: Mapper
    ) -> list[Finding]:
        """A finding for each box that is an organ of its own. `numbers` are the boxes' tracks."""
        found, full_size = located.found, full_size_boxes(located)
        boxes: list[Box] = list(map(tuple, full_size.tolist()))
        sure = found.scores >= self._least_score
        rivals = self._rivals(full_size)
        is_piece = ~sure & (rivals & sure).any(1)
        rows = zip(numbers, boxes, sure.tolist(), strict=True)
        due = np.array([self._is_due(number, box, is_sure, frame, view) for number, box, is_sure in rows], bool)
        # Only their masks can tell whether two such boxes frame one organ, so they are examined together.
        rivals &= sure & sure[:, None]
        groups = _connected(rivals, np.flatnonzero((due | np.tril(rivals).any(1)) & ~is_piece).tolist())

        def describe(group: list[int]) -> list[Finding]:
            described = [finding for finding, _ in self._analyser.describe(located._replace(found=found[group]))]
            pairs = match_greedily(iou(np.array([finding.box for finding in described]), full_size[group]), 0.5)
            return [replace(described[row], track=numbers[group[column]]) for row, column in pairs.items()]

        findings = [finding for described in mapper(describe, groups) for finding in described]
        done = {index for group in groups for index in group}
        for index, number in enumerate(numbers):
            if number and index not in done and not is_piece[index]:
                findings.append(self.carried(number, boxes[index]))
        return findings

    def commit(self, frame: Result, view: View, remembered: Collection[int]) -> None:
        for finding in (finding for finding in frame.findings if finding.examined):
            track = self._tracks.setdefault(finding.track, _Examined(replace(finding)))
            if finding.disease == UNKNOWN and finding.confidence < self._least_score:
                continue
            if not touches_edge(finding.box, frame):
                differs = track.whole_views > 0 and finding.disease != track.best.disease
                track.in_doubt |= differs or finding.doubtful
                track.whole_views += 1
            if (quality := _quality(finding.box, frame, view)) >= track.quality:
                track.best, track.quality = replace(finding), quality
        for number in self._tracks.keys() - remembered:
            del self._tracks[number]

    def _is_due(self, number: int | None, box: Box, is_sure: bool, frame: Result, view: View) -> bool:
        if not (track := self._tracks.get(number)):
            return True
        if not is_sure:
            return not track.quality
        lacks_views = track.whole_views < (VIEWS_IN_DOUBT if track.in_doubt else VIEWS)
        return (lacks_views and not touches_edge(box, frame)) or _quality(box, frame, view) > BETTER * track.quality

    def _rivals(self, boxes: np.ndarray) -> np.ndarray:
        """Which pairs of boxes lie one inside the other."""
        assert self._analyser.examiner
        smaller = np.minimum(areas(boxes)[:, None], areas(boxes))
        nested = intersections(boxes, boxes) > self._analyser.examiner.card.viewing.nested * smaller
        return nested & ~np.eye(len(boxes), dtype=bool)


def full_size_boxes(located: Located) -> np.ndarray:
    return (located.found.boxes.astype(float) * (located.scale_xy * 2)).round(1)


def _quality(box: Box, frame: Result, view: View) -> float:
    side = math.sqrt(1 + (box[2] - box[0]) * (box[3] - box[1]))
    return side * (1 + view.sharpness_in(box)) * (CUT_WEIGHT if touches_edge(box, frame) else 1)


def _connected(linked: np.ndarray, starts: list[int]) -> list[list[int]]:
    """Each of `starts` with all that it is linked to, in order."""
    groups: list[list[int]] = []
    for start in starts:
        if not any(start in group for group in groups):
            members = np.arange(len(linked)) == start
            while (more := linked[members].any(0) & ~members).any():
                members |= more
            groups.append(np.flatnonzero(members).tolist())
    return groups
