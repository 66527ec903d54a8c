"""Looking through a batch's photos."""

from collections import Counter
from typing import Annotated

from fastapi import Query
from msgspec import Struct

from pomoscope.records import Run
from pomoscope.report.palette import disease_colour, grade_colour
from pomoscope.results.folder import ResultFolder
from pomoscope.results.reading import read_run
from pomoscope.web.batch import ItemKey
from pomoscope.web.desk import TheBatch, TheDesk
from pomoscope.web.gallery import Gallery, without_masks
from pomoscope.web.items import Filter, FilterCounts, Item, Show, item_of, public, shows
from pomoscope.web.routing import Router

Start = Annotated[int, Query(ge=0, description="The `next` of the page before.")]
Limit = Annotated[int, Query(ge=0, le=500)]

router = Router("gallery")


class Page(Struct, kw_only=True):
    """Items without masks. Of the whole batch, `diseases` and `grades` count findings, and `shows` counts items."""

    run: Run | None
    items: list[Item]
    matching: int
    next: int | None
    counts: FilterCounts
    diseases: dict[str, int]
    grades: dict[str, int]
    shows: dict[str, int]
    colours: dict[str, str]
    grade_colours: list[str]
    videos: dict[str, str]
    removed: list[str]


@router.get("/batches/{batch_id}/items")
def list_items(
    desk: TheDesk,
    batch: TheBatch,
    disease: str | None = None,
    grade: str | None = None,
    show: Show | None = None,
    start: Start = 0,
    limit: Limit = 60,
) -> Page:
    """The gallery: items with a finding of this disease and grade."""
    gallery, wanted, files = desk.galleries.of(batch), Filter(disease, grade, show), ResultFolder(batch.results)
    items = _items(gallery)
    matching = [(place, item) for place, item in enumerate(items) if wanted.passes(item)]
    ahead = [(place, item) for place, item in matching if place >= start]
    findings = [finding for item in items for finding in item.result.findings]
    diseases = Counter([name for finding in findings for name in (finding.disease, finding.second_disease) if name])
    run = read_run(batch.results) if files.holds_results() else None
    steps = len(run.scale.grades) if run and run.scale else 0
    filmed = sorted({item.result.source for item in items if item.result.frame is not None})
    films = {source: files.video(source) for source in filmed}
    return Page(
        run=run,
        items=[Item(public(without_masks(item.result)), item.review) for _, item in ahead[:limit]],
        matching=len(matching),
        next=ahead[limit][0] if len(ahead) > limit else None,
        counts=wanted.counts(items),
        diseases=dict(diseases.most_common()),
        grades=Counter([finding.grade for finding in findings if finding.grade]),
        shows=Counter([name for item in items for name in shows(item)]),
        colours={name: disease_colour(name) for name in diseases},
        grade_colours=[grade_colour(index, steps) for index in range(steps)],
        videos={name: path.relative_to(batch.results).as_posix() for name, path in films.items() if path.exists()},
        removed=list(dict.fromkeys(result.source for result in gallery.results(removed=True))),
    )


@router.get("/batches/{batch_id}/keys")
def list_keys(
    desk: TheDesk, batch: TheBatch, disease: str | None = None, grade: str | None = None, show: Show | None = None
) -> list[ItemKey]:
    """The source and frame of every item that the filters leave, in order."""
    matching = filter(Filter(disease, grade, show).passes, _items(desk.galleries.of(batch)))
    return [ItemKey(item.result.source, item.result.frame) for item in matching]


def _items(gallery: Gallery) -> list[Item]:
    corrections = gallery.corrections()
    return [item_of(result, corrections) for result in gallery.results()]
