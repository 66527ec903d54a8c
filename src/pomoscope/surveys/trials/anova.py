"""The analysis of variance of plots, and Tukey's comparisons with their letters. Plots may be missing."""

from functools import cache
from itertools import combinations
from string import ascii_letters
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, fdtrc, ndtr

LEVEL = 0.05


class Term(NamedTuple):
    source: str
    freedom: int
    squares: float
    f: float | None = None
    p: float | None = None


class Design:
    """Treatments and blocks are numbered from 0 for each plot. With a single block, the plots are independent."""

    def __init__(self, treatments: np.ndarray, blocks: np.ndarray) -> None:
        self._treatments = np.eye(treatments.max() + 1)[treatments]
        self._blocks = np.eye(blocks.max() + 1)[blocks]
        # Block effects sum to 0, so each treatment's coefficient is its least-squares mean.
        self._matrix = np.hstack([self._treatments, self._blocks[:, 1:] - self._blocks[:, :1]])
        self.count = self._treatments.shape[1]
        self.freedom = len(treatments) - self._matrix.shape[1]
        self.can_compare = (
            self.count > 1 and self.freedom > 0 and np.linalg.matrix_rank(self._matrix) == self._matrix.shape[1]
        )

    def means(self, values: np.ndarray) -> np.ndarray:
        """The plain means where no plot is missing; else they are adjusted for the blocks that each one lacks."""
        return np.linalg.lstsq(self._matrix, values)[0][: self.count]

    def terms(self, values: np.ndarray) -> list[Term]:
        """Each factor's sum of squares is adjusted for the other (type II)."""
        error = _left_over(self._matrix, values)
        factors = {"treatments": (self._treatments, self._blocks), "blocks": (self._blocks, self._treatments)}
        terms = []
        for source, (own, other) in factors.items():
            if freedom := own.shape[1] - 1:
                squares = max(_left_over(other, values) - error, 0.0)
                f = squares / freedom / (error / self.freedom) if error > 1e-18 else None
                p = None if f is None else float(fdtrc(freedom, self.freedom, f))
                terms.append(Term(source, freedom, squares, f, p))
        return [*terms, Term("error", self.freedom, error)]

    def tukey(self, values: np.ndarray) -> dict[tuple[int, int], float]:
        """The P value of each pair of treatments (Tukey–Kramer). Empty where there is no error to test against."""
        if (error := _left_over(self._matrix, values)) <= 1e-18:
            return {}
        means, spread = self.means(values), np.linalg.inv(self._matrix.T @ self._matrix) * error / self.freedom
        pairs = list(combinations(range(self.count), 2))
        a, b = np.array(pairs).T
        ranges = np.abs(means[a] - means[b]) / np.sqrt((spread[a, a] + spread[b, b] - 2 * spread[a, b]) / 2)
        return dict(zip(pairs, range_tail(ranges, self.count, self.freedom).tolist(), strict=True))


def _left_over(matrix: np.ndarray, values: np.ndarray) -> float:
    residuals = values - matrix @ np.linalg.lstsq(matrix, values)[0]
    return float(residuals @ residuals)


def range_tail(ranges: np.ndarray, count: int, freedom: int) -> np.ndarray:
    """The upper tail of the studentized range. SciPy's takes 10 ms a value, and a trial has thousands."""
    nodes, weights = _nodes()
    deviations = np.sqrt(chdtri(freedom, nodes) / freedom)
    return np.clip(np.interp(np.outer(ranges, deviations), *_normal_range_tail(count)) @ weights, 0, 1)


@cache
def _nodes() -> tuple[np.ndarray, np.ndarray]:
    nodes, weights = np.polynomial.legendre.leggauss(200)
    return (nodes + 1) / 2, weights / 2


@cache
def _normal_range_tail(count: int) -> tuple[np.ndarray, np.ndarray]:
    """How often the range of `count` standard normal values exceeds each width."""
    widths, z = np.linspace(0, 12, 2401), np.linspace(-8, 8, 161)
    density = np.exp(-(z**2) / 2)
    return widths, 1 - count * (ndtr(z) - ndtr(z - widths[:, None])) ** (count - 1) @ (density / density.sum())


def letters(means: np.ndarray, p_values: dict[tuple[int, int], float]) -> list[str]:
    """Treatments that share no letter differ. The largest mean has `a` (Piepho's insert and absorb)."""
    groups = {frozenset(range(len(means)))}
    for pair in (pair for pair, p in p_values.items() if p < LEVEL):
        both = {group for group in groups if group.issuperset(pair)}
        groups -= both
        parts = {group - {one} for group in both for one in pair}
        groups |= {part for part in parts if not any(part < other for other in groups | parts)}
    ordered = sorted(groups, key=lambda group: sorted((-means[each], each) for each in group))
    names = [ascii_letters[at % 52] + "′" * (at // 52) for at in range(len(ordered))]
    return [
        "".join(name for name, group in zip(names, ordered, strict=True) if each in group) for each in range(len(means))
    ]
