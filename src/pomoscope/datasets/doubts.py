"""Warnings that every command gives, since the dataset may not have been read as its owner meant."""

import logging
from collections import defaultdict
from pathlib import Path

from pomoscope.datasets.categories import describe, name_key
from pomoscope.datasets.faults import LISTED, Place
from pomoscope.datasets.reading import Reading
from pomoscope.diseases import misspelling_of

KINDS = ("unread", "near_name", "missing_split")

log = logging.getLogger(__name__)


def report_unread_files(reading: Reading) -> None:
    """Files that are named after a photo, or called annotations, and that the format's reader had no use for."""
    folder, unread = reading.folder, defaultdict[tuple[Path, str], list[Path]](list)
    for path in folder.ending(".txt", ".xml", ".json"):
        looks_like_labels = path.stem.casefold() in folder.photos_by_stem or "annotation" in folder.name(path).lower()
        if looks_like_labels and path not in reading.opened and path.name.lower() != "classes.txt":
            unread[path.parent, path.suffix.lower()].append(path)
    for (_, ending), paths in unread.items():
        cause = "it is not read" if len(paths) == 1 else f"it and {len(paths) - 1:,} more beside it are not read"
        remedy = f"The dataset is read as {reading.format}: if these are its labels, correct `format` in data.yaml"
        if (reading.format, ending) == ("yolo", ".txt"):
            remedy = "If these are labels, list their photos under train, val or test, and keep one file for each photo"
        reading.report("unread", Place(paths[0]), cause, remedy, warning=True)


def report_near_names(reading: Reading) -> None:
    for name in reading.names:
        disease = describe(name).disease
        if disease and name_key(name) not in reading.meanings and (like := misspelling_of(disease)):
            cause = f"the class {name} is read as a new disease, though it looks like {like}"
            remedy = "Correct its spelling, or give its `disease` under `classes` in data.yaml"
            reading.report("near_name", Place(reading.folder.root), cause, remedy, warning=True)


def log_doubts(reading: Reading) -> None:
    doubts = [fault for fault in reading.faults if fault.kind in KINDS and fault.severity == "warning"]
    for doubt in doubts[:LISTED]:
        log.warning("Warning: %s", doubt)
    if len(doubts) > LISTED:
        log.warning("... and %d more. `pomoscope data check` lists them all.", len(doubts) - LISTED)
