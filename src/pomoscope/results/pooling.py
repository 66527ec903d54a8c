"""From the frames of a video to one finding for each tracked leaf or fruit, shown in its best frame."""

from collections import Counter, OrderedDict
from collections.abc import Iterator
from itertools import takewhile
from typing import Generic

from msgspec.structs import replace

from pomoscope.records import UNKNOWN, Finding, Result, Scale
from pomoscope.results.votes import Extra, Votes
from pomoscope.tracking.visibility import REMEMBERED_S, TIME_LAPSE_GAP_S, is_missing_for

# What shows for less than this, or to a single look, is a flicker of the detector and not a leaf.
MIN_SEEN_S = 0.12
# Nor is what the detector takes for a leaf faintly, now and then. Confidences must add up to this in an unbroken run of
# looks: in the best run of a track with a verdict, and in the average run of one without.
# Where every frame was observed, as in all of 0.2.0's results, that is not asked, so that their counts stay.
MIN_RUN = 1.0


class _PooledTrack(Generic[Extra]):
    def __init__(self, from_start: bool) -> None:
        self.votes: Votes[Extra] = Votes()
        self.from_start = from_start
        self.frames = self.sightings = self.last_look = self.runs = 0
        self.last_s = self.run = self.best_run = self.all_runs = 0.0

    def sight(self, look: int, now_s: float, confidence: float) -> None:
        if not self.sightings or self.last_look < look - 1:
            self.runs, self.run = self.runs + 1, 0.0
        self.run, self.all_runs = self.run + confidence, self.all_runs + confidence
        self.best_run = max(self.best_run, self.run)
        self.sightings, self.last_look, self.last_s = self.sightings + 1, look, now_s


class OpenTracks(Generic[Extra]):
    """Takes the frames of one source in order, and gives back each track that ends, unless it was a flicker.

    A track ends when it has been missing for `ends_after_s`. It comes as its best frame, its pooled finding, and the
    `extra` that the frame brought, such as its pixels.
    """

    def __init__(self, scale: Scale | None, ends_after_s: float = REMEMBERED_S) -> None:
        self._scale, self._ends_after_s = scale, ends_after_s
        self._open: OrderedDict[int | None, _PooledTrack[Extra]] = OrderedDict()  # the longest missing first
        self._looks = 0
        self._skips = False
        self._now_s: float | None = None
        self._gaps_ms: Counter[int] = Counter()

    def add(self, frame: Result, extra: Extra) -> list[tuple[Result, Finding, Extra]]:
        now_s = frame.time_s or 0
        if self._now_s is not None:
            self._gaps_ms[min(round((now_s - self._now_s) * 1000), 1000)] += 1
        self._now_s = now_s
        self._looks += frame.observed
        self._skips |= not frame.observed
        for finding in frame.findings:
            if finding.examined and finding.track not in self._open:
                self._open[finding.track] = _PooledTrack(from_start=self._looks == 1)
            if not (track := self._open.get(finding.track)):
                continue
            track.frames += 1
            if finding.examined:
                track.votes.add(frame, finding, extra)
            if frame.observed:
                track.sight(self._looks, now_s, finding.confidence)
                self._open.move_to_end(finding.track)

        def has_ended(number: int | None) -> bool:
            track = self._open[number]
            return is_missing_for(self._ends_after_s, now_s - track.last_s, self._looks - track.last_look)

        return self._end(list(takewhile(has_ended, self._open))) if frame.observed else []

    def finish(self) -> list[tuple[Result, Finding, Extra]]:
        return self._end(list(self._open))

    def best_frames(self) -> set[int | None]:
        """Those that an open track may yet come in."""
        return {each.best[0].frame for track in self._open.values() for each in track.votes.verdicts.values()}

    def _end(self, numbers: list[int | None]) -> list[tuple[Result, Finding, Extra]]:
        usual_gap_s = max(self._gaps_ms, key=self._gaps_ms.__getitem__, default=0) / 1000 if numbers else 0
        ended = []
        for track in map(self._open.pop, sorted(numbers, key=lambda number: number or 0)):
            # Where the video's start or end cut a track short, as much again is taken on trust.
            trust = 2 if track.from_start or track.last_look == self._looks else 1
            # Between looks that are far apart, a shape that fools the detector now and then would seem to last.
            least = 3 if track.frames > track.sightings else 2
            lasting = trust * track.sightings >= least and trust * track.frames * usual_gap_s >= MIN_SEEN_S
            evidence = track.votes.winner()
            run = track.all_runs / max(track.runs, 1) if evidence.best[1].disease == UNKNOWN else track.best_run
            lasting &= not self._skips or trust * run >= MIN_RUN
            if lasting or usual_gap_s >= TIME_LAPSE_GAP_S or 2 * track.sightings > self._looks:
                ended.append((evidence.best[0], evidence.pooled(self._scale), evidence.best[2]))
        return ended


class Pool(Generic[Extra]):
    """Takes the frames of one source in order, and gives back best frames that hold only pooled findings.

    Each track is in exactly one of them. A frame can bring an `extra`, such as its pixels, which comes back with it.
    Only what open tracks need is held.
    """

    def __init__(self, scale: Scale | None) -> None:
        self._tracks: OpenTracks[Extra] = OpenTracks(scale)
        self._ready: dict[int | None, tuple[Result, Extra]] = {}
        self._first: tuple[Result, Extra] | None = None  # stands for a source in which nothing was found
        self._has_begun = False

    def add(self, frame: Result, extra: Extra) -> Iterator[tuple[Result, Extra]]:
        # A source is unassessed only if all its frames are.
        if not self._has_begun or (self._first and self._first[0].unassessed and not frame.unassessed):
            self._first, self._has_begun = (replace(frame, findings=[]), extra), True
        return self._gather(ended) if (ended := self._tracks.add(frame, extra)) else iter(())

    def finish(self) -> Iterator[tuple[Result, Extra]]:
        yield from self._gather(self._tracks.finish())
        if self._first:
            yield self._first

    def _gather(self, ended: list[tuple[Result, Finding, Extra]]) -> Iterator[tuple[Result, Extra]]:
        for frame, finding, extra in ended:
            result, _ = self._ready.setdefault(frame.frame, (replace(frame, findings=[]), extra))
            result.findings.append(finding)
            self._first = None
        return iter(
            [
                self._ready.pop(frame)
                for frame in sorted(self._ready.keys() - self._tracks.best_frames(), key=lambda n: n or 0)
            ]
        )
