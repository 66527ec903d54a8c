"""photos.csv: a row for every file that a folder was given, also those that have no finding to show."""

import logging
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.structs import astuple

from pomoscope.phrases.voice import message
from pomoscope.records import HEALTHY, UNKNOWN, Result
from pomoscope.report.csv_file import write_csv
from pomoscope.results.corrections import Correction
from pomoscope.results.folder import ResultFolder
from pomoscope.results.promises import Unfinished
from pomoscope.results.reading import read_removed


class PhotoRow(Struct):
    """The counts are empty for a file that was not assessed."""

    source: str
    status: str
    reason: str | None = None
    findings: int | None = None
    diseased: int | None = None
    unknown: int | None = None
    doubtful: int | None = None
    review: str | None = None
    taken_at: str | None = None
    lat: float | None = None
    lon: float | None = None


class PhotoTable:
    """Takes each result as reviewed. The best frames of a video make one row."""

    def __init__(self) -> None:
        self._rows: dict[str, PhotoRow] = {}

    def add(self, result: Result, correction: Correction | None) -> None:
        if not (row := self._rows.get(result.source)):
            row = PhotoRow(result.source, "nothing found", taken_at=result.taken_at, lat=result.lat, lon=result.lon)
            self._rows[result.source] = row
        if correction:
            row.review = "confirmed" if correction.confirmed and result.frame is None else "edited"
        if result.status == "error":
            row.status, row.reason = "unreadable", result.error
        elif result.unassessed:
            row.status, row.reason = "not assessed", str(message(f"reasons.{result.unassessed}"))
        else:
            diseases = [finding.disease for finding in result.findings]
            row.findings = (row.findings or 0) + len(diseases)
            row.diseased = (row.diseased or 0) + sum(disease not in (HEALTHY, UNKNOWN) for disease in diseases)
            row.unknown = (row.unknown or 0) + diseases.count(UNKNOWN)
            row.doubtful = (row.doubtful or 0) + sum(finding.doubtful for finding in result.findings)
            row.status = "analysed" if row.findings and row.status == "nothing found" else row.status

    def write(self, folder: Path, lacking: Unfinished | None, left_out: dict[str, str]) -> None:
        if _is_users_own(path := ResultFolder(folder).photos):
            logging.getLogger(__name__).warning("%s: not written by Pomoscope, so it was kept. Rename it.", path)
            return
        for name in lacking.missing if lacking else ():
            self._rows.setdefault(name, PhotoRow(name, "")).status = "waiting"
        rows = [*self._rows.values(), *self._others(folder, left_out)]
        write_csv(path, PhotoRow.__struct_fields__, map(astuple, rows))

    def _others(self, folder: Path, left_out: dict[str, str]) -> Iterator[PhotoRow]:
        for name in dict.fromkeys(result.source for result in read_removed(folder)):
            yield PhotoRow(name, "removed")
        for name, reason in left_out.items():
            yield PhotoRow(name, "left out", reason)


def _is_users_own(path: Path) -> bool:
    """0.2.0 wrote no such file, so a user may have put a photo list of this name beside its results."""
    if not path.exists():
        return False
    with path.open("rb") as file:
        return ",".join(PhotoRow.__struct_fields__[:3]).encode() not in file.readline()
