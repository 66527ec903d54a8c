"""A table with a row for each photo, which gives its split, group or source, or the user's own columns."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from pomoscope.datasets.dataset import Sample, Split
from pomoscope.datasets.folder import SPLIT_NAMES
from pomoscope.errors import PomoscopeError
from pomoscope.storage.tables import read_tables, tidy

PHOTO_LIST = "photos.csv"
FILE_COLUMNS = ("file_name", "photo", "image", "name", "path")


def read_photo_list(path: Path, samples: Sequence[Sample], columns: Sequence[str]) -> list[dict[str, str]]:
    """Each sample's cells that are not blank. A row names its photo by any ending of its path, or by its stem."""
    by_ending, by_name = defaultdict(list), {}
    for index, sample in enumerate(samples):
        for ending in _endings(sample.name) + _endings(str(PurePosixPath(sample.name).with_suffix(""))):
            by_ending[ending].append(index)
        by_name[_endings(sample.name)[0]] = [index]
    rows: list[dict[str, str]] = [{} for _ in samples]
    matched = False
    for table in read_tables(path, {"file": FILE_COLUMNS, **dict.fromkeys(columns, ())}, required=["file"]):
        cells = {column: table.cells(column, _split if column == "split" else str) for column in columns}
        for row, name in enumerate(table.cells("file")):
            found = next((by_name.get(end) or by_ending[end] for end in _endings(name) if end in by_ending), [])
            if len(found) > 1:
                raise table.error(row, f"{name} could be {samples[found[0]].name} or another. Give its folders too.")
            for index in found:
                matched = True
                for column in columns:
                    value = cells[column][row]
                    if value and rows[index].setdefault(column, value) != value:
                        raise table.error(row, f"{name} is listed again with another {column}. Keep one row.")
    if samples and not matched:
        raise PomoscopeError(f"{path}: names none of the dataset's photos. Check its `file` column.")
    return rows


def apply_photo_list(path: Path, samples: Sequence[Sample]) -> None:
    """Fill in what the dataset's own files leave open."""
    for sample, row in zip(samples, read_photo_list(path, samples, ("split", "group", "source")), strict=True):
        sample.split = sample.split or SPLIT_NAMES.get(row.get("split", ""))
        sample.group = sample.group or row.get("group", "").casefold() or None
        sample.source = sample.source or row.get("source")


def _endings(name: str) -> list[str]:
    parts = tidy(name).casefold().replace("\\", "/").split("/")[-32:]
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _split(text: str) -> Split | None:
    if text and text.lower() not in SPLIT_NAMES:
        raise ValueError("is not a split. Write train, val or test.")
    return SPLIT_NAMES.get(text.lower())
