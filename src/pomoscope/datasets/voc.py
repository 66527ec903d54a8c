"""Pascal VOC, as LabelImg and CVAT write it: an XML file for each photo."""

from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

from pomoscope.datasets.dataset import Dataset, Label, Sample, Split
from pomoscope.datasets.faults import Place
from pomoscope.datasets.folder import SPLIT_NAMES, read_lines
from pomoscope.datasets.pairing import Namesakes, stated_size
from pomoscope.datasets.reading import Reading
from pomoscope.datasets.xml_files import line_of, number_or_nan, parse_xml

CORNERS = ("xmin", "ymin", "xmax", "ymax")


def read_voc(reading: Reading) -> None:
    folder = reading.folder
    documents = {}
    for path in folder.ending(".xml"):
        reading.opened.add(path)
        with reading.trying(path):
            documents[path] = parse_xml(path)
    closed = bool(reading.names)
    if not closed:
        found = {_text(item, "name") for document in documents.values() for item in document.findall("object")}
        for name in sorted(found - {""}):
            reading.category(name)
    splits, namesakes = _image_sets(reading), Namesakes(reading)
    for path, document in documents.items():
        if document.tag != "annotation":
            cause = f"not Pascal VOC (it starts with <{document.tag}>)"
            reading.report("unreadable", Place(path), cause, "Export as Pascal VOC, or remove the file")
        elif photo := namesakes.photo_of(path, _text(document, "filename")):
            with reading.trying(path):
                _read_document(reading, document, path, photo, closed)
    namesakes.add_unlabelled(".xml")
    for sample in reading.samples.values():
        listed = splits.get(namesakes.key(sample.path)) or splits.get(sample.path.stem.casefold())
        sample.split = listed or folder.split_of(sample.path)


def _text(element: ElementTree.Element, tag: str) -> str:
    return (element.findtext(tag) or "").strip()


def _number(element: ElementTree.Element, tag: str) -> float:
    return number_or_nan(element.findtext(tag))


def _read_document(reading: Reading, document: ElementTree.Element, path: Path, photo: Path, closed: bool) -> None:
    size = stated_size(_number(document, "size/width"), _number(document, "size/height"))
    if (sample := reading.add_photo(photo, Place(path), size)) is None:
        return
    for item in document.findall("object"):
        place, name = Place(path, line_of(item)), _text(item, "name")
        x0, y0, x1, y1 = (_number(item, f"bndbox/{corner}") for corner in CORNERS)
        if not name or (closed and not reading.knows(name)):
            reading.report_unknown_class(place, name)
        elif 0 < x1 <= 1 and 0 < y1 <= 1:
            reading.report("shares", place, "the coordinates look like shares from 0 to 1", "Give them in pixels")
        else:
            difficult = _text(item, "difficult").lower() in ("1", "true")
            label = Label(category=reading.category(name), box=(x0, y0, x1, y1), difficult=difficult)
            reading.add_label(sample, label, place)


def _image_sets(reading: Reading) -> dict[str, Split]:
    splits: dict[str, Split] = {}
    lists = [path for path in reading.folder.ending(".txt") if path.parent.name.lower() in ("main", "imagesets")]
    for path in lists:
        if split := SPLIT_NAMES.get(path.stem.lower()):
            for number, line in read_lines(path):
                if (earlier := splits.setdefault(line.replace("\\", "/").casefold(), split)) != split:
                    reading.report("listed_twice", Place(path, number), f"{line} is in {earlier} too", "Keep it in one")
    return splits


def write_voc(dataset: Dataset, out: Path) -> dict[str, str]:
    lists: dict[str, list[str]] = {}
    for sample in dataset.samples:
        stem = PurePosixPath(sample.name).relative_to("JPEGImages").with_suffix("")
        lists.setdefault(sample.split or "default", []).append(f"{stem}\n")
        path = out / "Annotations" / f"{stem}.xml"
        path.parent.mkdir(parents=True, exist_ok=True)
        _document(dataset, sample).write(path, encoding="utf-8")
    (out / "ImageSets" / "Main").mkdir(parents=True)
    for split, stems in lists.items():
        (out / "ImageSets" / "Main" / f"{split}.txt").write_text("".join(stems), encoding="utf-8")
    labelmap = "".join(f"{category.name}:::\n" for category in dataset.categories)
    (out / "labelmap.txt").write_text(labelmap, encoding="utf-8")  # CVAT's list of classes
    return {}


def _document(dataset: Dataset, sample: Sample) -> ElementTree.ElementTree:
    def add(parent: ElementTree.Element, **fields: object) -> ElementTree.Element:
        for tag, value in fields.items():
            ElementTree.SubElement(parent, tag).text = str(value)
        return parent

    root = add(ElementTree.Element("annotation"), folder="JPEGImages", filename=PurePosixPath(sample.name).name)
    add(ElementTree.SubElement(root, "size"), width=sample.width, height=sample.height, depth=3)
    for label in sample.labels:
        name = dataset.categories[label.category].name
        item = add(ElementTree.SubElement(root, "object"), name=name, truncated=0, difficult=int(label.difficult))
        corners = {tag: f"{value:.10g}" for tag, value in zip(CORNERS, label.box, strict=True)}
        add(ElementTree.SubElement(item, "bndbox"), **corners)
    ElementTree.indent(root)
    return ElementTree.ElementTree(root)
