"""An evaluation on class folders as one HTML page and a table."""

from pathlib import Path

from pomoscope.evaluation.intervals import rounded
from pomoscope.evaluation.photo_level import PhotoEvaluation
from pomoscope.report import REPORT_FILE
from pomoscope.report.csv_file import write_csv
from pomoscope.report.html import write_html


def write_photo_evaluation(out: Path, evaluation: PhotoEvaluation) -> None:
    header = [f"{figure}{ending}" for figure in ("recall", "precision") for ending in ("", "_low", "_high")]
    rows = [
        [name, own.photos, *(rounded(v) for e in (own.recall, own.precision) for v in (e.value, e.low, e.high))]
        for name, own in evaluation.by_class.items()
    ]
    write_csv(out / "scores.csv", ["name", "photos", *header], rows)
    write_html(out / REPORT_FILE, "photo_evaluation.html", result=evaluation)
