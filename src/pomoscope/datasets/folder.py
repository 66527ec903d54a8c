"""The files under a dataset's folder. Nothing that a dataset says can lead out of it."""

import os
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from pomoscope.datasets.dataset import Split
from pomoscope.errors import PomoscopeError
from pomoscope.media.folders import walk
from pomoscope.media.photos import PHOTO_SUFFIXES
from pomoscope.storage.texts import read_text

SPLIT_NAMES: dict[str, Split] = {"train": "train", "val": "val", "valid": "val", "validation": "val", "test": "test"}


def read_lines(path: Path) -> list[tuple[int, str]]:
    """The lines that hold something, each with its number."""
    return [(number, line.strip()) for number, line in enumerate(read_text(path).splitlines(), 1) if line.strip()]


def named_split(folder: str) -> Split | None:
    return SPLIT_NAMES.get(folder.lower().rstrip("0123456789"))  # COCO has val2017


def absolute(path: str | Path) -> Path:
    """With `..` worked out but links kept: a dataset made of links to photos is an ordinary one."""
    return Path(os.path.abspath(path))  # noqa: PTH100


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = absolute(root)

    @cached_property
    def files(self) -> list[Path]:
        return list(walk(self.root, None))

    @cached_property
    def photos(self) -> list[Path]:
        return [path for path in self.files if path.suffix.lower() in PHOTO_SUFFIXES]

    @cached_property
    def photos_by_stem(self) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for path in self.photos:
            found[path.stem.casefold()].append(path)
        return dict(found)

    def ending(self, *suffixes: str) -> list[Path]:
        return [path for path in self.files if path.suffix.lower() in suffixes]

    def name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def inside(self, base: Path, written: str) -> Path | None:
        """A path as a dataset file gives it, or None if it leads outside."""
        path = absolute(base / written.replace("\\", "/").replace("\0", ""))
        return path if path.is_relative_to(self.root) else None

    def split_of(self, path: Path) -> Split | None:
        """The split that a file's folders name."""
        parts = path.relative_to(self.root).parent.parts
        return next((split for part in parts if (split := named_split(part))), None)


def check_outside(out: str | Path, dataset: str | Path) -> None:
    """Pictures written into a dataset's folder would be taken for its photos the next time it is read."""
    if Path(dataset).is_dir() and Path(out).resolve().is_relative_to(Path(dataset).resolve()):
        raise PomoscopeError(f"{out}: lies inside the dataset, which is never written to. Choose another --out.")
