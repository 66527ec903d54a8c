"""The errors that users are meant to read."""

from collections.abc import Iterator
from contextlib import contextmanager


class PomoscopeError(Exception):
    """Something the user can put right. The message names the input, the cause and the remedy.

    With a `code`, the page can say it in its own language, from `values` and beside the `field` that it concerns.
    """

    def __init__(
        self, *args: object, code: str | None = None, field: str | None = None, values: dict[str, object] | None = None
    ) -> None:
        super().__init__(*args)
        self.code, self.field, self.values = code, field, values or {}


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap the imports of an optional part, so that a missing package names the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise PomoscopeError(
            f"This needs the '{extra}' extra ({error.name} is not installed). "
            f'In your copy of Pomoscope, run: pip install ".[{extra}]"'
        ) from error
