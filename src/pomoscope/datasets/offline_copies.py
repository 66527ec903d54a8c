"""The DTF paper's offline augmentation: a mirrored and a noisy copy of each photo, in its original's split."""

from pathlib import Path, PurePosixPath

import numpy as np
from msgspec.structs import replace
from PIL import Image

from pomoscope.datasets.dataset import Dataset, Label
from pomoscope.media.masks import move_rings
from pomoscope.media.photos import read_photo

NOISE = 12  # standard deviation, of 255; the paper does not give its own


def with_offline_copies(dataset: Dataset, scratch: Path, seed: int) -> Dataset:
    """The new photos are written into `scratch`. They share their original's group, so intervals count them as one."""
    generator = np.random.default_rng(seed)
    samples = []
    for sample in dataset.samples:
        pixels = read_photo(sample.path).pixels
        noisy = (pixels + NOISE * generator.standard_normal(pixels.shape, np.float32)).round().clip(0, 255)
        mirrored = replace(
            sample,
            labels=[_mirrored(label, sample.width) for label in sample.labels],
            crowds=[_mirrored(label, sample.width) for label in sample.crowds],
        )
        samples.append(sample)
        for kind, copy, picture in (("flip", mirrored, pixels[:, ::-1]), ("noise", sample, noisy.astype(np.uint8))):
            path = scratch / f"{len(samples)}.jpg"
            Image.fromarray(picture).save(path, quality=95)
            samples.append(replace(copy, path=path, name=f"{PurePosixPath(sample.name).with_suffix('')}-{kind}.jpg"))
    return replace(dataset, samples=samples)


def _mirrored(label: Label, width: int) -> Label:
    x0, y0, x1, y1 = label.box
    outline, lesions = (rings and move_rings(rings, (-1, 1), (width, 0)) for rings in (label.outline, label.lesions))
    return replace(label, box=(width - x1, y0, width - x0, y1), outline=outline, lesions=lesions)
