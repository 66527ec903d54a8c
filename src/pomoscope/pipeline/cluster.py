"""Spreading work over a Dask cluster."""

import threading
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import msgspec

from pomoscope.errors import PomoscopeError, needs_extra
from pomoscope.inference.analyser import Analyser
from pomoscope.inference.scales import DEFAULT_SCALE
from pomoscope.records import Run

_opening = threading.Lock()


@contextmanager
def cluster(scheduler: str) -> Iterator[tuple[Executor, int]]:
    """An executor on the scheduler at that address, and how many tasks its workers run at once."""
    with needs_extra("cluster"):
        from distributed import Client

    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PomoscopeError(f"{scheduler}: no Dask scheduler answers ({error}). Check its address.") from error
    with client:
        client.wait_for_workers(1)  # in a batch queue they can be long in coming
        yield client.get_executor(pure=False), sum(client.nthreads().values())


class RemoteAnalyser:
    """Stands for an analyser on its way to a worker, which opens the same model folder once."""

    def __init__(self, analyser: Analyser) -> None:
        self._recipe = analyser.folder.resolve(), msgspec.json.encode(analyser.run)

    def open(self) -> Analyser:
        from distributed import get_worker

        with _opening:
            return _reopen(*self._recipe, get_worker().state.nthreads)


@lru_cache(maxsize=2)
def _reopen(folder: Path, encoded_run: bytes, threads: int) -> Analyser:
    run = msgspec.json.decode(encoded_run, type=Run)
    scale = run.scale if run.scale and run.scale.kind == "area" else DEFAULT_SCALE
    analyser = Analyser(folder, scale=scale, streams=threads, cores=threads, **run.settings)
    if analyser.run != run:
        raise PomoscopeError(f"{folder}: a worker has another model or Pomoscope version. Install the same on all.")
    return analyser
