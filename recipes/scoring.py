"""Scores a model on the public sets, through the pipeline that users run.

python -m recipes.scoring DATA MODEL mosaic|lesions|orchard|lab-leaves|web-leaves val|test
"""

import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import yaml
from msgspec.structs import replace

from pomoscope.boxes import iou
from pomoscope.datasets.dataset import Dataset, Sample
from pomoscope.datasets.write import write_dataset
from pomoscope.evaluation.agreement import concordance
from pomoscope.evaluation.intervals import Estimate, bootstrap
from pomoscope.evaluation.summary import Evaluation
from pomoscope.inference.analyser import Analyser
from pomoscope.jobs.evaluate import evaluate
from pomoscope.media.photos import read_photo
from pomoscope.records import HEALTHY, UNKNOWN, Finding
from recipes import lesions, mosaic, public
from recipes.conditions import CONDITIONS

LEAF_SETS = ("mosaic", "field-leaves", "leaf-masks", "lab-leaves")


class Seen(NamedTuple):
    """A photo, its public row, and what the model found in it."""

    sample: Sample
    row: dict[str, str]
    findings: list[Finding]

    @property
    def truth(self) -> list[str]:
        return self.row["label"].split("+")

    @property
    def verdict(self) -> str:
        """Of the largest finding."""
        return self.findings[0].disease if self.findings else UNKNOWN

    def names(self, disease: str) -> bool:
        """A second disease counts only on a photo labelled with two."""
        if not self.findings:
            return False
        largest = self.findings[0]
        # Some web photos of leaves show the apple larger, with the same label.
        organs = {"fruit": ["fruit"], "web-leaves": ["leaf", "fruit"]}.get(self.sample.source, ["leaf"])
        return largest.organ in organs and disease in [largest.disease, largest.second_disease][: len(self.truth)]


def look(analyser: Analyser, data: Path, sets: Sequence[str], split: str, labels: Sequence[str] = ()) -> list[Seen]:
    rows = [(name, row) for name in sets for row in public.photo_rows(data, name) if row["split"] == split]
    samples = [(public.bare_sample(data, name, row), row) for name, row in rows if not labels or row["label"] in labels]
    return [Seen(sample, row, analyser(sample.path)) for sample, row in samples]


def estimate(seen: Sequence[Seen], statistic: Callable[[np.ndarray], float | None]) -> Estimate:
    return bootstrap([each.sample.group for each in seen], statistic)


def share(seen: Sequence[Seen], holds: Callable[[Seen], float]) -> Estimate:
    values = np.array([holds(each) for each in seen], float)
    return estimate(seen, lambda drawn: values[drawn].mean())


def recalls(seen: Sequence[Seen]) -> dict:
    classes = sorted({disease for each in seen for disease in each.truth})
    has = np.array([[disease in each.truth for disease in classes] for each in seen])
    named = has & np.array([[each.names(disease) for disease in classes] for each in seen])

    def mean(drawn: np.ndarray) -> float:
        counts = has[drawn].sum(0)
        return (named[drawn].sum(0)[counts > 0] / counts[counts > 0]).mean()

    return {
        "photos": len(seen),
        "mean_recall": estimate(seen, mean),
        "recall": dict(zip(classes, (named.sum(0) / has.sum(0)).tolist(), strict=True)),
        "wrong_disease": share(seen, lambda each: each.verdict not in (UNKNOWN, HEALTHY, *each.truth)),
        "wrongly_healthy": share(seen, lambda each: each.verdict == HEALTHY and each.truth != [HEALTHY]),
    }


def boxes_found(data: Path, seen: Sequence[Seen], organ: str) -> Estimate:
    """The share of people's boxes matched, one to one, at IoU 0.5 by a finding of that organ."""
    counts = []
    for each in seen:
        drawn = np.array([box for _, box in public.public_boxes(data, each.sample.source)[each.row["file"]]])
        found = np.array([finding.box for finding in each.findings if finding.organ == organ])
        overlaps, matched = iou(drawn.reshape(-1, 4), found.reshape(-1, 4)), 0
        while overlaps.size and overlaps.max() >= 0.5:
            row, column = np.unravel_index(overlaps.argmax(), overlaps.shape)
            overlaps[row], overlaps[:, column], matched = 0, 0, matched + 1
        counts.append((matched, len(drawn)))
    return estimate(seen, lambda drawn: np.divide(*np.array(counts)[drawn].sum(0)))


def areas(seen: Sequence[Seen]) -> dict:
    drawn = [each for each in seen if each.row.get("area_pct")]
    measured = [each for each in drawn if each.findings and each.findings[0].area_pct is not None]
    pairs = np.array([(float(each.row["area_pct"]), each.findings[0].area_pct) for each in measured])
    return {
        "leaves": len(drawn),
        "measured": share(drawn, lambda each: any(each is other for other in measured)),
        "concordance": estimate(measured, lambda i: (agreement := concordance(*pairs[i].T)) and agreement.ccc),
        "mean_error_points": estimate(measured, lambda i: np.abs(pairs[i, 0] - pairs[i, 1]).mean()),
    }


def under_conditions(analyser: Analyser, leaves: Sequence[Seen]) -> dict[str, float]:
    """How far mean recall falls. Each condition is placed by the organ that was found in the clean photo."""
    clean, falls = recalls(leaves)["mean_recall"].value, {}
    for condition in CONDITIONS:
        rng, changed = np.random.default_rng(0), []
        for each in leaves:
            box = each.findings[0].box if each.findings else (0, 0, each.sample.width, each.sample.height)
            changed.append(each._replace(findings=analyser(condition(read_photo(each.sample.path).pixels, box, rng))))
        falls[condition.__name__] = clean - recalls(changed)["mean_recall"].value
    return falls


def score_orchard(analyser: Analyser, data: Path, split: str) -> dict:
    leaves, web = look(analyser, data, LEAF_SETS, split), look(analyser, data, ["web-leaves"], split)
    apple, other = ([each for each in web if (each.truth != ["other_plant"]) == kept] for kept in (True, False))
    masked = [each for each in leaves if each.sample.source == "leaf-masks"]
    return {
        "leaves": recalls(leaves),
        "web_leaves": recalls(apple),
        "fruit": recalls(look(analyser, data, ["fruit"], split)),
        "other_plants": {
            "photos": len(other),
            "given_a_disease": share(other, lambda each: each.verdict not in (UNKNOWN, HEALTHY)),
            "given_any_verdict": share(other, lambda each: each.verdict != UNKNOWN),
        },
        "boxes_found": {
            "web_leaves": boxes_found(data, apple, "leaf"),
            "orchard_fruit": boxes_found(data, look(analyser, data, ["orchard-fruit"], split), "fruit"),
        },
        "area": areas(masked),
        "area_diseased_only": areas([each for each in masked if each.truth != [HEALTHY]]),
        "recall_lost": under_conditions(analyser, leaves) if split == "test" else None,
    }


def score_left_out(analyser: Analyser, data: Path, name: str, split: str) -> dict:
    return recalls(look(analyser, data, [name], split, public.LEAF_VERDICTS))


def evaluated(analyser: Analyser, dataset: Dataset, samples: Sequence[Sample]) -> Evaluation:
    """Every box that matches no label counts as false, though it may be on a leaf that nobody labelled."""
    dataset = replace(dataset, samples=[replace(sample, complete=True, split=None) for sample in samples])
    with tempfile.TemporaryDirectory() as scratch:
        return evaluate(write_dataset(dataset, Path(scratch) / "data", "coco"), model=analyser.folder)


def score_mosaic(analyser: Analyser, data: Path, split: str) -> dict:
    sets = ("mosaic", "leaf-masks", "field-leaves")
    seen = look(analyser, data, sets, split, ("mosaic", HEALTHY))
    samples = [sample for sample in mosaic.graded(data) if sample.split == split and sample.source in sets]
    evaluation = evaluated(analyser, mosaic.dataset(data, samples), samples)
    by_source = {name: [each for each in seen if each.sample.source == name] for name in sets}
    return {
        "mosaic_against_healthy": recalls(seen),
        "recall_by_source": {
            name: share(own, lambda each: each.names(each.truth[0])) for name, own in by_source.items()
        },
        "model_labelled_grades": {
            "map50": evaluation.overall.ap50,
            "map50_95": evaluation.overall.ap50_95,
            "ap50": {name: scores.ap50.value for name, scores in evaluation.by_class.items()},
            "diseased_leaves": evaluation.grades["diseased"],
        },
    }


def score_lesions(analyser: Analyser, data: Path, split: str) -> dict:
    dataset = lesions.dataset(data)
    samples = dataset.split(split)
    field = evaluated(analyser, dataset, [s for s in samples if s.source == "field-leaves" and s.labels])
    whole = evaluated(analyser, dataset, samples)
    parts = {"by_class": whole.by_class, "by_size": whole.by_size, "by_organ": whole.by_organ}
    return {
        "field_rust_and_frogeye": {
            "photos": field.photos,
            "map50": field.overall.ap50,
            "map50_95": field.overall.ap50_95,
        },
        "all_sets_with_healthy_photos": {"photos": whole.photos, "map50": whole.overall.ap50},
    } | {
        title: {name: {"labels": scores.labels, "ap50": scores.ap50} for name, scores in part.items()}
        for title, part in parts.items()
    }


SCORERS = {"mosaic": score_mosaic, "lesions": score_lesions, "orchard": score_orchard}


def rounded(value: object) -> object:
    value = msgspec.to_builtins(value, enc_hook=float)
    if isinstance(value, dict):
        return {key: rounded(inner) for key, inner in value.items()}
    return round(value, 3) if isinstance(value, float) else value


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    data, analyser, (kind, split) = Path(sys.argv[1]), Analyser(Path(sys.argv[2])), sys.argv[3:]
    scores = SCORERS[kind](analyser, data, split) if kind in SCORERS else score_left_out(analyser, data, kind, split)
    print(yaml.safe_dump(rounded(scores), sort_keys=False, default_flow_style=None, width=120))
