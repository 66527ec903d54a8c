"""Drawing a random sample of a result folder's photos for a person to check.

Each photo has a fixed random rank between 0 and 1, made from the seed and its name, and the sample is every photo up
to a cut-off. So a sample can be enlarged, any start of it is a random sample too, and photos that `detect` adds later
have the same chance as the others.
"""

import hashlib
import posixpath
import secrets
from pathlib import Path

from msgspec import Struct

from pomoscope.errors import PomoscopeError
from pomoscope.records import Result
from pomoscope.results.corrections import Corrections, correction_of, read_corrections
from pomoscope.results.folder import ResultFolder
from pomoscope.results.reading import read_results
from pomoscope.storage.files import write_json
from pomoscope.storage.stored import read_record
from pomoscope.surveys.folders import guess_names

AUDIT_VERSION = 1
PHOTOS_A_VISIT = 15
FEWEST_DRAWN = 30


class Audit(Struct, kw_only=True):
    """audit.json"""

    format_version: int = AUDIT_VERSION
    seed: int
    cutoff: float
    checked_before: frozenset[str] = frozenset()  # a person chose these, so they stand for no others

    def rank(self, result: Result) -> float | None:
        """None for what cannot be drawn."""
        if result.status != "ok" or result.frame is not None or result.source in self.checked_before:
            return None
        return int.from_bytes(hashlib.sha256(f"{self.seed}/{result.source}".encode()).digest()[:6]) / 2**48


class AuditProgress(Struct):
    photos: list[str]  # sources, in the order in which to check them
    checked: list[str]
    next: str | None


def is_checked(result: Result, corrections: Corrections) -> bool:
    """Mending one leaf is not enough: the person must have confirmed the whole photo."""
    correction = correction_of(result, corrections)
    return correction is not None and correction.confirmed


def read_audit(folder: Path) -> Audit | None:
    path = ResultFolder(folder).audit
    if not path.exists():
        return None
    return read_record(path, Audit, AUDIT_VERSION, "an audit", "Restore it, or delete it and draw again")


def draw_audit(folder: str | Path, size: int | None = None, *, seed: int | None = None) -> AuditProgress:
    """Draw `size` photos, by default 15 for each block and date. An earlier sample is enlarged, never drawn again."""
    folder = Path(folder)
    if size is not None and size < 1:
        raise PomoscopeError(f"An audit of {size} photos checks nothing. Give a larger number.")
    if (audit := read_audit(folder)) is None:
        corrections = read_corrections(folder)
        before = frozenset(result.source for result in read_results(folder) if is_checked(result, corrections))
        audit = Audit(seed=secrets.randbits(32) if seed is None else seed, cutoff=-1, checked_before=before)
    elif seed not in (None, audit.seed):
        raise PomoscopeError(f"{folder}: already has an audit with seed {audit.seed}. Leave the seed out to go on.")
    if not (ranked := _ranked(folder, audit)):
        raise PomoscopeError(f"{folder}: holds no unchecked photos to draw from. Videos cannot be audited.")
    size = size or max(FEWEST_DRAWN, PHOTOS_A_VISIT * _count_visits(folder))
    audit.cutoff = max(audit.cutoff, ranked[:size][-1][0])
    write_json(ResultFolder(folder).audit, audit)
    return _progress(ranked, audit)


def audit_progress(folder: str | Path) -> AuditProgress | None:
    """None when no audit was drawn."""
    audit = read_audit(Path(folder))
    return _progress(_ranked(Path(folder), audit), audit) if audit else None


def _ranked(folder: Path, audit: Audit) -> list[tuple[float, str, bool]]:
    """Each photo's rank, name and whether it was checked. Of copies, the survey uses the first."""
    corrections, photos = read_corrections(folder), {}
    for result in read_results(folder):
        if (identity := result.fingerprint or result.source) not in photos and result.status == "ok":
            photos[identity] = audit.rank(result), result.source, is_checked(result, corrections)
    return sorted((rank, source, checked) for rank, source, checked in photos.values() if rank is not None)


def _progress(ranked: list[tuple[float, str, bool]], audit: Audit) -> AuditProgress:
    drawn = {source: checked for rank, source, checked in ranked if rank <= audit.cutoff}
    waiting = (source for source, checked in drawn.items() if not checked)
    return AuditProgress(list(drawn), [source for source in drawn if drawn[source]], next(waiting, None))


def _count_visits(folder: Path) -> int:
    """Roughly: only the survey knows the photo list and the outlines."""
    visits = set()
    for result in read_results(folder):
        named = guess_names(posixpath.dirname(result.source))
        visits.add((named.block, named.date or (result.taken_at or "")[:10]))
    return len(visits)
