"""The datasets that the two stages of `orchard` learn from."""

from collections.abc import Collection, Iterator
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from pomoscope.boxes import iou
from pomoscope.datasets.dataset import Dataset, Label, Sample
from pomoscope.media.photos import photo_size
from pomoscope.records import HEALTHY, UNIDENTIFIED
from recipes import composites, public, symptoms, teacher
from recipes.public import CATEGORIES, INDEX

MANY_LEAVES = "many-leaves"  # the source given to photos in which we outlined every leaf
CANOPIES = ("orchard-fruit", "canopy-fruit")
# Public-domain and CC0 photos that come with scikit-image: things that are not plants.
OBJECTS = (
    *("astronaut.png", "brick.png", "camera.png", "chelsea.png", "coffee.png", "coins.png", "color.png"),
    *("grass.png", "gravel.png", "ihc.png", "page.png", "retina.jpg", "rocket.jpg", "text.png"),
)
# Sources and classes are drawn by about the root of their size, so these count as if they were this much larger.
DETECTOR_REPEATS = {MANY_LEAVES: 30, "web-leaves": 4, "other-plants": 2, "orchard-fruit": 6, "canopy-fruit": 6}
EXAMINER_REPEATS = {HEALTHY: 3, "fruit_healthy": 2, "fruit_scab": 3, "fruit_blotch": 3, "powdery_mildew": 2}


def for_detector(data: Path, work: Path, without: Collection[str]) -> Dataset:
    """Nothing remains of a set or disease in `without`: no photo in any split, and no composite on its leaves."""
    discoloured = [sample for sample in _made(data, work) if sample.labels[0].category == INDEX[UNIDENTIFIED]]
    samples = []
    for sample in _left(_real(data) + discoloured[::4], without) + _objects(boxes=1):
        if sample.name in public.by_photo(MANY_LEAVES):
            sample = _with_every_leaf(sample, public.by_photo(MANY_LEAVES)[sample.name])
        samples += [sample] * (DETECTOR_REPEATS.get(sample.source, 1) if sample.split == "train" else 1)
    return Dataset(root=data, categories=CATEGORIES, samples=samples)


def for_examiner(data: Path, work: Path, without: Collection[str]) -> Dataset:
    real = _left(_taught(data, work), without)
    many = public.by_photo(MANY_LEAVES)
    behind = [each for sample in real if sample.name in many for each in _behind(sample, many[sample.name])]
    samples = []
    for sample in [*map(_judged, real), *behind, *_left(_made(data, work), without), *_objects(boxes=8)]:
        repeats = EXAMINER_REPEATS.get(CATEGORIES[sample.labels[0].category].name, 1) if sample.labels else 0
        samples += [sample] * (repeats if sample.split == "train" else 1)
    return Dataset(root=data, categories=CATEGORIES, samples=samples)


def real(data: Path) -> Dataset:
    """The train and val photos as they are."""
    return Dataset(root=data, categories=CATEGORIES, samples=_real(data))


@cache
def _real(data: Path) -> list[Sample]:
    samples = [s for name in public.SETS for s in public.organ_samples(data, name) if s.split != "test"]
    shares = {name: line["share_pct"] for name, line in public.by_photo("shares").items()}
    for sample in samples:
        if sample.name in shares and sample.labels[0].lesions is None:
            sample.labels[0].area_pct = shares[sample.name]
    return samples


@cache
def _taught(data: Path, work: Path) -> list[Sample]:
    samples = [replace(sample, labels=[*map(replace, sample.labels)]) for sample in _real(data)]
    teacher.add_embeddings(samples, INDEX["other_plant"], work / "teacher.tsv")
    return samples


def _made(data: Path, work: Path) -> list[Sample]:
    return composites.stored(work / "orchard-composites", lambda: symptoms.made_from(_real(data)))


def _left(samples: list[Sample], without: Collection[str]) -> list[Sample]:
    """File names tell the diseases of other plants, which go too."""

    def words(sample: Sample) -> str:
        return " ".join(
            [sample.name, sample.group or "", *(CATEGORIES[label.category].name for label in sample.labels)]
        )

    return [sample for sample in samples if not any(word in words(sample) for word in without)]


def _other_leaves(sample: Sample, line: dict) -> Iterator[tuple[Label, dict]]:
    """Our leaves that the public labels lack."""
    known = np.array([label.box for label in sample.labels])
    for organ in line["organs"]:
        if not organ.get("main") and iou(known, np.array(organ["box"])).max(initial=0) < 0.5:
            yield Label(category=INDEX["leaf"], box=tuple(organ["box"]), outline=organ.get("outline") or None), organ


def _with_every_leaf(sample: Sample, line: dict) -> Sample:
    """Leaves that cannot be judged are neither organs nor background."""
    others = list(_other_leaves(sample, line))
    return replace(
        sample,
        labels=sample.labels + [label for label, organ in others if organ["judgeable"]],
        crowds=[label for label, organ in others if not organ["judgeable"]],
        complete=sample.source not in CANOPIES,  # whose smallest leaves were not outlined
        source=sample.source if sample.source in CANOPIES else MANY_LEAVES,
    )


def _behind(sample: Sample, line: dict) -> Iterator[Sample]:
    """The leaves behind the main one. Their look says whether they are damaged, but not by what."""
    for label, organ in _other_leaves(sample, line):
        if organ["judgeable"] and organ["look"] != "unsure":
            if organ["look"] == HEALTHY:
                label.category = INDEX[HEALTHY]
            else:
                label.second_category = INDEX[UNIDENTIFIED]
            yield replace(sample, labels=[label], source=MANY_LEAVES)


def _judged(sample: Sample) -> Sample:
    """Bark and soil are other objects. The canopies' apples, which nobody rated, look sound and are taken to be so."""
    if sample.source == "trunks":
        return replace(sample, labels=_anywhere(sample, 8, (0.1, 0.6)))
    if sample.source in CANOPIES:
        return replace(sample, labels=[replace(label, category=INDEX["fruit_healthy"]) for label in sample.labels])
    return sample


def _objects(boxes: int) -> list[Sample]:
    samples = []
    for name in OBJECTS:
        path = Path(str(files("skimage") / "data" / name))
        width, height = photo_size(path)
        photo = Sample(path=path, name=name, width=width, height=height, labels=[], split="train", source="objects")
        samples.append(replace(photo, labels=_anywhere(photo, boxes, (0.35, 0.95))))
    return samples


def _anywhere(sample: Sample, count: int, shares: tuple[float, float]) -> list[Label]:
    rng, whole = np.random.default_rng(list(sample.name.encode())), np.array([sample.width, sample.height])
    sizes = rng.uniform(*shares, (count, 2)) * whole
    corners = rng.uniform(0, whole - sizes)
    boxes = np.hstack([corners, corners + sizes]).round().tolist()
    return [Label(category=INDEX["other_object"], box=tuple(box)) for box in boxes]
