"""The work of one run of `detect`: each input's lines, pictures and film, with progress and cancelling."""

import shutil
import threading
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import closing, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from pomoscope.errors import PomoscopeError
from pomoscope.inference.analyser import Analyser
from pomoscope.media.camera import Camera
from pomoscope.phrases import Language
from pomoscope.pipeline.cluster import RemoteAnalyser
from pomoscope.pipeline.photos import analyse_photo, in_order
from pomoscope.records import Progress, Result
from pomoscope.report.pictures import picture_of, save_picture
from pomoscope.results.corrections import read_reviewed
from pomoscope.results.folder import ResultFolder
from pomoscope.results.reading import read_lines
from pomoscope.results.sources import Input
from pomoscope.results.store import Store

if TYPE_CHECKING:
    from pomoscope.pipeline.footage import Footage, Frames


def _photo(analyser: Analyser | RemoteAnalyser, language: Language | None, item: Input) -> tuple[Result, bytes | None]:
    """Without a language, no picture is drawn."""
    result, photo = analyse_photo(analyser if isinstance(analyser, Analyser) else analyser.open(), item)
    return result, picture_of(photo, result, language) if language and photo else None


class Detecting(Struct):
    """Analyses inputs into an open store, and draws their pictures."""

    analyser: Analyser
    store: Store
    pictures: bool
    language: Language
    threads: Executor
    cancel: threading.Event
    progress: Progress | None
    on_result: Callable[[Result], None] | None
    done: int = 0
    total: int | None = None
    frames: int = 0

    def files(self, inputs: list[Input], footage: "Footage | None", remote: tuple[Executor, int] | None) -> None:
        folder = self.store.folder
        photos = [item for item in inputs if not item.is_video]
        videos = [item for item in inputs if item.is_video and not (item.finished and self._has_film(item))]
        lengths = [_frame_count(item) for item in videos]
        self.total = len(photos) + sum(lengths)
        self._advance(sum(item.finished for item in photos))
        if self.pictures and self.done:
            self._draw_missing({item.name: item for item in photos if item.finished})

        executor, slots = remote or (self.threads, self.analyser.streams)
        analyser = RemoteAnalyser(self.analyser) if remote else self.analyser
        work = partial(_photo, analyser, self.language if self.pictures else None)
        waiting = (item for item in photos if not item.finished and not self.cancel.is_set())
        with closing(in_order(work, waiting, executor, 2 * slots + 2)) as outcomes:
            for result, jpeg in outcomes:
                if jpeg:
                    save_picture(folder, result, jpeg)
                self._keep(result)
                self._advance()
                if self.cancel.is_set():
                    break
        for item, length in zip(videos, lengths, strict=True):
            if footage and not self.cancel.is_set():
                end = self.done + length
                self._video(footage, item)
                self._advance(0 if self.cancel.is_set() else max(0, end - self.done))

    def watch(self, footage: "Footage", camera: Camera, seconds: float | None) -> None:
        name = self.store.new_name(camera.name)
        self._follow(footage.live(camera, name, self.cancel, seconds), name, rate=30, stored=0)

    def _video(self, footage: "Footage", item: Input) -> None:
        from pomoscope.media.video import Video

        lines = (line for line in read_lines(self.store.folder) if line.source == item.name and line.frame is not None)
        try:
            with Video(Path(item.file), item.name) as video, closing(lines):
                # The best frames of a video's first part need not be those of the whole.
                shutil.rmtree(ResultFolder(self.store.folder).pictures_of(item.name, True), ignore_errors=True)
                frames = footage.video(video, item, islice(lines, item.frames_done), self.threads)
                self._follow(frames, item.name, video.rate, item.frames_done)
        except PomoscopeError as error:
            self._keep(item.failure(error))

    def _follow(self, frames: "Frames", name: str, rate: float, stored: int) -> None:
        from pomoscope.report.film import Film

        with closing(frames), Film(self.store.folder, name, self.analyser.scale, rate, self.language) as film:
            for result, shown in frames:
                if (result.frame or 0) >= stored:
                    self._keep(result)  # before drawing, which a robot should not wait for
                    self.frames += result.status == "ok"
                if shown is not None:
                    film.add(result, shown)
                self._advance()
                if self.cancel.is_set():
                    break

    def _has_film(self, item: Input) -> bool:
        return not self.pictures or ResultFolder(self.store.folder).video(item.name).is_file()

    def _draw_missing(self, finished: dict[str, Input]) -> None:
        """The pictures of photos that an earlier run finished without them."""
        folder = self.store.folder
        for result in read_reviewed(folder):
            if (item := finished.get(result.source)) and not (
                self.cancel.is_set() or ResultFolder(folder).picture(result).is_file()
            ):
                with suppress(PomoscopeError):
                    save_picture(folder, result, picture_of(self.analyser.read(Path(item.file)), result, self.language))

    def _keep(self, result: Result) -> None:
        self.store.append(result)
        if self.on_result:
            self.on_result(result)

    def _advance(self, steps: int = 1) -> None:
        self.done += steps
        if self.progress:
            self.progress(self.done, self.total and max(self.total, self.done))


def _frame_count(item: Input) -> int:
    from pomoscope.media.video import Video

    with suppress(PomoscopeError), Video(Path(item.file)) as video:
        return max(1, video.frame_count)
    return 1
