"""The dataset that `orchard` learns from."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from pomoscope.datasets.dataset import Dataset, Label, Sample
from pomoscope.media.photos import photo_size
from recipes import composites, public
from recipes.composites import Composite
from recipes.grafting import Leaf, graft, scatter, single_lesions
from recipes.painting import paint
from recipes.public import CATEGORIES, INDEX

GRAFTS = {"mosaic": 400, "rust": 450, "frogeye": 400, "alternaria": 150, "grey_spot": 150}
PAINTED = {"scab": 500, "rust": 550, "frogeye": 450}
# Real lesions in other looks of their disease: photos, lesions on each, their width in shares of the leaf, colours.
SCATTERED = (
    ("frogeye", 700, (1, 9), (0.025, 0.075), ((185, 140, 115), (150, 105, 80), (200, 165, 145), (165, 130, 115))),
    ("rust", 350, (8, 40), (0.022, 0.055), ((180, 125, 60), (165, 130, 75), (205, 160, 85), (160, 110, 70))),
    ("rust", 200, (25, 130), (0.04, 0.12), ((225, 175, 50), (215, 190, 70), (220, 145, 50))),
)
SECOND_DISEASE = 0.12  # of composites
# Public-domain and CC0 photos that come with scikit-image: things that are not plants.
OBJECTS = (
    *("astronaut.png", "brick.png", "camera.png", "chelsea.png", "coffee.png", "coins.png", "color.png"),
    *("grass.png", "gravel.png", "ihc.png", "page.png", "retina.jpg", "rocket.jpg", "text.png"),
)


def dataset(data: Path, work: Path, without: tuple[str, ...], *, scattered: bool) -> Dataset:
    """Nothing of a set in `without` remains: no photo in any split, and no composite on one of its leaves."""
    real = _real(data)
    made = composites.stored(work / "orchard-composites", lambda: _composites(real))
    if scattered:
        # On val, the frogeye of other sources was taken for these two, so they stay on their own leaves.
        confusing = INDEX["alternaria"], INDEX["grey_spot"]
        made = [s for s in made if not {s.labels[0].category, s.labels[0].second_category} & {*confusing}]
        made += composites.stored(work / "orchard-scattered", lambda: _scattered(real))
    kept = [sample for sample in real + made + _objects() if not {sample.source, sample.group} & {*without}]
    return Dataset(root=data, categories=CATEGORIES, samples=[sample for sample in kept if sample.split != "test"])


@cache
def _real(data: Path) -> list[Sample]:
    return [sample for name in public.SETS for sample in public.organ_samples(data, name)]


def _composites(samples: list[Sample]) -> Iterator[Composite]:
    """Only sets with lesion masks give lesions, and lab-leaves and web-leaves have none."""
    rng, pairs = np.random.default_rng(0), composites.outlined(samples)
    spotted = [pair for pair in pairs if pair[1].lesions and CATEGORIES[pair[1].category].name in GRAFTS]
    spotted = [pair for pair in spotted if pair[1].second_category is None]
    donors = defaultdict(list)
    for pair in spotted:
        donors[CATEGORIES[pair[1].category].name].append(Leaf.read(*pair))
    hosts = composites.Hosts([pair for pair in pairs if pair[1].category == INDEX["healthy"]], spotted[::2], rng)

    def infect(leaf: Leaf, disease: str, kind: str) -> Leaf:
        if kind == "painted":
            return paint(leaf, disease, rng)
        for _ in range(rng.choice([1, 1, 2, 3, 5]) if disease in ("rust", "frogeye") else 1):
            leaf = graft(donors[disease][rng.integers(len(donors[disease]))], leaf, rng, whole=disease == "mosaic")
        return leaf

    for pair, leaf in hosts.cured:
        yield pair, leaf, "cured", [INDEX["healthy"]]
    for kind, counts in (("grafted", GRAFTS), ("painted", PAINTED)):
        for disease in (disease for disease, count in counts.items() for _ in range(count)):
            pair, host = hosts.draw()
            leaf, diseases = infect(host, disease, kind), [disease]
            second = str(rng.choice(list(GRAFTS)))
            if rng.random() < SECOND_DISEASE and second != disease and leaf.area_pct > 0.3:
                both = infect(leaf, second, "grafted")
                if both.area_pct - leaf.area_pct > 0.5:
                    leaf, diseases = both, [disease, second]
            if leaf.area_pct > 0.15:
                yield pair, leaf, kind, [INDEX[name] for name in diseases]


def _scattered(samples: list[Sample]) -> Iterator[Composite]:
    rng, pairs = np.random.default_rng(1), composites.outlined(samples)
    spotted = [pair for pair in pairs if pair[1].lesions and pair[1].second_category is None]
    lesions = {
        name: [each for pair in spotted if pair[1].category == INDEX[name] for each in single_lesions(Leaf.read(*pair))]
        for name in ("frogeye", "rust")
    }
    healthy = [pair for pair in pairs if pair[1].category == INDEX["healthy"]]
    hosts = composites.Hosts(healthy, [pair for pair in spotted if pair[0].source == "leaf-masks"], rng)
    for disease, photos, counts, widths, colours in SCATTERED:
        for _ in range(photos):
            pair, host = hosts.draw()
            sizes = rng.uniform(*widths) * np.exp(rng.normal(0, 0.25, rng.integers(*counts)))
            colour = rng.dirichlet([0.7] * len(colours)) @ np.array(colours) * rng.uniform(0.85, 1.1)
            if (leaf := scatter(host, lesions[disease], sizes, colour, rng)).area_pct > 0.15:
                yield pair, leaf, "scattered", [INDEX[disease]]


def _objects() -> list[Sample]:
    rng, samples = np.random.default_rng(0), []
    for name in OBJECTS:
        path = Path(str(files("skimage") / "data" / name))
        width, height = photo_size(path)
        photo = Sample(path=path, name=name, width=width, height=height, labels=[], split="train", source="objects")
        for _ in range(8):
            size = rng.uniform(0.35, 0.95, 2) * (width, height)
            corner = rng.uniform(0, (width, height) - size)
            box = tuple(np.concatenate([corner, corner + size]).round().tolist())
            samples.append(replace(photo, labels=[Label(category=INDEX["other_object"], box=box)]))
    return samples
