"""Finding the photo that labels belong to."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from pomoscope.datasets.faults import Place
from pomoscope.datasets.reading import Reading

KIND_FOLDERS = {"annotations", "jpegimages", "images", "labels", "xml", "xmls", "json", "jsons"}
MASK_FOLDERS = {"SegmentationClass", "SegmentationObject"}


class Namesakes:
    """For formats with a label file for each photo, named after it."""

    def __init__(self, reading: Reading) -> None:
        self.reading, folder = reading, reading.folder
        self.photos = [path for path in folder.photos if not MASK_FOLDERS & set(folder.name(path).split("/"))]
        self._by_key = defaultdict(list)
        for photo in self.photos:
            self._by_key[self.key(photo)].append(photo)

    def key(self, path: Path) -> str:
        """Equal for Annotations/a/1.xml and JPEGImages/a/1.jpg."""
        parts = self.reading.folder.name(path.with_suffix("")).casefold().split("/")
        return "/".join(part for part in parts if part not in KIND_FOLDERS)

    def photo_of(self, path: Path, written: str) -> Path | None:
        """By the label file's own name, as the editors do: the name `written` in it goes stale on renaming."""
        by_stem, named = self.reading.folder.photos_by_stem, _as_path(written)
        photos = self._by_key[self.key(path)] or by_stem.get(path.stem.casefold())
        return _only(self.reading, photos or by_stem.get(named.stem.casefold(), []), Place(path), "its photo")

    def add_unlabelled(self, ending: str) -> None:
        reading = self.reading
        stems = {path.stem.casefold() for path in reading.folder.ending(ending)}
        faulty = any(fault.severity == "fault" for fault in reading.faults)
        for photo in self.photos:
            if photo not in reading.samples and not (photo.stem.casefold() in stems and faulty):
                reading.report_unlabelled(photo, ending)
                reading.add_photo(photo, Place(photo))


def listed_photo(reading: Reading, written: str, subset: str, place: Place) -> Path | None:
    """For formats with one file for many photos: the photo that it names."""
    folder, beside = reading.folder, place.file.parent
    bases: Iterable[str | Path] = (f"images/{subset}", subset or ".", beside, ".", "images", beside / "images")
    for base in bases:
        if (photo := folder.inside(folder.root / base, written)) and os.path.isfile(photo):  # noqa: PTH113
            return photo
    if reading.labels_only:
        absent = folder.inside(folder.root, written)
        return absent if absent and absent != folder.root else folder.root / f"image-{len(reading.samples) + 1}"
    # Label Studio and others keep the path that the photo had on their server.
    name = _as_path(written)
    photos = folder.photos_by_stem.get(name.stem.casefold(), [])
    return _only(reading, [p for p in photos if p.name.casefold() == name.name.casefold()], place, written[:200])


def stated_size(width: float | None, height: float | None) -> tuple[int, int] | None:
    """LabelImg writes a size of 0 for photos that it misreads."""
    return (round(width), round(height)) if width and height and 1 <= width < 1e9 and 1 <= height < 1e9 else None


def _as_path(written: str) -> PurePosixPath:
    return PurePosixPath(written.replace("\\", "/"))


def _only(reading: Reading, photos: list[Path], place: Place, sought: str) -> Path | None:
    if not photos:
        reading.report_orphan(place, sought)
    elif len(photos) > 1:
        reading.report_clash(place, photos)
    return photos[0] if len(photos) == 1 else None
