"""What an examiner made of some of its training and val crops. Teaching holds the first in place, and is checked on
the second. No pixels are kept."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from pomoscope.card import MEMORY_FILE, find_model, graph_path, read_card
from pomoscope.datasets.dataset import Dataset, Label, Sample
from pomoscope.errors import PomoscopeError
from pomoscope.inference.adjustment import COPY_AGAIN, features_of, unit
from pomoscope.inference.engines import open_backend
from pomoscope.inference.examiner import Examiner, can_judge
from pomoscope.inference.look import Look
from pomoscope.media.photos import read_photo
from pomoscope.records import UNKNOWN
from pomoscope.storage.arrays import read_arrays, write_arrays
from pomoscope.teaching.looking import box_in, whole_box

COLUMNS = 384  # of an embedding. It is a linear map of 320 features, so the rest would only cost time
DIMENSIONS = 256
LEAST_VARIANCE = 1e-4  # of a direction, against the largest. Below it lies the noise of bf16
CROPS = {"train": 3200, "val": 1200}  # shared evenly among the classes
OPEN_CLASS = 3  # other plants and objects are so varied that they count as this many classes
EXTRAS_EVERY = 14  # of the crops, one in this many is also kept blurred, and one with its whole picture
BLURRED, WHOLE = -1, -2  # in place of a class


class Memory(NamedTuple):
    mean: np.ndarray  # with the next, as `Adjustment` has them
    basis: np.ndarray
    features: np.ndarray  # N×D
    logits: np.ndarray  # N×(categories + 2)
    classes: np.ndarray  # N
    held_out: np.ndarray  # N, true for the crops from val


class Remembered(NamedTuple):
    embedding: np.ndarray
    logits: np.ndarray
    category: int
    held_out: bool


def write_memory(model: str | Path, dataset: Dataset) -> None:
    """Give a model folder the memory of the dataset that its examiner was trained on."""
    folder = find_model(model)
    card = read_card(folder).examiner
    if not (card and card.questions) or card.taught:
        raise PomoscopeError(f"{folder}: only a model whose examiner comes straight from `train` can get a memory.")
    save_memory(folder, Examiner(card, open_backend(graph_path(folder, "examiner"))), dataset)


def save_memory(folder: Path, examiner: Examiner, dataset: Dataset) -> None:
    memory = reduced(list(look_back(examiner, dataset)))
    scale = 127 / np.maximum(np.abs(memory.features).max(1, keepdims=True), 1e-9)  # only their directions count
    small = memory._replace(
        basis=memory.basis.astype(np.float16),
        features=np.round(memory.features * scale).astype(np.int8),
        logits=memory.logits.astype(np.float16),
    )
    write_arrays(folder / MEMORY_FILE, small._asdict())


def read_memory(folder: Path) -> Memory:
    memory = Memory(*read_arrays(folder / MEMORY_FILE, Memory._fields, COPY_AGAIN))
    return memory._replace(features=unit(memory.features.astype(np.float32)))


def reduced(crops: Sequence[Remembered]) -> Memory:
    """The basis is of the training crops' principal components, each scaled to the same spread.

    Much of what tells one disease from another lies in the faint ones.
    """
    embeddings, logits, classes, held_out = map(np.array, zip(*crops, strict=True))
    training = unit(embeddings[~held_out, :COLUMNS])
    mean = training.mean(0)
    variances, directions = np.linalg.eigh((training - mean).T @ (training - mean))
    variances, directions = variances[::-1][:DIMENSIONS], directions.T[::-1][:DIMENSIONS]
    spreads = np.sqrt(variances.clip(0) / max(variances[0], 1e-12) + LEAST_VARIANCE)
    basis = (directions / spreads[:, None]).astype(np.float16).astype(np.float32)
    return Memory(mean, basis, features_of(embeddings, mean, basis), logits, classes.astype(np.int16), held_out)


def look_back(examiner: Examiner, dataset: Dataset) -> Iterator[Remembered]:
    for count, (sample, label, category) in enumerate(_chosen(examiner, dataset)):
        photo = read_photo(sample.path, examiner.card.viewing.decoded_side)
        crop, window = examiner.crop(photo.pixels, box_in(photo, label.box))
        looks: dict[int, Look] = {category: examiner.run(crop, window)}
        if count % EXTRAS_EVERY == 0:
            looks[BLURRED] = examiner.run(cv2.GaussianBlur(crop, (0, 0), len(crop) / 25), window)
            if examiner.card.categories[category].organ:  # an object such as bark may yet become a trunk
                looks[WHOLE] = examiner.run(*examiner.crop(photo.pixels, whole_box(photo.pixels)))
        yield from (Remembered(look.embedding, look.logits, key, sample.split == "val") for key, look in looks.items())


def _chosen(examiner: Examiner, dataset: Dataset) -> Iterator[tuple[Sample, Label, int]]:
    """Classes take turns, and within a class its sources do, so that rare ones are kept whole."""
    categories = examiner.card.categories
    index = {category.name: place for place, category in enumerate(categories)}
    for split, most in CROPS.items():
        organs = {(s.name, label.box): (s, label) for s in dataset.samples if s.split == split for label in s.labels}
        classes: dict[int, dict[str | None, list]] = defaultdict(lambda: defaultdict(list))
        for sample, label in Random(0).sample(list(organs.values()), len(organs)):
            category = index.get(dataset.categories[label.category].name)
            if category is not None and can_judge(label.box, examiner.card.viewing):
                classes[category][sample.source].append((sample, label, category))
        queues = []
        for category, sources in classes.items():
            queue, parts = list(_in_turn(list(sources.values()))), 1
            if categories[category].disease == UNKNOWN:
                parts = OPEN_CLASS
            queues += [queue[part::parts] for part in range(parts)]
        yield from islice(_in_turn(queues), most)


def _in_turn(queues: list[list]) -> Iterator:
    return filter(None, chain.from_iterable(zip_longest(*queues)))
