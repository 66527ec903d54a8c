"""Files that show the same leaves as another beside them, and would count those leaves twice."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from pomoscope.errors import PomoscopeError
from pomoscope.media.photos import RAW_SUFFIXES, photo_date

HEIF, JPEG = (".heic", ".heif", ".hif"), (".jpg", ".jpeg")
LIVE_CLIP_S = 4


def is_heif(name: str) -> bool:
    return name.lower().endswith(HEIF)


def twin_key(name: str, taken_at: str | None) -> tuple[str, str | None] | None:
    """Equal for the HEIC and the JPEG of one shot. Cameras use a name again, so the time must agree too."""
    stem, suffix = posixpath.splitext(name.casefold())
    return (stem, taken_at) if suffix in HEIF + JPEG else None


def find_twins(files: Iterable[str], worth: Callable[[str], int]) -> dict[str, str]:
    """Each file to leave out, and why. Of a HEIC and its JPEG, the one of more `worth` stays, or else the JPEG."""
    namesakes: dict[str, list[str]] = defaultdict(list)
    for file in files:
        namesakes[posixpath.splitext(file)[0]].append(file)
    twins = {}
    for group in (group for group in namesakes.values() if len(group) > 1):
        photos = [file for file in group if file.lower().endswith(HEIF + JPEG)]
        if not photos:
            continue
        kept = photos[0] if len(photos) == 1 else max(photos, key=lambda file: (worth(file), not is_heif(file)))
        for file in group:
            if kind := _kind_of_twin(Path(file), Path(kept)):
                twins[file] = f"{kind} of {Path(kept).name}"
    return twins


def _kind_of_twin(path: Path, kept: Path) -> str | None:
    suffix = path.suffix.lower()
    try:
        if suffix in RAW_SUFFIXES:
            return "the raw copy"
        if suffix == ".mov":
            from pomoscope.media.video import Video

            with Video(path) as video:
                return "the Live Photo clip" if 0 < video.duration_s <= LIVE_CLIP_S else None
        if suffix in (JPEG if is_heif(kept.name) else HEIF):
            # Converting a photo may drop its date.
            return "a copy" if len({photo_date(path), photo_date(kept)} - {None}) < 2 else None
    except PomoscopeError:  # then each is tried, and the damaged one gets its error
        pass
    return None
