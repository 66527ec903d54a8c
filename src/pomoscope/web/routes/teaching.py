"""Teaching a model from a batch's corrections, and analysing the batch again with it."""

from typing import Annotated, Any

import msgspec
from fastapi import Request
from msgspec import Struct

from pomoscope.results.folder import ResultFolder
from pomoscope.results.reading import read_run
from pomoscope.storage.files import write_json
from pomoscope.storage.stored import read_record
from pomoscope.web.batch import Batch
from pomoscope.web.desk import Desk, TheBatch, TheDesk
from pomoscope.web.gallery import without_masks
from pomoscope.web.items import Item, public
from pomoscope.web.refusals import RefusalError
from pomoscope.web.routes.batches import BatchStatus, status_of
from pomoscope.web.routing import Router, json_body

LAST_FILE, LAST_VERSION = "teaching.json", 1
SUGGESTED = 60

router = Router("teaching")


class Learn(Struct, forbid_unknown_fields=True):
    even_if_worse: bool = False


class Learned(Struct, kw_only=True):
    """`report` is as `pomoscope teach --json` gives it. A worse model is not kept unasked, and then has no name."""

    format_version: int = LAST_VERSION
    model: str | None
    report: dict[str, Any]


class Teaching(Struct):
    """`reviewed` counts the photos that can teach. `suggested` are those whose review would teach most."""

    teachable: bool = False
    reviewed: int = 0
    suggested: list[Item] = []
    last: Learned | None = None


class OtherModel(Struct, forbid_unknown_fields=True):
    model: str


@router.get("/batches/{batch_id}/teaching")
async def read_teaching(desk: TheDesk, batch: TheBatch) -> Teaching:
    """What there is to learn from, what to review next, and the last report."""
    return await desk.exporting(lambda: _state(desk, batch))


@router.post("/batches/{batch_id}/teaching")
async def teach_model(desk: TheDesk, batch: TheBatch, body: Annotated[Learn, json_body(Learn)]) -> Learned:
    """Teach the batch's model from its reviewed photos outside the audit. The new model joins those on offer."""
    return await desk.exporting(lambda: _learn(desk, batch, body.even_if_worse))


@router.put("/batches/{batch_id}/model")
def change_model(
    request: Request, desk: TheDesk, batch: TheBatch, body: Annotated[OtherModel, json_body(OtherModel)]
) -> BatchStatus:
    """Analyse the batch again with another model of the same kind. Its corrections and its audit stay."""
    batch.check_own()
    record = batch.record
    new = desk.models.analyser(body.model, record.confidence).run
    with batch.lock:
        if ((old := read_run(batch.analysed())).unit, old.scale) != (new.unit, new.scale):
            detail = f"{body.model} finds or grades in another way. Make a copy of the batch for it."
            raise RefusalError(409, "other_kind", detail, "model", name=body.model)
        record.model, record.again, record.finished = body.model, True, False
        batch.save()
    desk.analysis.start(batch)
    return status_of(request, desk, batch)


def _state(desk: Desk, batch: Batch) -> Teaching:
    from pomoscope.jobs.teach import why_unteachable
    from pomoscope.teaching.sources import reviewed_results
    from pomoscope.teaching.suggesting import photos_to_review

    if batch.activity or not ResultFolder(batch.results).holds_results():
        return Teaching()
    path = batch.folder / LAST_FILE
    last = read_record(path, Learned, LAST_VERSION, "a report", "Delete it") if path.exists() else None
    if why_unteachable(desk.models.folder_of(read_run(batch.results))):
        return Teaching(last=last)
    suggested = [
        Item(public(without_masks(each)), "unreviewed") for each in photos_to_review(batch.results)[:SUGGESTED]
    ]
    return Teaching(True, len(reviewed_results(batch.results)[0]), suggested, last)


def _learn(desk: Desk, batch: Batch, even_if_worse: bool) -> Learned:
    from pomoscope.jobs.teach import WorseModel, teach

    results, out = batch.analysed(), desk.models.new_folder(desk.workspace.models)
    model = desk.models.folder_of(read_run(results))
    try:
        report = teach(results, model=model, out=out, even_if_worse=even_if_worse, photos=batch.originals)
        name = desk.models.add(out)
    except WorseModel as error:
        report, name = error.report, None
    learned = Learned(model=name, report=msgspec.to_builtins(report) | {"model": name})
    write_json(batch.folder / LAST_FILE, learned)
    return learned
