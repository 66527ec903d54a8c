"""findings.csv, photos.csv and report.html, made from a folder's saved results in one pass."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from operator import attrgetter
from pathlib import Path

from pomoscope.errors import PomoscopeError
from pomoscope.media.jpeg import to_jpeg
from pomoscope.media.photos import read_photo
from pomoscope.media.resizing import fit
from pomoscope.records import HEALTHY, UNASSESSED, UNKNOWN, Result
from pomoscope.report.csv_file import write_csv
from pomoscope.report.folder_counts import MAX_GALLERY, MAX_ROWS, FolderCounts
from pomoscope.report.html import data_uri, write_html
from pomoscope.report.labels import label
from pomoscope.report.palette import grade_colour
from pomoscope.report.photo_table import PhotoTable
from pomoscope.results.corrections import corrected, correction_of, read_corrections
from pomoscope.results.folder import ResultFolder
from pomoscope.results.promises import left_out, unfinished
from pomoscope.results.reading import read_results, read_run

OF_RESULT = ("frame", "time_s", "taken_at", "lat", "lon")
OF_FINDING = ("organ", "disease", "second_disease", "confidence", "grade", "area_pct", "lesion_count", "track")
# Later columns come last, so that programs which count columns keep working.
LATER = ("doubtful", "area_estimated", "first_grade", "first_area_pct", "second_grade", "second_area_pct")
COLUMNS = ("source", *OF_FINDING, "x0", "y0", "x1", "y1", *OF_RESULT, *LATER)
THUMBNAIL = 560


def write_outputs(folder: Path) -> FolderCounts:
    """Write the tables and the report afresh."""
    run, files = read_run(folder), ResultFolder(folder)
    tally, table, corrections = FolderCounts(run), PhotoTable(), read_corrections(folder)
    early, later = attrgetter(*OF_FINDING), attrgetter(*LATER)

    def rows() -> Iterator[list[object]]:
        for found in read_results(folder):
            result = corrected(found, corrections) or found
            tally.add(result)
            table.add(result, correction_of(found, corrections))
            where = [getattr(result, name) for name in OF_RESULT]
            for finding in () if result.unassessed else result.findings:
                yield [result.source, *early(finding), *finding.box, *where, *later(finding)]

    write_csv(files.findings, COLUMNS, rows())
    lacking, passed_over = unfinished(folder), left_out(folder)
    table.write(folder, lacking, passed_over)
    tally.left_out = len(passed_over)
    grades = run.scale.grades if run.scale else ()
    last = (HEALTHY, UNKNOWN)
    write_html(
        files.report,
        "detections.html",
        run=run,
        files=files,
        notice=run.settings.get("notice"),
        tally=tally,
        lacking=lacking,
        unassessed=[(UNASSESSED[why], count) for why, count in tally.unassessed.items()],
        corrected=files.corrections.exists(),
        diseased=tally.findings - sum(tally.diseases[name] for name in last),
        kinds=sorted(
            tally.kinds.items(), key=lambda item: (item[0][1] == UNKNOWN, item[0][1] == HEALTHY, -item[1].count)
        ),
        grades=[(grade, grade_colour(index, len(grades))) for index, grade in enumerate(grades)],
        folders=list(islice(tally.folders.items(), MAX_ROWS)),
        videos=[(name, n, _link(folder, files.video(name))) for name, n in islice(tally.videos.items(), MAX_ROWS)],
        gallery=list(islice(filter(None, (_card(folder, result) for result in tally.telling())), MAX_GALLERY)),
    )
    return tally


def _link(folder: Path, path: Path) -> str | None:
    return path.relative_to(folder).as_posix() if path.is_file() else None


def _card(folder: Path, result: Result) -> dict[str, object] | None:
    path = ResultFolder(folder).picture(result)
    try:
        pixels = read_photo(path, THUMBNAIL).pixels
    except PomoscopeError:  # pictures are optional
        return None
    return {
        "result": result,
        "image": data_uri(to_jpeg(fit(pixels, THUMBNAIL), 75), "image/jpeg"),
        "link": _link(folder, path),
        "labels": Counter((finding.disease, label(finding)) for finding in result.findings),
    }
