"""What a batch was promised, and what became of each file: arrivals.jsonl, which only grows.

A browser can be closed at any moment, so only the server can tell half an upload from a whole one.
"""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from pomoscope.results.reading import read_json_lines
from pomoscope.storage.files import replacing
from pomoscope.storage.stored import decode_record

ARRIVALS_FILE = "arrivals.jsonl"
ARRIVALS_VERSION = 1

Fate = Literal["missing", "arrived", "copy", "not_media", "given_up", "removed"]
REASONS: dict[Fate, str] = {
    "copy": "the same photo as {}",
    "not_media": "not a photo or video",
    "given_up": "it never arrived",
    "removed": "removed from the batch that this one was copied from",
}


class Arrival(Struct, kw_only=True):
    """A file, known by its name and size, as phones give many photos one name. The last line for it counts."""

    format_version: int = ARRIVALS_VERSION
    name: str
    size: int
    fate: Fate
    same_as: str | None = None  # for a copy, the batch's file with the same contents


class Arrivals:
    """Calls must not overlap."""

    def __init__(self, folder: Path) -> None:
        self._path = path = folder / ARRIVALS_FILE
        self._missing: dict[tuple[str, int], Arrival] = {}
        self._left_out: dict[tuple[str, int], Arrival] = {}
        self._tidied = False
        lines = read_json_lines(
            path,
            lambda line: decode_record(line, Arrival, ARRIVALS_VERSION, path),
            "an arrival",
            "drop the files again",
        )
        for arrival in lines:
            self._take(arrival)

    @property
    def missing(self) -> list[Arrival]:
        return list(self._missing.values())

    @property
    def left_out(self) -> list[Arrival]:
        return list(self._left_out.values())

    def count_missing(self) -> int:
        return len(self._missing)

    def note(self, arrivals: Iterable[Arrival]) -> None:
        """They are on the disk when this returns."""
        if not (news := [arrival for arrival in arrivals if self._is_news(arrival)]):
            return
        if not self._tidied:  # which also drops a last line that a crash cut off
            with replacing(self._path) as scratch:
                scratch.write_bytes(_lines([*self.missing, *self.left_out]))
        self._tidied = False  # until the lines are whole, as the disk may be full
        with self._path.open("ab") as file:
            file.write(_lines(news))
            file.flush()
            os.fsync(file.fileno())
        self._tidied = True
        for arrival in news:
            self._take(arrival)

    def _is_news(self, arrival: Arrival) -> bool:
        key = arrival.name, arrival.size
        known = self._missing.get(key) or self._left_out.get(key)
        return known != arrival if known else arrival.fate != "arrived"

    def _take(self, arrival: Arrival) -> None:
        key = arrival.name, arrival.size
        self._missing.pop(key, None)
        self._left_out.pop(key, None)
        if arrival.fate != "arrived":
            (self._missing if arrival.fate == "missing" else self._left_out)[key] = arrival


def _lines(arrivals: list[Arrival]) -> bytes:
    return msgspec.json.Encoder().encode_lines(arrivals)
