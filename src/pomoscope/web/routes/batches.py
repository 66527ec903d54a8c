"""Making batches, filling them, and analysing them."""

import os
import shutil
import uuid
from pathlib import Path
from typing import Annotated, Literal

from fastapi import HTTPException, Request
from msgspec import Meta, Struct
from msgspec.structs import asdict
from starlette.concurrency import run_in_threadpool

from pomoscope.media.folders import walk
from pomoscope.web.batch import Batch, BatchRecord
from pomoscope.web.desk import TheBatch, TheDesk
from pomoscope.web.routes.welcome import MEDIA_SUFFIXES
from pomoscope.web.routing import FILE_BODY, Router, json_body
from pomoscope.web.uploads import receive, safe_name
from pomoscope.web.workspace import now

State = Literal["empty", "waiting", "running", "paused", "failed", "done"]

router = Router("batches")


class NewBatch(Struct, kw_only=True, forbid_unknown_fields=True):
    """`copy_of` starts with another batch's files, and `rendered` with the demo's rendered orchard."""

    name: Annotated[str, Meta(max_length=200)] = ""
    model: str | None = None
    confidence: Annotated[float, Meta(ge=0, le=1)] | None = None
    copy_of: str | None = None
    rendered: bool = False


class BatchStatus(BatchRecord, kw_only=True):
    """`done` and `total` count photos and video frames."""

    id: str
    state: State
    done: int
    total: int | None
    error: str | None


class Stored(Struct):
    name: str


@router.get("/batches")
def list_batches(desk: TheDesk) -> list[BatchStatus]:
    """Newest first."""
    return [_status(batch) for batch in desk.workspace.batches()]


@router.post("/batches")
def create_batch(desk: TheDesk, body: Annotated[NewBatch, json_body(NewBatch)]) -> BatchStatus:
    """A batch keeps one model and threshold. To try others, make a copy."""
    model, confidence = desk.models.choose(body.model, body.confidence)
    original = desk.workspace.batch(body.copy_of) if body.copy_of else None
    record = BatchRecord(
        name=body.name.strip() or (original.record.name if original else ""),
        created_at=now(),
        model=model,
        confidence=confidence,
        rendered=body.rendered or bool(original and original.record.rendered),
    )
    batch = desk.workspace.add(record)
    if original:
        for path in filter(Path.is_file, walk(original.photos, None)):
            batch.add(_twin(path, desk.workspace.scratch), path.relative_to(original.photos))
    return _status(batch)


@router.get("/batches/{batch_id}")
def read_batch(batch: TheBatch) -> BatchStatus:
    """Its state and progress."""
    return _status(batch)


@router.delete("/batches/{batch_id}", status_code=204)
def delete_batch(desk: TheDesk, batch: TheBatch) -> None:
    """Delete its copies of the photos, its results and its corrections."""
    desk.analysis.cancel(batch)
    desk.workspace.remove(batch)


@router.post("/batches/{batch_id}/files", openapi_extra=FILE_BODY)
async def add_file(request: Request, desk: TheDesk, batch: TheBatch, name: str) -> Stored:
    """Add a photo or video, sent as the body. `name` may hold folders; another file with that name gets a number."""
    relative = safe_name(name, MEDIA_SUFFIXES)
    async with receive(request, desk.workspace.scratch, desk.upload_limit) as path:
        return Stored(await run_in_threadpool(batch.add, path, relative))


@router.post("/batches/{batch_id}/analysis")
def start_analysis(desk: TheDesk, batch: TheBatch) -> BatchStatus:
    """Start or continue in the background. What is finished is not done again."""
    if not (batch.files or batch.record.rendered):
        raise HTTPException(409, "The batch holds no files. Add some first.")
    desk.analysis.start(batch)
    return _status(batch)


@router.delete("/batches/{batch_id}/analysis")
def cancel_analysis(desk: TheDesk, batch: TheBatch) -> BatchStatus:
    """Stop after the current photo or frame, keeping what is finished."""
    desk.analysis.cancel(batch)
    return _status(batch)


def _status(batch: Batch) -> BatchStatus:
    with batch.lock:
        record = batch.record
        idle: State = "failed" if batch.error else "done" if record.finished else "paused" if batch.files else "empty"
        done, total = batch.progress
        return BatchStatus(
            **asdict(record), id=batch.id, state=batch.activity or idle, done=done, total=total, error=batch.error
        )


def _twin(path: Path, scratch: Path) -> Path:
    """A second name for the file where the disk allows that, as it takes no room."""
    twin = scratch / uuid.uuid4().hex
    try:
        os.link(path, twin)
    except OSError:
        shutil.copyfile(path, twin)
    return twin
