"""YOLO: a text file for each photo, each line a class number and a box or polygon in shares of the photo."""

import re
from collections import defaultdict
from pathlib import Path, PurePosixPath

from pomoscope.datasets.categories import name_key, plain_name
from pomoscope.datasets.dataset import Dataset, Label, Sample, Split
from pomoscope.datasets.faults import Place
from pomoscope.datasets.folder import SPLIT_NAMES, Folder, read_lines
from pomoscope.datasets.reading import Reading
from pomoscope.errors import PomoscopeError
from pomoscope.storage.decimals import parse_decimal

CLASS_LISTS = ("classes.txt", "obj.names", "classes.names", "predefined_classes.txt")
NOT_LABELS = re.compile(
    r"(classes|predefined_classes|labelmap|readme.*|licen[cs]e|notes|train|trainval|val|valid|test)"
)


def read_yolo(reading: Reading) -> None:
    folder = reading.folder
    names = _class_names(reading)
    files = {_key(path): path for path in folder.ending(".txt")}
    photos = _listed_photos(reading)
    owners: dict[str, list[Path]] = defaultdict(list)
    for photo, split in photos:
        if (sample := reading.add_photo(photo, Place(photo))) is None:
            continue
        sample.split = split
        key = next((key for key in _label_keys(folder, photo) if key in files), None)
        if key is None:
            reading.report_unlabelled(photo, ".txt")
            continue
        owners[key].append(photo)
        reading.opened.add(files[key])
        with reading.trying(files[key]):
            for number, line in read_lines(files[key]):
                if not line.startswith("#") and line.strip(",;"):
                    _read_line(reading, sample, names, line, Place(files[key], number))
    for key, sharing in owners.items():
        if len(sharing) > 1:
            reading.report_clash(Place(files[key]), sharing)
    # Labels of a photo that the YAML leaves out are not orphans, but unread.
    claimed = {key for photo in folder.photos for key in _label_keys(folder, photo)}
    label_folders = {files[key].parent for key in owners}
    for key, path in files.items():
        among_labels = path.parent in label_folders or "labels" in folder.name(path.parent).lower().split("/")
        if key not in claimed and among_labels and not NOT_LABELS.fullmatch(path.stem.lower()):
            reading.opened.add(path)
            reading.report_orphan(Place(path))


def _key(path: Path) -> str:
    return str(path.with_suffix("")).casefold()


def _label_keys(folder: Folder, photo: Path) -> list[str]:
    """Under `labels` instead of `images`, or beside the photo as LabelImg saves it."""
    parts = photo.relative_to(folder.root).parts
    swapped = [
        folder.root.joinpath(*parts[:index], "labels", *parts[index + 1 :])
        for index in reversed(range(len(parts) - 1))
        if parts[index].lower() in ("images", "jpegimages")
    ]
    return [_key(path) for path in (*swapped, photo)]


def _class_names(reading: Reading) -> list[str]:
    """The name of each class number. Every list of classes in the dataset must agree."""
    names, origin = reading.description.class_names, "the YAML"
    for path in (path for path in reading.folder.files if path.name.lower() in CLASS_LISTS):
        lines = read_lines(path)
        if not names:
            names, origin = [name for _, name in lines], reading.folder.name(path)
        for index, ((number, name), expected) in enumerate(zip(lines, names, strict=False)):
            if name_key(name) != name_key(expected):
                cause = f"class {index} is {name} here, but {expected} in {origin}"
                remedy = "Find which order the labels were drawn with, and make the lists and labels agree"
                reading.report("class_order", Place(path, number), cause, remedy)
                break
    if not names:
        raise PomoscopeError(f"{reading.folder.root}: no class names. Add a data.yaml with `names`, or a classes.txt.")
    for name in names:
        reading.category(name)
    return names


def _listed_photos(reading: Reading) -> list[tuple[Path, Split | None]]:
    folder, description = reading.folder, reading.description
    entries = {key: getattr(description, key) for key in ("train", "val", "test", "unsplit")}
    entries = {key: [value] if isinstance(value, str) else value for key, value in entries.items() if value}
    if not entries:
        return [(photo, folder.split_of(photo)) for photo in folder.photos]
    photos: list[tuple[Path, Split | None]] = []
    for key, written in ((key, written) for key, values in entries.items() for written in values):
        # Labelling tools export everything as `train`; that is a dataset not yet split.
        split = None if list(entries) == ["train"] else SPLIT_NAMES.get(key)
        place = _resolve(folder, description.path, written)
        if place is None:
            cause = f"`{key}: {written}` is not found inside this folder"
            remedy = "Correct the path. The YAML must lie in a folder that holds the photos, or links to them"
            # Exports often name a test split that they do not have.
            reading.report("missing_split", Place(folder.root), cause, remedy, warning=key == "test")
        elif place.is_dir():
            depth = len(place.parts)
            photos += [(photo, split) for photo in folder.photos if photo.parts[:depth] == place.parts]
        else:
            photos += [(photo, split) for photo in _read_list(reading, place)]
    return photos


def _resolve(folder: Folder, base: str, written: str) -> Path | None:
    """Against the YAML, never the working folder. A `path` from another machine gives way to the YAML's folder."""
    written = written.replace("\\", "/")
    start = folder.inside(folder.root, base)
    start = start if start and start.is_dir() else folder.root
    if (place := folder.inside(start, written)) and place.exists():
        return place
    # Roboflow writes ../train/images for train/images.
    place = folder.inside(start, written.removeprefix("../"))
    if place is None or not place.exists():
        return None
    if (start / written).exists():
        raise PomoscopeError(
            f"{folder.root}: `{written}` could mean {place} or the folder of that name one level up. "
            f"Write `{written.removeprefix('../')}` in the YAML."
        )
    return place


def _read_list(reading: Reading, path: Path) -> list[Path]:
    photos = []
    for number, line in read_lines(path):
        # CVAT and Darknet lists start with a `data/` that is not in the export.
        options = [(path.parent, line), (reading.folder.root, line), (path.parent, line.removeprefix("data/"))]
        photo = next(
            (found for option in options if (found := reading.folder.inside(*option)) and found.is_file()), None
        )
        if photo:
            photos.append(photo)
        else:
            reading.report_orphan(Place(path, number), line[:200])
    return photos


def _read_line(reading: Reading, sample: Sample, names: list[str], line: str, place: Place) -> None:
    # With enough other separators, commas are decimal commas.
    fields = re.findall(r"[^\s;]+", re.sub(r",\s", " ", line))
    fields = fields if len(fields) >= 5 else re.findall(r"[^\s;,]+", line)
    try:
        number, *values = map(parse_decimal, fields)
    except ValueError:
        return reading.report(
            "not_a_number", place, f"{line[:60]!r} is not all numbers", "Write: class x y width height"
        )
    if len(values) == 5:
        cause = "six columns: these look like predictions with a confidence"
        return reading.report("predictions", place, cause, "Check the boxes, then remove the last column")
    if len(values) < 4 or len(values) % 2:
        return reading.report("columns", place, f"{len(fields)} columns", "Write: class x y width height")
    if not number.is_integer() or not 0 <= number < len(names):
        cause = f"class {fields[0]} is unknown; this dataset defines 0 to {len(names) - 1}"
        return reading.report("class_range", place, cause, "Correct the label or add the class")
    if max(values) >= 2:
        remedy = "Divide x and width by the photo's width, y and height by its height"
        return reading.report("pixels", place, "the coordinates look like pixels, not shares from 0 to 1", remedy)
    points = [round(value * (sample.height if index % 2 else sample.width), 4) for index, value in enumerate(values)]
    category = reading.category(names[int(number)])
    if len(points) > 4:
        xs, ys = points[::2], points[1::2]
        # min and max would pass over a NaN; adding the points' sum times zero does not.
        box = (min(xs) + 0 * sum(points), min(ys), max(xs), max(ys))
        return reading.add_label(sample, Label(category=category, box=box, outline=[points]), place)
    x, y, width, height = points
    box = (round(x - width / 2, 3), round(y - height / 2, 3), round(x + width / 2, 3), round(y + height / 2, 3))
    misreading = "; these may be corners, not centre and size" if x < width and y < height else ""
    return reading.add_label(sample, Label(category=category, box=box), place, misreading)


def write_yolo(dataset: Dataset, out: Path) -> dict[str, str]:
    """Write the labels of photos that lie under images/. Returns the YAML's keys."""
    classes = "".join(f"{plain_name(category.name)}\n" for category in dataset.categories)
    folders = {out}
    for sample in dataset.samples:
        path = out.joinpath("labels", *PurePosixPath(sample.name).parts[1:]).with_suffix(".txt")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(_line(sample, label) for label in sample.labels))
        folders.add(path.parent)
    for folder in folders:  # LabelImg looks for it beside the labels
        (folder / "classes.txt").write_text(classes, encoding="utf-8")
    splits = dict.fromkeys(sample.split for sample in dataset.samples)
    if list(splits) == [None]:
        return {"train": "images/default"}
    # Without the key, a lone `train` would read as not yet split.
    return {} if list(splits) == ["train"] else {split or "unsplit": f"images/{split or 'default'}" for split in splits}


def _line(sample: Sample, label: Label) -> str:
    x0, y0, x1, y1 = label.box
    width, height = sample.width, sample.height
    shares = ((x0 + x1) / 2 / width, (y0 + y1) / 2 / height, (x1 - x0) / width, (y1 - y0) / height)
    return f"{label.category} {' '.join(f'{share:.9f}' for share in shares)}\n"
