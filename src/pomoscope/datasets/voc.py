"""Pascal VOC, as LabelImg and CVAT write it: an XML file for each photo."""

from collections import defaultdict
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree
from xml.parsers import expat

from pomoscope.datasets.dataset import Dataset, Label, Sample, Split
from pomoscope.datasets.faults import Place
from pomoscope.datasets.folder import SPLIT_NAMES, read_lines
from pomoscope.datasets.reading import Reading
from pomoscope.errors import PomoscopeError
from pomoscope.storage.decimals import parse_decimal
from pomoscope.storage.texts import read_text

CORNERS = ("xmin", "ymin", "xmax", "ymax")
KIND_FOLDERS = {"annotations", "jpegimages", "images", "labels", "xml", "xmls"}
MASK_FOLDERS = {"SegmentationClass", "SegmentationObject"}
LINE = " line"  # no XML attribute can have this name


def read_voc(reading: Reading) -> None:
    folder = reading.folder
    documents = {}
    for path in folder.ending(".xml"):
        with reading.trying(path):
            documents[path] = _parse(path)
    closed = bool(reading.names)
    if not closed:
        found = {_text(item, "name") for document in documents.values() for item in document.findall("object")}
        for name in sorted(found - {""}):
            reading.category(name)
    splits = _image_sets(reading)
    by_key = defaultdict(list)
    photos = [path for path in folder.photos if not MASK_FOLDERS & set(folder.name(path).split("/"))]
    for file in photos:
        by_key[_key(reading, file)].append(file)
    for path, document in documents.items():
        if document.tag != "annotation":
            cause = f"not Pascal VOC (it starts with <{document.tag}>)"
            reading.report("unreadable", Place(path), cause, "Export as Pascal VOC, or remove the file")
        elif photo := _photo_of(reading, path, _text(document, "filename"), by_key[_key(reading, path)]):
            with reading.trying(path):
                _read_document(reading, document, path, photo, closed)
    stems = {path.stem.casefold() for path in folder.ending(".xml")}
    for photo in photos:
        if photo in reading.samples or (photo.stem.casefold() in stems and reading.faults):
            continue
        reading.report_unlabelled(photo, ".xml")
        reading.add_photo(photo, Place(photo))
    for sample in reading.samples.values():
        listed = splits.get(_key(reading, sample.path)) or splits.get(sample.path.stem.casefold())
        sample.split = listed or folder.split_of(sample.path)


def _parse(path: Path) -> ElementTree.Element:
    """Elements that know their line. Entities are refused, so none is ever expanded."""
    builder = ElementTree.TreeBuilder()
    parser = expat.ParserCreate()

    def refuse(*_: object) -> None:
        raise PomoscopeError(f"{path}: declares XML entities, which are not read. Remove its DOCTYPE.")

    parser.EntityDeclHandler = refuse
    parser.StartElementHandler = lambda tag, _: builder.start(tag, {LINE: str(parser.CurrentLineNumber)})
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(read_text(path).lstrip(), True)
    except expat.ExpatError as error:
        raise PomoscopeError(f"{path}: broken XML ({error}). Save it again from the labelling tool.") from error
    return builder.close()


def _text(element: ElementTree.Element, tag: str) -> str:
    return (element.findtext(tag) or "").strip()


def _number(element: ElementTree.Element, tag: str) -> float:
    try:
        return parse_decimal(_text(element, tag))
    except ValueError:
        return float("nan")


def _key(reading: Reading, path: Path) -> str:
    """Equal for Annotations/a/1.xml and JPEGImages/a/1.jpg."""
    parts = reading.folder.name(path.with_suffix("")).casefold().split("/")
    return "/".join(part for part in parts if part not in KIND_FOLDERS)


def _photo_of(reading: Reading, path: Path, filename: str, namesakes: list[Path]) -> Path | None:
    """By the XML file's own name, as LabelImg does: <filename> goes stale when photos are renamed."""
    by_stem = reading.folder.photos_by_stem
    named = PurePosixPath(filename.replace("\\", "/"))
    photos = namesakes or by_stem.get(path.stem.casefold()) or by_stem.get(named.stem.casefold(), [])
    if not photos:
        reading.report_orphan(Place(path))
    elif len(photos) > 1:
        reading.report_clash(Place(path), photos)
    return photos[0] if len(photos) == 1 else None


def _read_document(reading: Reading, document: ElementTree.Element, path: Path, photo: Path, closed: bool) -> None:
    width, height = _number(document, "size/width"), _number(document, "size/height")
    # LabelImg writes a size of 0 for photos that it misreads.
    size = (round(width), round(height)) if 1 <= width < 1e9 and 1 <= height < 1e9 else None
    if (sample := reading.add_photo(photo, Place(path), size)) is None:
        return
    for item in document.findall("object"):
        place, name = Place(path, int(item.attrib[LINE])), _text(item, "name")
        x0, y0, x1, y1 = (_number(item, f"bndbox/{corner}") for corner in CORNERS)
        if not name or (closed and not reading.knows(name)):
            reading.report("class_range", place, f"class {name!r} is unknown", "Correct the label or add the class")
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
