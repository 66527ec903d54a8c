"""The composites that `orchard` learns from: which symptoms go onto which leaves, and how many of each."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from pomoscope.datasets.dataset import Sample
from pomoscope.records import HEALTHY, UNIDENTIFIED
from recipes import composites
from recipes.composites import Composite, Hosts, Pair
from recipes.grafting import Leaf, cure, graft, scatter, single_lesions
from recipes.painting import paint
from recipes.public import CATEGORIES, INDEX

HOST_SETS = ("mosaic", "field-leaves", "leaf-masks", "lab-leaves", "web-leaves")  # whose outlines are close
# Alternaria and grey spot stay on their own leaves: on val, other sources' frogeye was taken for their grafts.
GRAFTS = {"mosaic": 350, "rust": 350, "frogeye": 350, UNIDENTIFIED: 200}
PAINTED = {"scab": 550, "rust": 450, "frogeye": 400, UNIDENTIFIED: 800}
# Real lesions in other looks of their disease: photos, lesions on each, their width in shares of the leaf, colours.
SCATTERED = (
    ("frogeye", 500, (1, 9), (0.025, 0.075), ((185, 140, 115), (150, 105, 80), (200, 165, 145), (165, 130, 115))),
    ("rust", 250, (8, 40), (0.022, 0.055), ((180, 125, 60), (165, 130, 75), (205, 160, 85), (160, 110, 70))),
    ("rust", 200, (25, 130), (0.04, 0.12), ((225, 175, 50), (215, 190, 70), (220, 145, 50))),
)
SECOND_DISEASE = 0.18  # of composites
MAX_CURED_FRUIT_PCT = 8


def made_from(samples: list[Sample]) -> Iterator[Composite]:
    """Only sets with lesion masks give lesions, and lab-leaves and web-leaves have none."""
    rng, pairs = np.random.default_rng(0), composites.outlined(samples)
    marked = [pair for pair in pairs if pair[1].lesions]
    spotted = [pair for pair in marked if pair[0].source in HOST_SETS and pair[1].second_category is None]
    donors = defaultdict(list)
    for pair in spotted:
        donors[CATEGORIES[pair[1].category].name].append(Leaf.read(*pair))
    donors[UNIDENTIFIED] = [Leaf.read(*pair) for pair in marked if pair[0].source == "other-masks"]
    healthy = [pair for pair in pairs if pair[0].source in HOST_SETS and pair[1].category == INDEX[HEALTHY]]
    hosts = Hosts(healthy, spotted[::2], rng)

    for pair, leaf in hosts.cured:
        yield pair, leaf, "cured", [INDEX[HEALTHY]]
    yield from _cured_fruit([pair for pair in marked if pair[0].source == "fruit"], rng)
    yield from _infected(hosts, donors, rng)
    yield from _scattered(hosts, donors, rng)


def _cured_fruit(marked: list[Pair], rng: np.random.Generator) -> Iterator[Composite]:
    """Few photos show a healthy apple."""
    for pair in marked:
        if 0 < (fruit := Leaf.read(*pair)).area_pct < MAX_CURED_FRUIT_PCT:
            yield pair, cure(fruit, rng), "cured", [INDEX["fruit_healthy"]]


def _infected(hosts: Hosts, donors: dict[str, list[Leaf]], rng: np.random.Generator) -> Iterator[Composite]:
    def infect(leaf: Leaf, disease: str, kind: str) -> Leaf:
        if kind == "painted":
            return paint(leaf, disease, rng)
        spots = disease in ("rust", "frogeye")
        for _ in range(rng.choice([1, 1, 2, 3, 5]) if spots else 1):
            leaf = graft(donors[disease][rng.integers(len(donors[disease]))], leaf, rng, whole=not spots)
        return leaf

    for kind, counts in (("grafted", GRAFTS), ("painted", PAINTED)):
        for disease in (disease for disease, count in counts.items() for _ in range(count)):
            pair, host = hosts.draw()
            leaf, diseases = infect(host, disease, kind), [disease]
            second = str(rng.choice(["mosaic", "rust", "frogeye", "frogeye"]))
            if rng.random() < SECOND_DISEASE and disease not in (second, UNIDENTIFIED) and leaf.area_pct > 0.3:
                both = infect(leaf, second, "grafted")
                if both.area_pct - leaf.area_pct > 0.5:
                    both.second_lesions = both.lesions & ~leaf.lesions
                    leaf, diseases = both, [disease, second]
            if leaf.area_pct > (3 if disease == UNIDENTIFIED else 0.15):
                yield pair, leaf, kind, [INDEX[name] for name in diseases]


def _scattered(hosts: Hosts, donors: dict[str, list[Leaf]], rng: np.random.Generator) -> Iterator[Composite]:
    lesions = {name: [each for leaf in donors[name] for each in single_lesions(leaf)] for name in ("frogeye", "rust")}
    for disease, photos, counts, widths, colours in SCATTERED:
        for _ in range(photos):
            pair, host = hosts.draw()
            sizes = rng.uniform(*widths) * np.exp(rng.normal(0, 0.25, rng.integers(*counts)))
            colour = rng.dirichlet([0.7] * len(colours)) @ np.array(colours) * rng.uniform(0.85, 1.1)
            if (leaf := scatter(host, lesions[disease], sizes, colour, rng)).area_pct > 0.15:
                yield pair, leaf, "scattered", [INDEX[disease]]
