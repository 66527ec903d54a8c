"""Rebuilds the `mosaic` model: python -m recipes.mosaic DATA WORK"""

from bisect import bisect
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from safetensors.torch import save_file

from pomoscope.card import Search, Zoom, read_card, weights_path, write_card
from pomoscope.datasets.categories import describe_all
from pomoscope.datasets.dataset import Dataset, Sample
from pomoscope.training.augment.light import smooth_noise
from pomoscope.training.recipe import load_recipe
from pomoscope.training.weights import read_tensors
from recipes import composites, public
from recipes.composites import Composite
from recipes.grafting import Leaf, graft
from recipes.painting import paint
from recipes.running import folders, released, run
from recipes.tutor import Tutor

GRADES = ["healthy", "light", "moderate", "severe"]
BOUNDS_PCT = (0.8, 8.7, 19)  # of the lesions' area, between the grades of the training leaves
MARGIN = 1.07  # grafts nearer than this to a bound are not used
HEALTHY_SETS = ("leaf-masks", "field-leaves", "lab-leaves")
OTHER_SETS = (*HEALTHY_SETS, "more-field-leaves")
GRAFTS, PAINTED = 5000, 500
SHARED = {"epoch_size": 2000, "warmup_epochs": 0.5, "cls": 2, "balance": 0.75, "close_mosaic": 0, "keep": "last"}
# Finding leaves wants strong augmentation, but it cuts and blurs the very pattern that a grade is read from.
FINDING = load_recipe(
    "field",
    **SHARED,
    imgsz=288,
    epochs=22,
    lr=0.0015,
    final_lr=0.4,
    scale=0.35,
    crowds=0.15,
    mosaic=0.08,
    paste=0.15,
    harsh=0.3,
    validate_every=4,
)
GRADING = load_recipe(
    FINDING,
    imgsz=320,
    epochs=14,
    lr=0.0007,
    final_lr=0.01,
    scale=0.25,
    translate=0.05,
    saturation=0.3,
    value=0.3,
    crowds=0.1,
    mosaic=0.0,
    paste=0.08,
    harsh=0.2,
    validate_every=2,
)
# Faint scab, mildew and grey spot pass for healthy, so the last rounds show them most. In percent of the pictures:
SHARES = {
    **{"mosaic": 15, "grafted": 21, "cured": 3},
    **{"field-leaves": 8, "more-field-leaves": 8, "leaf-masks": 4, "lab-leaves": 2},
    **{"scab": 16, "powdery_mildew": 7, "grey_spot": 5, "frogeye": 3.5, "alternaria": 1.5, "rust": 2, "painted": 2},
    **{"marssonina": 1, "unidentified": 1},
}
TELLING = load_recipe(GRADING, epochs=24, lr=0.001, balance=0.0, cls=3, scale=0.2, harsh=0.12, validate_every=6)
SETTLING = load_recipe(TELLING, epochs=4, lr=0.0002, warmup_epochs=0.2, seed=1)
MEAN = "mosaic-mean.safetensors"
# On val. Faint scab passes for healthy with little confidence, and a grade needs more pixels than a box does.
CHOSEN = {"confidence": 0.53, "search": Search(zoom=Zoom(small_side=80))}


def graded(data: Path) -> list[Sample]:
    """The mosaic leaves with our grades, and healthy leaves."""
    samples = public.organ_samples(data, "mosaic")
    for sample in samples:
        for label, organ in zip(sample.labels, public.our_labels("mosaic")[sample.path.name], strict=True):
            label.category = GRADES.index(organ["grade"])
    return samples + [sample for name in HEALTHY_SETS for sample in public.organ_samples(data, name, "healthy")]


def dataset(data: Path, samples: list[Sample]) -> Dataset:
    categories, scale = describe_all(GRADES)
    return Dataset(root=data, categories=categories, samples=samples, scale=scale)


def _other_diseases(data: Path) -> list[Sample]:
    samples = [sample for name in OTHER_SETS for sample in public.organ_samples(data, name) if sample.split == "train"]
    return [sample for sample in samples if sample.labels[0].category != public.INDEX["healthy"]]


def _as_decoys(sample: Sample, source: str) -> Sample:
    return replace(sample, labels=[], decoys=sample.labels[:1], source=source)


def _made(samples: list[Sample], others: list[Sample]) -> Iterator[Composite]:
    """Mosaic on every source's leaves, and other diseases on the mosaic photos' own."""
    rng, pairs, tutor = np.random.default_rng(0), composites.outlined(samples), Tutor()
    marked = [pair for pair in pairs if pair[1].lesions]
    donors = [Leaf.read(*pair) for pair in marked]
    spotted = [pair for pair in composites.outlined(others) if pair[1].lesions]
    hosts = composites.Hosts([pair for pair in pairs if pair[1].category == 0], spotted[::3] + marked, rng)
    for pair, leaf in hosts.cured:
        yield pair, leaf, "cured", [0]
    for _ in range(PAINTED):
        pair, host = hosts.draw()
        yield pair, paint(host, str(rng.choice(["scab", "rust", "frogeye"])), rng), "painted", [0]  # a decoy
    for _ in range(GRAFTS):
        own = rng.integers(len(marked))
        pair, leaf = (marked[own], donors[own]) if rng.random() < 0.3 else hosts.draw()
        for _ in range(1 if leaf.lesions.any() else rng.choice([1, 1, 1, 2])):
            leaf = graft(_thinned(donors[rng.integers(len(donors))], rng), leaf, rng, whole=True)
        # A pale pattern can vanish on a pale leaf, so the grade goes partly by what `orchard` still sees.
        if (seen := tutor.finding(leaf.pixels, pair[1].box)).disease == "mosaic" and seen.area_pct:
            area_pct = (2 * leaf.area_pct + seen.area_pct) / 3
            if (grade := bisect(BOUNDS_PCT, area_pct / MARGIN)) and grade == bisect(BOUNDS_PCT, area_pct * MARGIN):
                yield pair, leaf, "grafted", [grade]


def _thinned(donor: Leaf, rng: np.random.Generator) -> Leaf:
    """Often only part of the pattern, so that one leaf's look does not tell its grade."""
    kept = smooth_noise(rng, *donor.organ.shape[::-1], 9) > rng.choice([-9, -9, -0.5, 0.2])
    return Leaf(donor.pixels, donor.organ, donor.lesions & kept)


def _in_shares(samples: list[Sample]) -> list[Sample]:
    pools = {source: [s for s in samples if s.split == "train" and s.source == source] for source in SHARES}
    return [s for source, share in SHARES.items() for s in islice(cycle(pools[source]), round(250 * share))]


def main() -> None:
    data, work = folders()
    samples, others = graded(data), _other_diseases(data)
    made = composites.stored(work / "mosaic-composites", lambda: _made(samples, others))
    # Lab leaves only teach: the targets name the other two sources of healthy leaves.
    samples = [sample for sample in samples if sample.split == "train" or sample.source != "lab-leaves"]
    samples += [sample for sample in samples if sample.split == "train" and sample.source == "mosaic"] * 3
    samples += [_as_decoys(sample, sample.source) if sample.source == "painted" else sample for sample in made]
    samples += [_as_decoys(sample, public.CATEGORIES[sample.labels[0].category].name) for sample in others]
    leaves = dataset(data, samples)
    finding = run(leaves, work / "mosaic-base", arch="dtf-yolo11n", init=released("mosaic", work), recipe=FINDING)
    grading = run(leaves, work / "mosaic-grading", model=finding, recipe=GRADING)
    samples += [replace(s, labels=s.labels[:1]) for s in public.organ_samples(data, "more-field-leaves", "healthy")]
    last = dataset(data, _in_shares(samples) + leaves.split("val"))
    telling = run(last, work / "mosaic-telling", model=grading, recipe=TELLING)
    # Each of the two is better at its own task, and the mean of their weights keeps most of both.
    first, second = (read_tensors(weights_path(model, "detector")) for model in (grading, telling))
    save_file({name: ((first[name] + second[name]) / 2).to(first[name].dtype) for name in first}, work / MEAN)
    card = read_card(model := run(last, work / "mosaic", arch="dtf-yolo11n", init=work / MEAN, recipe=SETTLING))
    write_card(model, replace(card, detector=replace(card.detector, **CHOSEN)))


if __name__ == "__main__":
    main()
