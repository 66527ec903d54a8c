"""Tracking over HTTP: a robot opens a sequence, and posts its frames one at a time. Nothing is kept on disk."""

import threading
import time
import uuid
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Query, Request
from msgspec import Struct

from pomoscope.inference.analyser import Analyser
from pomoscope.media.photos import MAX_BYTES, read_photo
from pomoscope.pipeline.watching import Watcher
from pomoscope.records import Result
from pomoscope.web.desk import TheDesk
from pomoscope.web.refusals import RefusalError
from pomoscope.web.routing import FILE_BODY, Router
from pomoscope.web.uploads import receive

MOST_SEQUENCES = 16
IDLE_S = 600  # after this long, a sequence gives way to a new one if there is no room

router = Router("frames")


class NewSequence(Struct):
    id: str


class Tracked(Struct):
    """`completed` has each leaf or fruit once in a sequence: its best frame, with its pooled finding alone."""

    result: Result | None
    completed: list[Result]


class _Sequence:
    def __init__(self, analyser: Analyser, every_frame: bool) -> None:
        self._completed: list[Result] = []
        self._watcher = Watcher(analyser, on_track=self._completed.append, every_frame=every_frame)
        self._lock = threading.Lock()
        self.used = time.monotonic()

    def add(self, picture: Path, time_s: float | None) -> Tracked:
        pixels = read_photo(picture, name="The frame").pixels
        with self._lock:
            self.used = time.monotonic()
            return self._reply(self._watcher(pixels, time_s))

    def close(self) -> Tracked:
        with self._lock:
            self._watcher.close()
            return self._reply(None)

    def _reply(self, result: Result | None) -> Tracked:
        completed = self._completed.copy()
        self._completed.clear()
        return Tracked(result, completed)


async def _sequences(request: Request) -> dict[str, _Sequence]:
    """Only the event loop touches this, so it needs no lock."""
    if not hasattr(request.app.state, "sequences"):
        request.app.state.sequences = {}
    return request.app.state.sequences


Sequences = Annotated[dict[str, _Sequence], Depends(_sequences)]


def _find(sequences: dict[str, _Sequence], sequence_id: str) -> _Sequence:
    if sequence_id not in sequences:
        raise RefusalError(404, "no_sequence", "There is no such sequence. It may have been closed; open another.")
    return sequences[sequence_id]


@router.post("/sequences")
async def open_sequence(
    desk: TheDesk,
    sequences: Sequences,
    model: str | None = None,
    confidence: Annotated[float | None, Query(ge=0, le=1)] = None,
    every_frame: bool = False,
) -> NewSequence:
    """Begin to track the frames of one camera."""
    analyser = await desk.decoding(lambda: desk.models.analyser(model, confidence))
    if len(sequences) >= MOST_SEQUENCES:
        idlest = min(sequences, key=lambda name: sequences[name].used)
        if time.monotonic() - sequences[idlest].used < IDLE_S:
            raise RefusalError(429, "many_sequences", f"{MOST_SEQUENCES} sequences are open already. Close one first.")
        del sequences[idlest]
    sequences[name := uuid.uuid4().hex] = _Sequence(analyser, every_frame)
    return NewSequence(name)


@router.post("/sequences/{sequence_id}/frames", openapi_extra=FILE_BODY)
async def add_frame(
    request: Request, desk: TheDesk, sequences: Sequences, sequence_id: str, time_s: float | None = None
) -> Tracked:
    """The tracked findings in the next frame, sent as the body. `time_s` is in seconds on any clock."""
    sequence = _find(sequences, sequence_id)
    async with receive(request, desk.workspace.scratch, min(desk.upload_limit, MAX_BYTES)) as path:
        return await desk.decoding(lambda: sequence.add(path, time_s))


@router.delete("/sequences/{sequence_id}")
async def close_sequence(desk: TheDesk, sequences: Sequences, sequence_id: str) -> Tracked:
    """End the sequence, and get the tracks that were still open."""
    sequence = _find(sequences, sequence_id)
    del sequences[sequence_id]
    return await desk.decoding(sequence.close)
