"""A survey's HTML report: what it shows, and in which order."""

from collections import defaultdict
from pathlib import Path

from rich.cells import cell_len

from pomoscope.diseases import DISEASES
from pomoscope.phrases import Language
from pomoscope.phrases.stored import stored_note
from pomoscope.phrases.voice import Voice, some
from pomoscope.records import UNKNOWN
from pomoscope.report.html import write_html
from pomoscope.report.palette import grade_colour
from pomoscope.report.survey.grower import growers_page, in_order
from pomoscope.report.survey.map import MapFrame
from pomoscope.report.survey.map_marks import LEGEND
from pomoscope.report.survey.sections import MOST_SECTIONS, by_importance, cases_in, disease_on, section_of, worst_first
from pomoscope.report.survey.trial import trial_tables
from pomoscope.surveys.analysis import Survey
from pomoscope.surveys.correction import overall_status
from pomoscope.surveys.names import ANY_DISEASE
from pomoscope.surveys.summary import figure, free_of, latest_of

MOST_ROWS, MOST_LATEST = 100, 24  # the CSV files hold the rest


class HtmlReport:
    """Laid out once, and then written in any language."""

    def __init__(self, survey: Survey, *, comment: str | None, coordinates: bool) -> None:
        groups, rows = by_importance(survey), [tally.row for tally in survey.tallies]
        found = [key for key, tallies in groups.items() if cases_in(tallies)]
        frame = MapFrame.around(survey) if coordinates else None
        plots = list(dict.fromkeys(tally.label for tally in survey.tallies))
        # With no disease at all, one section still shows what was assessed and where.
        shown = found[:MOST_SECTIONS] or list(groups)[:1]
        sections = [section_of(survey, key, groups[key], frame, plots) for key in shown]
        sought = {(row.organ, row.disease) for row in rows if row.units != 0 and row.disease != ANY_DISEASE}
        overall = latest_of(survey.overall)
        with_organs = {(tally.visit.place, tally.row.organ) for tally in survey.tallies if tally.row.units}
        each = max(MOST_LATEST // max(len(sections), 1), 3)
        self._notices = survey.notices
        self._values = {
            "survey": survey,
            "comment": comment,
            "sources": some(survey.sources),
            "grower": growers_page(survey, sections, groups),
            "trials": trial_tables(survey.trial, sections),
            "sections": sections,
            "latest": [tally for section in sections for tally in section.latest[:each]],
            "latest_left_out": sum(len(section.latest[each:]) for section in sections),
            "overall": sorted(worst_first(overall), key=lambda tally: tally.row.organ),
            "lacks_overall": bool(with_organs - {(tally.visit.place, tally.row.organ) for tally in survey.overall}),
            "decisions": in_order(survey.decisions),
            "more_found": [key[2] for key in found[MOST_SECTIONS:]],
            "not_found": sorted(sought - {key[1:] for key in found}),
            "blocks": len({row.block for row in rows}),
            "dates": sorted({row.date for row in rows if row.date}),
            "totals": _totals(survey),
            "methods": list(dict.fromkeys(visit.place.method for visit in survey.visits)),
            "audit": overall_status(row.audit for row in rows),
            "is_sampled": any(row.audit_photos for row in rows),
            "is_drawn": any(photo.drawn for photo in survey.photos),
            "hand_checked": sum(photo.reviewed and not photo.drawn for photo in survey.photos),
            "waiting": sum(photo.drawn and not photo.checked for photo in survey.photos),
            "set_aside": [photo for photo in survey.photos if photo.status != "used"],
            "coordinates": coordinates,
        }

    def write(self, path: Path, language: Language, title: str, files: list[str]) -> None:
        write_html(
            path,
            "survey/report.html",
            language,
            title=title,
            notice=Voice(language).join(map(stored_note, self._notices), "sentence"),
            files=files,
            diseases=DISEASES,
            legend=LEGEND,
            most_rows=MOST_ROWS,
            figure=figure,
            disease_on=disease_on,
            text_width=cell_len,
            free_of=free_of,
            grade_colour=grade_colour,
            **self._values,
        )


def _totals(survey: Survey) -> dict[str, int]:
    totals: dict[str, int] = defaultdict(int)
    for visit in survey.visits:
        for (organ, is_unknown), count in visit.totals().items():
            kind = "lesion" if visit.place.method.unit == "lesion" else organ or UNKNOWN
            totals[UNKNOWN if is_unknown else kind] += count
    return totals
