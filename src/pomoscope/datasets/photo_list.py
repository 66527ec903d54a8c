"""The split, group, source or other cells that a photo list gives the samples of a dataset."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from pomoscope.datasets.dataset import Sample, Split
from pomoscope.datasets.folder import SPLIT_NAMES
from pomoscope.errors import PomoscopeError
from pomoscope.storage.photo_lists import PLACE_COLUMNS, endings, path_parts, read_photo_list

PHOTO_LIST = "photos.csv"
# A date is compared as text, so a column of times such as `taken at` must not stand in for it.
OTHER_NAMES = PLACE_COLUMNS | {"date": ()}


def listed_cells(
    path: Path, samples: Sequence[Sample], columns: Sequence[str], encoding: str | None = None
) -> list[dict[str, str]]:
    """Each sample's cells that are not blank. A row names its photo by any ending of its path, or by its stem."""
    by_ending, by_name = defaultdict(list), {}
    for index, sample in enumerate(samples):
        parts, stem = path_parts(sample.name), path_parts(str(PurePosixPath(sample.name).with_suffix("")))
        for ending in endings(parts) + endings(stem):
            by_ending[ending].append(index)
        by_name[parts] = [index]
    rows: list[dict[str, str]] = [{} for _ in samples]
    matched = False
    wanted = {column: OTHER_NAMES.get(column, ()) for column in (*columns, "source")}
    for table, files in read_photo_list(path, wanted, encoding):
        cells = {column: table.cells(column, _split if column == "split" else str) for column in columns}
        for row, (parts, name) in enumerate(zip(files, table.cells("file"), strict=True)):
            found = next((by_name.get(end) or by_ending[end] for end in endings(parts) if end in by_ending), [])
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


def apply_photo_list(path: Path, samples: Sequence[Sample], encoding: str | None = None) -> None:
    """Fill in what the dataset's own files leave open."""
    for sample, row in zip(samples, listed_cells(path, samples, ("split", "group", "source"), encoding), strict=True):
        sample.split = sample.split or SPLIT_NAMES.get(row.get("split", ""))
        sample.group = sample.group or row.get("group", "").casefold() or None
        sample.source = sample.source or row.get("source")


def _split(text: str) -> Split | None:
    if text and text.lower() not in SPLIT_NAMES:
        raise ValueError("is not a split. Write train, val or test.")
    return SPLIT_NAMES.get(text.lower())
