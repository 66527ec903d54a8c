"""From the frames of one source to their lines, with the networks run only where they add something."""

import numpy as np
from msgspec import Struct

from pomoscope.inference.analyser import Analyser
from pomoscope.inference.locator import Located
from pomoscope.media.frames import Frame
from pomoscope.pipeline.examining import Examinations, Mapper, full_size_boxes
from pomoscope.records import Finding, Result
from pomoscope.tracking.pacing import Glance, Pacer
from pomoscope.tracking.tracker import Tracker


class Sighting(Struct):
    """A frame's line as far as it can be made without the frames before it."""

    line: Result
    glance: Glance
    located: Located | None = None  # boxes that have yet to be examined
    is_stored: bool = False


class Follower:
    """Each frame goes through `glance`, `sight` and `follow`. The first and the last take the frames in order.

    `sight` can run on any thread, and `glance` on one of its own.
    """

    def __init__(self, analyser: Analyser, source: str, every_frame: bool = False, mapper: Mapper = map) -> None:
        self._analyser, self._source, self._every_frame, self._mapper = analyser, source, every_frame, mapper
        self._organs = [category.organ for category in analyser.card.detector.categories]
        # An organ that the detector does not know is found by the examiner, which must then see the whole frame.
        named = {category.organ for category in analyser.card.categories} - {None}
        self._selects_views = bool(analyser.examiner) and not every_frame and named <= set(self._organs)
        self._tracker, self._examinations = Tracker(), Examinations(analyser)
        self.glance = Pacer(every_frame)

    def __call__(self, frame: Frame) -> Result:
        return self.follow(self.sight(frame, self.glance(frame)))

    def forget(self) -> None:
        """After a break in which the camera may have gone anywhere."""
        self._tracker.forget()
        self.glance = Pacer(self._every_frame)

    def sight(self, frame: Frame, glance: Glance, stored: Result | None = None) -> Sighting:
        """`stored` is the frame's line from an earlier run, which spares the networks that work."""
        if stored:
            return Sighting(stored, glance, is_stored=True)
        line = Result(source=self._source, frame=frame.index, time_s=frame.time_s, taken_at=frame.taken_at)
        line.width, line.height = frame.size
        line.observed, line.unassessed = glance.observed, glance.unassessed
        if glance.unassessed or not glance.observed:
            return Sighting(line, glance)
        analyser = self._analyser
        needed = analyser.longest(max(frame.size))
        # The examiner's crops are scaled anyway, so a small saving is not worth a resize.
        photo = frame.photo(None if analyser.examiner and max(frame.size) < 1.5 * needed else needed)
        if self._selects_views:
            return Sighting(line, glance, analyser.locate(photo, analyser.confidence))
        line.findings = analyser(photo)
        return Sighting(line, glance)

    def follow(self, sighting: Sighting) -> Result:
        line, view = sighting.line, sighting.glance.view
        self._tracker.advance(view, sighting.glance.motion)
        if not sighting.is_stored:
            line.findings = sorted(self._findings(sighting), key=_area, reverse=True)
        if line.observed:
            self._tracker.commit(line)
            self._examinations.commit(line, view, self._tracker.numbers)
        return line

    def _findings(self, sighting: Sighting) -> list[Finding]:
        line, tracker = sighting.line, self._tracker
        if not line.observed:
            return [self._examinations.carried(number, box) for number, box in tracker.in_view(line).items()]
        if located := sighting.located:
            organs = [self._organs[index] for index in located.found.categories]
            numbers = tracker.match(full_size_boxes(located), organs, line)
            return self._examinations.findings(located, numbers, line, sighting.glance.view, self._mapper)
        boxes = np.reshape([finding.box for finding in line.findings], (-1, 4))
        numbers = tracker.match(boxes, [finding.organ for finding in line.findings], line)
        for finding, number in zip(line.findings, numbers, strict=True):
            finding.track = number
        return line.findings


def _area(finding: Finding) -> float:
    x0, y0, x1, y1 = finding.box
    return (x1 - x0) * (y1 - y0)
