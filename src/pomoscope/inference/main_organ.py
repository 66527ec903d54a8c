"""The organ that a photo's label speaks for."""

from collections.abc import Sequence

import numpy as np

from pomoscope.boxes import areas
from pomoscope.records import Finding


def main_box(boxes: np.ndarray, scores: np.ndarray) -> int:
    """The largest, but a weak box is often a group of leaves, so each area counts by its score."""
    return int((areas(boxes) * scores**2).argmax())


def main_finding(scored: Sequence[tuple[Finding, float]], organ: str | None = None) -> Finding | None:
    """Of findings with their boxes' scores. Where the photo shows the `organ`, it is one of those."""
    scored = [pair for pair in scored if pair[0].organ == organ] or scored
    if not scored:
        return None
    return scored[main_box(np.array([finding.box for finding, _ in scored]), np.array([s for _, s in scored]))][0]
