"""The annotated video of one source, and a picture of each track's best frame."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from pomoscope.media.jpeg import to_jpeg
from pomoscope.media.masks import move_rings
from pomoscope.media.photos import read_photo
from pomoscope.media.recording import Recording
from pomoscope.phrases import Language
from pomoscope.records import Finding, Result, Scale
from pomoscope.report.pictures import annotate, picture, save_picture
from pomoscope.results.folder import ResultFolder
from pomoscope.results.pooling import Pool
from pomoscope.tracking.visibility import touches_edge


class SteadyMasks:
    """Masks are drawn along with a carried box, or they would flash up for one frame each."""

    def __init__(self) -> None:
        self._examined: dict[int | None, Finding] = {}

    def __call__(self, frame: Result) -> Result:
        """The next frame, for drawing only."""
        whole = [finding for finding in frame.findings if not touches_edge(finding.box, frame)]
        known = {f.track: f if f.examined else self._examined.get(f.track) for f in whole}
        self._examined = {track: finding for track, finding in known.items() if finding}
        return replace(frame, findings=[self._with_masks(finding) for finding in frame.findings])

    def _with_masks(self, finding: Finding) -> Finding:
        if finding.examined or not (seen := self._examined.get(finding.track)) or not seen.outline:
            return finding
        (start, end), (new_start, new_end) = np.reshape([seen.box, finding.box], (2, 2, 2))
        scale = (new_end - new_start) / (end - start).clip(1)
        change = tuple(scale), tuple(new_start - start * scale)
        lesions = seen.lesions and move_rings(seen.lesions, *change) if seen.disease == finding.disease else None
        return replace(finding, outline=move_rings(seen.outline, *change), lesions=lesions)


class Film:
    """Takes the frames in order; use it in a `with`."""

    def __init__(self, folder: Path, source: str, scale: Scale | None, rate: float, language: Language) -> None:
        self._folder, self._language = folder, language
        self._recording = Recording(ResultFolder(folder).video(source), rate)
        self._steady = SteadyMasks()
        self._pool: Pool[bytes] = Pool(scale)

    def __enter__(self) -> "Film":
        return self

    def add(self, frame: Result, pixels: np.ndarray) -> None:
        self._recording.add(annotate(pixels, self._steady(frame), language=self._language), frame.time_s or 0)
        # A track stays open for a minute in case its leaf comes back, which is too long to hold bare pixels.
        self._save(self._pool.add(frame, to_jpeg(pixels, 92) if frame.observed else b""))

    def __exit__(self, *_: object) -> None:
        with self._recording:
            self._save(self._pool.finish())

    def _save(self, best_frames: Iterator[tuple[Result, bytes]]) -> None:
        for result, jpeg in best_frames:
            save_picture(self._folder, result, picture(read_photo(jpeg).pixels, result, self._language))
