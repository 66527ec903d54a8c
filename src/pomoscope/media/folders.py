"""Finding photos and videos in nested folders."""

import os
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from pomoscope.media.photos import PHOTO_SUFFIXES

# Where operating systems and network drives keep thumbnails and deleted files.
SYSTEM_FOLDERS = frozenset({"__MACOSX", "@eaDir", "#recycle", "$RECYCLE.BIN", "System Volume Information"})


def walk(
    folder: Path, suffixes: Collection[str] | None = PHOTO_SUFFIXES, skip: Callable[[Path], bool] | None = None
) -> Iterator[Path]:
    """The files under `folder` with one of the endings, in any case (None: all files), sorted folder by folder.

    Hidden files, `._` files among them, are passed over, as are subfolders for which `skip` is true. Links are
    followed, and each folder is visited once. A folder that cannot be listed is itself yielded, so that it fails
    in the open when it is read.
    """
    seen: set[Path] = set()
    waiting = [folder]
    while waiting:
        current = waiting.pop()
        if (real := current.resolve()) in seen:
            continue
        seen.add(real)
        try:
            with os.scandir(current) as listing:
                entries = sorted((entry.name, _is_folder(entry)) for entry in listing if not entry.name.startswith("."))
        except OSError:
            yield current
            continue
        files = (current / name for name, is_folder in entries if not is_folder)
        yield from (path for path in files if suffixes is None or path.suffix.lower() in suffixes)
        inner = (current / name for name, is_folder in reversed(entries) if is_folder and name not in SYSTEM_FOLDERS)
        waiting += (path for path in inner if not (skip and skip(path)))


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link that leads back to itself; as a file, it fails alone
        return False
