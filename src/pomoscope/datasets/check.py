"""The checks that need the whole dataset or its pixels: leaks between splits, damaged photos, missing classes."""

import logging
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path

from pomoscope.datasets.class_folders import check_boxed
from pomoscope.datasets.copies import find_copies
from pomoscope.datasets.dataset import Dataset, Sample
from pomoscope.datasets.faults import Place, raise_on_faults
from pomoscope.datasets.read import inspect_dataset
from pomoscope.datasets.reading import Reading
from pomoscope.media.photos import photo_orientation
from pomoscope.records import Progress

logger = logging.getLogger(__name__)
RESPLIT = "Remove one, or split again with `pomoscope data split`"


def check_dataset(path: str | Path, progress: Progress | None = None, encoding: str | None = None) -> Dataset:
    """Read a dataset that is fit to train on. Any fault raises PomoscopeError."""
    return checked_reading(path, progress, encoding=encoding, needs_boxes=False).dataset()


def checked_reading(
    path: str | Path,
    progress: Progress | None = None,
    photo_list: str | Path | None = None,
    encoding: str | None = None,
    needs_boxes: bool = True,
) -> Reading:
    reading = inspect_dataset(path, photo_list=photo_list, encoding=encoding)
    raise_on_faults(path, reading.faults)  # before the slow part
    if needs_boxes:
        check_boxed(reading.dataset())
    check_photos(reading, progress)
    raise_on_faults(path, reading.faults)
    if reading.faults:
        logger.warning("%s: `pomoscope data check` has %d warning(s).", path, len(reading.faults))
    return reading


def check_photos(reading: Reading, progress: Progress | None = None) -> None:
    """Decode every photo, and add what is found to the reading's faults."""
    samples = list(reading.samples.values())
    likeness = find_copies([sample.path for sample in samples], progress)
    for index, error in likeness.errors.items():
        reading.report_unreadable(samples[index].path, error)
    for index, notes in likeness.notes.items():
        cause = " ".join(notes).rstrip(".")
        reading.report("odd_colours", Place(samples[index].path), cause, "Use the camera's own file", warning=True)
    copied = set()
    for sample, other in _crossing(samples, likeness.copies.firsts()):
        copied.add(sample.name)
        cause = f"this {sample.split} photo is a copy of {other.name} in {other.split}"
        reading.report("copy_across_splits", Place(sample.path), cause, RESPLIT)
    for sample, other in _crossing(samples, likeness.lookalikes.firsts()):
        if sample.name not in copied:
            cause = f"this {sample.split} photo looks like another shot of {other.name} in {other.split}"
            reading.report("lookalike_across_splits", Place(sample.path), cause, RESPLIT, warning=True)
    for sample, other in _crossing(samples, [sample.group or index for index, sample in enumerate(samples)]):
        cause = f"this {sample.split} photo shares the group {sample.group} with {other.name} in {other.split}"
        reading.report("group_across_splits", Place(sample.path), cause, RESPLIT)
    _check_splits(reading, samples)
    if reading.format == "folders":
        _check_classes(reading, samples, likeness.copies.firsts())
    else:
        _check_turned(reading, [s for index, s in enumerate(samples) if s.labels and index not in likeness.errors])


def _check_classes(reading: Reading, samples: Sequence[Sample], originals: Sequence[int]) -> None:
    for sample, first in zip(samples, originals, strict=True):
        if sample.labels[0].category != samples[first].labels[0].category:
            cause = f"this photo is a copy of {samples[first].name}, which has another class"
            reading.report("two_classes", Place(sample.path), cause, "Keep one of the two")


def _check_turned(reading: Reading, samples: Sequence[Sample]) -> None:
    """A stated size gives away labels drawn before a quarter turn. Otherwise only a person can tell."""
    for sample in samples:
        orientation = photo_orientation(sample.path)
        sized = reading.format != "yolo" and orientation >= 5 and sample.width != sample.height
        if orientation != 1 and not sized:
            cause = f"EXIF turns this photo (orientation {orientation}), and its boxes are taken as drawn upright"
            remedy = "Check that your labelling tool showed it upright"
            reading.report("maybe_rotated", Place(sample.path), cause, remedy, warning=True)


def _crossing(samples: Sequence[Sample], keys: Sequence[Hashable]) -> Iterator[tuple[Sample, Sample]]:
    """Each photo that shares its key with one in an earlier split, and that one."""
    firsts: dict[Hashable, Sample] = {}
    for split in ("train", "val", "test"):
        for sample, key in zip(samples, keys, strict=True):
            if sample.split == split and (first := firsts.setdefault(key, sample)).split != split:
                yield sample, first


def _check_splits(reading: Reading, samples: Sequence[Sample]) -> None:
    counts: dict[str | None, Counter[int]] = defaultdict(Counter)
    for sample in samples:
        counts[sample.split].update(label.category for label in sample.labels)
    if None in counts and len(counts) > 1:
        loose = [sample for sample in samples if sample.split is None]
        cause = f"this photo is in no split, so it is not used ({len(loose)} such photos)"
        reading.report("no_split", Place(loose[0].path), cause, "Give each a split", warning=True)
        del counts[None]
    for index, name in enumerate(reading.names):
        if lacking := [split or "the dataset" for split, found in counts.items() if not found[index]]:
            cause = f"the class {name} has no labels in {' or '.join(lacking)}"
            remedy = "Add photos of it; it cannot be learned or scored without them"
            reading.report("absent_class", Place(reading.folder.root), cause, remedy, warning=True)
