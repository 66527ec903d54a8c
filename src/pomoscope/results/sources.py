"""From what the user named to the files of a run, and how a file is known again."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from pomoscope.errors import PomoscopeError
from pomoscope.media.flights import subtitle_paths
from pomoscope.media.folders import walk
from pomoscope.media.frames import VIDEO_SUFFIXES
from pomoscope.media.photos import PHOTO_SUFFIXES, RAW_SUFFIXES, open_file
from pomoscope.records import Result
from pomoscope.results.folder import ResultFolder
from pomoscope.results.naming import root_names
from pomoscope.results.twins import find_twins

DEFAULT_PARENT = "pomoscope-results"
TRIED_SUFFIXES = PHOTO_SUFFIXES | VIDEO_SUFFIXES | RAW_SUFFIXES  # a raw file gets an error that says what to do


class Input(Struct):
    """A photo or video to look at."""

    file: str  # not a Path, which takes several times the memory
    name: str
    known_as: str | None = None
    frames_done: int = 0  # of a video that an earlier run began
    finished: bool = False

    @property
    def is_video(self) -> bool:
        return Path(self.file).suffix.lower() in VIDEO_SUFFIXES

    def failure(self, error: Exception) -> Result:
        code = error.code if isinstance(error, PomoscopeError) else None
        return Result(source=self.name, status="error", error=str(error), error_code=code, path=printable(self.file))


class Sources(Struct):
    """All that the user named, before any of it is compared with a folder of results."""

    roots: list[Path] = []
    inputs: list[Input] = []
    others: list[Input] = []  # files in the named folders that are neither photos nor videos


def find_sources(sources: Sequence[Path], out: Path) -> Sources:
    """The named files and those in the named folders, each with the name that it gets in a new result folder."""
    # A link to a file keeps its own name.
    roots = [path.resolve() if path.is_dir() else path.parent.resolve() / path.name for path in sources]
    out = out.resolve()
    _check_roots(roots, out, sources[0])

    def is_output(folder: Path) -> bool:
        parent = ResultFolder(folder.parent)
        is_pictures = folder == parent.pictures and parent.holds_results()
        return is_pictures or folder.name == DEFAULT_PARENT or folder.resolve() == out

    tops = {root: root if root.is_dir() else root.parent for root in roots}
    prefixes = root_names(set(tops.values()))
    inputs: dict[str, Input] = {}
    others: dict[str, Input] = {}
    for root, top in tops.items():
        for path in walk(root, None, is_output) if root == top else [root]:
            name = "/".join((*prefixes[top], *path.parts[len(top.parts) :])) or path.name
            tried = path == root or path.suffix.lower() in TRIED_SUFFIXES or os.path.isdir(path)  # noqa: PTH112
            (inputs if tried else others)[str(path)] = Input(str(path), printable(name))
    if not inputs:
        raise PomoscopeError(f"{sources[0]}: holds no photos or videos. Check that it is the right folder.")
    # Subtitles are read with their video, for a drone's positions.
    read = {
        *inputs,
        *(str(path) for item in inputs.values() if item.is_video for path in subtitle_paths(Path(item.file))),
    }
    return Sources(roots, list(inputs.values()), [item for file, item in others.items() if file not in read])


def find_inputs(sources: Sequence[Path], out: Path) -> list[Input]:
    """For a job that keeps no result folder: the photos and videos, each shot once."""
    inputs = find_sources(sources, out).inputs
    twins = find_twins((item.file for item in inputs), lambda _: 0)
    return [item for item in inputs if item.file not in twins]


def _check_roots(roots: list[Path], out: Path, first: Path) -> None:
    for root in roots:
        if out in (root, root.parent if root.is_file() else None):
            raise PomoscopeError(f"{out}: holds the photos, and results are kept apart from them. Give another --out.")
        if root.is_relative_to(ResultFolder(out).pictures):
            raise PomoscopeError(f"{root}: this is where the run puts its own pictures. Give another --out.")
    inside = out.is_dir() and any(out.is_relative_to(root) for root in roots)
    if inside and not ResultFolder(out).holds_results() and next(walk(out, PHOTO_SUFFIXES | VIDEO_SUFFIXES), None):
        raise PomoscopeError(f"{out}: holds some of the photos, which would be left out. Give another --out.")
    if not any(root.exists() for root in roots):
        raise PomoscopeError(f"{first}: no such file or folder. Check the path.")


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
