"""A dataset while it is being read: what every format's reader fills, and the checks that they share."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from pomoscope.datasets.categories import describe_all, name_key, plain_name
from pomoscope.datasets.dataset import Dataset, Label, ReadFormat, Sample
from pomoscope.datasets.description import Description, Meaning
from pomoscope.datasets.faults import Fault, Place
from pomoscope.datasets.folder import Folder
from pomoscope.errors import PomoscopeError
from pomoscope.media.photos import photo_size
from pomoscope.records import HEALTHY, Category

# How far, as a share of the photo, a box may pass the edge and simply be clipped. Drawing tools overshoot a little.
EDGE_TOLERANCE = 0.02
NEAR = (-0.5, 0.5)


class Reading:
    """With `labels_only`, for scoring another program's predictions, photos may be absent and boxes stay as written."""

    def __init__(self, folder: Folder, description: Description, labels_only: bool = False) -> None:
        self.folder = folder
        self.description = description
        self.labels_only = labels_only
        self.format: ReadFormat = "coco"
        self.faults: list[Fault] = []
        self.samples: dict[Path, Sample] = {}
        self.opened: set[Path] = set()  # the label files that were read, or reported
        self._passed_over: set[str] = set()
        self.names: list[str] = []
        self.meanings = {name_key(name): meaning for name, meaning in description.classes.items()}
        self.unit = description.unit
        self.scale = description.scale
        # COCO's own numbers, which a results file refers to, by photo name: each split may have its own.
        self.image_ids: dict[str, int | str] = {}
        self.category_ids: dict[str, dict[int | str, int]] = {}
        self._indices: dict[str, int] = {}
        self._corners: dict[tuple[str, int, int], list[Label]] = defaultdict(list)
        for name in description.class_names:
            self.category(name)

    def report(self, kind: str, place: Place, cause: str, remedy: str, *, warning: bool = False) -> None:
        cause = f"{place.item}: {cause}" if place.item else cause
        name = self.folder.name(place.file)
        self.faults.append(Fault(kind, name, place.line, cause, remedy, "warning" if warning else "fault"))

    @contextmanager
    def trying(self, path: Path) -> Iterator[None]:
        """One unreadable file is one fault: the others are still checked."""
        try:
            yield
        except OSError as error:
            self.report("unreadable", Place(path), error.strerror or str(error), "Check the file's permissions")
        except PomoscopeError as error:
            self.report_unreadable(path, error)

    def report_unreadable(self, path: Path, error: PomoscopeError) -> None:
        cause, _, remedy = str(error).removeprefix(f"{path}: ").rstrip(".").rpartition(". ")
        self.report("unreadable", Place(path), cause, remedy)

    def category(self, name: str) -> int:
        index = self._indices.setdefault(name_key(name), len(self.names))
        if index == len(self.names):
            self.names.append(plain_name(name))
            if not self.names[-1]:
                self.report("class_range", Place(self.folder.root), f"class {index} has no name", "Give it one")
        return index

    def knows(self, name: str) -> bool:
        return name_key(name) in self._indices

    def add_photo(self, path: Path, place: Place, stated_size: tuple[int, int] | None = None) -> Sample | None:
        """None when the photo cannot be used, which is then a fault."""
        if path in self.samples:
            remedy = "List it once. If `val` merely repeats `train`, delete it and use `pomoscope data split`"
            self.report("listed_twice", place, f"{self.folder.name(path)} is listed twice", remedy)
            return None
        size = stated_size if self.labels_only else None
        if size is None:
            with self.trying(path):
                size = photo_size(path)
        if size is None:
            return None
        if stated_size and stated_size != size:
            sizes = "the labels are for {}×{} pixels, but the upright photo has {}×{}".format(*stated_size, *size)
            if stated_size == size[::-1]:
                remedy = "Turn the boxes with the photo, or remove the photo's EXIF orientation"
                self.report("rotated", place, f"{sizes}: they were drawn before EXIF rotation", remedy)
            else:
                self.report("wrong_size", place, sizes, "Use the photo that was labelled, or scale the boxes")
            return None
        self.samples[path] = Sample(path=path, name=self.folder.name(path), width=size[0], height=size[1], labels=[])
        return self.samples[path]

    def add_label(self, sample: Sample, label: Label, place: Place, misreading: str = "") -> None:
        """`misreading` is the format's usual reason for a box that passes the edge."""
        x0, y0, x1, y1 = label.box
        if not all(map(math.isfinite, label.box)):
            return self.report("not_a_number", place, "a coordinate is not a number", "Draw the box again")
        if max(-x0 / sample.width, -y0 / sample.height, x1 / sample.width - 1, y1 / sample.height - 1) > EDGE_TOLERANCE:
            cause = f"the box ({x0:.0f}, {y0:.0f}, {x1:.0f}, {y1:.0f}) passes the edge of the photo{misreading}"
            self.report("past_edge", place, cause, "Correct the box", warning=self.labels_only)
            if not self.labels_only:
                return None
        if not self.labels_only:
            label.box = (max(x0, 0.0), max(y0, 0.0), min(x1, float(sample.width)), min(y1, float(sample.height)))
        if label.box[2] <= label.box[0] or label.box[3] <= label.box[1]:
            return self.report("empty_box", place, "the box has no area", "Delete it or draw it again")
        twin = self._twin(sample, label)
        if twin and (twin.category, twin.box) == (label.category, label.box):
            self.report("repeated", place, "the same box is given twice", "Delete one", warning=True)
            if not self.labels_only:
                return None
        elif twin and twin.category != label.category:
            cause = f"one box has two classes, {self.names[twin.category]} and {self.names[label.category]}"
            remedy = "Keep one (in COCO, `second_category_id` holds a second disease)"
            self.report("two_classes", place, cause, remedy, warning=self.labels_only)
        return sample.labels.append(label)

    def _twin(self, sample: Sample, label: Label) -> Label | None:
        """An earlier label with the same box, or one within half a pixel. Indexed, as photos can be dense."""
        x, y = (round(value / 16) for value in label.box[:2])
        cells = {
            (sample.name, round((label.box[0] + dx) / 16), round((label.box[1] + dy) / 16))
            for dx in NEAR
            for dy in NEAR
        }
        earlier = (other for cell in cells for other in self._corners.get(cell, ())[-50:])
        twin = next((other for other in earlier if box_distance(other, label) <= NEAR[1]), None)
        self._corners[sample.name, x, y].append(label)
        return twin

    def report_unlabelled(self, photo: Path, ending: str) -> None:
        if self.description.missing_labels == "fault":
            remedy = (
                "Label it or remove it. If it shows nothing to find, give it a label file with no boxes, "
                "or put `missing_labels: background` in data.yaml"
            )
            self.report("missing_labels", Place(photo), f"the photo has no {ending} label file", remedy)

    def report_bad_shape(self, place: Place, cause: str) -> None:
        self.report("bad_shape", place, cause, "Correct it or draw it again")

    def report_unknown_class(self, place: Place, name: object) -> None:
        self.report("class_range", place, f"class {name!r} is unknown", "Correct the label or add the class")

    def pass_over(self, what: str, place: Place, remedy: str = "If they name a disease, make it a class") -> None:
        """Warn, the first time, of something in a label file that makes no label."""
        if what not in self._passed_over:
            self._passed_over.add(what)
            self.report("unread", place, f"{what}, here and elsewhere, are not read as labels", remedy, warning=True)

    def report_orphan(self, place: Place, photo: str = "its photo") -> None:
        self.report("orphan_labels", place, f"{photo} is not in the dataset", "Add the photo or delete the labels")

    def report_clash(self, place: Place, photos: list[Path]) -> None:
        names = " and ".join(map(self.folder.name, photos[:3]))
        self.report("name_clash", place, f"the labels could belong to {names}", "Rename the photos and their labels")

    def in_id_order(self, samples: list[Sample]) -> list[Sample]:
        """COCO's evaluator ranks equal scores by image id."""
        return sorted(samples, key=lambda sample: (isinstance(key := self.image_ids.get(sample.name, 0), str), key))

    def dataset(self) -> Dataset:
        categories, scale = describe_all(self.names)
        categories = [_with_meaning(found, self.meanings.get(name_key(found.name))) for found in categories]
        scale = self.scale or scale
        grades = [grade.name for grade in scale.grades] if scale else []
        for index, category in enumerate(categories):
            if grades and category.disease == HEALTHY and category.grade not in grades:
                categories[index] = msgspec.structs.replace(category, grade=grades[0])
            elif category.grade not in (None, HEALTHY, *grades):
                raise PomoscopeError(
                    f"{self.folder.root}: class {category.name} has the grade {category.grade}, which the dataset's "
                    "`scale` does not list. Give a `scale` with all the grades in order."
                )
        samples = list(self.samples.values())
        dataset = Dataset(root=self.folder.root, categories=categories, samples=samples, unit=self.unit, scale=scale)
        return msgspec.structs.replace(dataset, photo_labels=self.format == "folders")


def box_distance(a: Label, b: Label) -> float:
    return max(abs(first - second) for first, second in zip(a.box, b.box, strict=True))


def _with_meaning(category: Category, meaning: Meaning | None) -> Category:
    """What the dataset says outranks what the name suggests."""
    if meaning is None:
        return category
    organs = [meaning.organ] if isinstance(meaning.organ, str) else meaning.organ
    organ = category.organ if organs is None else organs[0] if len(organs) == 1 else None
    return Category(category.name, organ, meaning.disease or category.disease, meaning.grade or category.grade)
