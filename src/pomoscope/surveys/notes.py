"""What a survey says about its input and its figures. Each note is a code and its parameters."""

from collections.abc import Iterable

NAMED = 4
TEXTS = {
    # Tables
    "copy": "{table} repeats {first} for {where}. The copy is not counted.",
    "overlap": "{table} and {first} both hold {where}, with different leaves. The leaves are added together.",
    "sheet_skipped": "{table} was not read: {reason}.",
    "totals": "{table}: rows of totals or means are not counted (line {lines}).",
    "unscored": "{table}: {count:,} unscored {rows} (line {lines}), counted as neither healthy nor assessed.",
    "ungraded_rows": "{table}: {count:,} diseased {rows} without a grade (line {lines}).",
    "other_traits": "{table}: the traits {names} are no disease that Pomoscope knows, and are not counted.",
    "filled": "{table} has no {what} column, so the {what} is taken to be {value}.",
    "undated_table": "{table} gives no date, so it is in no curve.",
    "no_trees": "{table} names no trees, so it gives no intervals. Add a tree column to get them.",
    "no_grades": "{table} has no grades, so it gives no severity index.",
    "default_scale": "{table}: the grades are read as 0 (healthy) to 3. For another scale, give it, like 0-5.",
    "rated_apart": "{table} rates each disease apart, so each row counts only toward the disease that it names.",
    "only_healthy": "{table} names no disease, so its healthy leaves count as free of every disease.",
    "scopes": "The tables score different diseases. Each counts only toward those that it names; "
    "elsewhere a disease is not assessed, rather than absent.",
    # Photos
    "undated": "{count:,} photos have no date, so they are in no curve. Date them by folder or photo list.",
    "unplaced": "Nothing names the block of {count:,} photos. They are under {block!r}.",
    "main_only": "Only the main leaf or fruit of each photo is counted.",
    "methods": "These results come from different models, settings, tables or scales. They are never pooled.",
    # Figures
    "ungraded": "Diseased leaves or fruit without a grade: {count:,} ({where}). For the index, each counts like the "
    "graded ones of its visit, or else as the middle of the scale, and the interval is wider.",
    "no_index": "Too few of the diseased leaves or fruit are graded to give an index for {where}.",
    "estimated": "The model estimated {count:,} diseased areas from the look of the leaf or fruit, with no lesion "
    "mask. Areas and grades that rest on them are estimates.",
    "no_audpc": "A severity is missing for {where}, so that curve has no AUDPC of it.",
    "no_efficacy": "A severity is missing for {where}, so there is no efficacy by it on that date.",
    "no_control": "There is no efficacy for {where}: the control was not assessed within three days.",
    "no_treatment": "No treatment is named for {where}, which is in no comparison.",
    "fewer_plots": "Some plots were not assessed in every round. Efficacy then rests on the others: {where}.",
    "days_apart": "Efficacy compares plots that were assessed on different days. The largest gap in days is {days}.",
}


def note(code: str, **parameters: object) -> str:
    return TEXTS[code].format(**parameters)


def some(names: Iterable[object], separator: str = ", ") -> str:
    """The first few distinct names, and how many more there are."""
    distinct = list(dict.fromkeys(names))
    return separator.join(map(str, distinct[:NAMED])) + f" and {len(distinct) - NAMED:,} more" * (len(distinct) > NAMED)
