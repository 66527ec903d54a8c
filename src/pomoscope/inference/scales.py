"""Grade scales: those that turn a diseased area into a grade, and visual ones. Users can write their own as YAML."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from pomoscope.errors import PomoscopeError
from pomoscope.records import HEALTHY, UNKNOWN, Grade, Scale
from pomoscope.storage.decimals import parse_decimal
from pomoscope.storage.texts import read_yaml

DEFAULT_SCALE = "four-grade"
BUILT_IN = Path(__file__).parent / "area_scales"
SHAPE = "Give a list `grades`, each with `name`, `score` and `up_to_pct`"
RANGE = re.compile(r"([01]) ?(?:[-–—~]|to) ?([1-9]|1\d|20)")
LIST = re.compile(r"[01](?: ?[-,/ ] ?\d{1,3}){2,30}")


def scale_names() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.yaml"))


def is_scale_name(text: str) -> bool:
    """Whether it gives a scale without a file."""
    return text.lower() in scale_names() or scale_in(text) is not None


def scale_in(text: str) -> Scale | None:
    """The visual scale that is written like 0-5, 1-9 or 0/1/3/5/7/9."""
    numbers: list[int] = []
    if ends := RANGE.fullmatch(text.strip()):
        numbers = list(range(int(ends[1]), int(ends[2]) + 1))
    elif LIST.fullmatch(text.strip()):
        numbers = list(map(int, re.findall(r"\d+", text)))
    return numbered_scale(numbers) if len(numbers) > 1 and numbers == sorted(set(numbers)) else None


def numbered_scale(numbers: Sequence[int]) -> Scale:
    """The lowest number is healthy and scores 0, or healthy trees would have an index above 0."""
    first, last = numbers[0], numbers[-1]
    name = f"{first}-{last}" if len(numbers) == last - first + 1 else "/".join(map(str, numbers))
    grades = (Grade(HEALTHY, 0), *(Grade(str(number), number - first) for number in numbers[1:]))
    return Scale(name, "visual", grades, f"Graded by eye; {first} is healthy.")


def load_scale(scale: str | Path | Scale = DEFAULT_SCALE) -> Scale:
    """A scale that can grade a measured area."""
    if (loaded := load_any_scale(scale)).kind != "area":
        raise PomoscopeError(f"{loaded.name}: is a visual scale, which cannot grade a measured area. {SHAPE}.")
    return loaded


def load_any_scale(scale: str | Path | Scale) -> Scale:
    """A built-in or numbered scale by its name, or the user's from its file."""
    if isinstance(scale, Scale):
        return scale
    if isinstance(scale, str) and (numbered := scale_in(scale)):
        return numbered
    path = (
        BUILT_IN / f"{scale.lower()}.yaml" if isinstance(scale, str) and scale.lower() in scale_names() else Path(scale)
    )
    if not path.is_file():
        raise PomoscopeError(
            f"{scale}: no such scale. Give a YAML file, or one of: {', '.join(scale_names())}. "
            "For a table, give its grades, like 0-5."
        )
    content = read_yaml(path, "a scale", SHAPE)
    try:
        fields = _fields(content, {"name", "source", "kind", "grades"})
        entries = [_fields(entry, {"name", "score", "up_to_pct"}) for entry in fields["grades"]]
        visual = not any("up_to_pct" in entry for entry in entries) and fields.get("kind", "").lower() != "area"
        grades = tuple(_grade(entry, visual) for entry in entries)
        _check(grades, visual)
        name, source = fields.get("name", "").strip() or path.stem, fields.get("source", "").strip()
    except KeyError as error:
        raise PomoscopeError(f"{path}: {error} is missing. {SHAPE}.") from error
    except (ValueError, AttributeError) as error:
        raise PomoscopeError(f"{path}: not a scale ({error}). {SHAPE}.") from error
    return Scale(name, "visual" if visual else "area", grades, source)


def grade_for(scale: Scale, disease: str, area_pct: float | None) -> str | None:
    """The grade of an organ. A diseased one is never graded healthy, however small its area."""
    if disease == HEALTHY:
        return scale.grades[0].name
    if disease == UNKNOWN or area_pct is None:
        return None
    return next((g for g in scale.grades[1:] if area_pct <= (g.up_to_pct or 0)), scale.grades[-1]).name


def _fields(entry: Any, known: set[str]) -> dict[str, Any]:
    if not isinstance(entry, dict):
        raise ValueError("expected lines of the form `field: value`")
    fields = {key.strip().lower().replace(" ", "_").replace("-", "_"): value for key, value in entry.items()}
    if unknown := fields.keys() - known:
        raise ValueError(f"`{min(unknown)}` is not a field; write decimals with a point")
    return {key: value for key, value in fields.items() if value is not None}


def _grade(fields: dict[str, Any], visual: bool) -> Grade:
    score = parse_decimal(fields["score"].rstrip("% "))
    bound = None if visual else parse_decimal(fields["up_to_pct"].rstrip("% "))
    name = fields["name"].strip()
    return Grade(HEALTHY if name.lower() == HEALTHY else name, score, bound)


def _check(grades: tuple[Grade, ...], visual: bool) -> None:
    if len(grades) < 2 or (grades[0].name, grades[0].score, grades[0].up_to_pct or 0) != (HEALTHY, 0, 0):
        raise ValueError("the first grade must be `healthy`, with score 0 and up_to_pct 0, and more must follow")
    for lower, upper in pairwise(grades):
        if not (lower.score < upper.score < 1e6 and (visual or (lower.up_to_pct or 0) < (upper.up_to_pct or 0))):
            raise ValueError(f"score and up_to_pct must both rise from `{lower.name}` to `{upper.name}`")
    if not visual and grades[-1].up_to_pct != 100:
        raise ValueError("the last grade must reach up_to_pct 100")
    if len({grade.name.casefold() for grade in grades} - {""}) < len(grades):
        raise ValueError("each grade needs a name of its own")
