"""How many organs are found, at IoU 0.5, in real photos that show several."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pomoscope.evaluation.intervals import Estimate, bootstrap
from pomoscope.inference.analyser import Analyser
from pomoscope.records import HEALTHY
from recipes import public
from recipes.scoring.seen import LEAF_SETS, Organ, Seen, look, matched, organ_boxes, photos, ratio, share

MIN_BOXES = 3
MIN_FRUIT_SIDE = 40
SOUND = {HEALTHY, *public.SOUND_PLANTS}
UNRATED = {"other_plant", "potato_leaf", "unsure"}  # classes that do not tell whether a leaf is diseased


def found(organs: Sequence[Organ]) -> Estimate:
    return share(organs, lambda organ: organ.finding is not None)


def many_leaves(analyser: Analyser, data: Path, split: str, boxed: Sequence[Seen]) -> dict:
    """`boxed` are photos on which people drew every large leaf."""
    outlined = _outlined(analyser, data, split)
    sets = {name: [each for each in boxed if each.sample.source == name] for name in ("web-leaves", "other-plants")}
    by_set = {
        name: [organ for each in own if len(each.organs) >= MIN_BOXES for organ in each.organs]
        for name, own in (sets | {"model-labelled outlines": outlined}).items()
    }
    organs = [organ for own in by_set.values() for organ in own]
    rated = [organ for organ in organs if organ.truth[0] not in UNRATED]
    sound, hit = np.array([(organ.truth[0] in SOUND, organ.finding is not None) for organ in rated]).T

    def gap(drawn: np.ndarray) -> float | None:
        healthy, diseased = hit[drawn][sound[drawn]], hit[drawn][~sound[drawn]]
        return healthy.mean() - diseased.mean() if len(healthy) and len(diseased) else None

    return {
        "leaves": len(organs),
        "found": found(organs),
        "found_by_set": {name: found(own) for name, own in by_set.items()},
        "healthy_less_diseased": bootstrap([organ.group for organ in rated], gap),
        "findings_on_an_outline": ratio(outlined, _on_outlines),
    }


def canopy_fruit(analyser: Analyser, data: Path, split: str) -> dict:
    organs = [
        organ
        for each in look(analyser, data, ["orchard-fruit", "canopy-fruit"], split)
        for organ, (_, box) in zip(each.organs, organ_boxes(data, each), strict=False)
        if max(box[2] - box[0], box[3] - box[1]) >= MIN_FRUIT_SIDE
    ]
    return {"fruit": len(organs), "found": found(organs)}


def _outlined(analyser: Analyser, data: Path, split: str) -> list[Seen]:
    seen = []
    for photo in photos(data, LEAF_SETS, split):
        if line := public.by_photo("many-leaves").get(photo.sample.name):
            leaves, findings = [organ for organ in line["organs"] if organ["judgeable"]], analyser(photo.sample.path)
            pairs = zip(leaves, matched([leaf["box"] for leaf in leaves], findings, "leaf"), strict=True)
            organs = [Organ(photo.group, [leaf["look"]], finding) for leaf, finding in pairs]
            seen.append(photo._replace(findings=findings, organs=organs))
    return seen


def _on_outlines(photo: Seen) -> tuple[int, int]:
    """Leaves that were outlined as not judgeable count too: they are leaves."""
    boxes = [organ["box"] for organ in public.by_photo("many-leaves")[photo.sample.name]["organs"]]
    hits = sum(finding is not None for finding in matched(boxes, photo.findings, "leaf"))
    return hits, sum(finding.organ == "leaf" for finding in photo.findings)
