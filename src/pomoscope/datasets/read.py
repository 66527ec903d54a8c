"""Reading a dataset in any format. Nothing is ever written into it."""

from pathlib import Path

from pomoscope.datasets.class_folders import has_class_folders, read_class_folders
from pomoscope.datasets.coco import is_coco, read_coco
from pomoscope.datasets.cvat import is_cvat, read_cvat
from pomoscope.datasets.dataset import Dataset, ReadFormat
from pomoscope.datasets.description import DESCRIPTION_FILE, Description, read_description
from pomoscope.datasets.details import read_details
from pomoscope.datasets.doubts import log_doubts, report_near_names, report_unread_files
from pomoscope.datasets.faults import Place, raise_on_faults
from pomoscope.datasets.folder import Folder, absolute
from pomoscope.datasets.labelme import is_labelme, read_labelme
from pomoscope.datasets.photo_list import PHOTO_LIST, apply_photo_list
from pomoscope.datasets.reading import Reading
from pomoscope.datasets.voc import read_voc
from pomoscope.datasets.yolo import NOT_LABELS, read_yolo
from pomoscope.errors import PomoscopeError
from pomoscope.storage.texts import read_text

YAML = (".yaml", ".yml")
WHAT_TO_GIVE = "Give its folder, its YAML, its COCO JSON file or its CVAT XML file."


def read_dataset(path: str | Path, *, encoding: str | None = None) -> Dataset:
    """Read a dataset from its folder, its YAML, or its COCO or CVAT file. A fault raises."""
    reading = inspect_dataset(path, encoding=encoding)
    raise_on_faults(path, reading.faults)
    return reading.dataset()


def inspect_dataset(
    path: str | Path,
    *,
    labels_only: bool = False,
    photo_list: str | Path | None = None,
    encoding: str | None = None,
    one_class: bool = False,
    quiet: bool = False,
) -> Reading:
    """Read as much as can be read, and keep every fault. A folder's own photos.csv is the default `photo_list`.

    `encoding` is that of the photo list. With `one_class`, a folder of bare photos is the class that it is named after.
    Whatever goes unread is logged, unless the caller is `quiet` because it shows all the warnings itself.
    """
    path = absolute(path)
    if not path.exists():
        raise PomoscopeError(f"{path}: no such dataset. {WHAT_TO_GIVE}")
    if path.is_file() and path.suffix.lower() in (".json", ".xml"):
        root = path.parent.parent if path.parent.name.lower() == "annotations" else path.parent
        reading = Reading(Folder(root), Description(), labels_only)
        if path.suffix.lower() == ".xml":
            reading.format = "cvat"
            read_cvat(reading, [path])
        elif not is_coco(path) and is_labelme(path):
            raise PomoscopeError(f"{path}: holds LabelMe's labels of one photo. Give the folder.")
        else:
            read_coco(reading, [path], splits_from_names=False)
    elif path.is_dir() or path.suffix.lower() in YAML:
        reading = _read_folder(path, labels_only, one_class)
        if not photo_list and (reading.folder.root / PHOTO_LIST).is_file():
            photo_list = reading.folder.root / PHOTO_LIST
    else:
        raise PomoscopeError(f"{path}: not a dataset. {WHAT_TO_GIVE}")
    if photo_list:
        apply_photo_list(Path(photo_list), list(reading.samples.values()), encoding)
    if not reading.samples and not any(fault.severity == "fault" for fault in reading.faults):
        reading.report("empty", Place(reading.folder.root), "the dataset has no photos", "Check the paths in it")
    report_near_names(reading)
    if not quiet:
        log_doubts(reading)
    return reading


def _read_folder(path: Path, labels_only: bool, one_class: bool) -> Reading:
    folder = Folder(path if path.is_dir() else path.parent)
    description_file = _find_description(path) if path.is_dir() else path
    description = read_description(description_file) if description_file else Description()
    reading = Reading(folder, description, labels_only)
    format = description.format or ("yolo" if description.train or description.val or description.test else None)
    coco_files = [file for file in folder.ending(".json") if is_coco(file)] if format in (None, "coco") else []
    cvat_files = [file for file in folder.ending(".xml") if is_cvat(file)] if format in (None, "cvat") else []
    reading.format = format = format or _format_of(folder, coco_files, cvat_files, one_class)
    if format == "coco":
        read_coco(reading, coco_files, splits_from_names=True)
    elif format == "cvat":
        read_cvat(reading, cvat_files)
    else:
        if format == "folders":
            read_class_folders(reading, one_class)
        else:
            {"voc": read_voc, "yolo": read_yolo, "labelme": read_labelme}[format](reading)
        read_details(reading)
    report_unread_files(reading)
    return reading


def _find_description(folder: Path) -> Path | None:
    if (folder / DESCRIPTION_FILE).is_file():
        return folder / DESCRIPTION_FILE
    files = [file for file in sorted(folder.iterdir()) if file.suffix.lower() in YAML and not file.name.startswith(".")]
    files = [file for file in files if any(key in read_text(file) for key in ("names", "classes"))]
    if len(files) > 1:
        raise PomoscopeError(f"{folder}: holds both {files[0].name} and {files[1].name}. Give the YAML that you mean.")
    return files[0] if files else None


def _format_of(folder: Folder, coco_files: list[Path], cvat_files: list[Path], one_class: bool) -> ReadFormat:
    stems = folder.photos_by_stem
    texts = [path for path in folder.ending(".txt") if not NOT_LABELS.fullmatch(path.stem.lower())]
    present: dict[ReadFormat, bool] = {
        "coco": bool(coco_files),
        "cvat": bool(cvat_files),
        "labelme": any(path.stem.casefold() in stems and is_labelme(path) for path in folder.ending(".json")),
        "voc": any(path.stem.casefold() in stems and path not in cvat_files for path in folder.ending(".xml")),
        "yolo": any(path.stem.casefold() in stems for path in texts),
    }
    formats = [format for format, found in present.items() if found]
    if not formats and ((one_class and folder.photos) or has_class_folders(folder)):
        return "folders"
    if not formats:
        raise PomoscopeError(
            f"{folder.root}: no photos with YOLO, Pascal VOC, COCO, LabelMe or CVAT labels. Give the folder that "
            "holds both photos and labels, sort the photos into a folder for each class, or use `pomoscope data label`."
        )
    if len(formats) > 1:
        raise PomoscopeError(
            f"{folder.root}: holds both {formats[0]} and {formats[1]} labels. "
            f"Say which to read with a line such as `format: {formats[0]}` in {DESCRIPTION_FILE}."
        )
    return formats[0]
