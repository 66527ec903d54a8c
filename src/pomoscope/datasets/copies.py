"""Finding copies of a photo: resized, stretched, mirrored, turned, trimmed a little, brightened or noisy.

Rings around a photo's centre give a key that turning and mirroring leave alone. A tree finds each key's few nearest
neighbours, so not all pairs are compared; the likely pairs are then laid over each other in colour.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from msgspec import Struct

from pomoscope.errors import PomoscopeError
from pomoscope.media.lighting import unassessable
from pomoscope.media.photos import read_photo
from pomoscope.phrases.stored import stored_note
from pomoscope.phrases.voice import message
from pomoscope.records import Progress

SIDE = 64  # of the thumbnails that are compared
RINGS, ANGLES, HARMONICS = 8, 64, 12
KEY_LENGTH, NEIGHBOURS = 16, 6
MIN_CORRELATION = 0.88
# The largest local difference between copies, in standard deviations of the picture.
MAX_DIFFERENCE = 0.6
MAX_SHIFT = 0.5  # thumbnail pixels: an edit keeps the centre, and a hand that takes a second shot does not
TURNS = 180  # angles tried
CHUNK = 256


class Groups:
    """Disjoint sets of positions."""

    def __init__(self, count: int) -> None:
        self.parents = list(range(count))

    def find(self, item: int) -> int:
        while (parent := self.parents[item]) != item:
            self.parents[item] = self.parents[parent]
            item = parent
        return item

    def join(self, a: int, b: int) -> None:
        low, high = sorted((self.find(a), self.find(b)))
        self.parents[high] = low

    def firsts(self) -> list[int]:
        """For each item, the first of its set."""
        return [self.find(item) for item in range(len(self.parents))]


class Likeness(Struct):
    copies: Groups  # one picture, edited
    lookalikes: Groups  # the copies, and shots between which the camera barely moved
    errors: dict[int, PomoscopeError]  # photos that could not be decoded
    notes: dict[int, list[str]]  # on those that are grey, very dark or partly transparent


def find_copies(paths: Sequence[Path], progress: Progress | None = None) -> Likeness:
    copies, lookalikes, errors = Groups(len(paths)), Groups(len(paths)), {}
    spectra = np.zeros((len(paths), 2, RINGS, HARMONICS), np.complex64)
    distinct: dict[int, int] = {}
    notes = {}
    for index, found in enumerate(_each(_signature, paths)):
        if isinstance(found, PomoscopeError):
            errors[index] = found
        else:
            spectra[index] = found[1]
            if found[2]:
                notes[index] = found[2]
            copies.join(index, distinct.setdefault(found[0], index))
        if progress:
            progress(index + 1, len(paths))
    positions = np.array(list(distinct.values()), int)
    views = lru_cache(maxsize=4096)(lambda index: _views(read_photo(paths[index], 2 * SIDE).pixels))
    for view in (0, 1):
        for a, b, mirrored, angle in likely_pairs(spectra[positions, view]):
            a, b = int(positions[a]), int(positions[b])
            if copies.find(a) != copies.find(b):
                difference, shift = _compare(views(a)[view], views(b)[view], mirrored, angle)
                if difference <= MAX_DIFFERENCE:
                    (copies if shift <= MAX_SHIFT else lookalikes).join(a, b)
    for index, first in enumerate(copies.firsts()):
        lookalikes.join(index, first)
    return Likeness(copies, lookalikes, errors, notes)


def _each(work: Callable[[Path], object], paths: Sequence[Path]) -> Iterator:
    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        for start in range(0, len(paths), CHUNK):
            yield from pool.map(work, paths[start : start + CHUNK])


def _views(pixels: np.ndarray) -> list[np.ndarray]:
    """The photo squeezed square, which stretching leaves alone, and its middle square, which turning does."""
    height, width = pixels.shape[:2]
    top, left = max(0, height - width) // 2, max(0, width - height) // 2
    parts = [pixels] if height == width else [pixels, pixels[top : height - top, left : width - left]]
    views = [cv2.resize(part, (SIDE, SIDE), interpolation=cv2.INTER_AREA) for part in parts]
    return [views[0], views[-1]]


@lru_cache(maxsize=1)
def _ring_points() -> tuple[np.ndarray, np.ndarray]:
    points = np.outer(np.linspace(0.12, 0.9, RINGS) * SIDE / 2, np.exp(2j * np.pi * np.arange(ANGLES) / ANGLES))
    return (points.real + (SIDE - 1) / 2).astype(np.float32), (points.imag + (SIDE - 1) / 2).astype(np.float32)


def _signature(path: Path) -> tuple[int, np.ndarray, list[str]] | PomoscopeError:
    """A hash that is equal for equal pixels, each view's harmonics around each ring at unit length, and the notes."""
    try:
        photo = read_photo(path, 2 * SIDE)
    except PomoscopeError as error:
        return error
    views = _views(photo.pixels)
    greys = [cv2.GaussianBlur(cv2.cvtColor(view, cv2.COLOR_RGB2GRAY).astype(np.float32), (0, 0), 1.5) for view in views]
    rings = np.array([cv2.remap(grey, *_ring_points(), cv2.INTER_LINEAR) for grey in greys])
    spectra = np.fft.rfft(rings - rings.mean((1, 2), keepdims=True))[..., :HARMONICS]
    # Fine detail tells photos apart; light from one side does not.
    spectra *= np.sqrt(np.arange(HARMONICS) + 0.25)
    spectra /= np.linalg.norm(spectra, axis=(1, 2), keepdims=True) + 1e-6
    unassessed = unassessable(photo.pixels)
    blind = [f"It cannot show disease, because {message(f'reasons.{unassessed}')}."] if unassessed else []
    return hash(views[0].tobytes()), spectra, [str(stored_note(note)) for note in photo.notes] + blind


def likely_pairs(spectra: np.ndarray) -> Iterator[tuple[int, int, bool, float]]:
    """Pairs whose rings agree, with whether the second is mirrored and by how many degrees it is then turned."""
    from scipy.spatial import KDTree

    if len(spectra) < 2:
        return
    keys = np.abs(spectra).reshape(len(spectra), -1)
    keys -= keys.mean(0)
    keys = keys @ np.linalg.eigh(keys.T @ keys)[1][:, -KEY_LENGTH:]
    # The search is approximate, which bounds its cost; a copy is far nearer than any other photo, so it is found.
    _, nearest = KDTree(keys).query(keys, k=min(NEIGHBOURS + 1, len(keys)), eps=2)
    pairs = np.column_stack([np.repeat(np.arange(len(keys)), nearest.shape[1]), nearest.ravel()])
    pairs = np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]]), axis=0)
    turns = np.exp(2j * np.pi * np.outer(np.arange(HARMONICS), np.arange(TURNS)) / TURNS).astype(np.complex64)
    for chunk, mirrored in product(np.array_split(pairs, len(pairs) // 4096 + 1), (False, True)):
        first, second = spectra[chunk[:, 0]], spectra[chunk[:, 1]]
        correlations = ((first.conj() * (second.conj() if mirrored else second)).sum(1) @ turns).real
        for row in np.flatnonzero(correlations.max(1) >= MIN_CORRELATION):
            yield chunk[row, 0], chunk[row, 1], mirrored, correlations[row].argmax() * 360 / TURNS


def _compare(first: np.ndarray, second: np.ndarray, mirrored: bool, angle: float) -> tuple[float, float]:
    """How much two views differ once laid over each other, and how far the centre had to move for that."""
    a, b = (cv2.GaussianBlur(view.astype(np.float32), (0, 0), 1.2) for view in (first, second))
    b = np.ascontiguousarray(b[::-1]) if mirrored else b
    # A symmetrical picture leaves the angle in doubt, so every quarter turn is tried.
    least = min(_residual(a, np.rot90(b, quarter)) for quarter in range(4))
    greys = [cv2.cvtColor(view, cv2.COLOR_RGB2GRAY) for view in (a, b)]
    # Plain shapes on a plain ground can be slid onto each other without being copies.
    if least <= MAX_DIFFERENCE or np.median(np.hypot(*np.gradient(greys[0]))) < 0.02 * greys[0].std():
        return least, 0
    centre = (SIDE - 1) / 2
    disc = np.hypot(*np.mgrid[:SIDE, :SIDE] - centre) < 0.42 * SIDE
    warp = cv2.getRotationMatrix2D((centre, centre), -angle, 1).astype(np.float32)
    try:
        stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 1e-4)
        _, warp = cv2.findTransformECC(*greys, warp, cv2.MOTION_AFFINE, stop, disc.view(np.uint8), 1)
    except cv2.error:  # they do not line up
        return least, 0
    b = cv2.warpAffine(
        b, warp, (SIDE, SIDE), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderMode=cv2.BORDER_REFLECT
    )
    return _residual(a[disc], b[disc]), float(np.linalg.norm(warp @ (centre, centre, 1) - centre))


def _residual(a: np.ndarray, b: np.ndarray) -> float:
    """The largest difference left once brightness and contrast are evened out."""
    a, b = a.reshape(-1, 3), b.reshape(-1, 3)
    a, b = a - a.mean(0), b - b.mean(0)
    spread, other = float(a.std()), float(b.std())
    return float(np.abs(a / spread - b / other).max()) if other / 2 < spread < 2 * other else np.inf
