"""Tables with a row for each leaf or fruit."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from pomoscope.datasets.categories import MOSAIC_SCALE, ORGANS, describe
from pomoscope.inference.scales import grade_for, load_scale, scale_names
from pomoscope.records import HEALTHY, UNKNOWN, Scale
from pomoscope.storage.photo_lists import PLACE_COLUMNS
from pomoscope.storage.tables import Table, read_number, read_tables
from pomoscope.surveys.dates import DateOrder, DateReader
from pomoscope.surveys.names import Spellings, name_key
from pomoscope.surveys.outlines import Outlines
from pomoscope.surveys.visits import Cluster, Method, Observations, Rating, VisitKey

VISUAL_SCALE = Scale("four-grade-visual", "visual", MOSAIC_SCALE.grades, "Graded by eye, with no area thresholds.")
COLUMNS = PLACE_COLUMNS | {
    "disease": ("disease name", "病害"),
    "grade": ("severity grade", "score", "rating", "病级"),
    "organ": (),
    "second_disease": (),
    "area_pct": ("diseased area %", "area percent", "severity %"),
    "count": ("leaves", "leaf count", "number of leaves"),
    "photo": ("source",),
    "scale": (),
}


def read_leaf_table(
    path: Path,
    seen: Observations,
    scale: Scale | None = None,
    date_order: DateOrder | None = None,
    outlines: Outlines | None = None,
    encoding: str | None = None,
) -> list[str]:
    """Add the table's leaves to `seen`, and return what the report should say about it."""
    notes = []
    for table in read_tables(path, COLUMNS, required=("block", "date", "disease"), encoding=encoding):
        used = _scale(table, scale)
        method = seen.method(("table", used), Method("table", "organ", used, set()))
        areas = np.array(table.cells("area_pct", _area), float)
        _refuse_fractions(table, areas)
        method.has_area |= not np.isnan(areas).all()
        counts = np.array(table.cells("count", _count)) if "count" in table.columns else np.ones(len(areas))
        verdicts = _verdicts(table, seen, _grades(table, used, areas))
        seen.add_units(_samples(table, seen, method, date_order, outlines), verdicts, areas, counts)
        if not any(table.column("tree").texts + table.column("photo").texts):
            notes.append(f"{path.name} names no trees, so it gives no intervals. Add a tree column to get them.")
        if not any(table.column("grade").texts) and not (used.kind == "area" and method.has_area):
            notes.append(f"{path.name} has no grade column, so it gives no severity index.")
    return notes


def _scale(table: Table, given: Scale | None) -> Scale:
    names = {name_key(text) for text in table.column("scale").texts if text}
    if len(names) > 1:
        raise table.error(0, f"the table mixes the scales {', '.join(sorted(names))}. Give each a file of its own.")
    if not names:
        return given or VISUAL_SCALE
    name = names.pop()
    for scale in (given, VISUAL_SCALE, MOSAIC_SCALE):
        if scale and name_key(scale.name) == name:
            return scale
    if name not in scale_names():
        raise table.error(0, f"the scale {name!r} is not known. Give its file with --scale.")
    return load_scale(name)


def _filled(text: str) -> None:
    if not text:
        raise ValueError("is empty. Fill it in on every row, also where it repeats.")


def _area(text: str) -> float | None:
    if (area := read_number(text)) is not None and not 0 <= area <= 100:
        raise ValueError("is not a percentage. Give a number from 0 to 100.")
    return area


def _count(text: str) -> float:
    if not re.fullmatch(r"\d{1,7}([.,]0{1,2})?", text):
        raise ValueError("is not a number of leaves. Give a whole number, with no thousands separator.")
    return read_number(text) or 0


def _refuse_fractions(table: Table, areas: np.ndarray) -> None:
    if table.has_percent_format and (areas > 0).any() and not (areas > 1).any():
        raise table.error(
            int(np.argmax(areas > 0)),
            "the areas seem formatted as percentages, which stores 12% as 0.12. "
            "Save the sheet as CSV, or enter them as plain numbers from 0 to 100.",
        )


def _grades(table: Table, scale: Scale, areas: np.ndarray) -> np.ndarray:
    """Each row's place on the scale, or -1. A row without a grade takes it from its area, on an area scale."""
    by_name = {name_key(grade.name): place for place, grade in enumerate(scale.grades)}
    by_score = {grade.score: place for place, grade in enumerate(scale.grades)}

    def place_of(text: str) -> int:
        if not text or name_key(text) in by_name:
            return by_name.get(name_key(text), -1)
        if re.fullmatch(r"\d+([.,]\d+)?", text) and (score := read_number(text)) in by_score:
            return by_score[score]
        choices = ", ".join(f"{grade.name} or {grade.score:g}" for grade in scale.grades)
        raise ValueError(f"is not on the scale {scale.name} ({choices}). Correct it, or give your own with --scale.")

    places, codes = table.parse("grade", place_of)
    grades = np.array(places)[codes]
    grades[(grades < 0) & (areas == 0)] = 0
    if scale.kind == "area":
        measured = (grades < 0) & (areas > 0)
        distinct, inverse = np.unique(areas[measured], return_inverse=True)
        by_name |= {grade.name: place for place, grade in enumerate(scale.grades)}
        names = (grade_for(scale, "any", area) or "" for area in distinct.tolist())
        grades[measured] = np.array([by_name[name] for name in names], int)[inverse]
    return grades


def _diseases(text: str) -> list[str]:
    """`scab + rust` names two."""
    synonyms = {"none": HEALTHY, "no_disease": HEALTHY, "?": UNKNOWN}
    names = (describe(part).disease for part in name_key(text).split("+") if part.strip())
    return [synonyms.get(name, name) for name in names if name]


def _verdicts(table: Table, seen: Observations, grades: np.ndarray) -> np.ndarray:
    firsts, first_codes = table.parse("disease", _diseases)
    seconds, second_codes = table.parse("second_disease", _diseases)
    organs, organ_codes = table.parse("organ", lambda text: ORGANS.get(name_key(text), name_key(text)) or "leaf")
    rows, inverse = _distinct(first_codes, second_codes, organ_codes, grades + 1)
    numbers = []
    for row in rows:
        grade, organ = int(grades[row]), organs[organ_codes[row]]
        disease, *others = firsts[first_codes[row]] or [HEALTHY if grade == 0 else ""]
        others = [name for name in others + seconds[second_codes[row]] if name not in (disease, HEALTHY, UNKNOWN)]
        if not disease:
            raise table.error(row, "the disease is empty. Write its name, or healthy, or unknown.")
        if disease == HEALTHY and (grade > 0 or others):
            raise table.error(row, "the disease is healthy, but the rest of the row says it is not. Correct either.")
        if len(set(others)) > 1:
            raise table.error(row, "more than two diseases on one organ. Keep the two that matter most.")
        verdict = Rating(organ, disease, others[0] if others else None, None if grade < 0 else grade)
        numbers.append(seen.verdicts[verdict])
    return np.array(numbers)[inverse]


def _names(table: Table, name: str, spellings: Spellings) -> Callable[[int], str]:
    column = table.column(name)
    names = spellings.of(column)
    return lambda row: names[column.codes[row]]


def _samples(
    table: Table, seen: Observations, method: Method, date_order: DateOrder | None, outlines: Outlines | None
) -> np.ndarray:
    has_photos = all(table.column("photo").texts)
    needs_trees = any(table.column("tree").texts) and not has_photos
    for name in ("block", "date", "tree") if needs_trees else ("block", "date"):
        table.parse(name, _filled)
    block, tree = _names(table, "block", seen.blocks), _names(table, "tree", seen.trees)
    treatment = _names(table, "treatment", seen.treatments)
    dates, date_codes = table.parse("date", DateReader(table.column("date").texts, date_order))
    photos = table.column("photo")
    treeless = np.array([not text for text in table.column("tree").texts])[table.column("tree").codes]
    rows, inverse = _distinct(*(table.column(name).codes for name in PLACE_COLUMNS), photos.codes * treeless)
    samples = []
    for row in rows:
        given = treatment(row) or (outlines and outlines.treatment(block(row)))
        place = VisitKey(method, block(row), seen.treatments[given] if given else None, dates[date_codes[row]])
        other = Cluster("photo", photos.texts[photos.codes[row]], place) if has_photos else Cluster("block", "", place)
        samples.append(seen.add_sample(place, tree(row), other))
    return np.array(samples)[inverse]


def _distinct(*columns: np.ndarray) -> tuple[list[int], np.ndarray]:
    """The first row of each distinct combination of codes, and each row's combination."""
    combined = np.zeros(len(columns[0]), np.int64)
    for codes in columns:
        if combined.max() > 1 << 30:
            combined = np.unique(combined, return_inverse=True)[1]
        combined = combined * (int(codes.max()) + 1) + codes
    _, rows, inverse = np.unique(combined, return_index=True, return_inverse=True)
    return rows.tolist(), inverse
