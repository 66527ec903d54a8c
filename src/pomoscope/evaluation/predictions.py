"""What is scored for each photo, from the pipeline that users run or from a COCO results file."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

import msgspec
import numpy as np
from msgspec import Struct

from pomoscope.boxes import Detections
from pomoscope.datasets.categories import name_key
from pomoscope.datasets.coco import Id, load_json, plain_id
from pomoscope.datasets.dataset import Sample
from pomoscope.datasets.reading import Reading
from pomoscope.errors import PomoscopeError
from pomoscope.evaluation.classes import Alignment
from pomoscope.pipeline.photos import collected
from pomoscope.records import Category, Finding, Progress
from pomoscope.storage.files import replacing

if TYPE_CHECKING:
    from pomoscope.inference.analyser import Analyser

# The weakest boxes that are ranked for average precision. A second stage looks at each one, so it gets fewer.
WEAKEST, WEAKEST_EXAMINED = 0.001, 0.05


class Prediction(Struct):
    ranked: Detections  # down to the weakest, for average precision and the curves
    shipped: Detections  # what a user sees
    areas: list[float | None]  # area_pct, for each of `shipped`


class ResultRow(Struct, omit_defaults=True, kw_only=True):
    """An entry of a COCO results file. The names, where given, outrank the ids."""

    image_id: Id | None = None
    file_name: str | None = None
    category_id: Id | None = None
    category_name: str | None = None
    bbox: tuple[float, float, float, float]
    score: float


def at_confidence(ranked: Detections, confidence: float) -> Prediction:
    shipped = ranked[ranked.scores >= confidence]
    return Prediction(ranked, shipped, [None] * len(shipped))


def predict(
    analyser: "Analyser", samples: Sequence[Sample], alignment: Alignment, progress: Progress | None = None
) -> list[Prediction]:
    def arrays(scored: Iterable[tuple[Finding, float]]) -> tuple[Detections, list[float | None]]:
        kept = [(f, score, index) for f, score in scored if (index := alignment.of_finding(f)) is not None]
        kept.sort(key=lambda row: -row[1])
        return _detections([(*f.box, score, index) for f, score, index in kept]), [f.area_pct for f, _, _ in kept]

    def rank(finding: Finding, box_score: float) -> float:
        """An examiner is as sure of a stray box as of a leaf, so its confidence alone would rank such boxes first."""
        return (
            round(finding.confidence * box_score, 4) if analyser.examiner and finding.category else finding.confidence
        )

    def predict_one(sample: Sample) -> Prediction:
        photo = analyser.read(sample.path)
        weakest = min(analyser.confidence, WEAKEST_EXAMINED if analyser.examiner else WEAKEST)
        found = analyser.with_box_scores(photo, weakest)
        ranked, _ = arrays((finding, rank(finding, box_score)) for finding, box_score in found)
        if analyser.tile or analyser.card.unit == "lesion":
            shipped = analyser(photo)  # with tiles, these are not simply the strongest of the ranked
        elif analyser.examiner:
            shipped = [finding for finding, box_score in found if box_score >= analyser.confidence]
        else:
            return at_confidence(ranked, analyser.confidence)
        return Prediction(ranked, *arrays((finding, finding.confidence) for finding in shipped))

    return collected(predict_one, samples, analyser.streams, progress)


def _detections(rows: Sequence[tuple[float, ...]]) -> Detections:
    table = np.array(rows, float).reshape(-1, 6)
    return Detections(table[:, :4], table[:, 4], table[:, 5].astype(int))


def read_predictions(path: Path, reading: Reading, scored: Sequence[Sample]) -> dict[str, Detections]:
    """Each photo's boxes by its name. Where the splits' own files reuse an image id, it means the scored photo."""
    content = load_json(path)
    try:
        rows = content.get("annotations") if isinstance(content, dict) else content
        rows = msgspec.convert(rows, list[ResultRow], strict=False)
    except msgspec.ValidationError as error:
        raise PomoscopeError(
            f"{path}: not COCO results ({error}). Give a list of image_id, category_id, bbox and score."
        ) from error
    everything = list(reading.samples.values())
    photos = _photo_keys(reading, everything) | _photo_keys(reading, scored)
    by_name = {name_key(name): index for index, name in enumerate(reading.names)}
    # YOLO and VOC have no class ids: they count from 1 as in COCO, unless the file has a class 0.
    first = 0 if any(plain_id(row.category_id) == 0 for row in rows if row.category_id is not None) else 1
    counted: dict[Id, int] = {index + first: index for index in range(len(reading.names))}
    found = defaultdict(list)
    for number, row in enumerate(rows, 1):
        where = f"{path}, entry {number}"
        image = None if row.image_id is None else plain_id(row.image_id)
        owners = photos.get(row.file_name) or photos.get(image)
        if not owners or len(owners) > 1:
            cause = "fits several photos" if owners else "is not in the dataset"
            raise PomoscopeError(
                f"{where}: image {row.file_name or image} {cause}. Use the dataset's own ids or names."
            )
        if row.category_id is None and not row.category_name:
            raise PomoscopeError(f"{where}: has no class. Give it a category_id.")
        ids = reading.category_ids.get(owners[0].name, counted)
        category = (
            by_name.get(name_key(row.category_name)) if row.category_name else ids.get(plain_id(row.category_id or 0))
        )
        if category is None:
            known = ", ".join(f"{key} {reading.names[index]}" for key, index in ids.items())
            raise PomoscopeError(f"{where}: class {row.category_name or row.category_id} is unknown. Use: {known}.")
        x, y, width, height = row.bbox
        if not np.isfinite([*row.bbox, row.score]).all() or min(width, height) < 0 or not 0 <= row.score <= 1:
            raise PomoscopeError(f"{where}: not a box and a score. Give x, y, width, height, and a score from 0 to 1.")
        found[owners[0].name].append((x, y, x + width, y + height, row.score, category))
    return {sample.name: _detections(found[sample.name]) for sample in everything}


def _image_id(reading: Reading, sample: Sample) -> Id:
    """Without COCO's ids, a photo goes by its stem, as Ultralytics writes it."""
    return reading.image_ids.get(sample.name, plain_id(PurePosixPath(sample.name).stem))


def _photo_keys(reading: Reading, samples: Sequence[Sample]) -> dict[Id | None, list[Sample]]:
    keys: dict[Id | None, list[Sample]] = defaultdict(list)
    for sample in samples:
        for key in {_image_id(reading, sample), sample.path.name}:
            keys[key].append(sample)
    return {**keys, **{sample.name: [sample] for sample in samples}}


def write_predictions(
    path: Path,
    reading: Reading,
    samples: Sequence[Sample],
    predictions: Sequence[Prediction],
    categories: Sequence[Category],
) -> None:
    """As COCO results, for other evaluators. Classes that the dataset lacks are left out, as COCO would leave them."""
    rows = []
    counted = {index + 1: index for index in range(len(reading.names))}
    for sample, prediction in zip(samples, predictions, strict=True):
        ids = {reading.names[index]: key for key, index in reading.category_ids.get(sample.name, counted).items()}
        found, image = prediction.ranked, _image_id(reading, sample)
        for (x0, y0, x1, y1), score, index in zip(found.boxes.tolist(), found.scores, found.categories, strict=True):
            if (name := categories[index].name) in ids:
                bbox = (x0, y0, round(x1 - x0, 3), round(y1 - y0, 3))
                row = ResultRow(image_id=image, category_id=ids[name], bbox=bbox, score=float(score))
                row.file_name, row.category_name = sample.name, name
                rows.append(row)
    with replacing(path) as scratch:
        scratch.write_bytes(msgspec.json.encode(rows))
