"""Going back from results to the photos and frames that they describe."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from pomoscope.errors import PomoscopeError
from pomoscope.media.photos import Photo, read_photo
from pomoscope.records import Result
from pomoscope.results.sources import fingerprint_of


def find_original(result: Result, photos: Path | None = None) -> Path:
    """The file that was analysed. With `photos`, the folder that holds the files now, never one outside it."""
    for path in filter(None, (Path(result.path) if result.path else None, photos and photos / result.source)):
        if path.is_file() and (photos is None or path.resolve().is_relative_to(photos.resolve())):
            return path
    raise PomoscopeError(f"{result.source}: the file is gone. Put it back, or name the folder that holds it now.")


def unchanged_original(result: Result, photos: Path | None = None) -> Path:
    path = find_original(result, photos)
    if fingerprint_of(path) != result.fingerprint:
        raise PomoscopeError(
            f"{result.source}: has changed since it was analysed. Put the photo back, or run detect again."
        )
    return path


def read_originals(
    results: Iterable[Result], photos: Path | None = None, longest: int | None = None
) -> Iterator[tuple[Result, Photo]]:
    """Photos first, then the frames of each video, which is decoded once for them all."""
    videos: dict[tuple[str, str | None], dict[int, Result]] = defaultdict(dict)
    for result in results:
        if result.frame is None:
            yield result, read_photo(unchanged_original(result, photos), longest, name=result.source)
        else:
            videos[result.source, result.fingerprint][result.frame] = result
    for (source, _), wanted in videos.items():
        from pomoscope.media.video import Video

        with Video(unchanged_original(wanted[min(wanted)], photos), source) as video:
            for frame in video.frames(min(wanted)):
                if frame.index in wanted:
                    yield wanted.pop(frame.index), frame.photo(longest)
                if not wanted:
                    break
