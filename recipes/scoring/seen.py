"""Public photos with a model's findings, each labelled organ paired with the finding that frames it."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pomoscope.boxes import intersections, iou, match_greedily
from pomoscope.datasets.dataset import Sample
from pomoscope.evaluation.intervals import Estimate, bootstrap
from pomoscope.inference.analyser import Analyser
from pomoscope.records import Box, Finding
from recipes import public

LEAF_SETS = ("mosaic", "field-leaves", "leaf-masks", "lab-leaves")
MIN_IOU = 0.5


class Organ(NamedTuple):
    """A labelled leaf or fruit. A finding of the other organ is never its finding."""

    group: str | None
    truth: list[str]
    finding: Finding | None


class Seen(NamedTuple):
    sample: Sample
    row: dict[str, str]
    findings: list[Finding]
    organs: list[Organ]

    @property
    def group(self) -> str | None:
        return self.sample.group

    @property
    def truth(self) -> list[str]:
        return self.row["label"].split("+")

    @property
    def organ(self) -> str:
        return "fruit" if "fruit" in self.sample.source else "leaf"


def photos(data: Path, sets: Sequence[str], split: str, labels: Sequence[str] = ()) -> list[Seen]:
    """Before any model has seen them."""
    rows = [(name, row) for name in sets for row in public.photo_rows(data, name) if row["split"] == split]
    return [
        Seen(public.bare_sample(data, n, row), row, [], []) for n, row in rows if not labels or row["label"] in labels
    ]


def look(analyser: Analyser, data: Path, sets: Sequence[str], split: str, labels: Sequence[str] = ()) -> list[Seen]:
    return [paired(data, each, analyser(each.sample.path)) for each in photos(data, sets, split, labels)]


def paired(data: Path, photo: Seen, findings: list[Finding]) -> Seen:
    if drawn := organ_boxes(data, photo):
        found = matched([box for _, box in drawn], findings, photo.organ)
        organs = [Organ(photo.group, truth, each) for (truth, _), each in zip(drawn, found, strict=True)]
    else:
        organs = [Organ(photo.group, photo.truth, _main_finding(data, photo, findings))]
    return photo._replace(findings=findings, organs=organs)


def matched(boxes: Sequence[Box], findings: Sequence[Finding], organ: str) -> list[Finding | None]:
    own = [finding for finding in findings if finding.organ == organ]
    pairs = match_greedily(iou(np.array(boxes), np.array([finding.box for finding in own])), MIN_IOU)
    return [own[pairs[index]] if index in pairs else None for index in range(len(boxes))]


def organ_boxes(data: Path, photo: Seen) -> list[tuple[list[str], Box]]:
    """The labelled organs that have a box: people's where they drew whole organs, else ours on the main one."""
    source, file = photo.sample.source, photo.row["file"]
    if source in ("web-leaves", "other-plants", "orchard-fruit", "canopy-fruit"):
        return [([name], box) for name, box in public.public_boxes(data, source)[file]]
    if source in ("leaf-masks", "lab-leaves"):
        return [(photo.truth, public.box_of(public.read_mask(photo.sample) > 0))]
    ours = public.our_labels(source)[file] if source in ("mosaic", "field-leaves", "fruit") else []
    ours = ours or public.by_photo("many-leaves").get(photo.sample.name, {}).get("organs", [])
    return [(photo.truth, tuple(organ["box"])) for organ in ours[:1]]


def _main_finding(data: Path, photo: Seen, findings: list[Finding]) -> Finding | None:
    """The finding that holds most of the boxes that people drew, which may be on lesions; with none, the largest."""
    own = [finding for finding in findings if finding.organ == photo.organ]
    drawn = (
        public.public_boxes(data, "field-leaves")[photo.row["file"]] if photo.sample.source == "field-leaves" else []
    )
    if not drawn or not own:
        return own[0] if own else None
    held = intersections(np.array([finding.box for finding in own]), np.array([box for _, box in drawn])).sum(1)
    return own[held.argmax()] if held.any() else None


def share(items: Sequence[Seen | Organ], holds: Callable) -> Estimate:
    return ratio(items, lambda item: (holds(item), 1))


def ratio(items: Sequence[Seen | Organ], counts: Callable) -> Estimate:
    """Of two counts, each summed over the items. The interval resamples groups."""
    table = np.array([counts(item) for item in items], float).reshape(-1, 2)

    def statistic(drawn: np.ndarray) -> float | None:
        some, of = table[drawn].sum(0)
        return some / of if of else None

    return bootstrap([item.group for item in items], statistic)
