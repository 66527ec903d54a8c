"""Paths as callers give them."""

from collections.abc import Iterable
from pathlib import Path


def as_paths(given: str | Path | Iterable[str | Path]) -> list[Path]:
    """From one path or several, each perhaps starting with `~`."""
    return [Path(path).expanduser() for path in ([given] if isinstance(given, str | Path) else given)]
