"""The figures on the cards of the two papers' models."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from pomoscope.datasets.dataset import Dataset, Sample
from pomoscope.datasets.write import write_dataset
from pomoscope.evaluation.summary import Evaluation
from pomoscope.inference.analyser import Analyser
from pomoscope.jobs.evaluate import evaluate
from pomoscope.records import HEALTHY
from recipes import lesions, mosaic
from recipes.scoring import crowds
from recipes.scoring.naming import is_named, labelled, recalls, verdict
from recipes.scoring.seen import LEAF_SETS, Organ, Seen, look, share

TWELVE: crowds.Kinds = {
    crowds.grid: (("mosaic", "field-leaves", "leaf-masks"), (12,) * 10),
    crowds.tray: (("leaf-masks", "lab-leaves"), (12,) * 5),
}


def largest(seen: Sequence[Seen]) -> list[Organ]:
    """Each photo's label, with its largest finding."""
    return [Organ(photo.group, photo.truth, photo.findings[0] if photo.findings else None) for photo in seen]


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
    by_source = {name: largest([each for each in seen if each.sample.source == name]) for name in sets}
    others = [each for each in look(analyser, data, LEAF_SETS, split) if each.truth[0] not in ("mosaic", HEALTHY)]
    return {
        "other_diseases": {
            "leaves": len(others),
            **{name: share(labelled(others), lambda o, name=name: verdict(o) == name) for name in (HEALTHY, "mosaic")},
            "photos_with_any_healthy_leaf": share(others, lambda p: any(f.disease == HEALTHY for f in p.findings)),
        },
        "twelve_leaves": crowds.crowded(analyser, data, split, TWELVE, ("mosaic", HEALTHY)),
        "mosaic_against_healthy": {"photos": len(seen), **recalls(largest(seen))},
        "recall_by_source": {
            name: share(own, lambda organ: is_named(organ, organ.truth[0])) for name, own in by_source.items()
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
