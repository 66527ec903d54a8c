"""The `pomoscope` command."""

import io
import os
import pkgutil
import sys
from contextlib import suppress
from importlib import import_module
from typing import Annotated

import typer

from pomoscope import __version__
from pomoscope.cli import commands
from pomoscope.errors import PomoscopeError
from pomoscope.inference.cache import cache_folder
from pomoscope.storage.disk import DISK_FULL, is_disk_full


def _print_version(is_asked: bool) -> None:
    if is_asked:
        typer.echo(f"pomoscope {__version__}")
        raise typer.Exit


def _pomoscope(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Find apple diseases in photos and video, grade them, and survey the orchard."""


def build_app() -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_pomoscope)
    for module in pkgutil.iter_modules(commands.__path__):
        import_module(f"{commands.__name__}.{module.name}").register(app)
    return app


def main() -> None:
    with suppress(RuntimeError):  # an account without a home folder
        # Matplotlib would otherwise make a settings folder and a font list of its own in the user's home.
        os.environ.setdefault("MPLCONFIGDIR", str(cache_folder() / "matplotlib"))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a pipe on Windows has no Chinese and no minus sign
    try:
        build_app()()
    except (PomoscopeError, OSError) as error:
        typer.echo(f"Error: {DISK_FULL}." if is_disk_full(error) else f"Error: {error}", err=True)
        sys.exit(1)
