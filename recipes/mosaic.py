"""Rebuilds the `mosaic` model: python -m recipes.mosaic DATA WORK"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pomoscope.datasets.categories import describe_all
from pomoscope.datasets.dataset import Dataset, Sample
from pomoscope.training.recipe import load_recipe
from recipes import composites, public
from recipes.composites import Composite
from recipes.grafting import Leaf, graft
from recipes.running import folders, leaf8, run

GRADES = ["healthy", "light", "moderate", "severe"]
HEALTHY_SETS = ("leaf-masks", "field-leaves", "lab-leaves")
GRAFTS = 2400
# Finding leaves wants strong augmentation, but it cuts and blurs the very pattern that a grade is read from.
FINDING = load_recipe(
    "field",
    imgsz=288,
    epochs=18,
    final_lr=0.406,
    close_mosaic=0,
    epoch_size=2000,
    lr=0.002,
    balance=0.75,
    scale=0.4,
    mosaic=0.15,
    paste=0.15,
    harsh=0.4,
    validate_every=3,
    keep="last",
)
GRADING = load_recipe(
    "field",
    imgsz=320,
    epochs=18,
    epoch_size=2000,
    warmup_epochs=0.3,
    cls=2.5,
    balance=0.9,
    scale=0.25,
    translate=0.05,
    saturation=0.3,
    value=0.3,
    mosaic=0.0,
    paste=0.05,
    harsh=0.2,
    validate_every=2,
)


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


def _grafts(data: Path, samples: list[Sample]) -> Iterator[Composite]:
    """A graded leaf's whole pattern on another leaf, which takes its grade."""
    rng, pairs = np.random.default_rng(0), composites.outlined(samples)
    donors = [(label.category, Leaf.read(sample, label)) for sample, label in pairs if label.lesions]
    spotted = composites.outlined(public.organ_samples(data, "leaf-masks"))
    spotted += composites.outlined(public.organ_samples(data, "field-leaves", "frogeye"))
    spotted = [pair for pair in spotted[::2] + pairs if pair[1].lesions]
    hosts = composites.Hosts([pair for pair in pairs if pair[1].category == 0], spotted, rng)
    for pair, leaf in hosts.cured:
        yield pair, leaf, "cured", [0]
    for index in range(GRAFTS):
        (grade, donor), (pair, host) = donors[index % len(donors)], hosts.draw()
        yield pair, graft(donor, host, rng, whole=True), "grafted", [grade]


def main() -> None:
    data, work = folders()
    samples = graded(data)
    made = composites.stored(work / "mosaic-composites", lambda: _grafts(data, samples))
    # Lab leaves only teach: the targets name the other two sources of healthy leaves.
    samples = [sample for sample in samples if sample.split == "train" or sample.source != "lab-leaves"]
    start = leaf8(data, work) / "detector.safetensors"
    leaves = dataset(data, samples + made)
    finding = run(leaves, work / "mosaic-base", arch="dtf-yolo11n", init=start, recipe=FINDING)
    run(leaves, work / "mosaic", model=finding, recipe=GRADING)


if __name__ == "__main__":
    main()
