"""Reading tables into a survey, with every sheet, column and row accounted for."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from pomoscope.errors import PomoscopeError
from pomoscope.phrases.voice import Message, message, some
from pomoscope.records import Scale
from pomoscope.surveys.dates import DateOrder
from pomoscope.surveys.notes import note
from pomoscope.surveys.outlines import Outlines
from pomoscope.surveys.reading import TableReading
from pomoscope.surveys.tables.adding import Adder
from pomoscope.surveys.tables.copies import Copies
from pomoscope.surveys.tables.finding import TABLE_NAME, FoundTable, answer_for, drop_totals, find_tables
from pomoscope.surveys.tables.headings import PLACES, read_heading
from pomoscope.surveys.tables.layout import BOX_COLUMNS, Layout, check_answers
from pomoscope.surveys.tables.ratings import Rater
from pomoscope.surveys.tables.rows import BLOCK_ROLES, FILLABLE, Places, constants
from pomoscope.surveys.tables.scale_doubts import Graded, Sign, ask_about_other_tables, ask_about_signs, signs_in
from pomoscope.surveys.tables.subtitles import check_subtitles
from pomoscope.surveys.tables.units import Blanks, Units, read_units
from pomoscope.surveys.tables.values import VISUAL_SCALE, stated_scale
from pomoscope.surveys.visits import Observations

SUMMARY_SHEET = re.compile(r"summary|totals?|pivot.*|means?|.*(汇总|统计|合计).*", re.IGNORECASE)
SUBJECT_ROLES = ("disease", "second_disease", "second_grade", "second_area_pct", "organ", "scale")


class TableOptions(Struct, kw_only=True):
    scale: Scale | None = None
    columns: Mapping[str, str] = {}
    fill: Mapping[str, str] = {}
    blanks: Blanks | None = None
    date_order: DateOrder | None = None
    encoding: str | None = None
    outlines: Outlines | None = None


class TableReader:
    def __init__(self, seen: Observations, options: TableOptions) -> None:
        check_answers(options.columns)
        if strange := set(options.fill) - set(FILLABLE):
            raise PomoscopeError(f"{min(strange)!r} cannot be filled in. Give one of: {', '.join(FILLABLE)}.")
        if options.blanks not in (None, "zero", "unscored"):
            raise PomoscopeError(f"{options.blanks!r} is no meaning for empty cells. Give zero or unscored.")
        self.readings: list[TableReading] = []
        self.notes: list[Message] = []
        self._seen, self._options = seen, options
        self._copies = Copies(may_overlap=answer_for(TABLE_NAME, options.columns) is not None)
        self._scopes: dict[str, frozenset[str]] = {}
        self._answered: set[str | None] = set()
        self._graded: list[Graded] = []

    def read(self, paths: Sequence[Path]) -> None:
        for path in paths:
            self._read_file(path)
        if unused := set(self._options.columns) - self._answered:
            raise PomoscopeError(f"No table has a column named {min(unused)!r}. Check its spelling.")
        ask_about_other_tables(self._graded)
        self.notes += self._copies.notes()
        if scopes := set(filter(None, self._scopes.values())):
            self.notes += [note("only_healthy", table=name) for name, scope in self._scopes.items() if not scope]
            self.notes += [note("scopes")] * (len(scopes) > 1)

    def _read_file(self, path: Path) -> None:
        read, skipped, summaries = len(self.readings), {}, []
        graded, signs = len(self._graded), dict[str, list[Sign]]()
        for found in find_tables(path, self._options.columns, self._options.encoding):
            signs[found.name] = signs_in(found)
            if found.sheet and SUMMARY_SHEET.fullmatch(found.sheet):
                summaries.append(found)
            elif reason := self._read_table(found):
                skipped[found.name] = reason
        has_data = len(self.readings) > read
        for found in summaries:
            if reason := note("sums_up") if has_data else self._read_table(found):
                skipped[found.name] = reason
        if len(self.readings) == read:
            reason = next(iter(skipped.values()), note("no_header"))
            raise PomoscopeError(message("faults.no_table", path=str(path), reason=reason))
        keys = [sign for name in skipped for sign in signs[name]]  # a sheet that explains the grades is for all
        for part in self._graded[graded:]:
            ask_about_signs(part, signs[part.table] + keys)
        self.notes += [note("sheet_skipped", table=name, reason=reason) for name, reason in skipped.items()]

    def _read_table(self, found: FoundTable) -> Message | None:
        """Returns why it holds no leaves, if it does not."""
        if (table := found.table) is None:
            return note("no_header")
        options, layout = self._options, Layout(table, self._options.columns)
        self._answered |= {answer_for(heading, options.columns) for heading in table.columns}
        graded_by = [heading for heading in table.columns if "grade" in read_heading(heading).clues]
        naming = [heading for role, heading in layout.labels.items() if role in (*PLACES, "disease", "leaf", "organ")]
        if table.columns.keys() >= BOX_COLUMNS and not layout.labels.keys() & set(BLOCK_ROLES):
            raise PomoscopeError(message("faults.findings", table=table.name))
        check_subtitles(found.title, table, layout.labels)
        totals = drop_totals(table, naming + graded_by)
        if not len(table.lines):
            return note("no_rows")
        notes = [note("totals", table=found.name, lines=some(totals))] if totals else []
        notes += _drop_other_traits(layout, found.name)
        scale = stated_scale(table, layout.labels.get("scale"), options.scale)
        layout.settle(scale)
        if not layout.values and ("disease" not in layout.labels or layout.has_derived):
            return note("no_values")
        given, told = constants(found, layout, options.fill)
        units = list(read_units(layout, scale))
        rater = Rater(layout, found.name, units, given, options.blanks)
        places = Places(layout, self._seen, given, options.date_order)
        leaves = rater.repeated_leaves(places.inverse)
        adder = Adder(self._seen, places, options.outlines)
        adder.add(found.name, [rater.rate(part, leaves) for part in units], self._copies)
        spare = [
            heading for role, heading in layout.labels.items() if role not in (*places.used, *SUBJECT_ROLES, "leaf")
        ]
        kept = [
            each
            for each, column in table.columns.items()
            if each in layout.kept + spare and adder.pass_through(each, column)
        ]

        self._scopes[found.name] = rater.scope
        for part in units:
            diseases = frozenset([part.disease]) if part.disease else rater.scope
            self._graded.append(Graded(found.name, diseases, part.scale, part.scale_is_assumed))
        self.notes += notes + told + rater.notes() + _limits(found.name, units, places)
        used = {heading: role for role, heading in layout.labels.items() if role in (*places.used, *SUBJECT_ROLES)}
        used |= {value.name: str(value) for value in layout.values}
        used = {heading: used[heading] for heading in table.columns if heading in used}
        ignored = [heading for heading in table.columns if heading not in used and heading not in kept]
        self.readings.append(
            TableReading(name=found.name, rows=len(table.lines), used=used, kept=kept, ignored=ignored)
        )
        return None


def _drop_other_traits(layout: Layout, name: str) -> list[Message]:
    """A field book holds heights and yields too, and calls a disease `scab severity`."""
    if not layout.is_by_trait:
        return []
    column = layout.table.columns[layout.labels["disease"]]
    others = [text for text in column.texts if not read_heading(text).disease]
    if others == column.texts:  # then they are diseases of the user's own
        return []
    layout.table.keep(column.where(lambda text: read_heading(text).disease))
    traits = {read_heading(text).disease: text for text in column.texts}
    if twice := [text for text in column.texts if text not in traits.values()]:
        raise PomoscopeError(f"{layout.table.name}: {twice[0]!r} and another trait score one disease. Export one.")
    column.texts = [read_heading(text).disease or "" for text in column.texts]
    return [note("other_traits", table=name, names=some(others))] if others else []


def _limits(name: str, units: list[Units], places: Places) -> list[Message]:
    """What the table cannot give."""
    notes = [] if places.has_clusters else [note("no_trees", table=name)]
    if not any(part.gradable for part in units):
        notes.append(note("no_grades", table=name))
    elif any(part.scale_is_assumed and part.scale == VISUAL_SCALE and not part.is_tally for part in units):
        notes.append(note("default_scale", table=name))
    return notes
