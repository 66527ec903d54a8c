"""Tables of counts and scores on the terminal."""

from collections.abc import Iterable, Sequence

import typer


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Plain columns, never wrapped or cut, so that a pipe gets the same as the screen."""
    from rich.cells import cell_len  # a Chinese character is two columns wide

    lines = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        typer.echo("  ".join([line[0] + gaps[0], *map(str.__add__, gaps[1:], line[1:])]))
