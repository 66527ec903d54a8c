"""CVAT's own XML, "CVAT for images 1.1": one file for all the photos."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from pomoscope.datasets.dataset import Sample
from pomoscope.datasets.faults import Place
from pomoscope.datasets.folder import named_split
from pomoscope.datasets.pairing import listed_photo, stated_size
from pomoscope.datasets.reading import Reading
from pomoscope.datasets.shapes import Region, Shape, add_shapes, ellipse, patch, polygon, rectangle, turned
from pomoscope.datasets.xml_files import line_of, number_or_nan, parse_xml
from pomoscope.errors import PomoscopeError
from pomoscope.media.photos import MAX_PIXELS

HEAD_BYTES = 4096


def is_cvat(path: Path) -> bool:
    """Pascal VOC starts with <annotation>, in the singular."""
    with path.open("rb") as file:
        return bool(re.search(rb"<annotations[\s>]", file.read(HEAD_BYTES).replace(b"\0", b"")))


def read_cvat(reading: Reading, files: list[Path]) -> None:
    shapes, listed = list[Shape](), list[str]()
    for path in files:
        reading.opened.add(path)
        with reading.trying(path):
            document = parse_xml(path)
            if document.tag != "annotations" or document.find("track") is not None:
                raise PomoscopeError(f"{path}: not CVAT's labels of photos. Export as `CVAT for images 1.1`.")
            listed += [name.text or "" for name in document.iterfind("meta//labels/label/name")]
            for image in document.iterfind("image"):
                if sample := _add_photo(reading, path, image, document.findtext("meta/*/subset")):
                    shapes += _read_shapes(reading, path, image, sample)
    add_shapes(reading, shapes, listed)


def _add_photo(reading: Reading, path: Path, image: Element, whole_subset: str | None) -> Sample | None:
    place, subset = Place(path, line_of(image)), (image.get("subset") or whole_subset or "").strip()
    photo = listed_photo(reading, image.get("name", "").strip(), subset, place)
    sample = reading.add_photo(photo, place, stated_size(*_numbers(image, "width", "height"))) if photo else None
    if sample:
        sample.split = named_split(subset) or reading.folder.split_of(sample.path)
    return sample


def _read_shapes(reading: Reading, path: Path, image: Element, sample: Sample) -> list[Shape]:
    shapes = []
    for item in image:
        place = Place(path, line_of(item))
        if item.tag == "tag":
            reading.pass_over("tags of whole photos", place)
            continue
        if item.find("attribute") is not None:
            reading.pass_over("attributes of shapes", place)
        try:
            box, outline = _region(item, sample)
        except ValueError as error:
            reading.report_bad_shape(place, str(error))
        else:
            group = item.get("group_id", "0")
            shapes.append(Shape(sample, place, item.get("label", ""), box, outline, None if group == "0" else group))
    return shapes


def _region(item: Element, sample: Sample) -> Region:
    degrees = number_or_nan(item.get("rotation") or "0")
    if item.tag == "box":
        x0, y0, x1, y1 = _numbers(item, "xtl", "ytl", "xbr", "ybr")
        corners = np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)])
        return turned(corners, degrees) if degrees else rectangle(corners)
    if item.tag == "polygon":
        pairs = [point.split(",") for point in item.get("points", "").split(";")]
        if any(len(pair) != 2 for pair in pairs):
            raise ValueError("its points are not written as x,y;x,y")
        return polygon([list(map(number_or_nan, pair)) for pair in pairs])
    if item.tag == "ellipse":
        x, y, radius_x, radius_y = _numbers(item, "cx", "cy", "rx", "ry")
        return ellipse(x, y, radius_x, radius_y, degrees)
    if item.tag == "mask":
        return _mask(item, sample)
    raise ValueError(f"a shape of the kind {item.tag[:30]} surrounds nothing")


def _mask(item: Element, sample: Sample) -> Region:
    """Runs go row by row through the mask's own box, starting with one of background."""
    left, top, width, height = _numbers(item, "left", "top", "width", "height")
    runs = np.array([number_or_nan(run) for run in item.get("rle", "").split(",")])
    inside = 0 <= left < left + width <= sample.width + 1 and 0 <= top < top + height <= sample.height + 1
    if not (inside and (runs >= 0).all() and runs.sum() == width * height <= MAX_PIXELS):
        raise ValueError("its mask does not fit its box and the photo")
    mask = np.repeat(np.arange(len(runs)) % 2 == 1, runs.astype(int)).reshape(int(height), int(width))
    return patch(mask, int(left), int(top))


def _numbers(item: Element, *names: str) -> list[float]:
    return [number_or_nan(item.get(name)) for name in names]
