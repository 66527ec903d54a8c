"""Where and when each row of a table was seen, and what a table without such a column says elsewhere."""

import datetime
import re
from collections import Counter
from collections.abc import Callable, Mapping

import numpy as np

from pomoscope.phrases.voice import Message, cause_of, message
from pomoscope.storage.tables import Column
from pomoscope.surveys.dates import DateOrder, DateReader, dates_in
from pomoscope.surveys.names import WHOLE_ORCHARD, Spellings, name_key
from pomoscope.surveys.notes import note
from pomoscope.surveys.questions import Question, UnansweredError
from pomoscope.surveys.tables.finding import TABLE_NAME, FoundTable
from pomoscope.surveys.tables.headings import WORD, WORDS, read_heading
from pomoscope.surveys.tables.layout import Layout
from pomoscope.surveys.visits import Observations

FILLABLE = ("block", "date", "disease", "organ")
BLOCK_ROLES = ("block", "replicate", "plot", "site", "cultivar")  # the first that a table has is its block
EMPTY = message("faults.empty")
FRUIT = re.compile(r"(?<![a-z])fruits?(?![a-z])|果实", re.IGNORECASE)
PLAIN_SHEET = re.compile(r"(sheet|tabelle|feuil|hoja|工作表|data|raw|数据|原始).*", re.IGNORECASE)


def distinct(*columns: np.ndarray) -> tuple[list[int], np.ndarray]:
    """The first row of each distinct combination of codes, and each row's combination."""
    combined = np.zeros(len(columns[0]), np.int64)
    for codes in columns:
        if combined.max() > 1 << 30:
            combined = np.unique(combined, return_inverse=True)[1]
        if top := int(codes.max()):
            combined *= top + 1
            combined += codes
    if (size := int(combined.max()) + 1) > 2 * len(combined):
        _, rows, inverse = np.unique(combined, return_index=True, return_inverse=True)
        return rows.tolist(), inverse
    # With few possible combinations, a table of them all is quicker and smaller than sorting.
    firsts = np.full(size, len(combined), np.int32)
    np.minimum.at(firsts, combined, np.arange(len(combined), dtype=np.int32))
    is_used = firsts < len(combined)
    return firsts[is_used].tolist(), (np.cumsum(is_used, dtype=np.int32) - 1)[combined]


def constants(found: FoundTable, layout: Layout, fill: Mapping[str, str]) -> tuple[dict[str, str], list[Message]]:
    """The block, date, disease and organ of a table without their columns, and notes on where they came from.

    They are the user's answer, or stand in the sheet's name, its title or the file's name.
    """
    given = {what: text for what, text in fill.items() if what not in layout.labels}
    sheet = found.sheet if found.sheet and not PLAIN_SHEET.fullmatch(found.sheet) else ""
    title = " ".join(found.title)
    told: dict[str, str] = {}
    dates: list[str] = []
    for text in (found.path.stem, title, sheet):  # the nearest has the last word
        meanings = {WORDS.get(word, ("", "")) for word in WORD.findall(text.casefold().replace("_", " "))}
        if len(diseases := [name for kind, name in meanings if kind == "disease"]) == 1:
            told["disease"] = diseases[0]
        # A title may name a fruit research station.
        if text is not title and FRUIT.search(text) and ("organ", "leaf") not in meanings:
            told["organ"] = "fruit"
        if found_dates := dates_in(text):
            told["date"], dates = found_dates[0], found_dates
    if FRUIT.search(layout.labels.get("leaf", "")):
        told["organ"] = "fruit"
    if read_heading(sheet).rest and TABLE_NAME not in layout.labels.values():
        told["block"] = sheet.replace(told.get("date", "\0"), "").strip(" _-")
    if named := re.search(r"(?:block|plot|地块|小区) ?: ?([^\s,;]+)", title, re.IGNORECASE):
        told["block"] = named[1]
    has = {"block" if role in BLOCK_ROLES else role for role in layout.labels} | set(given)
    has |= {what for what in FILLABLE[1:] for value in layout.values if getattr(value.said, what)}
    told = {what: text for what, text in told.items() if what not in has}
    given |= told
    if "date" in told and len(dates) > 1:  # such as those of spraying and of the visit
        raise UnansweredError(
            Question("fill", message("questions.which_date", table=layout.table.name), "fill", dates, "date")
        )
    if "disease" not in has | set(told):
        asked = message("questions.which_disease", table=layout.table.name)
        raise UnansweredError(Question("fill", asked, "fill", ["scab", "mosaic"], "disease"))
    notes = [note("filled", table=found.name, what=what, value=text) for what, text in told.items()]
    if "date" not in has | set(told):
        varying = (name for name, column in layout.table.columns.items() if len(column.texts) > 1)
        if rounds := next((name for name in varying if layout.names_a_round(name)), None):
            asked = message("questions.is_date", table=layout.table.name, name=rounds)
            raise UnansweredError(Question("column", asked, "columns", ["date", "keep"], rounds))
        notes.append(note("undated_table", table=found.name))
    return given, notes


class Places:
    """A table's rows, grouped by block, treatment, date and cluster. Two places never merge because a name repeats."""

    def __init__(self, layout: Layout, seen: Observations, given: Mapping[str, str], order: DateOrder | None) -> None:
        self._table, self._labels = layout.table, layout.labels
        self.has_photos = all(self._column("photo").texts)
        in_block = [role for role in BLOCK_ROLES if role in self._labels][:1]
        in_tree = ["tree"] * any(self._column("tree").texts)
        for role in [*in_block, *["date"] * ("date" in self._labels), *in_tree * (not self.has_photos)]:
            self._table.parse(self._labels[role], _filled)
        self._check_treatments(in_block)
        has_doses = self._add_doses()
        self._add_finer_columns(in_block, in_tree)
        self.used = {*in_block, *in_tree, "treatment", "date", "photo", *["dose"] * has_doses}
        self.has_clusters = bool(in_tree) or self.has_photos

        treeless = self._column("tree").where(lambda text: not text)
        columns = (self._column(role).codes for role in sorted(self.used - {"photo", "dose"}))
        self.rows, self.inverse = distinct(*columns, self._column("photo").codes * treeless)
        self.treatment = self._namer(["treatment"], seen.treatments)
        block, self.tree = self._namer(in_block, seen.blocks), self._namer(in_tree, seen.trees)
        self.block = lambda row: block(row) or seen.blocks[given.get("block", WHOLE_ORCHARD)]

        texts = [value.said.date for value in layout.values if value.said.date] + [given.get("date", "")]
        reader = DateReader([*self._column("date").texts, *texts], order)
        self._dates = self._table.parse(self._labels.get("date", ""), reader)[0]
        self._other_dates = {}
        for text in texts:
            try:
                self._other_dates[text] = reader(text)
            except ValueError as error:
                raise self._table.error(
                    0, message("faults.cell", name="date", text=repr(text), cause=cause_of(error))
                ) from error
        self._given_date = self._other_dates[given.get("date", "")]

    def date(self, row: int, heading: str | None) -> datetime.date | None:
        own = self._other_dates[heading] if heading else self._dates[self._column("date").codes[row]]
        return own or self._given_date

    def photo(self, row: int) -> str:
        return self._column("photo").texts[self._column("photo").codes[row]]

    def _column(self, role: str) -> Column:
        return self._table.column(self._labels.get(role, ""))

    def _check_treatments(self, in_block: list[str]) -> None:
        """An orchard's block may have no treatment. In a trial, rows without one would be pooled across treatments."""
        if not all(self._column("treatment").texts) and self._divides("treatment", in_block, same_date=True):
            self._table.parse(self._labels["treatment"], _filled)

    def _add_doses(self) -> bool:
        """A product that is tried at two doses on one date is two treatments. Returns whether there is such a one."""
        if "treatment" not in self._labels or "dose" not in self._labels:
            return False
        products, doses = self._column("treatment"), self._column("dose")
        keys = np.unique([name_key(text) for text in products.texts], return_inverse=True)[1][products.codes]
        dates = self._column("date").codes
        rows = [row for row in distinct(keys, dates, doses.codes)[0] if doses.texts[doses.codes[row]]]
        tried = Counter(zip(keys[rows].tolist(), dates[rows].tolist(), strict=True))
        if not (several := {key for (key, _), count in tried.items() if count > 1}):
            return False
        rows, codes = distinct(products.codes, doses.codes * np.isin(keys, list(several)))
        names = []
        for row in rows:
            product, dose = products.texts[products.codes[row]], doses.texts[doses.codes[row]]
            if keys[row] in several and not dose:
                raise self._table.error(row, message("faults.empty_cell", name=self._labels["dose"], cause=EMPTY))
            names.append(f"{product} {dose}" if keys[row] in several else product)
        products.texts, products.codes = names, codes
        return True

    def _add_finer_columns(self, in_block: list[str], in_tree: list[str]) -> None:
        """Block 1 of two sites is two blocks, and tree 1 of two rows is two trees."""
        for role in ("site", "replicate", "plot", "cultivar", "row"):
            if role in in_block or not all(self._column(role).texts):
                continue
            names_plots = role == "site" or (role in ("replicate", "plot") and "treatment" in self._labels)
            is_told = self._labels[role] == TABLE_NAME
            if names_plots and (is_told or self._divides(role, [*in_block, "treatment"], same_date=role != "site")):
                in_block.insert(0 if role == "site" else len(in_block), role)
            elif not names_plots and self._divides(role, [*in_block, "treatment", *in_tree], same_date=True):
                in_tree.insert(len(in_tree) - ("tree" in in_tree), role)

    def _divides(self, role: str, others: list[str], same_date: bool) -> bool:
        columns = [self._column(other).codes for other in others + ["date"] * same_date]
        return len(distinct(*columns, self._column(role).codes)[0]) > len(distinct(*columns)[0])

    def _namer(self, roles: list[str], spellings: Spellings) -> Callable[[int], str]:
        columns = [(column.codes, spellings.of(column)) for column in map(self._column, roles)]
        return lambda row: "/".join(names[codes[row]] for codes, names in columns)


def _filled(text: str) -> None:
    if not text:
        raise ValueError(EMPTY)
