"""Grade scales that turn a diseased area into a grade. Users can write their own as YAML."""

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


def scale_names() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.yaml"))


def load_scale(scale: str | Path | Scale = DEFAULT_SCALE) -> Scale:
    """A built-in scale by its name, or the user's from its file."""
    if isinstance(scale, Scale):
        return scale
    path = (
        BUILT_IN / f"{scale.lower()}.yaml" if isinstance(scale, str) and scale.lower() in scale_names() else Path(scale)
    )
    if not path.is_file():
        raise PomoscopeError(f"{scale}: no such scale. Give a YAML file, or one of: {', '.join(scale_names())}.")
    content = read_yaml(path, "a scale", SHAPE)
    try:
        fields = _fields(content, {"name", "source", "kind", "grades"})
        grades = tuple(_grade(entry) for entry in fields["grades"])
        _check(grades)
        name, source = fields.get("name", "").strip() or path.stem, fields.get("source", "").strip()
    except KeyError as error:
        raise PomoscopeError(f"{path}: {error} is missing. {SHAPE}.") from error
    except (ValueError, AttributeError) as error:
        raise PomoscopeError(f"{path}: not a scale ({error}). {SHAPE}.") from error
    return Scale(name, "area", grades, source)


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


def _grade(entry: Any) -> Grade:
    fields = _fields(entry, {"name", "score", "up_to_pct"})
    score, bound = (parse_decimal(fields[key].rstrip("% ")) for key in ("score", "up_to_pct"))
    name = fields["name"].strip()
    return Grade(HEALTHY if name.lower() == HEALTHY else name, score, bound)


def _check(grades: tuple[Grade, ...]) -> None:
    if len(grades) < 2 or (grades[0].name, grades[0].score, grades[0].up_to_pct) != (HEALTHY, 0, 0):
        raise ValueError("the first grade must be `healthy`, with score 0 and up_to_pct 0, and more must follow")
    for lower, upper in pairwise(grades):
        if not (lower.score < upper.score < 1e6 and (lower.up_to_pct or 0) < (upper.up_to_pct or 0)):
            raise ValueError(f"score and up_to_pct must both rise from `{lower.name}` to `{upper.name}`")
    if grades[-1].up_to_pct != 100:
        raise ValueError("the last grade must reach up_to_pct 100")
    if len({grade.name.casefold() for grade in grades} - {""}) < len(grades):
        raise ValueError("each grade needs a name of its own")
