"""Rebuilds the `lesions` model: python -m recipes.lesions DATA WORK"""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from msgspec.structs import replace

from pomoscope.datasets.dataset import Dataset, Label, Sample
from pomoscope.media.masks import fill_rings
from pomoscope.records import HEALTHY, Box, Category
from pomoscope.training.recipe import load_recipe
from recipes import composites, public
from recipes.composites import Composite, Pair
from recipes.grafting import Leaf, cure, graft
from recipes.running import folders, released, run
from recipes.tutor import Tutor

CATEGORIES = [
    *(Category(disease, "leaf", disease) for disease in ("rust", "frogeye", "alternaria", "grey_spot")),
    *(Category(f"fruit_{disease}", "fruit", disease) for disease in ("rot", "scab")),
]
INDEX = {category.name: index for index, category in enumerate(CATEGORIES)}
MIN_PIXELS = 6  # smaller specks in a mask are slips of the brush
HEALTHY_EVERY = 6  # of training photos; they show what is no lesion, and more would only cost time
GRAFTS = {"alternaria": 700, "grey_spot": 600, "fruit_scab": 700, "fruit_rot": 300}
RECIPE = load_recipe(
    "field",
    imgsz=448,
    crop=288,
    epochs=34,
    epoch_size=2400,
    lr=0.0015,
    warmup_epochs=0.5,
    cls=1.2,
    balance=0.6,
    scale=0.3,
    hue=0.01,
    saturation=0.35,
    value=0.3,
    mosaic=0.15,
    paste=0.0,
    harsh=0.15,
    validate_every=4,
    keep="last",
)
# Windows are cheap, but Alternaria and grey spot are told apart by the whole leaf.
LAST_ROUND = replace(
    RECIPE,
    imgsz=384,
    crop=None,
    epochs=4,
    epoch_size=2000,
    lr=0.0006,
    warmup_epochs=0.2,
    scale=0.2,
    mosaic=0.0,
    cls=2.0,
)
CONFUSED = {INDEX["alternaria"]: 24, INDEX["grey_spot"]: 10}  # further copies of their photos in that round


def dataset(data: Path) -> Dataset:
    samples = []
    for name in ("field-leaves", "leaf-masks", "fruit"):
        for number, row in enumerate(public.photo_rows(data, name)):
            if row["label"] == HEALTHY and (row["split"] != "train" or number % HEALTHY_EVERY == 0):
                samples.append(_sample(data, name, row, []))
            elif name == "field-leaves" and set(row["label"].split("+")) <= INDEX.keys():
                boxes = public.public_boxes(data, name)[row["file"]]
                samples.append(_sample(data, name, row, [box for box in boxes if box[0] in INDEX]))
            elif row["label"] != HEALTHY and (row.get("area_pct") or row.get("mask") == "yes"):
                samples.append(_sample(data, name, row, None))
    return Dataset(root=data, categories=CATEGORIES, samples=samples, unit="lesion")


def _sample(data: Path, name: str, row: dict[str, str], boxes: list[tuple[str, Box]] | None) -> Sample:
    """Without `boxes`, each connected part of the photo's lesion mask is one."""
    sample = public.bare_sample(data, name, row)
    if boxes is None:
        return _boxed(
            sample, f"fruit_{row['label']}" if name == "fruit" else row["label"], public.read_mask(sample) == 2
        )
    return replace(sample, labels=[Label(category=INDEX[category], box=box) for category, box in boxes], complete=True)


def _boxed(sample: Sample, category: str, mask: np.ndarray) -> Sample:
    parts = cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:].tolist()
    boxes = [(x, y, x + width, y + height) for x, y, width, height, pixels in parts if pixels >= MIN_PIXELS]
    return replace(sample, labels=[Label(category=INDEX[category], box=box) for box in boxes], complete=True)


def _name(label: Label) -> str:
    return public.CATEGORIES[label.category].name


def _made(data: Path) -> Iterator[Composite]:
    """Fruit that nobody drew on, with the masks of `orchard`; and more lesions on organs of their own disease."""
    rng, tutor = np.random.default_rng(0), Tutor()
    pairs = composites.outlined([s for name in ("leaf-masks", "fruit") for s in public.organ_samples(data, name)])
    organs: dict[str, list[tuple[Pair, Leaf]]] = {name: [] for name in (*GRAFTS, "fruit_healthy")}
    for sample, label in pairs:
        if _name(label) in organs and len(sample.labels) == 1:
            leaf = Leaf.read(sample, label)
            if label.lesions or _name(label) == "fruit_healthy":
                organs[_name(label)].append(((sample, label), leaf))
            elif (seen := tutor.finding(leaf.pixels, label.box)).category == _name(label):
                leaf.lesions = fill_rings(seen.lesions or [], leaf.organ.shape)
                if leaf.lesions.any():
                    yield (sample, label), leaf, "tutored", [label.category]
    sound = organs.pop("fruit_healthy")
    sound += [(pair, cure(leaf, rng)) for pair, leaf in organs["fruit_rot"] if leaf.area_pct < 8]
    for name, own in organs.items():
        hosts = sound if name.startswith("fruit") else own
        for _ in range(GRAFTS[name]):
            pair, leaf = hosts[rng.integers(len(hosts))]
            for _ in range(rng.integers(1, 3)):
                leaf = graft(own[rng.integers(len(own))][1], leaf, rng, whole=False)
            if leaf.lesions.any():
                yield pair, leaf, "grafted", [public.INDEX[name]]


def main() -> None:
    data, work = folders()
    lesions = dataset(data)
    # Real photos count as if there were more of them, and those from the field most, as they are nearest to use.
    real = [sample for sample in lesions.split("train") if sample.labels]
    lesions.samples += 2 * real + 4 * [sample for sample in real if sample.source == "field-leaves"]
    for sample in composites.stored(work / "lesion-composites", lambda: _made(data)):
        mask = fill_rings(sample.labels[0].lesions or [], (sample.height, sample.width))
        lesions.samples.append(_boxed(sample, _name(sample.labels[0]), mask))
    base = run(lesions, work / "lesions-base", arch="yolo11n-iia", init=released("lesions", work), recipe=RECIPE)
    lesions.samples += [sample for sample in real for _ in range(CONFUSED.get(sample.labels[0].category, 0))]
    run(lesions, work / "lesions", model=base, recipe=LAST_ROUND)


if __name__ == "__main__":
    main()
