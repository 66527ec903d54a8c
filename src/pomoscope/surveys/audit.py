"""Drawing a random sample of a result folder's photos for a person to check.

Each photo has a fixed random rank between 0 and 1, made from the seed and its name, and the sample of a block and date
is its photos of lowest rank. So a sample can be enlarged, any start of it is a random sample too, and photos that
`detect` adds later have the same chance as the others.
"""

import datetime
import hashlib
import secrets
from collections import defaultdict
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple, TypedDict, Unpack

from msgspec import Struct
from msgspec.structs import replace

from pomoscope.errors import PomoscopeError
from pomoscope.records import Finding, Result
from pomoscope.results.corrections import Corrections, correction_of, read_corrections
from pomoscope.results.folder import ResultFolder
from pomoscope.results.promises import check_finished
from pomoscope.results.reading import read_results, read_run
from pomoscope.storage.files import write_json
from pomoscope.storage.stored import read_record
from pomoscope.surveys.correction import FEWEST_CHECKED
from pomoscope.surveys.dates import DateOrder
from pomoscope.surveys.duplicates import Duplicates
from pomoscope.surveys.names import natural_key
from pomoscope.surveys.outlines import Outlines
from pomoscope.surveys.photo_list import PhotoList
from pomoscope.surveys.placing import Placer

AUDIT_VERSION = 1
PHOTOS_A_VISIT = 15
FEWEST_DRAWN = 30


class Audit(Struct, kw_only=True):
    """audit.json"""

    format_version: int = AUDIT_VERSION
    seed: int
    cutoff: float  # every photo up to this rank is drawn
    also: frozenset[str] = frozenset()  # drawn beyond it, so that each block and date has enough
    checked_before: frozenset[str] = frozenset()  # a person chose these, so they stand for no others
    edited_before: dict[str, list[Finding]] = {}  # photos that were corrected but not confirmed, as they then stood
    taught: frozenset[str] = frozenset()  # the run's `taught_on`, read anew each time: the model knows their answers

    def rank(self, result: Result) -> float | None:
        """None for what cannot be drawn."""
        if (
            result.status != "ok"
            or result.frame is not None
            or result.unassessed
            or result.identity in self.checked_before
            or result.fingerprint in self.taught
        ):
            return None
        return int.from_bytes(hashlib.sha256(f"{self.seed}/{result.identity}".encode()).digest()[:6]) / 2**48

    def is_drawn(self, identity: str, rank: float | None) -> bool:
        return rank is not None and (rank <= self.cutoff or identity in self.also)


class AuditVisit(Struct, kw_only=True):
    block: str
    date: datetime.date | None
    photos: int  # that could be drawn
    drawn: int
    checked: int
    enough: bool  # are checked, in their order, for its figures to be audited


class AuditProgress(Struct):
    photos: list[str]  # sources, in the order in which to check them
    checked: list[str]
    next: str | None
    visits: list[AuditVisit] = []


class Placing(TypedDict, total=False):
    """The options of `survey` that give photos their blocks and dates."""

    photo_list: str | Path | None
    blocks: str | Path | None
    folders: str | None
    date_order: DateOrder | None
    encoding: str | None


class _Candidate(NamedTuple):
    rank: float
    identity: str
    source: str
    checked: bool


Candidates = dict[tuple[str, str, datetime.date | None], list[_Candidate]]  # by block, treatment and date, in order


def is_checked(result: Result, corrections: Corrections) -> bool:
    """Mending one leaf is not enough: the person must have confirmed the whole photo."""
    correction = correction_of(result, corrections)
    return correction is not None and correction.confirmed


def read_audit(folder: Path) -> Audit | None:
    path = ResultFolder(folder).audit
    if not path.exists():
        return None
    return _for_run(
        read_record(path, Audit, AUDIT_VERSION, "an audit", "Restore it, or delete it and draw again"), folder
    )


def _for_run(audit: Audit, folder: Path) -> Audit:
    return replace(audit, taught=frozenset(read_run(folder).taught_on))


def draw_audit(
    folder: str | Path,
    size: int | None = None,
    *,
    seed: int | None = None,
    **placing: Unpack[Placing],
) -> AuditProgress:
    """Share `size` photos evenly among the blocks and dates: by default 15 each, and never fewer than 5.

    An earlier sample is enlarged, never drawn again.
    """
    folder = Path(folder)
    check_finished(folder)
    if size is not None and size < 1:
        raise PomoscopeError(f"An audit of {size} photos checks nothing. Give a larger number.")
    if (audit := read_audit(folder)) is None:
        audit = _for_run(_new_audit(folder, secrets.randbits(32) if seed is None else seed), folder)
    elif seed not in (None, audit.seed):
        raise PomoscopeError(f"{folder}: already has an audit with seed {audit.seed}. Leave the seed out to go on.")
    if not (visits := _candidates(folder, audit, **placing)):
        detail = f"{folder}: holds no unchecked photos to draw from. Videos cannot be audited."
        raise PomoscopeError(detail, code="nothing_to_draw")
    turns = sorted((turn, photo) for photos in visits.values() for turn, photo in enumerate(photos))
    least = FEWEST_CHECKED if size else PHOTOS_A_VISIT
    drawn = {photo for at, (turn, photo) in enumerate(turns) if turn < least or at < (size or FEWEST_DRAWN)}
    drawn |= {photo for _, photo in turns if audit.is_drawn(photo.identity, photo.rank)}
    unbroken = takewhile(drawn.__contains__, sorted(photo for _, photo in turns))
    audit.cutoff = max([audit.cutoff, *(photo.rank for photo in unbroken)])
    audit.also = frozenset(photo.identity for photo in drawn if photo.rank > audit.cutoff)
    write_json(ResultFolder(folder).audit, audit)
    return _progress(visits, audit)


def audit_progress(folder: str | Path, **placing: Unpack[Placing]) -> AuditProgress | None:
    """None when no audit was drawn."""
    audit = read_audit(Path(folder))
    return _progress(_candidates(Path(folder), audit, **placing), audit) if audit else None


def _new_audit(folder: Path, seed: int) -> Audit:
    corrections, checked, edited = read_corrections(folder), set(), {}
    for result in read_results(folder) if corrections else ():
        if is_checked(result, corrections):
            checked.add(result.identity)
        elif result.frame is None and (line := correction_of(result, corrections)):
            edited[result.identity] = [replace(each, outline=None, lesions=None) for each in line.findings or ()]
    return Audit(seed=seed, cutoff=-1, checked_before=frozenset(checked), edited_before=edited)


def _candidates(
    folder: Path,
    audit: Audit,
    photo_list: str | Path | None = None,
    blocks: str | Path | None = None,
    folders: str | None = None,
    date_order: DateOrder | None = None,
    encoding: str | None = None,
) -> Candidates:
    placer = Placer(
        [folder],
        photo_list=PhotoList(Path(photo_list), date_order, encoding) if photo_list else None,
        outlines=Outlines(Path(blocks)) if blocks else None,
        pattern=folders,
        date_order=date_order,
        must_date=False,
    )
    corrections, duplicates = read_corrections(folder), Duplicates()
    visits: Candidates = defaultdict(list)
    for result in (result for result in read_results(folder) if result.status == "ok"):
        photo = placer.place(result, "")[0]
        if photo.block and not duplicates.original(result, photo) and (rank := audit.rank(result)) is not None:
            candidate = _Candidate(rank, result.identity, result.source, is_checked(result, corrections))
            visits[photo.block, photo.treatment or "", photo.date].append(candidate)
    in_order = sorted(visits, key=lambda key: (natural_key(key[0]), key[1], key[2] or datetime.date.max))
    return {key: sorted(visits[key]) for key in in_order}


def _progress(visits: Candidates, audit: Audit) -> AuditProgress:
    rows, drawn = [], list[_Candidate]()
    for (block, treatment, date), photos in visits.items():
        own = [photo for photo in photos if audit.is_drawn(photo.identity, photo.rank)]
        usable = list(takewhile(lambda photo: photo.checked and audit.is_drawn(photo.identity, photo.rank), photos))
        drawn += own
        rows.append(
            AuditVisit(
                block=" · ".join(filter(None, (block, treatment))),
                date=date,
                photos=len(photos),
                drawn=len(own),
                checked=sum(photo.checked for photo in own),
                enough=len(usable) >= min(FEWEST_CHECKED, len(photos)),
            )
        )
    drawn.sort()
    waiting = next((photo.source for photo in drawn if not photo.checked), None)
    return AuditProgress(
        [photo.source for photo in drawn], [each.source for each in drawn if each.checked], waiting, rows
    )
