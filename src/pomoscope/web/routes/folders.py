"""Opening result folders where they lie. Only the computer's own user may look at its disk."""

import os
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request
from msgspec import Struct

from pomoscope.results.folder import ResultFolder
from pomoscope.results.sources import DEFAULT_PARENT, printable
from pomoscope.web.access import is_own_user
from pomoscope.web.desk import TheDesk
from pomoscope.web.refusals import RefusalError
from pomoscope.web.routes.batches import BatchStatus, status_of
from pomoscope.web.routing import Router, json_body

MAX_LISTED = 2000

router = Router("folders")


class Subfolder(Struct):
    name: str
    path: str
    holds_results: bool


class FolderListing(Struct):
    path: str
    parent: str | None
    holds_results: bool
    folders: list[Subfolder]


class Chosen(Struct, forbid_unknown_fields=True):
    path: str


def _own_user(request: Request) -> None:
    if not is_own_user(request):
        raise RefusalError(403, "not_own_user", "Folders can be opened only on the computer that runs Pomoscope.")


@router.get("/folders", dependencies=[Depends(_own_user)])
def list_folders(path: str | None = None) -> FolderListing:
    """The folders in a folder, by default in the one where `detect` puts its results."""
    folder = _folder(path or (DEFAULT_PARENT if Path(DEFAULT_PARENT).is_dir() else "."))
    try:
        with os.scandir(folder) as entries:
            names = sorted(entry.name for entry in entries if entry.name[0] != "." and os.path.isdir(entry))  # noqa: PTH112
    except PermissionError as error:
        raise _no_folder(str(folder)) from error
    inner = [Subfolder(printable(n), printable(str(folder / n)), _holds(folder / n)) for n in names[:MAX_LISTED]]
    return FolderListing(str(folder), None if folder == folder.parent else str(folder.parent), _holds(folder), inner)


@router.post("/folders", dependencies=[Depends(_own_user)])
def open_folder(request: Request, desk: TheDesk, body: Annotated[Chosen, json_body(Chosen)]) -> list[BatchStatus]:
    """A batch for a result folder, or one for each result folder in a folder. No photo is copied."""
    return [status_of(request, desk, batch) for batch in desk.workspace.open(_folder(body.path))]


def _folder(path: str) -> Path:
    typed = os.path.expanduser(path.strip().strip('"'))  # noqa: PTH111 (Windows copies a path with quotes)
    if not os.path.isdir(typed):  # noqa: PTH112 (Path.is_dir raises on some names)
        raise _no_folder(path)
    return Path(typed).resolve()


def _no_folder(path: str) -> RefusalError:
    return RefusalError(404, "no_folder", f"{path}: no such folder, or it cannot be read.", "path", path=path)


def _holds(folder: Path) -> bool:
    try:
        return ResultFolder(folder).holds_results()
    except OSError:
        return False
