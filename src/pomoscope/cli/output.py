"""What all commands print alike: JSON and progress."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import msgspec
import typer

from pomoscope.records import Progress

JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]


def print_json(value: object) -> None:
    typer.echo(msgspec.json.encode(value, enc_hook=str))


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    """A bar on standard error, so that standard output stays fit for pipes."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = (title, progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn())
    with progress.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
