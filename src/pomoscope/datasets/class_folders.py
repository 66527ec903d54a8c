"""Photos sorted into folders that are named after their classes, such as `rust/` or `train/trunk/valsa_canker/`.

There are no boxes. Each photo has one label over all of it, which speaks for its main organ.
"""

from pathlib import Path

from pomoscope.datasets.categories import ORGANS, describe, name_key
from pomoscope.datasets.dataset import Dataset, Label, Sample
from pomoscope.datasets.description import Meaning
from pomoscope.datasets.faults import Place
from pomoscope.datasets.folder import Folder, named_split
from pomoscope.datasets.reading import Reading
from pomoscope.diseases import DISEASES
from pomoscope.errors import PomoscopeError

_FURTHER = {
    "leaf": ("叶片", "叶"),
    "fruit": ("fruits", "果实"),
    "trunk": ("trunks", "bark", "树干"),
    "branch": ("branches", "枝条"),
    "shoot": ("shoot", "shoots"),
    "flower": ("flower", "flowers", "blossom", "blossoms", "花"),
    "root": ("root", "roots"),
}
ORGAN_FOLDERS = ORGANS | {word: organ for organ, words in _FURTHER.items() for word in words}
LAYOUT = {"images", "jpegimages", "photos", "default"}


def names_organ(name: str) -> bool:
    return any(word in ORGAN_FOLDERS for word in name_key(name).split("_"))


def class_parts(folder: Folder, photo: Path, own_name: bool = False) -> list[str]:
    """The photo's folders, without those of splits and layouts. With `own_name`, the top folder may be a class."""
    root = folder.root
    parts = [part for part in photo.relative_to(root).parent.parts if not named_split(part)]
    parts = [part for part in parts if part.lower() not in LAYOUT]
    if name_key(root.name) in ORGAN_FOLDERS and not (parts and names_organ(parts[0])):
        return [root.name, *parts]
    if own_name and not parts:
        return [root.parent.name, root.name] if name_key(root.parent.name) in ORGAN_FOLDERS else [root.name]
    return parts


def has_class_folders(folder: Folder) -> bool:
    return any(class_parts(folder, photo) for photo in folder.photos)


def names_diseases(folder: Folder) -> bool:
    """Folders of blocks or dates look like class folders too, but for this."""
    return any(_is_known(part) for photo in folder.photos for part in class_parts(folder, photo))


def read_class_folders(reading: Reading, own_name: bool = False) -> None:
    """Folders inside a class's folder, such as one for each tree, belong to that class."""
    folder, unclear = reading.folder, set()
    for photo in folder.photos:
        parts = class_parts(folder, photo, own_name)
        if not parts:
            reading.report("no_class", Place(photo), "the photo is in no class's folder", "Move it into one")
            continue
        organ, name = _class_of(parts)
        if not organ and any(_is_known(part) for part in parts[1:]) and not _is_known(parts[0]):
            if parts[0] not in unclear:
                cause = f"{parts[0]} holds class folders, but is no organ"
                remedy = f"Put the classes first, as in {parts[-1]}/{parts[0]}/, or name it leaf, fruit or trunk"
                reading.report("unclear_class", Place(photo), cause, remedy)
            unclear.add(parts[0])
        elif sample := reading.add_photo(photo, Place(photo)):
            if organ:
                reading.meanings.setdefault(name_key(name), Meaning(organ, describe(parts[1]).disease))
            sample.split = folder.split_of(photo)
            sample.labels.append(Label(category=reading.category(name), box=(0, 0, sample.width, sample.height)))


def _class_of(parts: list[str]) -> tuple[str | None, str]:
    """The organ, if a folder names one, and the class's name."""
    organ = ORGAN_FOLDERS.get(name_key(parts[0])) if len(parts) > 1 else None
    return organ, f"{organ}_{parts[1]}" if organ else parts[0]


def _is_known(name: str) -> bool:
    return describe(name).disease in DISEASES


def in_class_folder(dataset: Dataset, sample: Sample, stem: str) -> str:
    """Where a photo is written. `stem` is its path without split or ending, which mostly names its class already."""
    name, parts = dataset.categories[sample.labels[0].category].name, stem.split("/")
    named = len(parts) > 1 and name_key(_class_of(parts[:-1])[1]) == name_key(name)
    return "/".join([*filter(None, [sample.split]), *([] if named else [name]), *parts])


def check_boxed(dataset: Dataset) -> None:
    if dataset.photo_labels:
        raise PomoscopeError(
            f"{dataset.root}: class folders have no boxes, which this needs. Draft them with `pomoscope data label`."
        )
