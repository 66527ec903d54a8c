"""The batch loop: work on many inputs at once, hand the results on in order, and hold only a few."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import numpy as np

from pomoscope.errors import PomoscopeError
from pomoscope.inference.analyser import Analyser
from pomoscope.media.lighting import unassessable
from pomoscope.media.photos import Photo, open_file, photo_from
from pomoscope.records import Finding, Progress, Result
from pomoscope.results.sources import Input, fingerprint_of, printable, stamp_of

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

READ_WHOLE_BYTES = 64 << 20  # smaller files are read once, for both their pixels and their fingerprint


def in_order(
    work: Callable[[Job], Outcome], items: Iterable[Job], executor: Executor, ahead: int
) -> Generator[Outcome, None, None]:
    """As `executor.map`, but with at most `ahead` items begun and not yet handed on."""
    pending: deque[Future[Outcome]] = deque()
    source = iter(items)
    failure = None
    try:
        while not failure:
            try:
                pending.append(executor.submit(work, next(source)))
            except StopIteration:
                break
            except PomoscopeError as error:  # raised last, as what came before the damage still counts
                failure = error
            while pending and (len(pending) >= ahead or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
        if failure:
            raise failure
    finally:
        for future in pending:
            future.cancel()


def collected(
    work: Callable[[Job], Outcome], items: Sequence[Job], threads: int, progress: Progress | None
) -> list[Outcome]:
    """Every item's outcome, in order."""
    outcomes = []
    with ThreadPoolExecutor(threads) as pool:
        for outcome in in_order(work, items, pool, 2 * threads):
            outcomes.append(outcome)
            if progress:
                progress(len(outcomes), len(items))
    return outcomes


def analyse_photo(analyser: Analyser, item: Input) -> tuple[Result, Photo | None]:
    """The line for one photo. A file that cannot be read gives an error line; a model that cannot run raises."""
    path = Path(item.file)
    stamp = stamp_of(path)  # first, so that an edit from here on is noticed next time
    try:
        with open_file(path, item.name) as file:
            source = file.read() if path.stat().st_size < READ_WHOLE_BYTES else path
        photo = analyser.read(source, name=item.name)
        fingerprint = fingerprint_of(source, item.name)
    except PomoscopeError as error:
        return item.failure(error), None
    result = result_of(item.name, photo, analyser(photo))
    result.path, result.fingerprint, result.stamp = printable(item.file), fingerprint, stamp
    return result, photo


def assess(picture: np.ndarray | Path | str, analyser: Analyser) -> Result:
    """The result for one RGB array or photo file. Unlike bare findings, it tells a blind camera from an empty view."""
    if isinstance(picture, Path | str):
        source, photo = Path(picture).name, analyser.read(Path(picture))
    else:
        source, photo = "frame", photo_from(picture)
    return result_of(source, photo, analyser(photo))


def result_of(source: str, photo: Photo, findings: list[Finding]) -> Result:
    """What a model says of a picture that cannot show disease is not kept."""
    unassessed = unassessable(photo.pixels)
    return Result(
        source=source,
        width=photo.width,
        height=photo.height,
        taken_at=photo.taken_at,
        lat=photo.lat,
        lon=photo.lon,
        notes=photo.notes,
        findings=[] if unassessed else findings,
        unassessed=unassessed,
    )
