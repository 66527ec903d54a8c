"""Compiled graphs kept between runs, in the user's cache folder. Losing them costs only time."""

import os
import sys
import zlib
from contextlib import suppress
from pathlib import Path

from pomoscope.storage.files import replacing

MAX_CACHE_BYTES = 512 << 20


def cache_folder() -> Path:
    if chosen := os.environ.get("POMOSCOPE_CACHE"):
        return Path(chosen)
    usual = {"win32": "AppData/Local", "darwin": "Library/Caches"}.get(sys.platform, ".cache")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / usual) / "pomoscope"


def load(key: str) -> bytes | None:
    with suppress(OSError, RuntimeError):  # RuntimeError: an account without a home folder
        path = cache_folder() / f"{key}.compiled"
        blob = path.read_bytes()
        with suppress(OSError):
            path.touch()
        # Damaged weights would load without complaint and give wrong findings.
        if blob[-4:] == _check(memoryview(blob)[:-4]):
            return blob[:-4]
    return None


def store(key: str, blob: bytes) -> None:
    """Keep `blob`, and drop the least recently used entries past the size limit."""
    with suppress(OSError, RuntimeError):
        with replacing(cache_folder() / f"{key}.compiled") as scratch:
            scratch.write_bytes(blob + _check(blob))
        total = 0
        for path in sorted(cache_folder().glob("*.compiled"), key=lambda path: -path.stat().st_mtime):
            if (total := total + path.stat().st_size) > MAX_CACHE_BYTES:
                path.unlink()


def _check(blob: bytes | memoryview) -> bytes:
    return zlib.crc32(blob).to_bytes(4)
