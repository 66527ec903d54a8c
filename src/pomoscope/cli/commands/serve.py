"""`pomoscope serve`."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from pomoscope.cli.output import JsonOption, print_json

if TYPE_CHECKING:
    from pomoscope.web.server import Serving


def register(app: typer.Typer) -> None:
    app.command()(serve)


def serve(
    results: Annotated[
        list[Path] | None, Argument(help="Folders that detect wrote, to review and audit where they lie.")
    ] = None,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8765,
    network: Annotated[
        bool, Option("--network", help="Let phones on this network in, with a token that is made for this run.")
    ] = False,
    work: Annotated[Path, Option(help="Folder for uploads, results and corrections.")] = Path("pomoscope-results/page"),
    model: Annotated[
        list[str] | None, Option(help="A model folder or name to offer first, beside the bundled ones. Repeatable.")
    ] = None,
    upload_limit_mb: Annotated[int, Option(min=1, help="The largest file that the page takes.")] = 4096,
    browser: Annotated[bool, Option(help="Open the page, when started from a terminal on a desktop.")] = True,
    as_json: JsonOption = False,
) -> None:
    """Serve the page: drop photos or video, review the findings, and survey the orchard."""
    from pomoscope.web import server

    def ready(serving: "Serving") -> None:
        if as_json:
            print_json(serving)
            return
        typer.echo(f"Pomoscope is at {serving.url}")
        if serving.batch_urls:
            typer.echo(f"Result folders opened: {len(serving.batch_urls)}. Corrections are saved in them.")
        for url in serving.phone_urls:
            typer.echo(f"On a phone: {url}")
        typer.echo(f"Photos and results are kept in {serving.work}. Press Ctrl-C to stop.")
        desktop = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
        if browser and desktop and sys.stdout.isatty():
            typer.launch(serving.batch_urls[0] if len(serving.batch_urls) == 1 else serving.url)

    server.serve(
        work,
        results=results or (),
        port=port,
        network=network,
        models=model or (),
        upload_limit_mb=upload_limit_mb,
        ready=ready,
    )
