"""The `pomoscope` command."""

import pkgutil
import sys
from importlib import import_module

import typer

from pomoscope.cli import commands
from pomoscope.errors import PomoscopeError


def build_app() -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback(help="Find apple diseases in photos and video, grade them, and survey the orchard.")(lambda: None)
    for module in pkgutil.iter_modules(commands.__path__):
        import_module(f"{commands.__name__}.{module.name}").register(app)
    return app


def main() -> None:
    try:
        build_app()()
    except (PomoscopeError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(1)
