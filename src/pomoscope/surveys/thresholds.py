"""The user's action thresholds. Pomoscope ships none."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from pomoscope.errors import PomoscopeError
from pomoscope.phrases.voice import message
from pomoscope.storage.tables import heading_key, read_number, read_tables
from pomoscope.surveys.names import ANY_DISEASE
from pomoscope.surveys.tables.words import diseases_in, organ_in

ThresholdMeasure = Literal["incidence", "dsi", "area", "tree_share", "photo_share"]
COLUMNS = {
    "disease": ("病害", "病害名称"),
    "organ": ("部位", "器官"),
    "threshold": ("threshold pct", "action threshold", "limit", "阈值", "防治指标"),
    "measure": ("指标",),
}
MEASURE_WORDS: dict[ThresholdMeasure, tuple[str, ...]] = {
    "incidence": ("", "发病率", "病叶率", "病果率"),
    "dsi": ("index", "severity index", "病情指数"),
    "area": ("area pct", "病斑面积"),
    "tree_share": ("trees", "病株率"),
    "photo_share": ("photos", "shoots", "病梢率"),
}


class Threshold(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    disease: str  # or `any`, for the share that has any disease
    threshold_pct: float
    organ: str | None = None  # None for each organ
    measure: ThresholdMeasure = "incidence"


def read_thresholds(path: Path, encoding: str | None = None) -> list[Threshold]:
    return [
        Threshold(disease=disease, threshold_pct=value, organ=organ or None, measure=measure)
        for table in read_tables(path, COLUMNS, ["disease", "threshold"], encoding)
        for disease, value, organ, measure in zip(
            table.cells("disease"),
            table.cells("threshold", _percent),
            table.cells("organ"),
            table.cells("measure", _measure),
            strict=True,
        )
    ]


def _percent(text: str) -> float:
    if (value := read_number(text)) is None or not 0 <= value <= 100:
        raise ValueError("is no percentage. Give a number from 0 to 100.")
    return value


def _measure(text: str) -> ThresholdMeasure:
    for measure, words in MEASURE_WORDS.items():
        if heading_key(text) in map(heading_key, (measure, *words)):
            return measure
    raise ValueError(f"is no measure. Give one of: {', '.join(MEASURE_WORDS)}.")


def checked(thresholds: Iterable[Threshold]) -> list[Threshold]:
    """With diseases and organs as surveys name them."""
    known: dict[tuple[str, str | None, str], Threshold] = {}
    for given in thresholds:
        names = (
            [ANY_DISEASE]
            if given.disease.casefold() in (ANY_DISEASE, "all", "任一病害")
            else diseases_in(given.disease)
        )
        if len(names) != 1 or not 0 <= given.threshold_pct <= 100 or given.measure not in get_args(ThresholdMeasure):
            detail = (
                f"The threshold of {given.disease!r} needs one disease, a known measure and a number from 0 to 100."
            )
            raise PomoscopeError(detail, field="thresholds")
        own = replace(given, disease=names[0], organ=given.organ and organ_in(given.organ))
        if known.setdefault((own.disease, own.organ, own.measure), own) != own:
            raise PomoscopeError(message("faults.two_thresholds", name=given.disease), field="thresholds")
    return list(known.values())
