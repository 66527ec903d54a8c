"""What SigLIP 2 makes of the training organs, computed once and kept in the work folder.

An examiner that learns to give the same features tells plants apart better, and carries over better to new orchards.
"""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from pomoscope.datasets.dataset import Label, Sample
from pomoscope.media.masks import fill_rings
from pomoscope.media.photos import read_photo
from pomoscope.media.resizing import resize
from pomoscope.offline import silence_telemetry

TEACHER, SIDE = "google/siglip2-base-patch16-224", 224
MOST_OF_A_KIND = 260  # organs of one class in one set: each takes a tenth of a second
MOST_OTHER_PLANTS = 1200
MIN_SIDE = 56
GROUND = 128
BATCH = 8


def add_embeddings(samples: Sequence[Sample], other_plant: int, cache: Path) -> None:
    """Give a share of the training labels the teacher's features, less their mean."""
    chosen = {f"{sample.name} {label.box}": (sample, label) for sample, label in _chosen(samples, other_plant)}
    known = _read(cache)
    missing = [key for key in chosen if key not in known]
    for key, features in zip(missing, _encoded([chosen[key] for key in missing]), strict=True):
        known[key] = features
        with cache.open("a") as file:
            print(key, features.tobytes().hex(), sep="\t", file=file)
    table = np.array([known[key] for key in chosen], np.float32)
    table /= np.linalg.norm(table, axis=1, keepdims=True)
    for (_, label), row in zip(chosen.values(), table - table.mean(0), strict=True):
        label.embedding = row.tolist()


def _chosen(samples: Sequence[Sample], other_plant: int) -> Iterator[tuple[Sample, Label]]:
    kinds = defaultdict(list)
    for sample in samples:
        for label in sample.labels:
            if sample.split == "train" and max(np.subtract(label.box[2:], label.box[:2])) >= MIN_SIDE:
                kinds[sample.source, label.category].append((sample, label))
    for (_, category), pairs in kinds.items():
        pairs.sort(key=lambda pair: random.Random(f"{pair[0].name} {pair[1].box}").random())
        yield from pairs[: MOST_OTHER_PLANTS if category == other_plant else MOST_OF_A_KIND]


def _read(cache: Path) -> dict[str, np.ndarray]:
    cache.parent.mkdir(parents=True, exist_ok=True)
    cache.touch()
    rows = (line.split("\t") for line in cache.read_text().splitlines())
    return {key: np.frombuffer(bytes.fromhex(text), np.float16) for key, text in rows}


def _encoded(pairs: list[tuple[Sample, Label]]) -> Iterator[np.ndarray]:
    if not pairs:
        return
    silence_telemetry()
    import torch
    from transformers import AutoModel

    network = AutoModel.from_pretrained(TEACHER, dtype=torch.bfloat16).vision_model.eval()
    for start in range(0, len(pairs), BATCH):
        crops = torch.from_numpy(np.stack([_crop(*pair) for pair in pairs[start : start + BATCH]]))
        with torch.inference_mode():
            features = network((crops.permute(0, 3, 1, 2) / 127.5 - 1).bfloat16()).pooler_output
        yield from features.half().numpy()


def _crop(sample: Sample, label: Label) -> np.ndarray:
    """The organ on plain grey, so that its features say nothing of where it was photographed."""
    pixels = read_photo(sample.path).pixels
    if label.outline:
        inside = cv2.blur(cv2.dilate(fill_rings(label.outline, pixels.shape).astype(np.float32), None), (3, 3))
        pixels = cv2.blendLinear(pixels, np.full_like(pixels, GROUND), inside, 1 - inside)
    x0, y0, x1, y1 = (np.array(label.box) + np.array([-4, -4, 4, 4])).round().clip(0).astype(int)
    return resize(pixels[y0:y1, x0:x1], SIDE, SIDE)
