"""Which result folders and tables a survey's sources stand for."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from pomoscope.errors import PomoscopeError
from pomoscope.results.folder import ResultFolder
from pomoscope.storage.paths import as_paths


def folders_and_tables(sources: str | Path | Sequence[str | Path]) -> tuple[list[Path], list[Path]]:
    """Result folders and tables, each once. A folder stands for every result folder in it, however deep."""
    results: dict[Path, Path] = {}
    tables: dict[Path, Path] = {}
    for path in as_paths(sources):
        if not path.exists():
            raise PomoscopeError(f"{path}: no such file or folder. Check the path.")
        if path.is_dir():
            if not (inner := list(_result_folders(path))):
                raise PomoscopeError(
                    f"{path}: holds no run.json. For photos, run `pomoscope detect` first and give the folder that it "
                    "writes. Give tables by their own names."
                )
            results |= {folder.resolve(): folder for folder in inner}
        else:
            tables[path.resolve()] = path
    if not (results or tables):
        raise PomoscopeError("Nothing to survey. Give folders that `pomoscope detect` wrote, or tables of leaves.")
    return list(results.values()), list(tables.values())


def has_run(folder: Path) -> bool:
    return os.path.exists(ResultFolder(folder).run)  # noqa: PTH110 (Path.exists raises in a folder that is closed to us)


def _result_folders(top: Path) -> Iterator[Path]:
    visited = set()  # links can loop
    for name, inner, _ in os.walk(top, followlinks=True):
        folder = Path(name)
        is_new, is_result = folder.resolve() not in visited, has_run(folder)
        visited.add(folder.resolve())
        if is_new and is_result:
            yield folder
        # Hidden folders hold the unfinished copies of a run that is being made again.
        own = ResultFolder(folder).pictures.name if is_result else None
        inner[:] = sorted(each for each in inner if is_new and each != own and not each.startswith("."))
