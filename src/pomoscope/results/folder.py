"""Where each file of a result folder lies. No other module names one; docs/results-format.md describes them."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from pomoscope.media.frames import VIDEO_SUFFIXES
from pomoscope.media.photos import PHOTO_SUFFIXES
from pomoscope.records import Result
from pomoscope.storage.disk import LOCK_FILE, writing_to


class _Entry:
    """A file or folder with a fixed name, read from a `ResultFolder` as its path."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, folder: "ResultFolder", _: type) -> Path:
        return folder.path / self._name


class ResultFolder:
    """The paths in a folder that `detect` writes. Neither the folder nor its files need exist."""

    run = _Entry("run.json")
    results = _Entry("results.jsonl")
    inputs = _Entry("inputs.json")
    uploads = _Entry("uploads.json")
    findings = _Entry("findings.csv")
    photos = _Entry("photos.csv")
    report = _Entry("report.html")
    pictures = _Entry("pictures")
    pictures_moving = _Entry(".pictures-moving")
    corrections = _Entry("corrections.jsonl")
    corrections_lock = _Entry(".corrections.lock")
    # How many lines of corrections the outputs show; losing it only costs time.
    corrections_shown = _Entry(".corrections-shown")
    language = _Entry(".language")  # of the report and the labels, where it is not English
    removed = _Entry("removed.json")
    audit = _Entry("audit.json")
    lock = _Entry(LOCK_FILE)
    # Result folders of their own: another model's results while they are made, and while they are moved into place.
    again = _Entry(".again")
    again_whole = _Entry(".again-whole")
    reviewed = _Entry("reviewed.jsonl")  # only in the archive that the page offers

    def __init__(self, path: Path) -> None:
        self.path = path

    def holds_results(self) -> bool:
        return self.run.is_file() and self.results.is_file()

    def holds_reviews(self) -> bool:
        return any(path.exists() for path in (self.corrections, self.audit, self.removed))

    @contextmanager
    def reviewing(self) -> Iterator[None]:
        """Hold the lock on what people save, which they may do while `detect` runs."""
        from filelock import FileLock

        with writing_to(self.path), FileLock(self.corrections_lock):
            yield

    def picture(self, result: Result) -> Path:
        """Where the picture of a photo, or of a video's best frame, is kept. Folders mirror the photos' own."""
        path = self._among_pictures(result.source)
        if result.frame is not None:
            return path / f"frame-{result.frame:06d}.jpg"
        # a.png becomes a.png.jpg, and so a.png.jpg must become something else.
        plain = path.suffix.lower() == ".jpg" and Path(path.stem).suffix.lower() not in PHOTO_SUFFIXES | VIDEO_SUFFIXES
        return path if plain else path.with_name(f"{path.name}.jpg")

    def video(self, source: str) -> Path:
        """The annotated video, which lies beside the pictures of its best frames."""
        return self._among_pictures(source) / "annotated.mp4"

    def pictures_of(self, source: str, is_video: bool) -> Path:
        """The picture of a photo, or the folder with all those of a video."""
        return self._among_pictures(source) if is_video else self.picture(Result(source=source))

    def _among_pictures(self, source: str) -> Path:
        """Whatever a stored name says, the path stays in the pictures folder and is one that Windows allows."""
        path = self.pictures
        for part in PurePosixPath(source.replace("://", ":")).parts or ("",):
            safe = re.sub(r'[\x00-\x1f<>:"/\\|?*]|[. ]$|^$', "_", part).encode()[:200].decode(errors="ignore")
            path /= part if safe == part else f"{safe}-{hashlib.sha256(part.encode()).hexdigest()[:6]}"
        return path
