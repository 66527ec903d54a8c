"""The rows of CSV files and workbooks, before anything is known of their columns."""

import csv
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pomoscope.errors import PomoscopeError
from pomoscope.phrases.voice import message
from pomoscope.storage.texts import as_text

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
MAX_BYTES = 1 << 30  # of the file, and of a workbook once unpacked
MAX_CELLS = 50_000_000  # in the rectangle around a sheet's values, which the workbook reader fills in

Rows = Iterator[tuple[int, Sequence[Any]]]  # each with its number in the file


class Sheet(NamedTuple):
    name: str | None  # None for a CSV file
    rows: Rows
    has_percent_format: bool = False  # in such a workbook, a cell that shows 12% holds 0.12


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in WORKBOOK_SUFFIXES


def read_sheets(path: Path, encoding: str | None = None) -> Iterator[Sheet]:
    """A workbook's visible sheets, or a CSV file under each separator in turn: the right one shows the header."""
    if not path.is_file():
        raise PomoscopeError(f"{path}: no such file. Check the path.")
    _check_size(path, path.stat().st_size)
    if is_workbook(path):
        return _sheets(path, _inspect_archive(path))
    return _csv_readings(path, encoding)


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise PomoscopeError(f"{path}: holds more than the limit of 1 GiB for a table. Split it into several files.")


def _csv_readings(path: Path, encoding: str | None) -> Iterator[Sheet]:
    data = path.read_bytes()

    def rows(separator: str, likeliest: bool) -> Rows:
        reader = csv.reader(as_text(data, encoding), delimiter=separator, skipinitialspace=True, strict=True)
        line = 1
        try:
            for row in reader:
                yield line, row
                line = reader.line_num + 1
        except csv.Error as error:
            if line == 1 and not likeliest:  # the fault is the separator's, not the file's
                return
            raise PomoscopeError(
                message("faults.quotation", path=str(path), line=str(line), error=str(error))
            ) from error
        except UnicodeError as error:
            raise PomoscopeError(message("faults.encoding", path=str(path), encoding=encoding or "UTF-8")) from error

    # The most frequent goes first, because quoted cells are malformed under the other separators.
    counts = {mark: data.count(mark.encode(), 0, 1 << 16) for mark in ",;\t|"}
    for place, separator in enumerate(sorted(counts, key=lambda mark: -counts[mark])):
        if place == 0 or counts[separator]:
            yield Sheet(None, rows(separator, place == 0))


def _inspect_archive(path: Path) -> bool:
    """Refuse a workbook that would fill the memory, and say whether it shows any cell as a percentage."""
    if not zipfile.is_zipfile(path):
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(path, sum(member.file_size for member in archive.infolist()))
            for xml in (archive.read(name) for name in archive.namelist() if name.startswith("xl/worksheets/sheet")):
                letters = {cell[1] for cell in re.finditer(rb'<c r="([A-Z]{2,3})\d[^<>]*(?<!/)>', xml)}
                width = max(((column[0] - ord("A") + 2) * 26 ** (len(column) - 1) for column in letters), default=0)
                last = re.match(rb'<row r="(\d{1,9})"', xml[xml.rfind(b"<row ", 0, xml.rfind(b"</c>")) :])
                if last and width * int(last[1]) > MAX_CELLS:
                    raise PomoscopeError(f"{path}: a cell lies far outside the table. Delete it, or save as CSV.")
            styles = archive.read("xl/styles.xml") if "xl/styles.xml" in archive.namelist() else b""
    except PomoscopeError:
        raise
    except Exception as error:  # each of the decompressors has errors of its own
        raise PomoscopeError(f"{path}: damaged ({error}). Save the workbook again.") from error
    return bool(re.search(rb'<xf numFmtId="(9|10)"|formatCode="[^"]*0%', styles))


def _sheets(path: Path, has_percent_format: bool) -> Iterator[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    merges = path.suffix.lower() != ".ods"  # where the library cannot tell them
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            for about in workbook.sheets_metadata:
                if about.visible == SheetVisibleEnum.Visible:
                    sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=merges)
                    if sheet.start:
                        rows = _unmerged(sheet.iter_rows(), sheet.merged_cell_ranges if merges else [], sheet.start[1])
                        yield Sheet(about.name, rows, has_percent_format)
    except CalamineError as error:
        raise PomoscopeError(message("faults.no_workbook", path=str(path), error=str(error))) from error


def _unmerged(rows: Iterable[list[Any]], merges: list[Any], first_column: int) -> Rows:
    """A cell merged down a column, as people do with a block or tree, speaks for each of its rows."""
    starting = defaultdict(list)
    for (top, left), (bottom, _) in merges:
        starting[top].append((left - first_column, bottom))
    running: dict[int, tuple[int, Any]] = {}
    for number, row in enumerate(rows):
        running |= {at: (bottom, row[at]) for at, bottom in starting.get(number, ()) if 0 <= at < len(row)}
        for at, (bottom, cell) in running.items():
            if number <= bottom:
                row[at] = cell
        yield number + 1, row
