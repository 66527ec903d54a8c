"""Everything that decides a training run, and the named presets."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from pomoscope.errors import PomoscopeError
from pomoscope.storage.decimals import parse_decimal
from pomoscope.storage.texts import read_yaml

PRESETS = Path(__file__).parent / "presets"
SHAPE = "Write one `name: value` to a line"

Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=1)]
Amount = Annotated[float, Meta(ge=0, le=1e6)]
Side = Annotated[int, Meta(ge=64, le=4096, multiple_of=32)]


class Recipe(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """docs/training.md explains each value. None is changed behind the user's back."""

    imgsz: Side = 640
    crop: Side | None = None  # train on windows of this side, which is cheaper when objects are small
    epochs: Count = 100
    epoch_size: Count | None = None  # pictures in an epoch; by default as many as there are to train on
    batch: Count = 16  # on each device
    effective_batch: Count | None = None  # gradients accumulate up to this; by default they do not
    seed: Annotated[int, Meta(ge=0)] = 0

    lr: Amount = 0.00125
    final_lr: Share = 0.01  # as a share of lr
    backbone_lr: Share = 1.0  # as a share of lr, for a pretrained backbone
    beta1: Annotated[float, Meta(ge=0, lt=1)] = 0.9
    weight_decay: Amount = 0.0005
    warmup_epochs: Amount = 3
    box: Amount = 7.5
    cls: Amount = 0.5
    dfl: Amount = 1.5

    validate_every: Count = 1  # epochs
    patience: Count | None = None  # stop after this many epochs without a better val score
    keep: Literal["best", "last"] = "best"
    balance: Share = 0.0  # 0 draws photos as they come; 1 draws classes, and sources within a class, evenly

    hue: Share = 0.015
    saturation: Share = 0.7
    value: Share = 0.4
    degrees: Annotated[float, Meta(ge=0, le=180)] = 0
    translate: Share = 0.1
    scale: Annotated[float, Meta(ge=0, lt=1)] = 0.5
    flip: Share = 0.5
    turn: Share = 0.0  # a quarter, half or three-quarter turn
    mosaic: Share = 1.0
    close_mosaic: Annotated[int, Meta(ge=0)] = 10  # the last epochs go without
    paste: Share = 0.0  # outlined organs are cut out and laid on other backgrounds
    crowds: Share = 0.0  # a detector sees a tray, heap or grid of many small organs
    twigs: Share = 0.0  # drawn across the picture
    foliage: Share = 0.0  # an examiner's leaves are darkened or lightened, and their lesions are not
    harsh: Share = 0.0  # shadow, glare, colour casts, blur and compression


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.yaml"))


def load_recipe(recipe: str | Path | Recipe, **changes: Any) -> Recipe:
    """A preset, or a YAML file that may start from one with `base:`, with the changes that are not None."""
    values = msgspec.structs.asdict(recipe) if isinstance(recipe, Recipe) else _read(recipe)
    if (base := values.pop("base", None)) is not None:
        if base not in preset_names():
            raise PomoscopeError(f"{recipe}: `base` is {base}, but must be one of: {', '.join(preset_names())}.")
        values = _read(base) | values
    values |= {name: value for name, value in changes.items() if value is not None}
    try:
        return msgspec.convert(values, Recipe, strict=False)
    except msgspec.ValidationError as error:
        raise PomoscopeError(f"Recipe {recipe}: {error}. docs/training.md lists the settings.") from error


def _read(recipe: str | Path) -> dict[str, Any]:
    path = PRESETS / f"{recipe}.yaml" if recipe in preset_names() else Path(recipe)
    if not path.is_file():
        raise PomoscopeError(f"{recipe}: no such recipe. Give a YAML file or one of: {', '.join(preset_names())}.")
    lines = read_yaml(path, "a recipe", SHAPE)
    if not isinstance(lines, dict) or not all(isinstance(text, str | None) for text in lines.values()):
        raise PomoscopeError(f"{path}: not a recipe. {SHAPE}.")
    values = {re.sub(r"[\s-]+", "_", name.strip().lower()): _value(text) for name, text in lines.items()}
    if len(values) < len(lines):
        raise PomoscopeError(f"{path}: a setting is given twice, in different spellings. Keep one.")
    return values


def _value(written: str | None) -> int | float | str | None:
    """A number with a decimal point or comma, or a word in lower case."""
    text = ("none" if written is None else written).strip().lower()
    if re.fullmatch(r"\+?\d{1,18}", text):
        return int(text)
    is_unclear = re.fullmatch(r"[1-9]\d{0,2},\d{3}", text)  # one or a thousand: left as text, it is refused
    if re.fullmatch(r"\+?(\d{1,30}([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?", text) and not is_unclear:
        return parse_decimal(text)
    return None if text in ("none", "null") else text
