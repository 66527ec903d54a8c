"""Bringing a result folder's pictures, videos, table and report up to date with its corrections and language."""

import logging
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from pomoscope.errors import PomoscopeError
from pomoscope.phrases import Language
from pomoscope.records import Finding, Result
from pomoscope.report.folder_counts import FolderCounts
from pomoscope.report.pictures import annotate, picture_of, read_language, save_picture
from pomoscope.results.corrections import corrected, key_of, read_corrections, read_history
from pomoscope.results.folder import ResultFolder
from pomoscope.results.originals import read_originals, unchanged_original
from pomoscope.results.reading import pooled, read_lines, read_run
from pomoscope.results.sources import stamp_of

DECODED_LONGEST = 1000  # px; as `detect` decodes for the default model, so a redrawn picture keeps its size


def update_outputs(folder: Path, photos: Path | None = None) -> FolderCounts | None:
    """Redo what people have changed since the last call; None if nothing. `photos` is as for `find_original`."""
    from pomoscope.report.detections import write_outputs  # Jinja would delay the first photo of a run

    files = ResultFolder(folder)
    shown, removals_shown = 0, ""
    with suppress(FileNotFoundError, ValueError):
        count, _, removals_shown = files.corrections_shown.read_text().partition(" ")
        shown = max(0, int(count))
    news = [(line.source, line.frame) for line in islice(read_history(folder), shown, None)]
    removals = stamp_of(files.removed) or ""
    if not news and removals == removals_shown and files.photos.exists():
        return None
    if news:
        redraw(folder, folder, read_language(folder), photos, set(news))
    counts = write_outputs(folder)
    if news or removals:
        files.corrections_shown.write_text(f"{shown + len(news)} {removals}")
    return counts


def use_language(folder: Path, language: Language | None) -> Language:
    """The folder's language from now on. Pictures that were drawn in another are drawn again."""
    files, current = ResultFolder(folder), read_language(folder)
    if language and language != current:
        if files.holds_results():
            redraw(folder, folder, language)
        files.language.write_text(language)
    return language or current


def redraw(
    folder: Path,
    into: Path,
    language: Language,
    photos: Path | None = None,
    keys: Collection[tuple[str, int | None]] | None = None,
) -> None:
    """Draw the pictures with these `keys`, or all that the folder has, and their videos, into a result folder."""
    files, corrections = ResultFolder(folder), read_corrections(folder)
    identities = None if keys is None else {identity for identity, _ in keys}
    wanted = (
        result
        for result in pooled(read_lines(folder), read_run(folder).scale)
        if result.status == "ok" and (identities is None or result.identity in identities)
    )

    def draw(results: list[Result]) -> None:
        pairs = [(result, corrected(result, corrections) or result) for result in results]
        stale = [new for old, new in pairs if (keys is None or key_of(old) in keys) and files.picture(old).exists()]
        try:
            for result, photo in read_originals(stale, photos, DECODED_LONGEST):
                save_picture(into, result, picture_of(photo, result, language))
            if files.video(results[0].source).exists():
                _redraw_video(folder, into, pairs, photos, language)
        except PomoscopeError as error:  # the picture may be all that is left of the photo, so it stays
            logging.getLogger(__name__).warning("%s Its picture stays as it was.", error)

    videos: dict[str, list[Result]] = defaultdict(list)
    for result in wanted:
        if result.frame is None:
            draw([result])
        else:
            videos[result.source].append(result)
    for results in videos.values():
        draw(results)


def _redraw_video(
    folder: Path, into: Path, pairs: list[tuple[Result, Result]], photos: Path | None, language: Language
) -> None:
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
        Recording(ResultFolder(into).video(source), video.rate) as recording,
    ):
        for line, frame in zip(map(SteadyMasks(), lines), video.frames(), strict=False):
            line.findings = [*filter(None, map(shown, line.findings)), *added.get(line.frame, ())]
            recording.add(annotate(frame.photo(SHOWN_LONGEST).pixels, line, language=language), frame.time_s)
