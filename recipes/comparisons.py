"""Reruns the tables of docs/comparisons.md: python -m recipes.comparisons DATA WORK [NAME...]"""

import csv
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from pomoscope.datasets.dataset import Dataset
from pomoscope.datasets.write import write_dataset
from pomoscope.jobs.compare import compare
from pomoscope.training.recipe import Recipe, load_recipe
from recipes import lesions, mosaic, public
from recipes.running import folders, leaf8_data


class Study(NamedTuple):
    dataset: Callable[[Path, Path], Path]
    archs: list[str]  # beside the baseline
    seeds: int
    recipe: Recipe
    baseline: str = "yolo11n"


def _grades(data: Path, work: Path) -> Path:
    samples = [sample for sample in mosaic.graded(data) if sample.source != "lab-leaves"]
    return _written(mosaic.dataset(data, samples), work / "mosaic-grades")


def _lesions(data: Path, work: Path) -> Path:
    return _written(lesions.dataset(data), work / "lesion-boxes")


def _written(dataset: Dataset, folder: Path) -> Path:
    return folder if folder.exists() else write_dataset(dataset, folder, "coco")


def _leaf8_groups(data: Path, work: Path) -> Path:
    """Several photos can show one leaf, so intervals resample the sets' own groups."""
    names = {path.name for path in (leaf8_data(data, work) / "images").glob("*/*")}
    rows = [row for name in ("mosaic", "leaf-masks", "field-leaves") for row in public.photo_rows(data, name)]
    with (work / "leaf8-groups.csv").open("w", newline="", encoding="utf-8") as table:
        csv.writer(table).writerows([("file", "group"), *((r["file"], r["group"]) for r in rows if r["file"] in names)])
    return work / "leaf8-groups.csv"


def _edits(*edits: str) -> list[str]:
    return [f"yolo11n-{edit}" for edit in edits]


# Short runs learn most with little augmentation, and a grade is read from a pattern that mosaics would cut.
SHORT = {"lr": 0.002, "mosaic": 0.0, "scale": 0.25, "translate": 0.05, "saturation": 0.3, "value": 0.3, "turn": 0.75}
GRADING = load_recipe("quick", imgsz=128, epochs=12, epoch_size=960, balance=0.9, cls=1.5, validate_every=4, **SHORT)
SHORTENED = load_recipe("quick", imgsz=128, epochs=12, close_mosaic=3, validate_every=4)
DTF_PARTS = _edits("dysample", "triplet", "faster", "dysample-triplet", "dysample-faster", "triplet-faster")
YOLOS = ["dtf-yolo11n", "yolo11n-iia", "yolov5nu", "yolov8n", "yolov9t", "yolov10n", "yolo12n", "yolo26n"]
ATTENTION = _edits("mscam", "dssa", "dssa-mscam", "diffattention", "pfae", "frfn", "lrsa", "msla")
STUDIES = {
    "lean": Study(leaf8_data, ["lean-mobilenetv3"], 3, load_recipe("quick")),
    # Two pretrained starts on one schedule. The baseline is the one to beat, so that the difference is paired.
    "pretrained": Study(leaf8_data, ["lean-mobilenetv3"], 3, SHORTENED, "yolo11n-mobilenetv4"),
    "leaf8": Study(leaf8_data, ["dtf-yolo11n", "yolo11n-iia", "yolo26n", "yolo11n-mobilenetv4"], 3, SHORTENED),
    "dtf": Study(_grades, [*DTF_PARTS, "dtf-yolo11n"], 3, GRADING),
    "iia": Study(
        _lesions,
        _edits("iia", "iia-height", "iia-width", "iia-backbone", "iia-neck"),
        1,
        load_recipe("quick", epochs=6, validate_every=3, **SHORT),
    ),
    "rivals": Study(
        _grades,
        [*YOLOS, *ATTENTION, "ssdlite-mobilenetv3", "retinanet-resnet50", "rtdetr-l"],
        1,
        load_recipe(GRADING, epochs=8, validate_every=8),
    ),
}


def main() -> None:
    data, work = folders()
    for name in sys.argv[3:] or STUDIES:
        study = STUDIES[name]
        result = compare(
            study.dataset(data, work),
            [study.baseline, *study.archs],
            seeds=study.seeds,
            recipe=study.recipe,
            photo_list=_leaf8_groups(data, work) if study.dataset is leaf8_data else None,
            out=work / f"compare-{name}",
        )
        print((work / f"compare-{name}" / "comparison.md").read_text(encoding="utf-8"), *result.failed.items())


if __name__ == "__main__":
    main()
