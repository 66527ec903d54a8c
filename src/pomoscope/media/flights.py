"""Positions from the subtitles that a DJI drone writes beside its video."""

import json
import re
from pathlib import Path

from pomoscope.errors import PomoscopeError
from pomoscope.media.positions import Positions
from pomoscope.storage.texts import read_bytes

MAX_BYTES = 128 << 20
NUMBER = r"\s{0,3}([-+]?\d{1,3}\.\d+)\s{0,3}"
CUE = re.compile(r"(\d\d):(\d\d):(\d\d)[,.](\d{3})\s{0,3}-->")
NAMED = re.compile(rf"latitude ?:{NUMBER}\]\s*\[longt?itude ?:{NUMBER}\]", re.IGNORECASE)  # some firmware misspells it
# Older drones put the longitude first. The Matrice 300, which marks its height with M, puts it second.
LISTED = re.compile(rf"(?:GPS|RTK) ?\({NUMBER},{NUMBER}(?:,[-+\d. ]*(M)?)?\)")


def subtitle_paths(video: Path) -> list[Path]:
    return [video.with_suffix(suffix) for suffix in (".SRT", ".srt")]


def flight_beside(video: Path) -> Positions | None:
    """Positions by the seconds since the video's start. None without subtitles, or with ones that hold no position."""
    if not (path := next((path for path in subtitle_paths(video) if path.is_file()), None)):
        return None
    content = read_bytes(path, MAX_BYTES)
    # Subtitles for people come in any encoding, and positions are ASCII.
    cues = CUE.split(content.decode(json.detect_encoding(content), "replace"))[1:]
    points = []
    for start in range(0, len(cues), 5):
        *clock, text = cues[start : start + 5]
        if (position := _position(text)) and any(position):  # zeros until the drone has a fix
            if abs(position[0]) > 90 or abs(position[1]) > 180:
                if position == (180, 180):  # how others say that they have none
                    continue
                raise PomoscopeError(
                    f"{path.name}, subtitle {start // 5 + 1}: {position[0]}, {position[1]} is not a latitude and a "
                    "longitude. Copy the file from the drone again, or move it away from the video."
                )
            seconds = sum(int(part) * unit for part, unit in zip(clock, (3600, 60, 1, 0.001), strict=True))
            points.append((seconds, *position))
    return Positions(points) if points else None


def _position(text: str) -> tuple[float, float] | None:
    if found := NAMED.search(text):
        return float(found[1]), float(found[2])
    if found := LISTED.search(text):
        first, second = float(found[1]), float(found[2])
        return (first, second) if found[3] else (second, first)
    return None
