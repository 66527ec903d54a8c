"""From labelled photos to examples, on all cores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from pomoscope.datasets.dataset import Dataset, Sample
from pomoscope.datasets.split import related
from pomoscope.errors import PomoscopeError
from pomoscope.inference.adjustment import features_of
from pomoscope.inference.analyser import Analyser
from pomoscope.media.lighting import unassessable
from pomoscope.phrases.voice import Message, message, some
from pomoscope.pipeline.photos import collected
from pomoscope.records import Category, Progress
from pomoscope.results.sources import fingerprint_of
from pomoscope.teaching.classes import Classes
from pomoscope.teaching.examples import About, Example
from pomoscope.teaching.looking import VIEWS, Looker, Sighting
from pomoscope.teaching.memory import Memory

ENOUGH_VIEWS = 600  # in all; many examples need no turned copies
MOST_LABELS = 20_000
SAME_ORGAN = 0.97  # the likeness of two examples' features from which they are taken for near-duplicates


class Studied(NamedTuple):
    name: str
    fingerprint: str
    group: str
    sightings: list[Sighting]


def study(
    datasets: Sequence[Dataset], analyser: Analyser, notes: list[Message], progress: Progress | None = None
) -> list[Studied]:
    """Of copies of one file, the last counts."""
    jobs = [(dataset, sample) for dataset in datasets for sample in dataset.samples if sample.labels]
    labels = sum(len(sample.labels) for _, sample in jobs)
    if labels > MOST_LABELS:
        raise PomoscopeError(f"{labels:,} examples are too many to teach. Give up to {MOST_LABELS:,}, or use `train`.")
    looker = Looker(analyser, int(np.clip(ENOUGH_VIEWS // max(labels, 1), 1, len(VIEWS))))
    firsts = related([replace(s, group=s.group and f"{d.root}/{s.group}") for d, s in jobs])

    def look(job: tuple[Dataset, Sample]) -> tuple[str, list[Sighting]]:
        photo = analyser.read(job[1].path)
        return fingerprint_of(job[1].path), [] if unassessable(photo.pixels) else list(looker(*job, photo))

    seen = collected(look, jobs, analyser.streams, progress)
    studied: dict[str, Studied] = {}
    unused, disputed = [], []
    for (dataset, sample), (fingerprint, sightings), first in zip(jobs, seen, firsts, strict=True):
        name = f"{dataset.root.name}/{sample.name}" if len(datasets) > 1 else sample.name
        if not sightings:
            unused.append(name)
            continue
        if (other := studied.get(fingerprint)) and _diseases(other.sightings) != _diseases(sightings):
            disputed.append(name)
        studied[fingerprint] = Studied(name, fingerprint, seen[first][0], sightings)
    if unused:
        notes.append(message("teach.unused", names=some(unused)))
    if disputed:
        notes.append(message("teach.disputed", names=some(disputed)))
    return list(studied.values())


def as_examples(studied: Sequence[Studied], analyser: Analyser, memory: Memory) -> tuple[list[Example], list[Category]]:
    """With the categories of the model that they will teach."""
    assert analyser.card.examiner
    classes = Classes(analyser.card.examiner, [sighting for photo in studied for sighting in photo.sightings])
    examples = []
    for photo in studied:
        for sighting in photo.sightings:
            about = About(
                photo=photo.name,
                fingerprint=photo.fingerprint,
                group=photo.group,
                classes=classes.of(sighting),
                reached=sighting.reached,
                views=len(sighting.logits),
            )
            examples.append(
                Example(about, features_of(sighting.embeddings, memory.mean, memory.basis), sighting.logits)
            )
    return examples, classes.finished()


def still_taught(earlier: Sequence[Example], new: Sequence[Example]) -> list[Example]:
    """A photo that is given again counts with its new labels. The earlier photos' pixels are gone, so their features
    tell which of them are near-duplicates of new ones, and those join the new one's group."""
    again = {example.about.fingerprint for example in new}
    kept = [example for example in earlier if example.about.fingerprint not in again]
    features, joined = np.array([example.features[0] for example in new]), {}
    for example in kept:
        if (likeness := features @ example.features[0]).max() >= SAME_ORGAN:
            joined[example.about.group] = new[likeness.argmax()].about.group
    return [replace(e, about=replace(e.about, group=joined.get(e.about.group, e.about.group))) for e in kept]


def _diseases(sightings: Sequence[Sighting]) -> set[str | None]:
    return {sighting.said[0].disease for sighting in sightings}
