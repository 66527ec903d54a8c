"""The names of files in a folder of results. They carry the block, tree and date, and no more of the path."""

import os
import posixpath
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import count
from pathlib import Path, PurePath

NEAR = 2  # sources at most this far below the folder that holds them all are named from it
MOST_LEVELS = 3  # block, tree and date


def root_names(roots: Collection[Path]) -> dict[Path, tuple[str, ...]]:
    """The folders that begin the names of each source's files. Reports are shared, so distant sources get few."""
    try:
        common = len(Path(os.path.commonpath(list(roots))).parts)
    except ValueError:  # on several drives
        common = 1
    outer = [root for root in roots if not any(parent in roots for parent in root.parents)]
    levels = {root: _levels(root, common) for root in outer}
    while clashing := _clashing(levels, common):
        for root in clashing:
            levels[root] += 1
    starts = {root: len(root.parts) - depth for root, depth in levels.items()}
    return {root: root.parts[next(starts[at] for at in (root, *root.parents) if at in starts) :] for root in roots}


def _levels(root: Path, common: int) -> int:
    below, home = len(root.parts) - common, Path.home()
    if root != home and root.is_relative_to(home):
        below = min(below, len(root.parts) - len(home.parts))
    if below <= NEAR and common > 1:
        return below
    levels = min(1, below)
    # A name with a digit may be a date or a tree, whose block is further up.
    while levels < min(below, MOST_LEVELS) and any(map(str.isdigit, root.parts[-levels])):
        levels += 1
    return levels


def _clashing(levels: dict[Path, int], common: int) -> list[Path]:
    names = {root: root.parts[len(root.parts) - depth :] for root, depth in levels.items()}
    counts = Counter(names.values())
    return [root for root, name in names.items() if counts[name] > 1 and len(name) < len(root.parts) - common]


class Namer:
    """Names the files that join a folder of results, in keeping with those that it holds."""

    def __init__(self) -> None:
        self._names: set[str] = set()
        self._identities: set[str] = set()
        self._folders: dict[PurePath, str] = {}
        self._seen: set[str] = set()

    def hold(self, name: str, path: str | None) -> None:
        self._names.add(name.casefold())
        if path and (directory := os.path.dirname(path)) not in self._seen:  # noqa: PTH120
            self._seen.add(directory)
            parts = name.split("/")[:-1]
            for depth, folder in zip(range(len(parts), -1, -1), PurePath(path).parents, strict=False):
                self._folders.setdefault(folder, "/".join(parts[:depth]))

    def hold_identity(self, identity: str) -> None:
        self._identities.add(identity)

    def beside_others(self, path: str, name: str) -> str | None:
        """The name of a file that lies in or just below a folder of the results. `name` is its name on its own."""
        file = PurePath(path)
        for folder in file.parents[: name.count("/") + 1 + NEAR] if self._folders else ():
            if folder in self._folders:
                return posixpath.join(self._folders[folder], *file.parts[len(folder.parts) :])
        return None

    @property
    def has_folders(self) -> bool:
        return bool(self._folders)

    def new_name(self, name: str) -> str:
        """`name`, numbered if the folder has it already in any case, as some disks do not tell cases apart."""
        free = next(each for each in _numbered(name) if each.casefold() not in self._names)
        self._names.add(free.casefold())
        return free

    def new_identity(self, name: str) -> str:
        """`name`, unless a file that has since been moved is known by it."""
        free = next(each for each in _numbered(name) if each not in self._identities)
        self._identities.add(free)
        return free


def _numbered(name: str) -> Iterable[str]:
    stem, suffix = posixpath.splitext(name) if "://" not in name else (name, "")
    return (f"{stem} ({number}){suffix}" if number > 1 else name for number in count(1))
