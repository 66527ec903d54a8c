"""From what the user named to the files of a run, each with a name of its own."""

import hashlib
import os
import re
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from pomoscope.errors import PomoscopeError
from pomoscope.media.folders import walk
from pomoscope.media.frames import VIDEO_SUFFIXES
from pomoscope.media.photos import PHOTO_SUFFIXES, open_file
from pomoscope.records import Result, Run
from pomoscope.results.folder import ResultFolder

DEFAULT_PARENT = "pomoscope-results"
# Pictures that we cannot decode. They get an error row, unless the camera saved a JPEG beside them.
RAW_SUFFIXES = frozenset({".dng", ".cr2", ".cr3", ".nef", ".arw", ".orf", ".rw2", ".raf", ".jxl"})


class Input(Struct):
    """A photo or video to look at."""

    file: str  # not a Path, which takes several times the memory
    name: str
    frames_done: int = 0  # of a video that an earlier run began
    finished: bool = False

    @property
    def is_video(self) -> bool:
        return Path(self.file).suffix.lower() in VIDEO_SUFFIXES

    def failure(self, error: Exception) -> Result:
        return Result(source=self.name, status="error", error=str(error), path=printable(self.file))


def find_inputs(sources: Sequence[Path], out: Path) -> list[Input]:
    """The named files and those in the named folders, named from the folder that holds them all."""
    # A link to a file keeps its own name.
    roots = [path.resolve() if path.is_dir() else path.parent.resolve() / path.name for path in sources]
    out = out.resolve()
    for root in roots:
        if out in (root, root.parent if root.is_file() else None):
            raise PomoscopeError(f"{out}: holds the photos, and results are kept apart from them. Give another --out.")
        if root.is_relative_to(ResultFolder(out).pictures):
            raise PomoscopeError(f"{root}: this is where the run puts its own pictures. Give another --out.")
    inside = out.is_dir() and any(out.is_relative_to(root) for root in roots)
    if inside and not ResultFolder(out).holds_results() and next(walk(out, PHOTO_SUFFIXES | VIDEO_SUFFIXES), None):
        raise PomoscopeError(f"{out}: holds some of the photos, which would be left out. Give another --out.")
    if not any(root.exists() for root in roots):
        raise PomoscopeError(f"{sources[0]}: no such file or folder. Check the path.")
    try:
        common = os.path.commonpath([root if root.is_dir() else root.parent for root in roots])
    except ValueError:  # on several drives
        common = ""

    def is_output(folder: Path) -> bool:
        parent = ResultFolder(folder.parent)
        is_pictures = folder == parent.pictures and parent.holds_results()
        return is_pictures or folder.name == DEFAULT_PARENT or folder.resolve() == out

    inputs = {}
    for root in roots:
        for path in walk(root, PHOTO_SUFFIXES | VIDEO_SUFFIXES | RAW_SUFFIXES, is_output) if root.is_dir() else [root]:
            if path == root or not _is_companion(path):
                name = path.relative_to(common or path.anchor).as_posix()
                inputs[str(path)] = Input(str(path), printable(path.name if name == "." else name))
    if not inputs:
        raise PomoscopeError(f"{sources[0]}: holds no photos or videos. Check that it is the right folder.")
    return list(inputs.values())


def default_out(sources: Sequence[Path], camera: str | None, run: Run) -> Path:
    """A folder that the same command finds again, that no other shares, and that lies outside the photos' own."""
    roots = sorted(path.resolve() for path in sources)
    here = Path.cwd()
    around = next((root.parent for root in roots if here.is_relative_to(root)), Path())
    identity = [camera, [printable(str(root)) for root in roots], run.model_checksum, run.scale, run.settings]
    name = re.sub(r"\W+", "-", camera or roots[0].stem)[:40].strip("-") or "photos"
    return around / DEFAULT_PARENT / f"{name}-{fingerprint_of(msgspec.json.encode(identity))[:6]}"


def _is_companion(path: Path) -> bool:
    """Whether it is the raw copy or the Live Photo clip of a photo beside it, which would count its leaves twice."""
    if path.suffix.lower() not in RAW_SUFFIXES and path.suffix.lower() != ".mov":
        return False
    if not any(path.with_suffix(twin).exists() for twin in (".jpg", ".JPG", ".jpeg", ".JPEG", ".heic", ".HEIC")):
        return False
    if path.suffix.lower() in RAW_SUFFIXES:
        return True
    from pomoscope.media.video import Video

    try:
        with Video(path) as video:
            return 0 < video.duration_s <= 4
    except PomoscopeError:
        return False


def printable(text: str) -> str:
    """A file's name with any bytes that are not UTF-8 spelled out, so that it can be stored."""
    return os.fsencode(text).decode("utf-8", "backslashreplace")


def stamp_of(path: Path) -> str | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def fingerprint_of(source: Path | bytes, name: str | None = None) -> str:
    if isinstance(source, bytes):
        return hashlib.sha256(source).hexdigest()[:32]
    with open_file(source, name) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
