"""Two analyses of the same photos, and where they differ."""

from typing import Literal

import numpy as np
from msgspec import Struct

from pomoscope.boxes import iou, match_greedily
from pomoscope.records import Result
from pomoscope.report.palette import disease_colour
from pomoscope.results.edits import SAME_ORGAN_IOU
from pomoscope.web.desk import TheBatch, TheDesk
from pomoscope.web.gallery import Gallery
from pomoscope.web.items import public, verdicts
from pomoscope.web.routes.galleries import Limit, Start
from pomoscope.web.routing import Router

Difference = Literal["found", "disease", "grade"]

router = Router("comparisons")


class Pair(Struct):
    """`found` means that one of the two has a finding where the other has none."""

    own: Result
    other: Result
    differences: list[Difference]


class SideBySide(Struct, kw_only=True):
    """`unpaired` counts the photos that only one batch could read, and the videos."""

    pairs: list[Pair]
    next: int | None
    shared: int
    differing: int
    unpaired: int
    colours: dict[str, str]


@router.get("/batches/{batch_id}/comparison")
def compare_batches(
    desk: TheDesk, batch: TheBatch, other: str, all: bool = False, start: Start = 0, limit: Limit = 24
) -> SideBySide:
    """The photos on which the models' own findings differ, or `all` that both have. Photos pair by their contents."""
    galleries = [desk.galleries.of(each) for each in (batch, desk.workspace.batch(other))]
    own, others = map(_photos, galleries)
    pairs = [Pair(own[key], others[key], differences(own[key], others[key])) for key in own if key in others]
    differing = [pair for pair in pairs if pair.differences]
    listed = pairs if all else differing
    shown = [Pair(public(pair.own), public(pair.other), pair.differences) for pair in listed[start : start + limit]]
    diseases = {disease for pair in shown for side in (pair.own, pair.other) for disease, _ in verdicts(side)}
    return SideBySide(
        pairs=shown,
        next=start + limit if start + limit < len(listed) else None,
        shared=len(pairs),
        differing=len(differing),
        unpaired=len(own.keys() ^ others.keys()) + len(galleries[0].videos | galleries[1].videos),
        colours={name: disease_colour(name) for name in diseases},
    )


def differences(one: Result, other: Result) -> list[Difference]:
    overlaps = iou(*(np.array([finding.box for finding in side.findings], float) for side in (one, other)))
    pairs = [(one.findings[a], other.findings[b]) for a, b in match_greedily(overlaps, SAME_ORGAN_IOU).items()]
    named = [
        (a, b) for a, b in pairs if (a.organ, {a.disease, a.second_disease}) == (b.organ, {b.disease, b.second_disease})
    ]
    found: dict[Difference, bool] = {
        "found": not len(pairs) == len(one.findings) == len(other.findings),
        "disease": len(named) < len(pairs),
        "grade": any(a.grade != b.grade for a, b in named),
    }
    return [kind for kind, differs in found.items() if differs]


def _photos(gallery: Gallery) -> dict[str, Result]:
    photos = (result for result in gallery.results() if result.status == "ok" and result.frame is None)
    return {result.fingerprint or result.source: result for result in photos}
