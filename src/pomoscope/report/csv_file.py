"""CSV files that spreadsheets open rightly and never run."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from pomoscope.storage.files import replacing
from pomoscope.storage.formulas import guarded


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Stream rows to `path`. None is an empty cell, and text that looks like a formula gets a leading apostrophe."""
    # Without the byte order mark, Excel garbles Chinese names.
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_inert, header))
        writer.writerows(map(_inert, row) for row in rows)


def _inert(cell: object) -> object:
    return guarded(cell) if isinstance(cell, str) else cell
