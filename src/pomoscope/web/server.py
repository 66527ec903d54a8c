"""Listening for the page's requests."""

import os
import secrets
import socket
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path

import uvicorn
from msgspec import Struct

from pomoscope.errors import PomoscopeError
from pomoscope.storage.paths import as_paths
from pomoscope.web.access import Access
from pomoscope.web.app import create_app
from pomoscope.web.desk import UPLOAD_LIMIT_MB, Desk

MAX_CONNECTIONS = 400


class Serving(Struct):
    url: str
    phone_urls: list[str]
    token: str | None
    work: Path
    batch_urls: list[str] = []  # of the result folders that were given


def serve(
    work: str | Path = "pomoscope-results/page",
    *,
    results: str | Path | Sequence[str | Path] = (),
    port: int = 8765,
    network: bool = False,
    models: Sequence[str | Path] = (),
    upload_limit_mb: int = UPLOAD_LIMIT_MB,
    ready: Callable[[Serving], None] | None = None,
) -> None:
    """Serve the page until Ctrl-C, keeping all that it is given and makes in `work`.

    It listens on loopback, or with `network` on every address, for clients that have a token made for this run.
    `results` are folders that `detect` wrote, to review where they lie. `models` are offered before the bundled ones.
    `ready` is called once requests are accepted.
    """
    with _listen(port, network) as listener, closing(Desk(Path(work), models, upload_limit_mb)) as desk:
        tokens = [secrets.token_urlsafe(16) if network else None for _ in range(2)]
        access = Access(listener.getsockname()[1], *tokens)
        opened = [batch for folder in as_paths(results) for batch in desk.workspace.open(folder)]
        urls = [f"{access.own_url()}#/batch/{batch.id}" for batch in opened]
        config = uvicorn.Config(
            create_app(desk, access),
            log_level="warning",
            access_log=False,
            server_header=False,
            proxy_headers=False,
            lifespan="off",
            ws="none",
            limit_concurrency=MAX_CONNECTIONS,
            timeout_graceful_shutdown=3,
        )
        desk.warm_up()
        with suppress(KeyboardInterrupt):
            if ready:
                ready(Serving(access.own_url(), access.phone_urls(), access.token, desk.workspace.folder, urls))
            uvicorn.Server(config).run([listener])


def _listen(port: int, network: bool) -> socket.socket:
    try:
        listener = socket.create_server(("" if network else "127.0.0.1", port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise PomoscopeError(f"Port {port} cannot be used ({cause}). Give another with --port.") from error
    # Connections inherit it. Without it, each small reply waits 40 ms for the client to acknowledge its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
