"""GoPro cuts a long recording into chapters, and many of its cameras give them all the first one's time."""

import re
from datetime import datetime, timedelta
from pathlib import Path

from pomoscope.errors import PomoscopeError
from pomoscope.media.video import Video

# GX010042 goes on in GX020042; on older cameras, GOPR0042 goes on in GP010042.
CHAPTER = re.compile(r"(G[HXP])(\d\d)(\d{4})", re.IGNORECASE)
SAME_S = 2


def chapter_start(path: Path, video: Video) -> tuple[datetime | None, list[str]]:
    """When the video began, and a note if that is in doubt. Earlier chapters are looked for beside it."""
    if not (video.started and (names := _earlier_names(path.stem))):
        return video.started, []
    beside = {file.name.upper(): file for file in path.parent.iterdir()}
    earlier_s = 0.0
    for name in (name + path.suffix.upper() for name in names):
        try:
            with Video(beside.get(name, path.with_name(name))) as earlier:
                if not earlier.started or abs((video.started - earlier.started).total_seconds()) > SAME_S:
                    return video.started, []  # this camera gives each chapter its own time
                earlier_s += earlier.duration_s
        except PomoscopeError:
            return video.started, ["chapter_missing"]
    return video.started + timedelta(seconds=earlier_s), []


def _earlier_names(stem: str) -> list[str]:
    if not (found := CHAPTER.fullmatch(stem.upper())):
        return []
    prefix, chapter, recording = found.groups()
    names = [f"{prefix}{number:02}{recording}" for number in range(int(chapter) - 1, 0, -1)]
    return [*names, f"GOPR{recording}"] if prefix == "GP" else names
