"""Making batches and analysing them."""

import os
import shutil
import uuid
from pathlib import Path
from typing import Annotated, Literal

from fastapi import Request
from msgspec import Meta, Struct

from pomoscope.results.reading import read_removed
from pomoscope.web.access import is_own_user
from pomoscope.web.arrivals import Arrival
from pomoscope.web.batch import Batch, BatchFacts, BatchRecord, place_name
from pomoscope.web.counting import refresh_counts
from pomoscope.web.desk import Desk, TheBatch, TheDesk
from pomoscope.web.refusals import RefusalError
from pomoscope.web.routing import Router, Text, json_body
from pomoscope.web.uploads import safe_part
from pomoscope.web.workspace import now

State = Literal["empty", "waiting", "running", "paused", "incomplete", "failed", "done"]

router = Router("batches")


class NewBatch(Struct, kw_only=True, forbid_unknown_fields=True):
    """`copy_of` starts with another batch's files, and `rendered` with the demo's rendered orchard.

    `folder` is the name of the folder that the files come from. A batch that was made with the same `key` is returned.
    """

    name: Text = ""
    model: str | None = None
    confidence: Annotated[float, Meta(ge=0, le=1)] | None = None
    copy_of: str | None = None
    rendered: bool = False
    folder: Annotated[str, Meta(max_length=255)] | None = None
    key: Text | None = None


class Renaming(Struct, forbid_unknown_fields=True):
    name: Text


class BatchStatus(BatchFacts, kw_only=True):
    """`done` and `total` count photos and video frames. Only the computer's own user gets the last two fields."""

    id: str
    state: State
    done: int
    total: int | None
    error: str | None
    error_code: str | None
    missing: int
    left_out: int
    in_place: bool
    results_folder: str | None
    unfinished: str | None


@router.get("/batches")
def list_batches(request: Request, desk: TheDesk) -> list[BatchStatus]:
    """Newest first."""
    return [status_of(request, desk, batch) for batch in desk.workspace.batches()]


@router.post("/batches")
def create_batch(request: Request, desk: TheDesk, body: Annotated[NewBatch, json_body(NewBatch)]) -> BatchStatus:
    """A batch keeps one model and threshold. To try others, make a copy."""
    model, confidence = desk.models.choose(body.model, body.confidence)
    name = body.name.strip()
    record = BatchRecord(created_at=now(), model=model, confidence=confidence, rendered=body.rendered, key=body.key)
    if original := desk.workspace.batch(body.copy_of) if body.copy_of else None:
        original.check_own()
        record.name, record.copy_of = name or original.record.name, original.id
        record.rendered |= original.record.rendered
        record.dropped_folder = original.record.dropped_folder
        record.photos_folder = place_name(record.name, record.dropped_folder)
    elif body.folder:
        record.name, record.dropped_folder = name or body.folder[:200], safe_part(body.folder)
        record.photos_folder = place_name(name, body.folder)
    else:
        record.name = name
    batch = desk.workspace.add(record)
    if original and batch.record is record:
        _copy(original, batch, desk.workspace.scratch)
    return status_of(request, desk, batch)


@router.get("/batches/{batch_id}")
def read_batch(request: Request, desk: TheDesk, batch: TheBatch) -> BatchStatus:
    """Its state and progress."""
    return status_of(request, desk, batch)


@router.patch("/batches/{batch_id}")
def rename_batch(
    request: Request, desk: TheDesk, batch: TheBatch, body: Annotated[Renaming, json_body(Renaming)]
) -> BatchStatus:
    """Give it another name. No file moves."""
    with batch.lock:
        batch.record.name = body.name.strip()
        batch.save()
    return status_of(request, desk, batch)


@router.delete("/batches/{batch_id}", status_code=204)
def delete_batch(desk: TheDesk, batch: TheBatch) -> None:
    """Delete its copies of the photos, its results and its corrections. A folder that was opened is only closed."""
    desk.analysis.cancel(batch)
    if batch.in_place:
        desk.catch_up(batch)
    desk.workspace.remove(batch)


@router.post("/batches/{batch_id}/analysis")
def start_analysis(request: Request, desk: TheDesk, batch: TheBatch) -> BatchStatus:
    """Start or continue in the background. What is finished is not done again."""
    batch.check_own()
    if not (batch.files or batch.record.rendered):
        raise RefusalError(409, "no_files", "The batch holds no files. Add some first.")
    desk.analysis.start(batch)
    return status_of(request, desk, batch)


@router.delete("/batches/{batch_id}/analysis")
def cancel_analysis(request: Request, desk: TheDesk, batch: TheBatch) -> BatchStatus:
    """Stop after the current photo or frame, keeping what is finished."""
    desk.analysis.cancel(batch)
    return status_of(request, desk, batch)


def status_of(request: Request, desk: Desk, batch: Batch) -> BatchStatus:
    refresh_counts(batch, desk.galleries)
    own = is_own_user(request)
    with batch.lock:
        record, missing = batch.record, batch.arrivals.count_missing()
        facts = {name: getattr(record, name) for name in BatchFacts.__struct_fields__}
        facts["finished"] = record.finished and not missing
        done, total = batch.progress
        return BatchStatus(
            **facts,
            id=batch.id,
            state=_state(batch),
            done=done,
            total=total,
            error=batch.error and desk.workspace.without_paths(batch.error),
            error_code=batch.error and batch.error_code,
            missing=missing,
            left_out=len(batch.arrivals.left_out),
            in_place=batch.in_place,
            results_folder=record.results_folder if own else None,
            unfinished=record.unfinished if own else None,
        )


def _state(batch: Batch) -> State:
    if batch.activity or batch.error:
        return batch.activity or "failed"
    if not batch.record.finished and (batch.in_place or batch.files):
        return "paused"
    return "incomplete" if batch.arrivals.count_missing() else "done" if batch.record.finished else "empty"


def _copy(original: Batch, copy: Batch, scratch: Path) -> None:
    """The copy lacks what the original lacks, and is itself incomplete until its last file is in."""
    removed = {result.source for result in read_removed(original.results)}
    with original.lock:
        files = [
            Arrival(name=n, size=s, fate="removed" if n in removed else "missing") for n, s in original.holdings.files
        ]
        copy.expect([*original.arrivals.missing, *original.arrivals.left_out, *files])
    for file in files:
        if file.fate == "missing":
            copy.add(_twin(original.photos / file.name, scratch), Path(file.name))


def _twin(path: Path, scratch: Path) -> Path:
    """A second name for the file where the disk allows that, as it takes no room."""
    twin = scratch / uuid.uuid4().hex
    try:
        os.link(path, twin)
    except OSError:
        shutil.copyfile(path, twin)
    return twin
