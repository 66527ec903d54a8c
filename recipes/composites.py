"""Training photos made by grafting, curing and painting, written once into the work folder."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace
from PIL import Image

from pomoscope.datasets.dataset import Label, Sample
from pomoscope.media.masks import to_rings
from pomoscope.storage.files import write_json
from recipes.grafting import Leaf, cure

Pair = tuple[Sample, Label]
# The host, its new look, the kind of composite, and its classes.
Composite = tuple[Pair, Leaf, str, list[int]]
MAX_CURED_PCT = 3


def stored(folder: Path, make: Callable[[], Iterator[Composite]]) -> list[Sample]:
    """Each composite's `group` names the set that its host came from, so that a set can be left out whole."""
    index = folder / "samples.json"
    if not index.exists():
        folder.mkdir(parents=True, exist_ok=True)
        samples = []
        for number, ((sample, label), leaf, kind, categories) in enumerate(make()):
            path = folder.resolve() / f"{kind}-{number}.jpg"
            Image.fromarray(leaf.pixels).save(path, quality=92)
            first, second = [*categories, None][:2]
            made = Label(category=first, second_category=second, box=label.box, outline=label.outline)
            made.lesions = to_rings(leaf.lesions)
            made.second_lesions = None if leaf.second_lesions is None else to_rings(leaf.second_lesions)
            samples.append(
                replace(
                    sample,
                    path=str(path),
                    name=path.name,
                    labels=[made],
                    group=sample.source,
                    source=kind,
                    complete=False,
                )
            )
        write_json(index, samples)
    return msgspec.json.decode(index.read_bytes(), type=list[Sample], dec_hook=lambda _, text: Path(text))


def outlined(samples: list[Sample]) -> list[Pair]:
    """The main organ of each training photo, where it has an outline and is large enough to work on."""
    pairs = (
        (sample, max(sample.labels, key=_extent)) for sample in samples if sample.split == "train" and sample.labels
    )
    return [(sample, label) for sample, label in pairs if label.outline and _extent(label) > 90]


def _extent(label: Label) -> float:
    return min(label.box[2] - label.box[0], label.box[3] - label.box[1])


class Hosts:
    """Leaves without lesions, healthy or cured, drawn about evenly from every source."""

    def __init__(self, healthy: list[Pair], spotted: list[Pair], rng: np.random.Generator) -> None:
        self.rng = rng
        self.cured = [
            (pair, cure(leaf, rng)) for pair in spotted if 0 < (leaf := Leaf.read(*pair)).area_pct < MAX_CURED_PCT
        ]
        self.pools: dict[tuple[str | None, bool], list[tuple[Pair, Leaf]]] = defaultdict(list)
        for pair, leaf in [*self.cured, *((pair, Leaf.read(*pair)) for pair in healthy)]:
            self.pools[pair[0].source, bool(pair[1].lesions)].append((pair, leaf))

    def draw(self) -> tuple[Pair, Leaf]:
        pools = list(self.pools.values())
        weights = np.array([len(pool) for pool in pools]) ** 0.3
        pool = pools[self.rng.choice(len(pools), p=weights / weights.sum())]
        return pool[self.rng.integers(len(pool))]
