"""The files in a batch's own folder, each kept once."""

from collections import defaultdict
from pathlib import Path

from pomoscope.media.folders import walk
from pomoscope.results.sources import fingerprint_of
from pomoscope.web.drops import File
from pomoscope.web.uploads import keep


class Holdings:
    """Calls must not overlap."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.files: list[File] = []
        # A file is read only when another of its size comes.
        self._unread: dict[int, list[str]] = defaultdict(list)
        self._read: dict[int, dict[str, str]] = defaultdict(dict)
        for path in filter(Path.is_file, walk(folder, None)):
            self._hold(path)

    def twin_of(self, received: Path) -> str | None:
        """The name of the file with the same contents."""
        size = received.stat().st_size
        for name in self._unread.pop(size, ()):
            if (self._folder / name).is_file():
                self._read[size].setdefault(fingerprint_of(self._folder / name), name)
        # Empty files are not one photo, and each must get its own error.
        return self._read[size].get(fingerprint_of(received)) if size and size in self._read else None

    def add(self, received: Path, name: Path) -> str:
        """Move a file in, and return the name that it got."""
        path, is_new = keep(received, self._folder / name)
        return self._hold(path) if is_new else path.relative_to(self._folder).as_posix()

    def _hold(self, path: Path) -> str:
        name, size = path.relative_to(self._folder).as_posix(), path.stat().st_size
        self.files.append((name, size))
        self._unread[size].append(name)
        return name
