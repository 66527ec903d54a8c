"""One photo of a batch: seeing it, correcting it, and removing it."""

from typing import Annotated

from msgspec import Meta, Struct
from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from pomoscope.errors import PomoscopeError
from pomoscope.records import Finding, Result
from pomoscope.results.corrections import StaleCorrection, corrected, revision_of
from pomoscope.results.edits import Edit, apply_edits
from pomoscope.results.reading import read_run
from pomoscope.results.removals import set_removed
from pomoscope.web.batch import Batch
from pomoscope.web.counting import count
from pomoscope.web.desk import Desk, TheBatch, TheDesk
from pomoscope.web.gallery import Gallery, no_photo
from pomoscope.web.items import Item, item_of, public
from pomoscope.web.pictures import Size, lacks_still, save_stills, shown
from pomoscope.web.refusals import RefusalError
from pomoscope.web.routing import Router, file_reply, json_body

router = Router("photos")


class Reviewed(Struct, kw_only=True, forbid_unknown_fields=True):
    """All findings that the photo should have. `confirmed` says that none is wrong or missing.

    With the `revision` of the item that was corrected, the save is refused if someone else has saved since.
    """

    findings: Annotated[list[Edit], Meta(max_length=2000)]
    confirmed: bool = False
    revision: str | None = None


@router.get("/batches/{batch_id}/item")
def read_item(desk: TheDesk, batch: TheBatch, source: str, frame: int | None = None) -> Item:
    """One item, with its masks."""
    gallery = desk.galleries.of(batch)
    result, corrections = gallery.whole(source, frame), gallery.corrections()
    item = item_of(result, corrections)
    return Item(public(item.result), item.review, revision_of(result, corrections))


@router.put("/batches/{batch_id}/item")
def correct_item(
    desk: TheDesk,
    batch: TheBatch,
    body: Annotated[Reviewed, json_body(Reviewed)],
    source: str,
    frame: int | None = None,
) -> Item:
    """Store a person's version beside the model's. It is on the disk when the reply comes."""
    gallery = desk.galleries.of(batch)
    result, run = gallery.whole(source, frame), read_run(batch.results)
    findings = apply_edits(result, body.findings, run, corrected(result, gallery.corrections()))
    _save(gallery, result, findings, body.confirmed, body.revision)
    return read_item(desk, batch, source, frame)


@router.delete("/batches/{batch_id}/item")
def withdraw_corrections(
    desk: TheDesk, batch: TheBatch, source: str, frame: int | None = None, revision: str | None = None
) -> Item:
    """Return to the model's own version."""
    gallery = desk.galleries.of(batch)
    _save(gallery, gallery.whole(source, frame), None, False, revision)
    return read_item(desk, batch, source, frame)


@router.put("/batches/{batch_id}/removed", status_code=204)
def remove_file(desk: TheDesk, batch: TheBatch, source: str) -> None:
    """Take a photo or video out of every count and download. Its file and corrections stay."""
    _set_removed(desk, batch, source, True)


@router.delete("/batches/{batch_id}/removed", status_code=204)
def put_file_back(desk: TheDesk, batch: TheBatch, source: str) -> None:
    """Undo its removal."""
    _set_removed(desk, batch, source, False)


@router.get("/batches/{batch_id}/picture", responses=file_reply("image/jpeg"))
async def read_picture(
    desk: TheDesk, batch: TheBatch, source: str, frame: int | None = None, size: Size = "screen"
) -> Response:
    """The photo or frame, upright and with nothing drawn on it."""
    gallery = await run_in_threadpool(desk.galleries.of, batch)
    result = await run_in_threadpool(gallery.whole, source, frame)
    if result.status == "error":
        raise PomoscopeError(result.error)
    if lacks_still(batch, result):
        await desk.exporting(lambda: save_stills(batch, (each for each in gallery.results() if each.source == source)))
    content = await desk.decoding(lambda: shown(batch, result, size))
    # In a folder that `detect` writes to, a name can come to mean another photo.
    keeping = "no-cache" if batch.in_place else "private, max-age=86400"
    return Response(content, headers={"cache-control": keeping}, media_type="image/jpeg")


def _save(gallery: Gallery, result: Result, findings: list[Finding] | None, confirmed: bool, seen: str | None) -> None:
    try:
        gallery.correct(result, findings, confirmed, seen)
    except StaleCorrection as error:
        raise RefusalError(409, "stale", str(error), "revision") from error


def _set_removed(desk: Desk, batch: Batch, source: str, removed: bool) -> None:
    gallery = desk.galleries.of(batch)
    results = (*gallery.results(), *gallery.results(removed=True), *gallery.videos.values())
    if not (result := next((each for each in results if each.source == source), None)):
        raise no_photo()
    set_removed(batch.results, result, removed)
    count(batch, desk.galleries)
