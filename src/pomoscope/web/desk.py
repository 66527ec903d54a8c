"""All that one running page holds: its work folder, its models, and the few threads that do heavy work."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Annotated, TypeVar

from fastapi import Depends, Request

from pomoscope.errors import PomoscopeError
from pomoscope.results.folder import ResultFolder
from pomoscope.web.analysis import Analysis
from pomoscope.web.batch import Batch
from pomoscope.web.gallery import Galleries
from pomoscope.web.models import Models
from pomoscope.web.workspace import Workspace

UPLOAD_LIMIT_MB = 4096
DECODING_AT_ONCE = 2  # with the analyses, this bounds memory however many clients wait

T = TypeVar("T")


class Desk:
    def __init__(self, work: Path, models: Sequence[str | Path] = (), upload_limit_mb: int = UPLOAD_LIMIT_MB) -> None:
        self.models = Models(models)
        self.workspace = Workspace(work)
        self.models.add_taught(self.workspace.models)
        self.upload_limit = upload_limit_mb << 20
        self.galleries = Galleries(self.workspace.scratch)
        self.analysis = Analysis(self.models, self.galleries)
        self._decoders = ThreadPoolExecutor(DECODING_AT_ONCE)
        self._exporter = ThreadPoolExecutor(1)

    def warm_up(self) -> None:
        """Load the first model while the user is still choosing photos."""
        self._decoders.submit(self.models.analyser, None)

    async def decoding(self, work: Callable[[], T]) -> T:
        """Run work that holds a photo's pixels."""
        return await asyncio.wrap_future(self._decoders.submit(work))

    async def exporting(self, work: Callable[[], T]) -> T:
        """Run work that reads a whole batch, without holding up the pictures."""
        return await asyncio.wrap_future(self._exporter.submit(work))

    def catch_up(self, batch: Batch) -> None:
        """Bring the files of a batch that is being left up to date with what people changed."""
        files = ResultFolder(batch.results)
        try:
            if (files.corrections.exists() or files.removed.exists()) and (batch.record.finished or not batch.in_place):
                batch.update_outputs()
        except (PomoscopeError, OSError) as error:
            logging.getLogger(__name__).warning("%s", error)

    def close(self) -> None:
        """Stop with whole files, and with the reports in the work folder showing every correction."""
        batches = self.workspace.batches()
        for batch in batches:
            self.analysis.cancel(batch)
        for executor in (self.analysis, self._decoders, self._exporter):
            executor.shutdown()
        for batch in batches:
            self.catch_up(batch)
        with suppress(OSError):
            self.workspace.close()


async def _desk(request: Request) -> Desk:
    return request.app.state.desk


async def _batch(request: Request, batch_id: str) -> Batch:
    return request.app.state.desk.workspace.batch(batch_id)


TheDesk = Annotated[Desk, Depends(_desk)]
TheBatch = Annotated[Batch, Depends(_batch)]
