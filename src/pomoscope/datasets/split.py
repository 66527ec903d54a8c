"""Seeded, stratified splits that keep every group, and every set of near-duplicates, on one side."""

from collections.abc import Hashable, Sequence

import numpy as np
from msgspec.structs import replace

from pomoscope.datasets.copies import find_copies
from pomoscope.datasets.dataset import Dataset, Sample, Split
from pomoscope.errors import PomoscopeError
from pomoscope.records import Progress

SPLITS: tuple[Split, ...] = ("train", "val", "test")
DEFAULT_SHARES = (70, 15, 15)


def related(
    samples: Sequence[Sample], together: Sequence[Sequence[Hashable]] = (), progress: Progress | None = None
) -> list[int]:
    """For each photo, the first that it is tied to: by its group, by looks, or by a key in a list of `together`."""
    likeness = find_copies([sample.path for sample in samples], progress)
    if likeness.errors:
        raise next(iter(likeness.errors.values()))
    for keys in ([sample.group for sample in samples], *together):
        firsts: dict[Hashable, int] = {}
        for index, key in enumerate(keys):
            if key is not None:
                likeness.lookalikes.join(index, firsts.setdefault(key, index))
    return likeness.lookalikes.firsts()


def split_dataset(
    dataset: Dataset,
    *,
    shares: Sequence[float] = DEFAULT_SHARES,
    seed: int = 0,
    together: Sequence[Sequence[Hashable]] = (),
    progress: Progress | None = None,
) -> Dataset:
    """A copy with new splits, whose groups are the sets of photos that were kept together."""
    if len(shares) != 3 or not all(0 <= share < np.inf for share in shares) or not shares[0]:
        raise PomoscopeError(f"Shares of {shares} make no split. Give three numbers, such as 70, 15 and 15.")
    samples = dataset.samples
    firsts, groups = np.unique(related(samples, together, progress), return_inverse=True)
    # For each group: its photos of each class, its photos without labels, and all its photos.
    counts = np.zeros((len(firsts), len(dataset.categories) + 2))
    for sample, group in zip(samples, groups, strict=True):
        counts[group, [*({label.category for label in sample.labels} or {-2}), -1]] += 1
    wanted = np.flatnonzero(shares)
    if len(firsts) < len(wanted):
        raise PomoscopeError(
            f"{dataset.root}: the photos form only {len(firsts)} group(s), too few for {len(wanted)} splits. "
            "Add photos, or group them more finely."
        )
    chosen = wanted[assign(counts, np.array(shares, float)[wanted], seed)]
    names = [samples[first].group or f"with {samples[first].name}" for first in firsts]
    placed = [replace(s, split=SPLITS[chosen[g]], group=names[g]) for s, g in zip(samples, groups, strict=True)]
    return replace(dataset, samples=placed)


def assign(counts: np.ndarray, shares: np.ndarray, seed: int) -> np.ndarray:
    """A split for each row of `counts`. Rare classes and large groups go first, each to where it is most lacking."""
    totals = np.maximum(counts.sum(0), 1)
    parts = counts / totals
    rarest = np.where(counts > 0, totals, np.inf).min(1)
    held, chosen = np.zeros((len(shares), counts.shape[1])), np.zeros(len(counts), int)
    # Sizes count only roughly, so that the seed decides among groups of about one size.
    order = np.lexsort((np.random.default_rng(seed).random(len(counts)), -np.log2(counts[:, -1]).astype(int), rarest))
    for group in order:
        chosen[group] = ((held + parts[group] / 2) @ parts[group] / shares).argmin()
        held[chosen[group]] += parts[group]
    for empty in np.setdiff1d(np.arange(len(shares)), chosen):
        spare = np.flatnonzero(chosen == np.bincount(chosen).argmax())
        chosen[spare[counts[spare, -1].argmin()]] = empty
    return chosen
