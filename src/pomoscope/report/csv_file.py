"""CSV files that spreadsheets open rightly and never run."""

import csv
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from pomoscope.storage.files import replacing
from pomoscope.storage.formulas import guarded


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Stream rows to `path`. None is an empty cell, and text that looks like a formula gets a leading apostrophe."""
    # Without the byte order mark, Excel garbles Chinese names.
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        inert = lru_cache(maxsize=4096)(guarded)  # names repeat, and a table can have a million rows
        writer.writerow(map(inert, header))
        writer.writerows([inert(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
