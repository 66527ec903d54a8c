"""Tables of counts and scores on the terminal."""

from collections.abc import Iterable, Sequence

import typer


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Plain columns, never wrapped or cut, so that a pipe gets the same as the screen."""
    lines = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for first, *rest in lines:
        typer.echo("  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]))
