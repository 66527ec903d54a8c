"""Reading a folder of results. Surveys, reports and exports all read through `read_results`."""

from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import msgspec

from pomoscope.errors import PomoscopeError
from pomoscope.records import RESULTS_VERSION, Result, Run, Scale, Unassessed
from pomoscope.results.folder import ResultFolder
from pomoscope.results.pooling import Pool
from pomoscope.results.removals import read_removals
from pomoscope.storage.stored import UNDECODABLE, Record, read_record

# How 0.2.0 marked what is now `unassessed`.
EARLIER_NOTES: dict[str, Unassessed] = {
    "The photo has no colour, so findings are unreliable.": "grey",
    "The photo is very dark, so findings are unreliable.": "dark",
}


def read_run(folder: Path) -> Run:
    if not (path := ResultFolder(folder).run).is_file():
        raise PomoscopeError(f"{folder}: holds no {path.name}. Give a folder that `pomoscope detect` wrote.")
    return read_record(path, Run, RESULTS_VERSION, "the record of a run", "Restore it, or detect again")


def read_results(folder: str | Path) -> Iterator[Result]:
    """What the model found, with every organ once: each photo and error, and of a video each track's best frame.

    Files that a person removed are left out.
    """
    folder = Path(folder).expanduser()
    removed = read_removals(folder)
    lines = read_lines(folder)
    yield from pooled(
        (line for line in lines if line not in removed) if removed.files else lines, read_run(folder).scale
    )


def read_removed(folder: Path) -> Iterator[Result]:
    """The files that a person removed; of a video, its first frame."""
    removed = read_removals(folder)
    return (line for line in (read_lines(folder) if removed.files else ()) if line in removed and not line.frame)


def pooled(lines: Iterable[Result], scale: Scale | None) -> Iterator[Result]:
    pools: dict[str, Pool[None]] = {}
    for line in lines:
        if line.frame is None or line.status == "error":
            for note in line.notes:
                line.unassessed = EARLIER_NOTES.get(note, line.unassessed)
            yield line
            continue
        if line.source not in pools:
            pools[line.source] = Pool(scale)
        yield from (best for best, _ in pools[line.source].add(line, None))
        if line.stamp:  # only a video's last frame has one
            yield from (best for best, _ in pools.pop(line.source).finish())
    for pool in pools.values():
        yield from (best for best, _ in pool.finish())


def read_lines(folder: Path) -> Iterator[Result]:
    """Every line of results.jsonl as stored, so every frame of a video."""
    return read_json_lines(
        ResultFolder(folder).results, msgspec.json.Decoder(Result).decode, "a result", "run detect again"
    )


def read_json_lines(path: Path, decode: Callable[[bytes], Record], kind: str, remedy: str) -> Iterator[Record]:
    """The records of a file that only grows, and may not exist yet. A last line that is cut off is left out."""
    if not path.exists():
        return
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    yield decode(plain_line(line, path))
            except UNDECODABLE as error:
                if line.endswith(b"\n"):
                    raise PomoscopeError(
                        f"{path}, line {number}: not {kind} ({error}). Delete the line and {remedy}."
                    ) from error
                return


def plain_line(line: bytes, path: Path) -> bytes:
    """A line without what a text editor may have put in front of it."""
    if b"\r" in line.rstrip():  # the whole file would pass for one line that was cut off, and be dropped
        raise PomoscopeError(f"{path}: its lines end in CR alone. Save it with LF or CRLF line endings.")
    return line.removeprefix(BOM_UTF8)
