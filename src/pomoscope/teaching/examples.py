"""The examples that a model was taught, kept as features so that teaching it again can start from all of them."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np
from msgspec import Struct

from pomoscope.card import EXAMPLES_FILE
from pomoscope.errors import PomoscopeError
from pomoscope.inference.adjustment import COPY_AGAIN
from pomoscope.storage.arrays import read_arrays, write_arrays
from pomoscope.storage.stored import UNDECODABLE


class About(Struct, kw_only=True):
    photo: str
    fingerprint: str
    group: str  # equal for near-duplicates, which cross-validation keeps together
    classes: list[int]  # among the card's categories: the class, and any second disease
    reached: bool  # `detect` would examine this organ
    views: int


class Example(Struct):
    about: About
    features: np.ndarray  # views×D; the first view is the one that `detect` takes
    logits: np.ndarray  # views×(trained categories + 2), the graph's own

    @property
    def category(self) -> int:
        return self.about.classes[0]


def write_examples(folder: Path, examples: Sequence[Example]) -> None:
    arrays: dict[str, np.ndarray] = {
        "about": np.frombuffer(msgspec.json.encode([example.about for example in examples]), np.uint8),
        "features": np.concatenate([example.features for example in examples], dtype=np.float16),
        "logits": np.concatenate([example.logits for example in examples], dtype=np.float16),
    }
    write_arrays(folder / EXAMPLES_FILE, arrays)


def read_examples(folder: Path) -> list[Example]:
    path = folder / EXAMPLES_FILE
    text, features, logits = read_arrays(path, ("about", "features", "logits"), COPY_AGAIN)
    try:
        abouts = msgspec.json.decode(text.tobytes(), type=list[About])
    except UNDECODABLE as error:
        raise PomoscopeError(f"{path}: damaged ({error}). {COPY_AGAIN}.") from error
    ends = np.cumsum([about.views for about in abouts])[:-1]
    return list(map(Example, abouts, np.split(features, ends), np.split(logits, ends)))
