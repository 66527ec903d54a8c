"""`export`: a model folder that `detect` accepts, from a run, a model or an Ultralytics checkpoint."""

import tempfile
from pathlib import Path

import msgspec
import numpy as np
from msgspec import Struct

from pomoscope.card import Card, DetectorCard, copy_stage, find_model, read_card, weights_path, write_card
from pomoscope.datasets.categories import describe_all
from pomoscope.datasets.class_folders import check_boxed
from pomoscope.datasets.dataset import Dataset
from pomoscope.datasets.folder import check_outside
from pomoscope.datasets.read import read_dataset
from pomoscope.datasets.split import split_dataset
from pomoscope.datasets.write import check_empty
from pomoscope.errors import PomoscopeError, needs_extra
from pomoscope.inference.analyser import Analyser
from pomoscope.records import Progress
from pomoscope.training.drift import Drift, measure

MAX_IMGSZ = 4096
MIN_CHECKED_PHOTOS = 20


class ExportReport(Struct):
    out: Path
    card: Card
    drift: Drift | None = None  # for INT8


def export(
    source: str | Path,
    *,
    out: str | Path,
    imgsz: int | None = None,
    int8: bool = False,
    dataset: str | Path | None = None,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> ExportReport:
    """`source` is a bundled model's name, a model folder, a training run or a stock Ultralytics `.pt` file.

    `int8` calibrates the detector on the dataset's train photos, and writes nothing if its results on the val photos
    drift past the bounds in `training.drift`. The examiner is calibrated too, if the results then keep within them.
    """
    out = Path(out)
    check_empty(out)
    if imgsz is not None:
        _check_imgsz(imgsz)
    if int8 != (dataset is not None):
        raise PomoscopeError("--int8 and --data go together: INT8 is calibrated and checked on your labelled photos.")
    data = None if dataset is None else _calibration_data(dataset, out, encoding)

    with tempfile.TemporaryDirectory(prefix="pomoscope-") as temporary:
        staging = Path(temporary)
        if Path(source).suffix.lower() == ".pt" and not Path(source).is_dir():
            card = _from_checkpoint(Path(source), staging, imgsz)
        else:
            card = _from_model(find_model(source), staging, imgsz)
        write_card(staging, card)
        drift = _quantise(staging, card, data, progress) if data else None
        _copy_stages(card, staging, out)
    write_card(out, card)  # last: a folder with a card is whole
    return ExportReport(out, card, drift)


def _copy_stages(card: Card, source: Path, target: Path) -> None:
    for stage in card.stages:
        copy_stage(stage, source, target)


def _check_imgsz(imgsz: int) -> None:
    if imgsz % 32 or not 64 <= imgsz <= MAX_IMGSZ:
        raise PomoscopeError(f"An input size of {imgsz} will not do. Give --imgsz a multiple of 32, 64 to {MAX_IMGSZ}.")


def _from_checkpoint(path: Path, staging: Path, imgsz: int | None) -> Card:
    with needs_extra("train"):
        from pomoscope.training.export import export_detector
        from pomoscope.training.restore import restore_checkpoint
        from pomoscope.training.stock_checkpoint import read_checkpoint

    checkpoint = read_checkpoint(path)
    imgsz = imgsz or checkpoint.imgsz + -checkpoint.imgsz % 32  # rounded up, as Ultralytics does
    _check_imgsz(imgsz)
    arch, network = restore_checkpoint(checkpoint, path)
    export_detector(network, staging, imgsz)
    categories, scale = describe_all(checkpoint.names)
    return Card(
        name=path.stem,
        summary=f"{arch}, exported from the Ultralytics checkpoint {path.name}.",
        detector=DetectorCard(arch=arch, head=network.head, imgsz=imgsz, categories=categories),
        scale=scale,
        limits=["The threshold is a default, not chosen on val, and the classes' meanings come from their names."],
    )


def _from_model(folder: Path, staging: Path, imgsz: int | None) -> Card:
    card = read_card(folder)
    Analyser(folder)(np.zeros((32, 32, 3), np.uint8))  # a damaged model fails here, not in the orchard
    _copy_stages(card, folder, staging)
    detector = card.detector
    if imgsz is None or imgsz == detector.imgsz:
        return card
    if detector.head == "corners":  # a grid graph takes any size as it is
        with needs_extra("train"):
            from pomoscope.training.export import export_detector
            from pomoscope.training.restore import restore
            from pomoscope.training.weights import read_tensors

        weights = weights_path(folder, "detector")
        export_detector(
            restore(detector.arch, len(detector.categories), read_tensors(weights), weights), staging, imgsz
        )
        card.training.pop("int8", None)
    card.results = {}
    card.limits.append(f"Resized from {detector.imgsz} to {imgsz} px and not measured since; the threshold is the old.")
    detector.imgsz = imgsz
    return card


def _calibration_data(dataset: str | Path, out: Path, encoding: str | None) -> Dataset:
    check_outside(out, dataset)
    data = read_dataset(Path(dataset), encoding=encoding)
    check_boxed(data)
    if not any(sample.split for sample in data.samples):
        data = split_dataset(data, shares=(50, 50, 0))
    checked = sum(bool(sample.labels) for sample in data.split("val"))
    if not data.split("train") or checked < MIN_CHECKED_PHOTOS:
        raise PomoscopeError(
            f"{dataset}: INT8 needs train photos to calibrate on and {MIN_CHECKED_PHOTOS} labelled val photos to be "
            f"checked on, but there are {len(data.split('train'))} and {checked}. Add labelled photos."
        )
    return data


def _quantise(staging: Path, card: Card, data: Dataset, progress: Progress | None) -> Drift:
    if "int8" in card.training:
        raise PomoscopeError(f"{card.name} is INT8 already. Export the model that it was made from.")
    val = data.split("val")
    before = measure(Analyser(staging, precision="f32"), val, data.categories, progress)
    if not any(before.recall.values()):
        raise PomoscopeError(
            f"{data.root}: {card.name} finds none of the val labels, so drift cannot be seen. Use photos that it suits."
        )
    with needs_extra("int8"):
        from pomoscope.training.quantise import quantise_detector
        from pomoscope.training.ranges import calibrate_examiner

        quantise_detector(staging, [sample.path for sample in data.split("train")])
    drift = Drift(len(val), before, measure(Analyser(staging), val, data.categories, progress))
    if breaches := drift.breaches():
        raise PomoscopeError(
            f"INT8 changes the results of {card.name} too much on {len(val)} val photos: {'; '.join(breaches)}. "
            "Nothing was written. Keep the model as it is, or try again with more photos."
        )
    card.training["int8"] = {"photos": len(data.split("train"))}
    if card.examiner and not card.examiner.taught:  # what was taught fits the examiner as it is
        both = calibrate_examiner(staging, data, before, progress)
        drift = drift if both.breaches() else both
    card.results = {"int8_val": msgspec.to_builtins(drift)}
    card.limits.append(f"INT8, checked only on {len(val)} val photos with labels of: {', '.join(before.recall)}.")
    return drift
