"""Bringing a result folder's pictures, videos, table and report up to date with its corrections."""

import logging
from collections import defaultdict
from contextlib import suppress
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from pomoscope.errors import PomoscopeError
from pomoscope.records import Finding, Result
from pomoscope.report.detections import write_outputs
from pomoscope.report.folder_counts import FolderCounts
from pomoscope.report.pictures import annotate, picture_of, save_picture
from pomoscope.results.corrections import corrected, key_of, read_corrections, read_history
from pomoscope.results.folder import ResultFolder
from pomoscope.results.originals import read_originals, unchanged_original
from pomoscope.results.reading import pooled, read_lines, read_run
from pomoscope.results.sources import stamp_of

DECODED_LONGEST = 1000  # px; as `detect` decodes for the default model, so a redrawn picture keeps its size


def update_outputs(folder: Path, photos: Path | None = None) -> FolderCounts | None:
    """Redo what people have changed since the last call; None if nothing. `photos` is as for `find_original`."""
    files = ResultFolder(folder)
    shown, removals_shown = 0, ""
    with suppress(FileNotFoundError, ValueError):
        count, _, removals_shown = files.corrections_shown.read_text().partition(" ")
        shown = max(0, int(count))
    news = [(line.source, line.frame) for line in islice(read_history(folder), shown, None)]
    removals = stamp_of(files.removed) or ""
    if not news and removals == removals_shown and files.photos.exists():
        return None
    corrections, keys, identities = read_corrections(folder), set(news), {identity for identity, _ in news}
    stale: dict[str, list[Result]] = defaultdict(list)
    pairs: dict[str, list[tuple[Result, Result]]] = defaultdict(list)
    for result in pooled(read_lines(folder), read_run(folder).scale) if news else ():
        if result.identity in identities and result.status == "ok":
            reviewed = corrected(result, corrections) or result
            pairs[result.source].append((result, reviewed))
            if key_of(result) in keys and files.picture(result).exists():
                stale[result.source].append(reviewed)
    for source, results in stale.items():
        try:
            for result, photo in read_originals(results, photos, DECODED_LONGEST):
                save_picture(folder, result, picture_of(photo, result))
            if files.video(source).exists():
                _redraw_video(folder, pairs[source], photos)
        except PomoscopeError as error:  # the picture may be all that is left of the photo, so it stays
            logging.getLogger(__name__).warning("%s Its picture does not show the corrections.", error)
    tally = write_outputs(folder)
    if news or removals:
        files.corrections_shown.write_text(f"{shown + len(news)} {removals}")
    return tally


def _redraw_video(folder: Path, pairs: list[tuple[Result, Result]], photos: Path | None) -> None:
    """A verdict on a best frame holds along its track. A finding that was added has none, and shows in that frame."""
    from pomoscope.media.recording import Recording
    from pomoscope.media.video import Video
    from pomoscope.pipeline.footage import SHOWN_LONGEST
    from pomoscope.report.film import SteadyMasks

    verdicts: dict[int | None, Finding | None] = {}
    for model, person in pairs:
        kept = {finding.track: finding for finding in person.findings}
        verdicts |= {found.track: kept.get(found.track) for found in model.findings if kept.get(found.track) != found}
    added = {person.frame: [f for f in person.findings if f.track is None] for _, person in pairs}

    def shown(found: Finding) -> Finding | None:
        verdict = verdicts.get(found.track, found)
        return verdict and replace(
            verdict, box=found.box, outline=found.outline, lesions=verdict.lesions and found.lesions
        )

    source = pairs[0][0].source
    lines = (line for line in read_lines(folder) if line.source == source and line.frame is not None)
    with (
        Video(unchanged_original(pairs[0][0], photos), source) as video,
        Recording(ResultFolder(folder).video(source), video.rate) as recording,
    ):
        for line, frame in zip(map(SteadyMasks(), lines), video.frames(), strict=False):
            line.findings = [*filter(None, map(shown, line.findings)), *added.get(line.frame, ())]
            recording.add(annotate(frame.photo(SHOWN_LONGEST).pixels, line), frame.time_s)
