"""Filling a batch: promising files, sending them, and what became of each."""

from typing import Annotated

from fastapi import Request
from msgspec import Meta, Struct
from starlette.concurrency import run_in_threadpool

from pomoscope.errors import PomoscopeError
from pomoscope.web.arrivals import Arrival
from pomoscope.web.desk import TheBatch, TheDesk
from pomoscope.web.drops import place
from pomoscope.web.routes.welcome import MEDIA_SUFFIXES
from pomoscope.web.routing import FILE_BODY, Router, json_body
from pomoscope.web.uploads import receive, safe_name

MAX_PROMISE_BYTES = 32 << 20

Name = Annotated[str, Meta(max_length=4096)]

router = Router("files")


class Promised(Struct, forbid_unknown_fields=True):
    name: Name
    size: Annotated[int, Meta(ge=0)]


class FilePromise(Struct, forbid_unknown_fields=True):
    """`files` will be sent. `others` came with them, but are not photos or videos."""

    files: list[Promised]
    others: list[Name] = []


class UploadNames(Struct):
    """The name under which to send each file."""

    names: list[str]


class Absent(Struct):
    """Files that are still awaited, and those that the batch goes without."""

    missing: list[Arrival]
    left_out: list[Arrival]


class Stored(Struct):
    """`new` is false if the same contents were there already, under `name`."""

    name: str
    new: bool = True


@router.post("/batches/{batch_id}/promises")
def promise_files(
    batch: TheBatch, body: Annotated[FilePromise, json_body(FilePromise, MAX_PROMISE_BYTES)]
) -> UploadNames:
    """Say what will be sent. Until all of it has arrived, the batch is incomplete."""
    with batch.lock:
        known = [*batch.holdings.files, *((each.name, each.size) for each in batch.arrivals.missing)]
        dropped = [*((_tidy(file.name), file.size) for file in body.files), *((name, 0) for name in body.others)]
        root = batch.record.dropped_folder or batch.record.photos_folder
        placed = zip(place(dropped, known, root), dropped, strict=True)
        arrivals = [
            Arrival(name=name, size=size, fate="missing" if index < len(body.files) else "not_media")
            for index, (name, (_, size)) in enumerate(placed)
        ]
        batch.expect(arrivals)
    return UploadNames([arrival.name for arrival in arrivals[: len(body.files)]])


@router.delete("/batches/{batch_id}/promises", status_code=204)
def give_up_files(batch: TheBatch) -> None:
    """Go on without the missing files, which are then listed as left out."""
    batch.give_up()


@router.get("/batches/{batch_id}/files")
def list_absent_files(batch: TheBatch) -> Absent:
    """The files that are missing or were left out."""
    with batch.lock:
        return Absent(batch.arrivals.missing, batch.arrivals.left_out)


@router.post("/batches/{batch_id}/files", openapi_extra=FILE_BODY)
async def add_file(request: Request, desk: TheDesk, batch: TheBatch, name: str) -> Stored:
    """Add a photo or video, sent as the body. `name` may hold folders; another file with that name gets a number."""
    relative = safe_name(name, MEDIA_SUFFIXES)
    async with receive(request, desk.workspace.scratch, desk.upload_limit) as path:
        return Stored(*await run_in_threadpool(batch.add, path, relative))


def _tidy(name: str) -> str:
    """A name that cannot be stored is awaited as it is, and the user hears why when the file is sent."""
    try:
        return safe_name(name, MEDIA_SUFFIXES).as_posix()
    except PomoscopeError:
        return name
