"""The groups that a user names for a split: a column of the photo list, the folder, the day or the source."""

from collections.abc import Hashable
from pathlib import Path, PurePosixPath

from pomoscope.datasets.dataset import Dataset, Sample
from pomoscope.datasets.photo_list import PHOTO_LIST, listed_cells
from pomoscope.errors import PomoscopeError
from pomoscope.media.photos import read_photo


def group_keys(
    dataset: Dataset, name: str, photo_list: str | Path | None = None, encoding: str | None = None
) -> list[Hashable]:
    """A key for each photo. `orchard+tree` joins two names, for trees whose numbers repeat in each orchard."""
    path = Path(photo_list or dataset.root / PHOTO_LIST)
    columns = [column.strip().lower() for column in name.split("+")]
    samples = dataset.samples
    rows = listed_cells(path, samples, columns, encoding) if photo_list or path.is_file() else [{} for _ in samples]
    keys = []
    for column in columns:
        # Never some from the list and some from the photos: their spellings would differ.
        values = [row.get(column) for row in rows]
        values = values if any(values) else [_own(sample, column) for sample in samples]
        if lacking := [sample.name for sample, value in zip(samples, values, strict=True) if not value]:
            raise PomoscopeError(
                f"{lacking[0]}: has no {column} ({len(lacking)} such photos), so it could land in the wrong split. "
                f"Give a --photo-list with the columns file and {column}, and a row for each photo."
            )
        keys.append([(value or "").casefold() for value in values])
    return list(zip(*keys, strict=True))


def _own(sample: Sample, name: str) -> str | None:
    if name == "date":
        return (read_photo(sample.path, 32).taken_at or "")[:10]
    return {"folder": str(PurePosixPath(sample.name).parent), "source": sample.source, "group": sample.group}.get(name)
