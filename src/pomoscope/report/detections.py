"""findings.csv, photos.csv and report.html, made from a folder's saved results in one pass."""

from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path

from pomoscope.report.csv_file import write_csv
from pomoscope.report.detection_report import write_report
from pomoscope.report.folder_counts import FolderCounts
from pomoscope.report.photo_table import PhotoTable
from pomoscope.report.pictures import read_language
from pomoscope.results.corrections import corrected, correction_of, read_corrections
from pomoscope.results.folder import ResultFolder
from pomoscope.results.promises import left_out, unfinished
from pomoscope.results.reading import read_results, read_run

OF_RESULT = ("frame", "time_s", "taken_at", "lat", "lon")
OF_FINDING = ("organ", "disease", "second_disease", "confidence", "grade", "area_pct", "lesion_count", "track")
# Later columns come last, so that programs which count columns keep working.
LATER = ("doubtful", "area_estimated", "first_grade", "first_area_pct", "second_grade", "second_area_pct")
COLUMNS = ("source", *OF_FINDING, "x0", "y0", "x1", "y1", *OF_RESULT, *LATER)


def write_outputs(folder: Path) -> FolderCounts:
    """Write the tables and the report afresh."""
    run, files = read_run(folder), ResultFolder(folder)
    counts, table, corrections = FolderCounts(run), PhotoTable(), read_corrections(folder)
    early, later = attrgetter(*OF_FINDING), attrgetter(*LATER)

    def rows() -> Iterator[list[object]]:
        for found in read_results(folder):
            result = corrected(found, corrections) or found
            counts.add(result)
            table.add(result, correction_of(found, corrections))
            where = [getattr(result, name) for name in OF_RESULT]
            for finding in () if result.unassessed else result.findings:
                yield [result.source, *early(finding), *finding.box, *where, *later(finding)]

    write_csv(files.findings, COLUMNS, rows())
    passed_over = left_out(folder)
    table.write(folder, unfinished(folder), passed_over)
    counts.left_out = len(passed_over)
    write_report(files.report, folder, counts, read_language(folder))
    return counts
