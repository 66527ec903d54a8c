"""Decoded training photos, kept in memory while they fit. Nothing is cached on disk."""

import numpy as np
from torch.utils.data import get_worker_info

from pomoscope.datasets.dataset import Sample
from pomoscope.media.photos import read_photo
from pomoscope.media.resizing import fit
from pomoscope.training.augment.geometry import stretch

# A training process has this much, and its loader's workers share as much. Further photos are decoded each time.
CACHE_BYTES = 3 * 2**30


class PhotoCache:
    def __init__(self, longest: int) -> None:
        self.longest = longest
        self._pixels: dict[str, np.ndarray] = {}
        self._bytes = 0

    def __call__(self, sample: Sample) -> np.ndarray:
        """The photo, shrunk if its long side is over `longest`. Not to be written to."""
        if (pixels := self._pixels.get(sample.name)) is None:
            pixels = read_photo(sample.path, self.longest).pixels
            if max(pixels.shape) > self.longest:
                pixels = fit(pixels, self.longest)
            worker = get_worker_info()
            if self._bytes + pixels.nbytes <= CACHE_BYTES // (worker.num_workers if worker else 1):
                self._pixels[sample.name] = pixels
                self._bytes += pixels.nbytes
        return pixels


def to_full_size(sample: Sample, pixels: np.ndarray) -> np.ndarray:
    """The map from a cached copy's coordinates to those of the labels."""
    return stretch(sample.width / pixels.shape[1], sample.height / pixels.shape[0])
