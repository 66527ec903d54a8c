"""The dataset YAML: Ultralytics' keys, and ours for what the classes mean. Other keys, `download` too, are ignored."""

from pathlib import Path
from typing import Any, Literal

import msgspec
import yaml
from msgspec import Struct

from pomoscope.datasets.categories import name_key
from pomoscope.datasets.dataset import Dataset, ReadFormat
from pomoscope.datasets.folder import SPLIT_NAMES
from pomoscope.errors import PomoscopeError
from pomoscope.records import Scale, Unit
from pomoscope.storage.texts import TextLoader, read_yaml

Paths = str | list[str]
DESCRIPTION_FILE = "data.yaml"
DESCRIPTION_VERSION = 1
CHOICES = ("format", "unit", "missing_labels", "kind", "organ")  # read in any case
SPLIT_KEYS = {**SPLIT_NAMES, "training": "train", "testing": "test"}  # also in any case: CVAT has `Validation`
TEMPLATES = Path(__file__).parent / "templates"


class Meaning(Struct, forbid_unknown_fields=True):
    organ: str | list[str] | None = None  # of a list, the class does not say which
    disease: str | None = None
    grade: str | None = None


class Description(Struct):
    format_version: int = DESCRIPTION_VERSION
    format: ReadFormat | None = None
    path: str = "."
    train: Paths = []
    val: Paths = []
    test: Paths = []
    unsplit: Paths = []
    names: list[str] | dict[int, str] = []
    nc: int | None = None
    classes: dict[str, Meaning] = {}
    unit: Unit = "organ"
    scale: Scale | None = None
    missing_labels: Literal["fault", "background"] = "fault"

    @property
    def class_names(self) -> list[str]:
        if isinstance(self.names, dict):
            return [self.names[index] for index in range(len(self.names))]
        return self.names or list(self.classes)


class _Loader(TextLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        kept = {key: value for key, value in super().construct_mapping(node, deep).items() if value is not None}
        return kept | {key: kept[key].lower() for key in CHOICES if isinstance(kept.get(key), str)}


def _with_our_splits(content: Any) -> Any:
    if not isinstance(content, dict):
        return content
    splits: dict[str, list[Any]] = {}
    for key, value in content.items():
        if value and (split := SPLIT_KEYS.get(str(key).lower())):
            known = splits.setdefault(split, [])
            known += [entry for entry in (value if isinstance(value, list) else [value]) if entry not in known]
    return content | splits


def read_description(path: Path) -> Description:
    try:
        content = _with_our_splits(read_yaml(path, "a dataset YAML", "Correct it", _Loader))
        found = msgspec.convert(content, Description, strict=False)
    except msgspec.ValidationError as error:
        raise PomoscopeError(f"{path}: not a dataset YAML ({error}). Correct it.") from error
    if found.format_version > DESCRIPTION_VERSION:
        raise PomoscopeError(f"{path}: written by a newer Pomoscope. Upgrade to use it.")
    if isinstance(found.names, dict) and set(found.names) != set(range(len(found.names))):
        raise PomoscopeError(f"{path}: the numbers under `names` have a gap. Number the classes 0, 1, 2 and so on.")
    if found.class_names and found.nc not in (None, len(found.class_names)):
        raise PomoscopeError(f"{path}: `nc` is {found.nc}, but there are {len(found.class_names)} names. Correct one.")
    keys = set(map(name_key, found.class_names))
    if strays := [name for name in found.classes if name_key(name) not in keys]:
        raise PomoscopeError(f"{path}: {strays[0]} under `classes` is not among the `names`. Correct its spelling.")
    return found


def write_description(out: Path, dataset: Dataset, keys: dict[str, str]) -> None:
    content = {
        "format_version": DESCRIPTION_VERSION,
        **keys,
        "names": {index: category.name for index, category in enumerate(dataset.categories)},
        "classes": {
            category.name: {"organ": category.organ or [], "disease": category.disease, "grade": category.grade}
            for category in dataset.categories
        },
        "unit": dataset.unit,
        "scale": msgspec.json.decode(msgspec.json.encode(dataset.scale)),
    }
    (out / DESCRIPTION_FILE).write_text(yaml.safe_dump(content, sort_keys=False, allow_unicode=True), encoding="utf-8")
