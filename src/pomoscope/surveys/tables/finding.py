"""Finding the table in a sheet: its header of one or two rows, what the title says, and which rows are totals."""

import re
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import chain, islice, zip_longest
from pathlib import Path

import numpy as np
from msgspec import Struct

from pomoscope.storage.sheets import Sheet, is_workbook, read_sheets
from pomoscope.storage.tables import ASIDE, HEADER_ROWS, Column, Table, cell_text, collect, heading_key, tidy
from pomoscope.surveys.tables.headings import PLACES, label_role, read_heading

MOST_COLUMNS = 1000
TABLE_NAME = "table name"  # given a role, the name of the sheet or file counts as a column
DITTOS = frozenset({'"', "''", "”", "〃", "ditto", "Ditto", "同上"})
TOTAL = re.compile(
    r"(grand |sub-? ?)?totals?\b.*|.*\b(sub-?)?totals?:?|(sum|mean|average|avg)( (of|for) .*|[.:]| ?\(.*\))?"
    r"|.+ (mean|average)|overall|all( (trees|blocks|plots|reps))?|sd|se|.*([合总小共] ?计|平 ?均值?|均值|汇总)[:：]?",
    re.IGNORECASE,
)


class FoundTable(Struct):
    path: Path
    sheet: str | None
    title: list[str]  # the rows above the header, or the first rows where there is none
    table: Table | None  # None where no header was found. Its columns are under their headings

    @property
    def name(self) -> str:
        """Without its folders, since notes are shared."""
        return self.path.name + (f", sheet {self.sheet}" if self.sheet else "")


def answer_for(heading: str, answers: Mapping[str, str]) -> str | None:
    """The name under which the user gave the column a role. `*` in it stands for any text."""
    exact = (name for name in answers if "*" not in name and _same(name, heading))
    wild = (name for name in answers if "*" in name and fnmatchcase(heading.casefold(), name.casefold()))
    return next(chain(exact, wild), None)


def _same(name: str, heading: str) -> bool:
    return heading_key(name) == heading_key(heading) if heading_key(name) else name == heading


def find_tables(path: Path, answers: Mapping[str, str], encoding: str | None) -> Iterator[FoundTable]:
    """One for a CSV file, and one for each visible sheet of a workbook."""
    found = (_find(path, sheet, answers) for sheet in read_sheets(path, encoding))
    if is_workbook(path):
        return found
    # As a list, so that the file's bytes are freed before the table is worked on.
    return iter(list(islice((each for each in found if each.table), 1)))


def _find(path: Path, sheet: Sheet, answers: Mapping[str, str]) -> FoundTable:
    start, scores, texts = [], [0], []
    for line, row in islice(sheet.rows, HEADER_ROWS):
        start.append((line, row))
        texts.append([cell_text(cell) for cell in row[:MOST_COLUMNS]])
        scores.append(_score(texts[-1], answers))
        if scores[-2] > 2 and scores[-2] >= scores[-1]:
            break
    if not any(scores):
        return FoundTable(path, sheet.name, _lines(texts), None)
    at = last = scores.index(max(scores)) - 1
    headings = texts[at]
    if at + 1 < len(texts) and _is_subheader(headings, texts[at + 1]):
        headings, last = _joined(headings, texts[at + 1]), at + 1
    elif at and _is_superheader(texts[at - 1], headings):
        headings = _joined(texts[at := at - 1], headings)
    places: dict[str, int] = {}
    for place, heading in enumerate(headings):
        name = heading or f"column {place + 1}"
        places[f"{name} (column {place + 1})" if name in places else name] = place
    header = max(start[at][1], start[last][1], key=len)
    table = collect(path, sheet, header, places, chain(start[last + 1 :], sheet.rows))
    _follow_dittos(table)
    _join_date(table)
    if any(_same(name, TABLE_NAME) for name in answers):
        table.columns[TABLE_NAME] = Column([tidy(sheet.name or path.stem)], np.zeros(len(table.lines), np.int32))
    return FoundTable(path, sheet.name, _lines(texts[:at]), table)


def _lines(rows: list[list[str]]) -> list[str]:
    return [" ".join(filter(None, row)) for row in rows]


def _follow_dittos(table: Table) -> None:
    """A ditto mark stands for the cell above it."""
    for column in table.columns.values():
        if not DITTOS.isdisjoint(column.texts):
            own = np.where(column.where(DITTOS.__contains__), 0, np.arange(len(column.codes)))
            used, column.codes = np.unique(column.codes[np.maximum.accumulate(own)], return_inverse=True)
            column.texts = [column.texts[code] for code in used.tolist()]


def _join_date(table: Table) -> None:
    """Columns for the year, the month and the day become one."""
    names = {heading_key(name): name for name in table.columns}
    for parts in (("year", "month", "day"), ("年", "月", "日")):
        if names.keys() >= set(parts) and len(table.lines) and "date" not in map(_role, table.columns):
            columns = [table.columns.pop(names[part]) for part in parts]
            dates, codes = np.unique([column.codes for column in columns], axis=1, return_inverse=True)
            cells = ([column.texts[code] for column, code in zip(columns, date, strict=True)] for date in dates.T)
            texts = (" ".join(date if date[1].isdigit() else date[::-1]).strip() for date in cells)
            table.columns["date"] = Column(list(texts), codes.ravel())


def _role(cell: str) -> str | None:
    return found[0] if (found := label_role(cell)) else None


def _score(cells: Sequence[str], answers: Mapping[str, str]) -> int:
    """How many of a row's cells are headings, if it can be a header at all."""
    cells = [cell for cell in cells if cell and len(cell) < 80 and not cell.endswith(":")]
    roles = [answers[name] if (name := answer_for(cell, answers)) else _role(cell) for cell in cells]
    if len(cells) < 2 or not {*PLACES, "disease", "leaf"} & set(roles):
        return 0
    headings = (read_heading(cell) for cell, role in zip(cells, roles, strict=True) if not role)
    values = sum(not each.rest and bool(each.clues or each.disease) for each in headings)
    return len(set(roles) - {None}) + values


def _is_subheader(upper: list[str], lower: list[str]) -> bool:
    """Grades under `number of leaves`, or units. Nothing stands under the names of places, as it would in data."""
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    if not any(lower) or any(below not in ("", above) for above, below in pairs if _role(above) in PLACES):
        return False
    spans = any(below and not above for above, below in pairs[1:])
    return spans or all(ASIDE.fullmatch(below) for above, below in pairs if below not in ("", above))


def _is_superheader(upper: list[str], lower: list[str]) -> bool:
    """Diseases or dates, each over some of the columns of values."""
    pairs = [(above, below) for above, below in zip_longest(upper, lower, fillvalue="") if above]
    groups = [read_heading(above) for above, _ in pairs]
    over_values = all(below and not _role(below) for _, below in pairs)
    return over_values and any(each.disease or each.date for each in groups) and not any(each.rest for each in groups)


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    headings, group = [], ""
    for above, below in zip_longest(upper, lower, fillvalue=""):
        group = above or group
        alone = not below or below == above or _role(above) in PLACES
        headings.append(above if alone else below if _role(below) else f"{group} {below}".strip())
    return headings


def filled_cells(table: Table) -> np.ndarray:
    """How many each row has."""
    cells = (column.where(bool) for name, column in table.columns.items() if name != TABLE_NAME)
    return sum(cells, np.zeros(len(table.lines), np.int16))


def remark_rows(table: Table, filled: np.ndarray) -> np.ndarray:
    """A comment or a lone sentence, such as a note under the table, counts nothing."""
    first = next(iter(table.columns.values()))
    is_sentence = first.where(lambda text: len(text) > 20 or ":" in text or ASIDE.fullmatch(text))
    return ((filled == 1) & is_sentence) | first.where(lambda text: text.startswith("# "))


def drop_totals(table: Table, labels: Sequence[str]) -> list[int]:
    """Drop empty rows, comments and totals, and return the totals' lines. `labels` are the columns that name rows."""
    filled = filled_cells(table)
    first = next(iter(table.columns.values()))
    totals = np.zeros(len(table.lines), bool)
    for column in (first, *map(table.column, labels)):
        totals |= column.where(TOTAL.fullmatch)
    for column in table.columns.values():
        totals |= column.where(lambda text: text.casefold() in ("total", "subtotal", "合计", "小计", "总计"))
    data = (filled > 0) & ~remark_rows(table, filled)
    totals &= data & bool((data & ~totals).any())  # where every row is a total, those are the data
    lines = table.lines[totals].tolist()
    table.keep(data & ~totals)
    return list(lines)
