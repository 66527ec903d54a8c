"""Reading CSV files and workbooks as people really save them.

A column is kept as its distinct texts and a code for each row, so that a million rows take little memory and each
spelling is parsed once.
"""

import csv
import re
import unicodedata
import zipfile
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import count, islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from msgspec import Struct

from pomoscope.errors import PomoscopeError
from pomoscope.storage.decimals import parse_decimal
from pomoscope.storage.texts import as_text

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
MAX_BYTES = 1 << 30  # of the file, and of a workbook once unpacked
MAX_CELLS = 50_000_000  # in the rectangle around a sheet's values, which the workbook reader fills in
HEADER_ROWS = 50  # how far down the column names may stand
BLANKS = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "-", "–", "—"})
# What stands in a row of totals, a row of units, a closing comment or a code fence.
ASIDE = re.compile(r"(grand |sub)?totals?:?|sum|mean|average|[合总]计|%|\(.*\)|\[.*\]|```.*|# .*", re.IGNORECASE)
INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u200b\ufeff]")

T = TypeVar("T")
Rows = Iterator[tuple[int, Sequence[Any]]]


class Column(Struct):
    texts: list[str]  # tidied; "" where the cell is blank or says n/a
    codes: np.ndarray  # for each row, its place in `texts`


class Table(Struct):
    """The rows below the header of a CSV file or of one sheet."""

    name: str  # the file, and the sheet if there is one
    lines: np.ndarray  # for each row, its number in the file
    columns: dict[str, Column]  # the wanted columns that were found
    has_percent_format: bool = False  # in such a workbook, a cell that shows 12% holds 0.12

    def error(self, row: int, message: str) -> PomoscopeError:
        return PomoscopeError(f"{self.name}, line {self.lines[row]}: {message}")

    def column(self, name: str) -> Column:
        """A column that the file lacks reads as blank."""
        return self.columns.get(name) or Column([""], np.zeros(len(self.lines), np.int32))

    def parse(self, name: str, parser: Callable[[str], T]) -> tuple[list[T], np.ndarray]:
        """Each distinct text parsed, and each row's place among them. A ValueError gives the cause and remedy."""
        column, values = self.column(name), []
        for code, text in enumerate(column.texts):
            try:
                values.append(parser(text))
            except ValueError as error:
                said = f"{name} {text[:60]!r}" if text else f"the {name}"
                raise self.error(int(np.argmax(column.codes == code)), f"{said} {error}") from None
        return values, column.codes

    def cells(self, name: str, parser: Callable[[str], Any] = str) -> list[Any]:
        """One parsed value for each row."""
        values, codes = self.parse(name, parser)
        return [values[code] for code in codes.tolist()]


def read_tables(
    path: Path, wanted: Mapping[str, Sequence[str]], required: Collection[str], encoding: str | None = None
) -> list[Table]:
    """One table for a CSV file; for a workbook, one for each visible sheet that has the required columns.

    `wanted` gives each column's other names. Case, spaces and punctuation in the header do not matter. `encoding`
    is that of a CSV file; a workbook states its own.
    """
    if not path.is_file():
        raise PomoscopeError(f"{path}: no such file. Check the path.")
    _check_size(path, path.stat().st_size)
    workbook = path.suffix.lower() in WORKBOOK_SUFFIXES
    has_percent_format = workbook and _inspect_archive(path)
    tables, nearest = [], set[str]()
    for name, rows in _sheets(path) if workbook else _readings(path, encoding):
        for _, header in islice(rows, HEADER_ROWS):
            places = _find_columns(name, header, wanted)
            nearest = max(nearest, set(places), key=len)
            if places.keys() >= set(required):
                table = _collect(name, header, places, rows)
                table.has_percent_format = has_percent_format
                tables.append(_without_asides(table))
                break
        if tables and not workbook:
            break
    if not tables:
        missing = ", ".join(name for name in required if name not in nearest)
        raise PomoscopeError(f"{path}: found no column named {missing}. Add a header row with: {', '.join(required)}.")
    if not (tables := [table for table in tables if len(table.lines)]):
        raise PomoscopeError(f"{path}: there are no rows below the header. Save or export the table again.")
    return tables


def tidy(text: str) -> str:
    """One spelling for text that looks alike: composed accents, plain digits and letters, single spaces."""
    if not (text.isascii() and text.isprintable()):
        text = INVISIBLE.sub("", unicodedata.normalize("NFKC", text))
    return " ".join(text.split())


def read_number(text: str) -> float | None:
    """A number with a decimal point or comma, and perhaps a percent or degree sign."""
    if not text:
        return None
    plain = text.rstrip("%° ").replace("−", "-")
    if not re.fullmatch(r"[-+]?(\d{1,30}[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,2})?", plain):
        raise ValueError("is not a number. Correct it, or leave the cell empty.")
    return parse_decimal(plain)


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise PomoscopeError(f"{path}: holds more than the limit of 1 GiB for a table. Split it into several files.")


def _readings(path: Path, encoding: str | None) -> Iterator[tuple[str, Rows]]:
    """The file's rows under each separator in turn; the right one is that which shows the header."""
    data = path.read_bytes()

    def rows(separator: str) -> Rows:
        reader = csv.reader(as_text(data, encoding), delimiter=separator, skipinitialspace=True, strict=True)
        line = 1
        try:
            for row in reader:
                yield line, row
                line = reader.line_num + 1
        except csv.Error as error:
            raise PomoscopeError(f"{path}, line {line}: {error}. Look for a stray quotation mark.") from error
        except UnicodeError as error:
            raise PomoscopeError(
                f"{path}: not {encoding or 'UTF-8'} text. Save the table as CSV UTF-8 or as XLSX, or give its "
                "--encoding, such as gbk for Chinese Windows or cp1252 for Western Windows."
            ) from error

    # The most frequent goes first, because quoted cells are malformed under the other separators.
    for separator in sorted(",;\t|", key=lambda mark: -data.count(mark.encode(), 0, 1 << 16)):
        yield str(path), rows(separator)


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


def _sheets(path: Path) -> Iterator[tuple[str, Rows]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    merges = path.suffix.lower() != ".ods"  # where the library cannot tell them
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            for about in workbook.sheets_metadata:
                if about.visible == SheetVisibleEnum.Visible:
                    sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=merges)
                    if sheet.start:
                        rows = _unmerged(sheet.iter_rows(), sheet.merged_cell_ranges if merges else [], sheet.start[1])
                        yield f"{path}, sheet {about.name}", rows
    except CalamineError as error:
        raise PomoscopeError(f"{path}: not a workbook that can be read ({error}). Save it as XLSX or CSV.") from error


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


def _heading(cell: Any) -> str:
    return re.sub(r"[\W_]", "", _text(cell).casefold().replace("%", "pct"))


def _find_columns(name: str, header: Sequence[Any], wanted: Mapping[str, Sequence[str]]) -> dict[str, int]:
    headings = [_heading(cell) for cell in header]
    places = {}
    for column, others in wanted.items():
        if found := next((heading for heading in map(_heading, (column, *others)) if heading in headings), None):
            if headings.count(found) > 1:
                raise PomoscopeError(f"{name}: two columns are named {found}. Rename or delete one.")
            places[column] = headings.index(found)
    return places


def _text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    text = tidy(cell.isoformat() if isinstance(cell, datetime) else str(cell))
    return "" if text.lower() in BLANKS else text


def _collect(name: str, header: Sequence[Any], places: dict[str, int], rows: Rows) -> Table:
    width, lines = len(header), array("i")
    seen: dict[str, dict[Any, int]] = {column: defaultdict(count().__next__) for column in places}
    codes = {column: array("i") for column in places}

    def full_rows() -> Iterable[Sequence[Any]]:
        for line, row in rows:
            if len(row) != width:
                if "".join(row[width:]).strip():
                    raise PomoscopeError(
                        f"{name}, line {line}: {len(row)} cells under {width} column names. "
                        "Put quotation marks around cells that hold the separator, such as a decimal comma."
                    )
                row = [*row, *[""] * (width - len(row))]
            if row != header:  # which comes again where files were joined
                lines.append(line)
                yield row

    source = iter(full_rows())
    while chunk := list(islice(source, 500)):
        for column, place in places.items():
            codes[column].extend([seen[column][row[place]] for row in chunk])
    columns = {column: Column(list(map(_text, seen.pop(column))), np.asarray(codes[column])) for column in places}
    return Table(name, np.asarray(lines), columns)


def _without_asides(table: Table) -> Table:
    """Drop empty rows, totals and units. Any other row with a gap stays, so that the caller can object to it."""
    says, is_aside, has_number = np.zeros((3, len(table.lines)), bool)
    for column in table.columns.values():
        number = np.array([text[:1].isdigit() and not text.strip("0123456789.,") for text in column.texts], bool)
        aside = np.array([bool(ASIDE.fullmatch(text)) for text in column.texts], bool)
        says |= (np.array(list(map(bool, column.texts)), bool) & ~number & ~aside)[column.codes]
        is_aside |= aside[column.codes]
        has_number |= number[column.codes]
    keep = says | (has_number & ~is_aside)
    if not keep.all():
        table.lines = table.lines[keep]
        for column in table.columns.values():
            used, column.codes = np.unique(column.codes[keep], return_inverse=True)
            column.texts = [column.texts[code] for code in used.tolist()]
    return table
