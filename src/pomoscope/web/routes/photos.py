"""Looking through a batch's photos, correcting them, and auditing a random sample."""

from collections import Counter
from typing import Annotated, Literal

from fastapi import Query
from msgspec import Meta, Struct
from msgspec.structs import replace
from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from pomoscope.errors import PomoscopeError
from pomoscope.records import Finding, Result, Run
from pomoscope.report.palette import disease_colour, grade_colour
from pomoscope.results.corrections import Corrections, corrected, correction_of
from pomoscope.results.edits import Edit, apply_edits
from pomoscope.results.folder import ResultFolder
from pomoscope.results.reading import read_run
from pomoscope.web.batch import Batch
from pomoscope.web.desk import Desk, TheBatch, TheDesk
from pomoscope.web.gallery import without_masks
from pomoscope.web.pictures import Size, lacks_still, save_stills, shown
from pomoscope.web.routing import Router, file_reply, json_body

Review = Literal["unreviewed", "edited", "confirmed"]
Show = Literal["unreviewed", "edited", "confirmed", "empty", "unreadable"]

router = Router("photos")


class Item(Struct):
    """A photo, or the best frame of some leaves in a video, with its corrections applied."""

    result: Result
    review: Review


class Page(Struct, kw_only=True):
    """Items without masks. The counts are of the whole batch: `diseases` and `grades` count findings, `shows` items."""

    run: Run | None
    items: list[Item]
    matching: int
    next: int | None
    diseases: dict[str, int]
    grades: dict[str, int]
    shows: dict[str, int]
    colours: dict[str, str]
    grade_colours: list[str]
    videos: dict[str, str]


class Reviewed(Struct, kw_only=True, forbid_unknown_fields=True):
    """All findings that the photo should have. `confirmed` says that none is wrong or missing."""

    findings: Annotated[list[Edit], Meta(max_length=2000)]
    confirmed: bool = False


class Draw(Struct, forbid_unknown_fields=True):
    """By default, 15 photos for each block and date."""

    size: Annotated[int, Meta(ge=1, le=100_000)] | None = None


class AuditSample(Struct):
    """Photos to check in this order, and those of them that are confirmed."""

    photos: list[str]
    confirmed: list[str]


@router.get("/batches/{batch_id}/items")
def list_items(
    desk: TheDesk,
    batch: TheBatch,
    disease: str | None = None,
    grade: str | None = None,
    show: Show | None = None,
    start: Annotated[int, Query(ge=0, description="The `next` of the page before.")] = 0,
    limit: Annotated[int, Query(ge=0, le=500)] = 60,
) -> Page:
    """The gallery: items with a finding of this disease and grade."""

    def wanted(finding: Finding) -> bool:
        return disease in (None, finding.disease, finding.second_disease) and grade in (None, finding.grade)

    gallery = desk.galleries.of(batch)
    corrections = gallery.corrections()
    items = [_item(result, corrections) for result in gallery.results()]
    matching = [
        (place, item)
        for place, item in enumerate(items)
        if (not show or show in _shows(item)) and (not (disease or grade) or any(map(wanted, item.result.findings)))
    ]
    ahead = [(place, item) for place, item in matching if place >= start]
    findings = [finding for item in items for finding in item.result.findings]
    diseases = Counter(name for finding in findings for name in (finding.disease, finding.second_disease) if name)
    run = read_run(batch.results) if ResultFolder(batch.results).holds_results() else None
    steps = len(run.scale.grades) if run and run.scale else 0
    films = {
        source: ResultFolder(batch.results).video(source)
        for source in {i.result.source for i in items if i.result.frame is not None}
    }
    return Page(
        run=run,
        items=[Item(_public(without_masks(item.result)), item.review) for _, item in ahead[:limit]],
        matching=len(matching),
        next=ahead[limit][0] if len(ahead) > limit else None,
        diseases=dict(diseases.most_common()),
        grades=Counter(finding.grade for finding in findings if finding.grade),
        shows=Counter(name for item in items for name in _shows(item)),
        colours={name: disease_colour(name) for name in diseases},
        grade_colours=[grade_colour(index, steps) for index in range(steps)],
        videos={
            name: path.relative_to(batch.results).as_posix() for name, path in sorted(films.items()) if path.exists()
        },
    )


@router.get("/batches/{batch_id}/item")
def read_item(desk: TheDesk, batch: TheBatch, source: str, frame: int | None = None) -> Item:
    """One item, with its masks."""
    gallery = desk.galleries.of(batch)
    item = _item(gallery.whole(source, frame), gallery.corrections())
    return Item(_public(item.result), item.review)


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
    result = gallery.whole(source, frame)
    gallery.correct(result, apply_edits(result, body.findings, read_run(batch.results)), body.confirmed)
    return read_item(desk, batch, source, frame)


@router.delete("/batches/{batch_id}/item")
def withdraw_corrections(desk: TheDesk, batch: TheBatch, source: str, frame: int | None = None) -> Item:
    """Return to the model's own version."""
    gallery = desk.galleries.of(batch)
    gallery.correct(gallery.whole(source, frame), None, False)
    return read_item(desk, batch, source, frame)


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
    return Response(content, headers={"cache-control": "private, max-age=86400"}, media_type="image/jpeg")


@router.get("/batches/{batch_id}/audit")
async def read_audit(desk: TheDesk, batch: TheBatch) -> AuditSample:
    """The random sample, which is empty until one is drawn."""
    from pomoscope.surveys.audit import audit_progress

    return await desk.exporting(lambda: _sample(desk, batch, p.photos if (p := audit_progress(batch.results)) else []))


@router.post("/batches/{batch_id}/audit")
async def draw_audit(desk: TheDesk, batch: TheBatch, body: Annotated[Draw, json_body(Draw)]) -> AuditSample:
    """Draw photos for a person to check, from which surveys correct their figures. A sample only ever grows."""
    from pomoscope.surveys import audit

    return await desk.exporting(lambda: _sample(desk, batch, audit.draw_audit(batch.analysed(), body.size).photos))


def _sample(desk: Desk, batch: Batch, photos: list[str]) -> AuditSample:
    gallery = desk.galleries.of(batch)
    corrections = gallery.corrections()
    confirmed = {result.source for result in gallery.results() if _item(result, corrections).review == "confirmed"}
    return AuditSample(photos, [source for source in photos if source in confirmed])


def _item(result: Result, corrections: Corrections) -> Item:
    if line := correction_of(result, corrections):
        return Item(corrected(result, corrections) or result, "confirmed" if line.confirmed else "edited")
    return Item(result, "unreviewed")


def _shows(item: Item) -> tuple[Show, ...]:
    if item.result.status == "error":
        return ("unreadable",)
    return (item.review,) if item.result.findings else (item.review, "empty")


def _public(result: Result) -> Result:
    return replace(result, path=None, stamp=None)
