"""The annotated video of one source, and a picture of each track's best frame."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pomoscope.media.recording import Recording
from pomoscope.records import Result, Scale
from pomoscope.report.pictures import annotate, picture, save_picture
from pomoscope.results.folder import ResultFolder
from pomoscope.results.pooling import Pool


class Film:
    """Takes the frames in order; use it in a `with`."""

    def __init__(self, folder: Path, source: str, scale: Scale | None, rate: float) -> None:
        self._folder = folder
        self._recording = Recording(ResultFolder(folder).video(source), rate)
        self._pool: Pool[np.ndarray] = Pool(scale)

    def __enter__(self) -> "Film":
        return self

    def add(self, frame: Result, pixels: np.ndarray) -> None:
        self._recording.add(annotate(pixels, frame), frame.time_s or 0)
        self._save(self._pool.add(frame, pixels))

    def __exit__(self, *_: object) -> None:
        with self._recording:
            self._save(self._pool.finish())

    def _save(self, best_frames: Iterator[tuple[Result, np.ndarray]]) -> None:
        for result, pixels in best_frames:
            save_picture(self._folder, result, picture(pixels, result))
