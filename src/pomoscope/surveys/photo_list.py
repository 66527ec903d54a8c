"""The block, tree, date, treatment and position that a photo list gives the photos of a survey."""

import datetime
from functools import partial
from pathlib import Path

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from pomoscope.errors import PomoscopeError
from pomoscope.phrases.voice import Message, message
from pomoscope.records import Result
from pomoscope.storage.photo_lists import PLACE_COLUMNS, Parts, endings, path_parts, read_photo_list
from pomoscope.storage.tables import Table, read_number
from pomoscope.surveys.dates import DateOrder, DateReader
from pomoscope.surveys.names import Spellings
from pomoscope.surveys.notes import note
from pomoscope.surveys.reading import TableReading
from pomoscope.surveys.visits import SurveyedPhoto

MOST_VALUES = 100  # of a column that passes through
COLUMNS = PLACE_COLUMNS | {
    "lat": ("latitude", "GPS latitude", "纬度"),
    "lon": ("longitude", "lng", "long", "GPS longitude", "经度"),
}


class Listed(Struct, frozen=True):
    block: str = ""
    treatment: str = ""
    tree: str = ""
    date: datetime.date | None = None
    lat: float | None = None
    lon: float | None = None
    details: tuple[tuple[str, str], ...] = ()  # its other columns, such as the cultivar


class PhotoList:
    """A row's file name may have any number of its folders in front, and may lack its ending."""

    def __init__(self, path: Path, date_order: DateOrder | None = None, encoding: str | None = None) -> None:
        self.path = path
        self.readings: list[TableReading] = []
        self._rows: dict[Parts, Listed] = {}
        self._tails: dict[Parts, Parts | None] = {}  # for paths written on another computer; None when several fit
        self._matched: dict[Parts, tuple[str, str]] = {}
        for table, files in read_photo_list(path, COLUMNS, encoding, with_others=True):
            if len(table.columns) - len(table.others) == 1:
                raise PomoscopeError(message("faults.list_says_nothing", table=table.name))
            named = map(table.column, ("block", "treatment", "tree"))
            columns = [np.array(Spellings().of(column), object)[column.codes].tolist() for column in named]
            columns.append(table.cells("date", DateReader(table.column("date").texts, date_order)))
            columns += [
                table.cells("lat", partial(_degrees, 90, "NS")),
                table.cells("lon", partial(_degrees, 180, "EW")),
            ]
            columns.append(self._details(table))
            for row, (parts, file, *values) in enumerate(zip(files, table.cells("file"), *columns, strict=True)):
                if not parts:
                    raise table.error(row, message("faults.empty_file_name"))
                listed = self._rows.setdefault(parts, Listed(*values))
                if replace(listed, details=()) != Listed(*values[:-1]):
                    raise table.error(row, message("faults.listed_twice", file=file))
                for tail in endings(parts)[1:]:
                    self._tails[tail] = parts if self._tails.get(tail, parts) == parts else None

    def _details(self, table: Table) -> list[tuple[tuple[str, str], ...]]:
        """Of each row. Columns that a survey writes itself, or that differ from photo to photo, are passed over."""
        few = [name for name in table.others if 0 < len(set(table.column(name).texts) - {""}) <= MOST_VALUES]
        kept = [name for name in few if name not in SurveyedPhoto.__struct_fields__]
        used = {role: role for role in table.columns if role not in table.others}
        ignored = [name for name in table.others if name not in kept]
        reading = TableReading(name=self.path.name, rows=len(table.lines), used=used, kept=kept, ignored=ignored)
        self.readings.append(reading)
        cells = [[(name, text) for text in table.cells(name)] for name in kept]
        return list(zip(*cells, strict=True)) or [()] * len(table.lines)

    def find(self, result: Result) -> Listed | None:
        source, full = path_parts(result.source), path_parts(result.path or "")
        # A name that was numbered, as for a reused card, still lies in the same folders.
        full = (
            full
            if full and full[-len(source) : -1] == source[:-1] and source[-1].startswith(Path(full[-1]).stem)
            else source
        )
        stem = Path(full[-1]).stem if full else ""
        names = (name for tail in endings(full) for name in (tail, (*tail[:-1], stem)) if name in self._rows)
        if (parts := next(names, None) or self._tails.get(source)) is None:
            return None
        identity = result.fingerprint if result.frame is None and result.fingerprint else result.path or result.source
        first_identity, first_source = self._matched.setdefault(parts, (identity, result.source))
        if first_identity != identity:
            raise PomoscopeError(
                message(
                    "faults.fits_two",
                    path=str(self.path),
                    file="/".join(parts),
                    first=first_source,
                    second=result.path or result.source,
                )
            )
        return self._rows[parts]

    def notes(self) -> list[Message]:
        """Once all photos were looked up."""
        unused = ["/".join(parts) for parts in self._rows if parts not in self._matched]
        if not self._matched:
            raise PomoscopeError(message("faults.none_listed", path=str(self.path), file=unused[0]))
        return [note("unmatched", n=len(unused), table=self.path.name, example=unused[0])] if unused else []


def _degrees(limit: int, hemispheres: str, text: str) -> float | None:
    letter = text[-1:].upper() if text and text[-1].upper() in hemispheres else ""
    degrees = read_number(text[:-1] if letter else text)
    if degrees is not None and abs(degrees) > limit:
        raise ValueError(f"is past ±{limit}. Give decimal degrees, and check that lat and lon are not swapped.")
    return -abs(degrees) if degrees and letter == hemispheres[1] else degrees
