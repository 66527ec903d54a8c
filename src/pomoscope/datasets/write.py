"""Writing a dataset, photos included, in layouts that LabelImg, CVAT and Label Studio open."""

import shutil
import uuid
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from pomoscope.datasets.class_folders import check_boxed, in_class_folder
from pomoscope.datasets.coco import write_coco
from pomoscope.datasets.dataset import Dataset, Format, Sample
from pomoscope.datasets.description import write_description
from pomoscope.datasets.details import write_details
from pomoscope.datasets.folder import absolute, named_split
from pomoscope.datasets.pairing import KIND_FOLDERS
from pomoscope.datasets.voc import write_voc
from pomoscope.datasets.yolo import NOT_LABELS, write_yolo
from pomoscope.errors import PomoscopeError

WRITERS: dict[Format, Callable[[Dataset, Path], dict[str, str]]] = {
    "yolo": write_yolo,
    "voc": write_voc,
    "coco": write_coco,
}
# Folders that belong to a layout, not to the user's own ordering of the photos.
LAYOUT_FOLDERS = {*KIND_FOLDERS, "default", "/"}


def write_dataset(dataset: Dataset, out: str | Path, format: Format) -> Path:
    """Write into a new or empty folder, which appears whole or not at all. `read_dataset` takes the path returned."""
    out = absolute(out)
    if format not in (*WRITERS, "folders"):
        raise PomoscopeError(f"{format}: no such dataset format. Choose from {', '.join(WRITERS)}.")
    if format != "folders":
        check_boxed(dataset)
    elif not dataset.photo_labels:
        raise PomoscopeError("Class folders cannot hold boxes, which would be lost. Choose yolo, voc or coco.")
    check_empty(out)
    scratch = out.with_name(f".partial-{uuid.uuid4().hex[:8]}")
    scratch.mkdir(parents=True)
    try:
        placed = replace(dataset, samples=_renamed(dataset, format))
        for sample in placed.samples:
            (scratch / sample.name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(sample.path, scratch / sample.name)
        keys = WRITERS[format](placed, scratch) if format in WRITERS else {}
        write_description(scratch, placed, {"format": format, **keys})
        if format != "coco":
            write_details(placed, scratch)
        if out.exists():
            out.rmdir()
        scratch.rename(out)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    return out


def check_empty(out: Path) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise PomoscopeError(f"{out}: already holds files, which will not be overwritten. Choose a new folder.")


def _renamed(dataset: Dataset, format: Format) -> list[Sample]:
    """Each photo under its path in the new layout. Stems stay distinct, since a label file takes its photo's stem."""
    taken: set[str] = set()
    renamed = []
    for sample in dataset.samples:
        name = PurePosixPath(sample.name.replace("\\", "/").replace(":", "_"))
        parts = [part.lstrip(". ") for part in name.parent.parts]
        folders = [part for part in parts if part.lower() not in LAYOUT_FOLDERS and not named_split(part)]
        stem = first = "/".join([*filter(None, folders), name.stem.lstrip(". ").rstrip() or "photo"])
        count = 1
        while stem.casefold() in taken or (NOT_LABELS.fullmatch(stem.rpartition("/")[2].lower()) and count == 1):
            count += 1
            stem = f"{first}-{count}"
        taken.add(stem.casefold())
        folder = "JPEGImages" if format == "voc" else f"images/{sample.split or 'default'}"
        place = in_class_folder(dataset, sample, stem) if format == "folders" else f"{folder}/{stem}"
        renamed.append(replace(sample, name=f"{place}{sample.path.suffix or name.suffix}"))
    return renamed
