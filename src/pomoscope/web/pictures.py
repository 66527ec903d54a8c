"""Photos and frames as the page shows them: upright JPEGs without metadata, whatever format they came in."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pomoscope.media.jpeg import to_jpeg
from pomoscope.media.photos import read_photo
from pomoscope.media.resizing import fit
from pomoscope.records import Result
from pomoscope.results.originals import find_original, read_originals, unchanged_original
from pomoscope.results.sources import fingerprint_of, stamp_of
from pomoscope.storage.files import replacing
from pomoscope.web.batch import Batch

Size = Literal["thumbnail", "screen", "zoom"]
# The least long side. Photos shrink by whole factors, so a picture can be up to twice as long.
LONGEST: dict[Size, int] = {"thumbnail": 480, "screen": 1400, "zoom": 4000}
QUALITY = 88


def shown(batch: Batch, result: Result, size: Size) -> bytes:
    thumbnail = _cached(batch, result, "thumbnail")
    if size == "thumbnail" and thumbnail.exists():
        return thumbnail.read_bytes()
    path = _original(batch, result) if result.frame is None else _cached(batch, result, "still")
    pixels = read_photo(path, LONGEST[size], name=result.source).pixels
    if size != "thumbnail":
        return to_jpeg(pixels, QUALITY)
    return _save(thumbnail, to_jpeg(fit(pixels, min(LONGEST[size], max(pixels.shape[:2]))), QUALITY))


def lacks_still(batch: Batch, result: Result) -> bool:
    return result.frame is not None and result.status == "ok" and not _cached(batch, result, "still").exists()


def save_stills(batch: Batch, results: Iterable[Result]) -> None:
    """Keep the best frames of videos, which could otherwise be reached only by decoding all before them."""
    missing = [result for result in results if lacks_still(batch, result)]
    for result, frame in read_originals(missing, batch.originals):
        _save(_cached(batch, result, "still"), to_jpeg(frame.pixels, QUALITY))


def _original(batch: Batch, result: Result) -> Path:
    """The user's own file may have been replaced, and boxes must never be drawn over another photo."""
    path = find_original(result, batch.originals)
    return unchanged_original(result) if batch.in_place and stamp_of(path) != result.stamp else path


def _cached(batch: Batch, result: Result, kind: str) -> Path:
    return batch.cache / f"{kind}-{fingerprint_of(f'{result.fingerprint}/{result.frame}'.encode())}.jpg"


def _save(path: Path, content: bytes) -> bytes:
    with replacing(path) as scratch:
        scratch.write_bytes(content)
    return content
