"""Keeping a folder to one job at a time, and saying plainly when its disk is full."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pomoscope.errors import PomoscopeError

LOCK_FILE = ".lock"
DISK_FULL = "the disk is full. Free some space and try again"


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def writing_to(place: Path) -> Iterator[None]:
    """Turn a full disk, a spent quota or a limit on file size into an error that names `place`."""
    try:
        yield
    except OSError as error:
        if not is_disk_full(error):
            raise
        raise PomoscopeError(f"{place}: {DISK_FULL}.") from error


@contextmanager
def owning(folder: Path, job: str, option: str = "--out") -> Iterator[None]:
    """Make the folder and hold its lock, which the system frees even after a kill. `job` names a rival holder."""
    from filelock import FileLock, Timeout  # it imports asyncio, which most commands do without

    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(folder / LOCK_FILE, thread_local=False).acquire(blocking=False)
        except Timeout as error:
            raise PomoscopeError(f"{folder}: another {job} is using it. Wait, or give another {option}.") from error
        with lock:
            remove_partial_files(folder)
            yield


def remove_partial_files(folder: Path) -> None:
    """Those that `files.replacing` leaves when its process is killed."""
    for path in filter(Path.is_file, folder.glob(".partial-*")):
        path.unlink(missing_ok=True)
