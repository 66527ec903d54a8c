"""Every organ that was counted in photos, in the form of a leaf table.

A row is put together from pieces that many rows share, since a million rows are slow to format cell by cell.
"""

import csv
import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import TypeVar

import numpy as np

from pomoscope.storage.files import replacing
from pomoscope.storage.formulas import guarded
from pomoscope.surveys.visits import RECORDED, Visit

LEAF_COLUMNS = (
    *("block", "treatment", "tree", "date", "disease", "grade", "organ", "second_disease", "area_pct"),
    *("scale", "method", "source", "reviewed", "second_grade", "second_area_pct", "area_estimated"),
)

Piece = TypeVar("Piece", str, tuple[object, ...])


def leaf_rows(visits: Sequence[Visit]) -> Iterator[tuple[object, ...]]:
    return (row for visit in visits for row in _rows(visit, _cells))


def write_leaves(path: Path, visits: Sequence[Visit]) -> None:
    """The same file as `write_csv` would make of `leaf_rows`."""
    line = csv.writer(SimpleNamespace(write=str)).writerow  # returns the text that it would write

    def text(*cells: object) -> str:
        """With a comma after each cell."""
        return line([*(guarded(cell) if isinstance(cell, str) else cell for cell in cells), None])[:-2]

    with replacing(path) as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as file:
        file.write(line(LEAF_COLUMNS))
        for visit in visits:
            file.write("".join([f"{row[:-1]}\r\n" for row in _rows(visit, text)]))


def _cells(*cells: object) -> tuple[object, ...]:
    return cells


def _rows(visit: Visit, piece: Callable[..., Piece]) -> Iterator[Piece]:
    method, block, treatment, date = visit.place
    if not method.is_model or method.unit != "organ":
        return
    scale = method.scale
    names: dict[int | None, str] = dict(enumerate(grade.name for grade in scale.grades)) if scale else {}
    how = piece(scale and scale.name, method.name)
    places = {tree: piece(block, treatment, tree, date) for tree in {photo.tree for photo in visit.photos}}
    photos = [(places[photo.tree], how + piece(photo.source, photo.reviewed)) for photo in visit.photos]
    verdicts = [
        (
            piece(v.disease, names.get(v.grade), v.organ, v.second_disease),
            piece(names.get(v.second_grade)),
            piece(v.area_estimated),
        )
        for v in visit.verdicts
    ]
    kept = np.array([verdict.accounts & RECORDED for verdict in visit.verdicts], bool)[visit.unit_verdict]
    areas = (_areas(each[kept], piece) for each in (visit.unit_area, visit.unit_second_area.astype(float).round(3)))
    codes = visit.unit_sample[kept].tolist(), visit.unit_verdict[kept].tolist()
    for sample, verdict, area, second_area in zip(*codes, *areas, strict=True):
        (place, source), (said, second_grade, estimated) = photos[sample], verdicts[verdict]
        yield place + said + area + source + second_grade + second_area + estimated


def _areas(areas: np.ndarray, piece: Callable[..., Piece]) -> list[Piece]:
    values, codes = np.unique(areas, return_inverse=True)
    pieces = [piece(None if math.isnan(value) else value) for value in values.tolist()]
    return [pieces[code] for code in codes.tolist()]
