"""COCO JSON, with our further fields for splits, groups, meanings and lesions."""

import json
import re
from pathlib import Path
from typing import Any, TypeVar, get_args

import msgspec
from msgspec import Struct

from pomoscope.datasets.categories import name_key
from pomoscope.datasets.dataset import Dataset, Label, Origin, Sample, Split
from pomoscope.datasets.description import Meaning
from pomoscope.datasets.faults import Place
from pomoscope.datasets.folder import SPLIT_NAMES
from pomoscope.datasets.lesions import LESION, NOT_OUTLINED, attach_lesions
from pomoscope.datasets.outlines import RunLengths, Segmentation, as_rings, as_segmentation
from pomoscope.datasets.pairing import listed_photo, stated_size
from pomoscope.datasets.reading import Reading
from pomoscope.errors import PomoscopeError
from pomoscope.records import Rings, Scale, Unit
from pomoscope.storage.texts import read_bytes, read_text

MAX_BYTES = 1 << 30
OUR_INFO = {"format_version": 1}
Id = int | str
AnyId = TypeVar("AnyId", bound=Id | None)


class Image(Struct, omit_defaults=True):
    id: Id
    file_name: str = ""
    width: int | None = None
    height: int | None = None
    split: str | None = None
    group: Id | None = None
    source: Id | None = None
    complete: bool = True


class CocoCategory(Struct, omit_defaults=True):
    id: Id
    name: str
    supercategory: str | None = None
    organ: str | list[str] | None = None
    disease: str | None = None
    grade: str | None = None


class Annotation(Struct, omit_defaults=True, kw_only=True):
    id: Id | None = None
    image_id: Id
    category_id: Id
    bbox: list[float] | None = None
    area: float | None = None
    iscrowd: bool | int | None = None
    segmentation: Segmentation = None
    lesions: Segmentation = None
    second_category_id: Id | None = None
    area_pct: float | None = None
    difficult: bool = False
    # Other tools use these names too, for values of any kind.
    grade: Any = None
    first_grade: Any = None
    second_grade: Any = None
    origin: Any = None
    attributes: Any = None


class Document(Struct, omit_defaults=True, kw_only=True):
    info: Any = None
    unit: Unit | None = None
    scale: Scale | None = None
    categories: list[CocoCategory]
    images: list[Image]
    annotations: list[Annotation]


def load_json(path: Path) -> Any:
    try:
        # pandas writes NaN for what is not known.
        return json.loads(
            read_text(path, MAX_BYTES), parse_constant=lambda word: None if word == "NaN" else float(word)
        )
    except (ValueError, RecursionError) as error:
        raise PomoscopeError(f"{path}: broken JSON ({error}). Export it again, as UTF-8.") from error


def is_coco(path: Path) -> bool:
    """A cheap look that passes over the other JSON files in a folder."""
    content = read_bytes(path, MAX_BYTES).replace(b"\0", b"")
    return all(key in content for key in (b'"images"', b'"annotations"', b'"categories"'))


def plain_id(value: AnyId) -> AnyId | int:
    """7 and "7" are one id."""
    return int(value) if isinstance(value, str) and re.fullmatch(r"[0-9]{1,18}", value) else value


def read_coco(reading: Reading, files: list[Path], *, splits_from_names: bool) -> None:
    for path in files:
        reading.opened.add(path)
        try:
            document = msgspec.convert(load_json(path), Document, strict=False)
        except msgspec.ValidationError as error:
            raise PomoscopeError(f"{path}: not a COCO dataset ({error}). Correct it or export it again.") from error
        reading.unit = document.unit or reading.unit
        reading.scale = document.scale or reading.scale
        split = _split_of(reading, path) if splits_from_names else None
        lesion_ids = _lesion_ids(reading, document)
        categories = _read_categories(reading, document, path, lesion_ids)
        samples = _read_images(reading, document, path, split)
        for sample in filter(None, samples.values()):
            reading.category_ids[sample.name] = categories
        _read_annotations(reading, document, path, samples, categories, lesion_ids)


def _split_of(reading: Reading, path: Path) -> Split | None:
    words = re.findall("[a-z]+", path.stem.lower())
    return next((SPLIT_NAMES[word] for word in words if word in SPLIT_NAMES), reading.folder.split_of(path))


def _lesion_ids(reading: Reading, document: Document) -> set[Id]:
    ids = {plain_id(category.id) for category in document.categories if name_key(category.name) == LESION}
    if reading.unit != "organ" or len(ids) == len(document.categories):
        return set()
    drawn = [bool(item.segmentation) for item in document.annotations if plain_id(item.category_id) in ids]
    return ids if any(drawn) or not drawn else set()


def _read_categories(reading: Reading, document: Document, path: Path, lesion_ids: set[Id]) -> dict[Id, int]:
    used = {plain_id(item.category_id) for item in document.annotations}
    parents = {item.supercategory for item in document.categories if item.supercategory != item.name}
    indices: dict[Id, int] = {}
    for category in document.categories:
        key = plain_id(category.id)
        # Roboflow adds the project itself as a class.
        if key in lesion_ids or (category.name in parents and key not in used):
            continue
        index = reading.category(category.name)
        if indices.setdefault(key, index) != index:
            reading.report("class_order", Place(path), f"two classes have the id {key}", "Give each its own")
        if category.organ is not None or category.disease or category.grade:
            reading.meanings[name_key(category.name)] = Meaning(category.organ, category.disease, category.grade)
    return indices


def _read_images(reading: Reading, document: Document, path: Path, split: Split | None) -> dict[Id, Sample | None]:
    samples: dict[Id, Sample | None] = {}
    for image in document.images:
        key, place = plain_id(image.id), Place(path, item=f"image {image.id}")
        if key in samples:
            reading.report("listed_twice", place, "two images have this id", "Give each its own")
            continue
        samples[key] = None
        named = (image.split or "").strip().lower()
        if named and named not in SPLIT_NAMES:
            reading.report("bad_split", place, f"the split {image.split!r} is unknown", "Write train, val or test")
        subset = path.stem.rpartition("_")[2]  # instances_val2017.json has its photos in val2017
        photo, size = listed_photo(reading, image.file_name, subset, place), stated_size(image.width, image.height)
        if photo and (sample := reading.add_photo(photo, place, size)):
            sample.split = SPLIT_NAMES.get(named, split)
            sample.group, sample.source = (None if v in (None, "") else str(v) for v in (image.group, image.source))
            sample.complete = image.complete
            samples[key], reading.image_ids[sample.name] = sample, key
    return samples


def _read_annotations(
    reading: Reading,
    document: Document,
    path: Path,
    samples: dict[Id, Sample | None],
    categories: dict[Id, int],
    lesion_ids: set[Id],
) -> None:
    lesions: list[tuple[Sample, Rings, Place]] = []
    ours = document.info == OUR_INFO
    only_masks = not ours and all(item.iscrowd and item.segmentation for item in document.annotations)
    for number, item in enumerate(document.annotations, 1):
        place = Place(path, item=f"annotation {number if item.id is None else item.id}")
        if plain_id(item.image_id) not in samples:
            reading.report_orphan(place, f"image {item.image_id}")
        if (sample := samples.get(plain_id(item.image_id))) is None:
            continue
        try:
            if plain_id(item.category_id) in lesion_ids:
                if not (rings := as_rings(item.segmentation, sample)):
                    raise ValueError(NOT_OUTLINED)
                lesions.append((sample, rings, place))
                continue
            label = _label(item, sample, categories)
        except KeyError as error:
            reading.report_unknown_class(place, error.args[0])
        except ValueError as error:
            reading.report_bad_shape(place, str(error))
        else:
            if item.iscrowd and not only_masks and not _is_cvats_mask(item):
                sample.crowds.append(label)
                if not ours:
                    remedy = "They are not scored, and train as background. If each is one object, set `iscrowd` to 0"
                    reading.pass_over("crowd regions", place, remedy)
            else:
                reading.add_label(sample, label, place, "; a COCO box is x, y, width, height, not corners")
    if lesions:
        attach_lesions(reading, lesions, [sample for sample in samples.values() if sample])


def _is_cvats_mask(item: Annotation) -> bool:
    """CVAT sets `iscrowd` on every mask, since COCO's own data uses run lengths for nothing else."""
    return isinstance(item.segmentation, RunLengths) and isinstance(item.attributes, dict)


def _label(item: Annotation, sample: Sample, categories: dict[Id, int]) -> Label:
    outline = as_rings(item.segmentation, sample) or None
    if item.bbox and len(item.bbox) == 4:
        x, y, width, height = item.bbox
        if 0 < x + width <= 1.01 and 0 < y + height <= 1.01 and width < 1:
            raise ValueError("the box looks like shares from 0 to 1, not pixels")
        box = (x, y, round(x + width, 9), round(y + height, 9))
    elif outline and not item.bbox:
        xs, ys = ([value for ring in outline for value in ring[axis::2]] for axis in (0, 1))
        box = (min(xs), min(ys), max(xs), max(ys))
    else:
        raise ValueError("`bbox` is not four numbers")
    if item.area_pct is not None and not 0 <= item.area_pct <= 100:
        raise ValueError("`area_pct` is not from 0 to 100")
    second = item.second_category_id
    return Label(
        category=categories[plain_id(item.category_id)],
        box=box,
        second_category=None if second is None else categories[plain_id(second)],
        outline=outline,
        lesions=as_rings(item.lesions, sample),
        area_pct=item.area_pct,
        difficult=item.difficult,
        grade=_grade(item.grade),
        first_grade=_grade(item.first_grade),
        second_grade=_grade(item.second_grade),
        origin=item.origin if item.origin in get_args(Origin) else None,
        area=item.area if item.area and item.area != _box_area(box) else None,
    )


def _grade(value: Any) -> str | None:
    return str(value) if isinstance(value, str | int | float) else None


def _box_area(box: tuple[float, float, float, float]) -> float:
    return round((box[2] - box[0]) * (box[3] - box[1]), 6)


def write_coco(dataset: Dataset, out: Path) -> dict[str, str]:
    """CVAT's layout: annotations/instances_SPLIT.json for the photos in images/SPLIT."""
    categories = [
        CocoCategory(index, category.name, organ=category.organ or [], disease=category.disease, grade=category.grade)
        for index, category in enumerate(dataset.categories, 1)
    ]
    documents: dict[str, Document] = {}
    count = 0
    for number, sample in enumerate(dataset.samples, 1):
        _, subset, name = sample.name.split("/", 2)
        if subset not in documents:
            documents[subset] = Document(
                info=OUR_INFO, unit=dataset.unit, scale=dataset.scale, categories=categories, images=[], annotations=[]
            )
        documents[subset].images.append(
            Image(number, name, sample.width, sample.height, sample.split, sample.group, sample.source, sample.complete)
        )
        for crowd, labels in enumerate((sample.labels, sample.crowds)):
            for label in labels:
                count += 1
                documents[subset].annotations.append(_annotation(sample, label, count, number, crowd))
    (out / "annotations").mkdir()
    for subset, document in documents.items():
        (out / "annotations" / f"instances_{subset}.json").write_bytes(msgspec.json.encode(document))
    return {}


def _annotation(sample: Sample, label: Label, number: int, image: int, crowd: int) -> Annotation:
    x0, y0, x1, y1 = label.box
    return Annotation(
        id=number,
        image_id=image,
        category_id=label.category + 1,
        bbox=[x0, y0, round(x1 - x0, 9), round(y1 - y0, 9)],
        area=label.area or _box_area(label.box),
        iscrowd=crowd,
        segmentation=as_segmentation(label.outline or [], sample),
        lesions=label.lesions,
        second_category_id=None if label.second_category is None else label.second_category + 1,
        area_pct=label.area_pct,
        difficult=label.difficult,
        grade=label.grade,
        first_grade=label.first_grade,
        second_grade=label.second_grade,
        origin=label.origin,
    )
