"""The options that say how a survey's sources are read, and reading them so."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypedDict

from pomoscope.errors import PomoscopeError
from pomoscope.inference.scales import load_any_scale
from pomoscope.phrases.voice import message
from pomoscope.records import Progress, Scale
from pomoscope.surveys.analysis import SurveyInput
from pomoscope.surveys.dates import DateOrder, asking_for_order
from pomoscope.surveys.outlines import Outlines
from pomoscope.surveys.photo_list import PhotoList
from pomoscope.surveys.placing import Placer
from pomoscope.surveys.tables.reader import TableOptions
from pomoscope.surveys.tables.units import Blanks


class ReadingOptions(TypedDict, total=False):
    photo_list: str | Path | None  # a table that places photos
    blocks: str | Path | None  # outlines
    folders: str | None  # what the levels of folders name, like "block/tree/date"
    names: Mapping[Path, str] | None  # for each result folder, the block of the photos that nothing else places
    main_only: bool  # each photo counts as its main leaf or fruit
    control: str | None  # the treatment or block to measure efficacy against
    date_order: DateOrder | None
    encoding: str | None  # of CSV files that are not UTF-8 or UTF-16
    scale: str | Path | Scale | None  # of the tables
    columns: Mapping[str, str] | None  # the role of each heading
    fill: Mapping[str, str] | None  # the block, date, disease or organ of tables that have no column for it
    blanks: Blanks | None  # what empty cells mean
    progress: Progress | None


def read_input(results: Sequence[Path], tables: Sequence[Path], options: ReadingOptions) -> SurveyInput:
    """Raises UnansweredError where the result folders or the tables can be read in two ways."""
    _check(options, bool(results), bool(tables))
    photo_list, blocks, scale = options.get("photo_list"), options.get("blocks"), options.get("scale")
    date_order, encoding = options.get("date_order"), options.get("encoding")
    with asking_for_order():
        placer = Placer(
            results,
            photo_list=PhotoList(Path(photo_list).expanduser(), date_order, encoding) if photo_list else None,
            outlines=Outlines(Path(blocks).expanduser()) if blocks else None,
            pattern=options.get("folders"),
            date_order=date_order,
            names=options.get("names"),
            control=options.get("control"),
        )
        of_tables = TableOptions(
            scale=load_any_scale(scale) if scale else None,
            columns=options.get("columns") or {},
            fill=options.get("fill") or {},
            blanks=options.get("blanks"),
            date_order=date_order,
            encoding=encoding,
            outlines=placer.outlines,
        )
        return SurveyInput(results, tables, placer, of_tables, options.get("main_only", False), options.get("progress"))


def _check(options: ReadingOptions, has_results: bool, has_tables: bool) -> None:
    if strange := options.keys() - ReadingOptions.__optional_keys__:
        raise TypeError(f"A survey has no option {min(strange)!r}.")
    given = {name for name, value in options.items() if value}
    if "scale" in given and not has_tables:
        raise PomoscopeError(message("faults.scale_without_tables"))
    if given & {"columns", "fill", "blanks"} and not has_tables:
        raise PomoscopeError(message("faults.only_for_tables"))
    if given & {"photo_list", "folders", "main_only"} and not has_results:
        raise PomoscopeError(message("faults.only_for_photos"))
    if (order := options.get("date_order")) not in (None, "dmy", "mdy"):
        raise PomoscopeError(f"{order!r} is no order of dates. Give dmy or mdy.")
