"""What all commands print alike: JSON and progress."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from time import monotonic
from typing import Annotated

import msgspec
import typer

from pomoscope.records import Progress

LINE_SECONDS = 30
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]


def print_json(value: object) -> None:
    typer.echo(msgspec.json.encode(value, enc_hook=str))


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    """On standard error, so that standard output stays fit for pipes. A file gets a line now and then."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    if not console.is_terminal:
        yield _progress_lines(title)
        return
    columns = (title, progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn())
    with progress.Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _progress_lines(title: str) -> Progress:
    began = written = monotonic()

    def show(done: int, total: int | None) -> None:
        nonlocal written
        if total and (now := monotonic()) - written >= LINE_SECONDS:
            written = now
            typer.echo(f"{title}: {100 * done // total}% after {timedelta(seconds=round(now - began))}", err=True)

    return show
