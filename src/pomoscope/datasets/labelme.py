"""LabelMe JSON, which X-AnyLabeling writes too: a file for each photo."""

import base64
import io
import math
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct
from PIL.PngImagePlugin import PngImageFile

from pomoscope.datasets.coco import MAX_BYTES, load_json
from pomoscope.datasets.dataset import Sample
from pomoscope.datasets.faults import Place
from pomoscope.datasets.pairing import Namesakes, stated_size
from pomoscope.datasets.reading import Reading
from pomoscope.datasets.shapes import Region, Shape, add_shapes, ellipse, patch, polygon, rectangle
from pomoscope.errors import PomoscopeError
from pomoscope.storage.texts import read_bytes

POLYGONS = ("polygon", "rotation", "oriented_rectangle", "quadrilateral")


class Drawn(Struct):
    label: str | int
    points: list[tuple[float, float]]
    shape_type: str | None = None
    group_id: int | str | None = None
    mask: str | None = None
    difficult: bool | None = None
    flags: dict[str, Any] | None = None
    attributes: dict[str, Any] | None = None


class Document(Struct, rename="camel"):
    shapes: list[Drawn]
    image_path: str | None = None
    image_width: float | None = None
    image_height: float | None = None
    flags: dict[str, Any] | None = None


def is_labelme(path: Path) -> bool:
    return b'"shapes"' in read_bytes(path, MAX_BYTES).replace(b"\0", b"")


def read_labelme(reading: Reading) -> None:
    folder, namesakes, shapes = reading.folder, Namesakes(reading), list[Shape]()
    for path in folder.ending(".json"):
        with reading.trying(path):
            if path.stem.casefold() in folder.photos_by_stem or is_labelme(path):
                reading.opened.add(path)
                shapes += _read_file(reading, namesakes, path)
    add_shapes(reading, shapes)
    namesakes.add_unlabelled(".json")
    for sample in reading.samples.values():
        sample.split = folder.split_of(sample.path)


def _read_file(reading: Reading, namesakes: Namesakes, path: Path) -> list[Shape]:
    try:
        document = msgspec.convert(load_json(path), Document, strict=False)
    except msgspec.ValidationError as error:
        raise PomoscopeError(f"{path}: not a LabelMe file ({error}). Save it again from the editor.") from error
    photo = namesakes.photo_of(path, document.image_path or "")
    sample = photo and reading.add_photo(photo, Place(path), stated_size(document.image_width, document.image_height))
    if not sample:
        return []
    if any((document.flags or {}).values()):
        reading.pass_over("flags of whole photos", Place(path))
    shapes = []
    for number, drawn in enumerate(document.shapes, 1):
        place = Place(path, item=f"shape {number}")
        if drawn.attributes or any((drawn.flags or {}).values()):
            reading.pass_over("flags and attributes of shapes", place)
        try:
            box, outline = _region(drawn, sample)
        except ValueError as error:
            reading.report_bad_shape(place, str(error))
        else:
            shapes.append(Shape(sample, place, str(drawn.label), box, outline, drawn.group_id, bool(drawn.difficult)))
    return shapes


def _region(drawn: Drawn, sample: Sample) -> Region:
    kind, points = (drawn.shape_type or "polygon").strip().lower(), drawn.points
    if kind in POLYGONS:
        return polygon(points)
    if kind == "rectangle":
        return rectangle(points)
    if kind == "circle" and len(points) == 2:
        radius = math.dist(*points)
        return ellipse(*points[0], radius, radius)
    if kind == "mask":
        (left, top, _, _), _ = rectangle(points)
        return patch(_mask(drawn.mask or "", sample), int(left), int(top))
    raise ValueError(f"a {kind[:30]} of {len(points)} point(s) surrounds nothing")


def _mask(text: str, sample: Sample) -> np.ndarray:
    try:
        # Not Image.open, which Ultralytics replaces with a function that fails in other ways.
        with PngImageFile(io.BytesIO(base64.b64decode(text))) as picture:
            if picture.width > sample.width + 1 or picture.height > sample.height + 1:
                raise ValueError("its mask is larger than the photo")
            return np.asarray(picture.convert("L"))
    except (OSError, SyntaxError) as error:
        raise ValueError("its mask is damaged") from error
