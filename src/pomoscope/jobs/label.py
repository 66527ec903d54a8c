"""Pre-label photos with a model, or outline the boxes of a dataset, for a person to correct."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace
from PIL import Image

from pomoscope.card import DEFAULT_MODEL
from pomoscope.datasets.class_folders import check_boxed, names_diseases
from pomoscope.datasets.dataset import Dataset, Format, Sample, Split
from pomoscope.datasets.description import write_description
from pomoscope.datasets.folder import Folder, absolute, check_outside
from pomoscope.datasets.read import inspect_dataset, read_dataset
from pomoscope.datasets.write import check_empty, write_dataset
from pomoscope.errors import PomoscopeError
from pomoscope.inference.analyser import Analyser
from pomoscope.inference.backend import usable_cores
from pomoscope.labelling.drafts import draft_label, expose_lesions
from pomoscope.labelling.main_boxes import check_boxes_organs, main_label
from pomoscope.media.photos import read_photo
from pomoscope.pipeline.photos import analyse_photo, in_order
from pomoscope.records import Category, Progress
from pomoscope.results.sources import find_inputs
from pomoscope.storage.files import scratch_beside

if TYPE_CHECKING:
    from pomoscope.labelling.outliner import Outliner

EDITABLE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp")  # what all three editors open


class LabelReport(Struct, kw_only=True):
    out: Path
    photos: int
    labels: dict[str, int]  # by class
    outlined: int | None  # by SAM 2; None when it was not asked
    errors: list[str]  # one for each file that could not be read
    from_folders: bool = False  # each photo's main organ has the class of its folder


def label_photos(
    photos: str | Path,
    *,
    out: str | Path,
    model: str | Path = DEFAULT_MODEL,
    format: Format = "coco",
    confidence: float | None = None,
    refine: bool = False,
    sam: str | None = None,
    folder_classes: bool | None = None,
    progress: Progress | None = None,
) -> LabelReport:
    """Copy a folder's photos into a new dataset, labelled with the model's findings.

    With `refine`, SAM 2 outlines each finding and tightens its box; `sam` names another SAM 2 model and implies it.
    With `folder_classes`, a photo's main organ takes the class of its folder; by default, if a folder names a disease.
    """
    _check(photos, out)
    classes = _folder_classes(Path(photos), folder_classes)
    inputs = find_inputs([Path(photos)], Path(out))
    analyser = Analyser(model, confidence=confidence, streams=usable_cores())
    outliner = _open_outliner(sam) if refine or sam else None
    card = analyser.card
    if classes:
        check_boxes_organs(card)
    dataset = Dataset(root=Path(photos), categories=list(card.categories), samples=[], unit=card.unit, scale=card.scale)
    errors = [
        f"{item.name}: a video cannot be labelled. Save its frames as photos." for item in inputs if item.is_video
    ]
    inputs = [item for item in inputs if not item.is_video]
    outlined = 0

    with (
        ThreadPoolExecutor(analyser.streams) as threads,
        scratch_beside(Path(out)) as scratch,
    ):
        outcomes = in_order(partial(analyse_photo, analyser), inputs, threads, analyser.streams + 1)
        for done, (item, (result, photo)) in enumerate(zip(inputs, outcomes, strict=True), 1):
            if photo is None:
                errors.append(str(result.error))
            else:
                path = _editable(Path(item.file), scratch / f"{done}.jpg")
                sample = Sample(path=path, name=item.name, width=photo.width, height=photo.height, labels=[])
                findings = result.findings
                if listed := classes.get(absolute(item.file)):
                    sample.split, said = listed
                    label, main = main_label(said, sample, analyser.with_box_scores(photo), dataset.categories)
                    sample.labels, findings = [label], [finding for finding in findings if finding != main]
                sample.labels += [draft_label(finding, dataset.categories) for finding in findings]
                dataset.samples.append(sample)
                if outliner:
                    from pomoscope.labelling.refining import refine_sample

                    outlined += refine_sample(sample, sample.labels, outliner, tighten=True)
            if progress:
                progress(done, len(inputs))
        if not dataset.samples:
            raise PomoscopeError(f"{photos}: no photo could be labelled. {errors[0]}")
        counts = _counts(dataset)
        written = _write_draft(dataset, out, format)
    return LabelReport(
        out=written,
        photos=len(dataset.samples),
        labels=counts,
        outlined=outlined if outliner else None,
        errors=errors,
        from_folders=bool(classes),
    )


def outline_dataset(
    dataset: str | Path,
    *,
    out: str | Path,
    format: Format = "coco",
    encoding: str | None = None,
    sam: str | None = None,
    progress: Progress | None = None,
) -> LabelReport:
    """Copy a dataset, giving each box that has no outline one by SAM 2. Its boxes and classes stay as they are."""
    _check(dataset, out)
    data = read_dataset(dataset, encoding=encoding)
    check_boxed(data)
    outliner = _open_outliner(sam)
    from pomoscope.labelling.refining import refine_sample

    outlined, errors = 0, []
    for done, sample in enumerate(data.samples, 1):
        try:
            bare = [label for label in sample.labels if not label.outline]
            outlined += refine_sample(sample, bare, outliner, tighten=False)
        except PomoscopeError as error:
            errors.append(str(error))
        if progress:
            progress(done, len(data.samples))
    written = write_dataset(data, out, format)
    return LabelReport(out=written, photos=len(data.samples), labels=_counts(data), outlined=outlined, errors=errors)


def _folder_classes(photos: Path, wanted: bool | None) -> dict[Path, tuple[Split | None, Category]]:
    """Each photo's split and class. A photo that cannot be read is reported later."""
    if wanted is False or not (wanted or (photos.is_dir() and names_diseases(Folder(photos)))):
        return {}
    reading = inspect_dataset(photos, one_class=True)
    if reading.format != "folders":
        return {}
    if faults := [fault for fault in reading.faults if fault.kind != "unreadable"]:
        raise PomoscopeError(f"{faults[0]} Or give --no-folder-classes, to pay no heed to the folders' names.")
    data = reading.dataset()
    return {sample.path: (sample.split, data.categories[sample.labels[0].category]) for sample in data.samples}


def _write_draft(dataset: Dataset, out: str | Path, format: Format) -> Path:
    if format != "coco":
        return write_dataset(dataset, out, format)
    classes = replace(dataset, categories=list(dataset.categories))
    expose_lesions(dataset)
    written = write_dataset(dataset, out, format)
    write_description(written, classes, {"format": format})  # listed there, `lesion` would be trained as a class
    return written


def _check(source: str | Path, out: str | Path) -> None:
    """Refuse a bad destination before the slow part, not after it."""
    check_outside(out, source)
    check_empty(Path(out))


def _open_outliner(sam: str | None) -> "Outliner":
    from pomoscope.labelling.outliner import SAM, Outliner

    return Outliner(sam or SAM)


def _editable(photo: Path, copy: Path) -> Path:
    """The photo, or an upright JPEG of it at `copy` if the editors cannot open its format."""
    if photo.suffix.lower() in EDITABLE_SUFFIXES:
        return photo
    Image.fromarray(read_photo(photo).pixels).save(copy, quality=95, subsampling=0)
    return copy


def _counts(dataset: Dataset) -> dict[str, int]:
    names = (dataset.categories[label.category].name for sample in dataset.samples for label in sample.labels)
    return dict(Counter(names).most_common())
