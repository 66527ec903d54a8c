"""removed.json: the files that a person took out of a folder's results. Their lines and the files themselves stay."""

from pathlib import Path

from msgspec import Struct

from pomoscope.records import Result
from pomoscope.results.folder import ResultFolder
from pomoscope.storage.files import write_json
from pomoscope.storage.stored import read_record

REMOVALS_VERSION = 1


class Removals(Struct, kw_only=True):
    format_version: int = REMOVALS_VERSION
    files: dict[str, str | None] = {}  # each identity, and the fingerprint of what the person saw

    def __contains__(self, result: Result) -> bool:
        """Another photo that takes the place of a removed one is not removed. An error line has no fingerprint."""
        return result.identity in self.files and result.fingerprint in (self.files[result.identity], None)


def read_removals(folder: Path) -> Removals:
    if not (path := ResultFolder(folder).removed).exists():
        return Removals()
    return read_record(path, Removals, REMOVALS_VERSION, "a list of removed photos", "Restore it, or delete it")


def set_removed(folder: Path, result: Result, removed: bool) -> None:
    """Take a photo, or the whole video of a frame, out of every count; or put it back, with its corrections."""
    with ResultFolder(folder).reviewing():
        removals = read_removals(folder)
        if removed:
            removals.files[result.identity] = result.fingerprint or removals.files.get(result.identity)
        else:
            removals.files.pop(result.identity, None)
        write_json(ResultFolder(folder).removed, removals)
