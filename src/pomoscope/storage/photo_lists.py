"""Reading a photo list: a table with a row for each photo. Surveys and datasets accept the same lists."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from pomoscope.storage.tables import Table, read_tables, tidy

# Other names of the columns. Of several in one table, the earliest here counts.
FILE_COLUMN = ("file name", "photo", "image", "source file", "photo name", "path", "文件名", "照片", "source", "name")
PLACE_COLUMNS = {
    "block": ("block id", "block name", "block no", "plot", "小区", "地块"),
    "treatment": ("trt", "处理"),
    "tree": ("tree id", "tree no", "tree number", "tree name", "plant", "树号", "株号"),
    "date": ("survey date", "assessment date", "taken at", "日期"),
}

Parts = tuple[str, ...]


def read_photo_list(
    path: Path, columns: Mapping[str, Sequence[str]], encoding: str | None = None, with_others: bool = False
) -> list[tuple[Table, list[Parts]]]:
    """Each table with its `file` column and `columns`, and the `path_parts` of each row's file."""
    # In results, `source` is the file. In a dataset it is a column of its own, which says where the photo came from.
    others = [name for name in FILE_COLUMN if name != "source" or name not in columns]
    tables = read_tables(path, {**columns, "file": others}, ["file"], encoding, with_others)
    return [(table, table.cells("file", path_parts)) for table in tables]


def path_parts(name: str) -> Parts:
    """The last folders and the name of a file, however a person or another system spelled its path."""
    parts = tidy(name).casefold().replace("\\", "/").split("/")
    return tuple(part for part in parts if part not in ("", ".", ".."))[-32:]


def endings(parts: Parts) -> list[Parts]:
    """The ways to name a file, from the whole path down to its bare name."""
    return [parts[start:] for start in range(len(parts))]
