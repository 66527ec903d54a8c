"""Tables in parts, one below the other, each under a title such as `Block: South`. The parts must not be pooled."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from pomoscope.phrases.voice import message
from pomoscope.storage.tables import Table
from pomoscope.surveys.dates import find_date
from pomoscope.surveys.tables.finding import TABLE_NAME, TOTAL, filled_cells, remark_rows
from pomoscope.surveys.tables.headings import PLACES, label_role, read_heading

LABEL = re.compile(r"(\w+) ?:")
PAGE = re.compile(r"(page |第 ?)\d.*|\W*continued\W*|续表.*|```.*", re.IGNORECASE)


def check_subtitles(title: Sequence[str], table: Table, roles: Collection[str]) -> None:
    """Refuse a title amid the rows that says more than the columns with these `roles` do. No row is dropped yet."""
    filled = filled_cells(table)
    is_remark = remark_rows(table, filled)
    if not (table.header_again or is_remark.any()):
        return
    # A title has a cell or two. So has a row of data, in a table whose rows are mostly that short.
    is_data = ~is_remark & (filled >= min(3, np.median(filled[filled > 0]) if filled.any() else 1))
    if not len(data := np.flatnonzero(is_data)):
        return
    # What stands between the last row of one part and the header of the next is a title, however it is written.
    heads = {row for end in table.header_again for row in range(_row_after(data, end), end) if filled[row]}
    for row in sorted(heads | set(np.flatnonzero(is_remark).tolist())):
        cells = (column.texts[column.codes[row]] for name, column in table.columns.items() if name != TABLE_NAME)
        text = " ".join(filter(None, cells))
        if not data[0] < row < data[-1] or text in title or PAGE.fullmatch(text) or TOTAL.fullmatch(text):
            continue
        told = _roles_told(text, row in heads)
        if told - set(roles) or (row in heads and not told and not _is_in_a_column(text, table, row, data)):
            raise table.error(row, message("faults.subtitle", text=repr(text[:60])))


def _row_after(data: np.ndarray, end: int) -> int:
    """The row after the last one of data above `end`."""
    above = int(np.searchsorted(data, end))
    return int(data[above - 1]) + 1 if above else 0


def _roles_told(text: str, is_title: bool) -> set[str]:
    """A remark that is no title may well mention a date or a disease, so only its labels count."""
    labels = (label_role(word) for word in LABEL.findall(text))
    told = {label[0] for label in labels if label and label[0] in (*PLACES, "disease", "organ")}
    if is_title:
        told |= {role for role, said in (("date", find_date(text)), ("disease", read_heading(text).disease)) if said}
    return told


def _is_in_a_column(text: str, table: Table, row: int, data: np.ndarray) -> bool:
    """Whether the part's first row repeats its title."""
    first = data[np.searchsorted(data, row)]
    return any(column.texts[column.codes[first]].casefold() == text.casefold() for column in table.columns.values())
