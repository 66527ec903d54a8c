"""Reading a folder of results. Surveys, reports and exports all read through `read_results`."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import msgspec

from pomoscope.errors import PomoscopeError
from pomoscope.pipeline.pooling import Pool
from pomoscope.records import RESULTS_VERSION, Result, Run

RUN_FILE = "run.json"
RESULTS_FILE = "results.jsonl"
FINDINGS_FILE = "findings.csv"
REPORT_FILE = "report.html"
PICTURES = "pictures"

Record = TypeVar("Record")


def is_results_folder(folder: Path) -> bool:
    return (folder / RUN_FILE).is_file() and (folder / RESULTS_FILE).is_file()


def read_run(folder: Path) -> Run:
    path = folder / RUN_FILE
    try:
        fields = msgspec.json.decode(path.read_bytes(), type=dict)
        if isinstance(version := fields.get("format_version"), int) and version > RESULTS_VERSION:
            raise PomoscopeError(f"{path}: written by a newer Pomoscope (format {version}). Upgrade to read it.")
        return msgspec.convert(fields, Run)
    except (FileNotFoundError, NotADirectoryError) as error:
        raise PomoscopeError(f"{folder}: holds no {RUN_FILE}. Give a folder that `pomoscope detect` wrote.") from error
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise PomoscopeError(f"{path}: not the record of a run ({error}). Restore it, or detect again.") from error


def read_results(folder: Path) -> Iterator[Result]:
    """What the model found, with every organ once: each photo and error, and of a video each track's best frame."""
    scale = read_run(folder).scale
    pools: dict[str, Pool[None]] = {}
    for line in read_lines(folder):
        if line.frame is None or line.status == "error":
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
    return read_json_lines(folder / RESULTS_FILE, msgspec.json.Decoder(Result).decode, "a result", "run detect again")


def read_json_lines(path: Path, decode: Callable[[bytes], Record], kind: str, remedy: str) -> Iterator[Record]:
    """The records of a file that only grows, and may not exist yet. A last line that is cut off is left out."""
    if not path.exists():
        return
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    yield decode(line)
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                if line.endswith(b"\n"):
                    raise PomoscopeError(
                        f"{path}, line {number}: not {kind} ({error}). Delete the line and {remedy}."
                    ) from error
                return
