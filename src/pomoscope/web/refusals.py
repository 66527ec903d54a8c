"""What the server says when it will not do something. The page words a refusal itself, from its code and values."""

from typing import Any

from msgspec import Struct

from pomoscope.errors import PomoscopeError


class Problem(Struct):
    """`detail` gives the cause and remedy in English. `field` is the parameter or the body's field to change."""

    detail: str
    code: str
    field: str | None = None
    values: dict[str, Any] = {}


class RefusalError(PomoscopeError):
    """An error with an HTTP status of its own."""

    def __init__(self, status: int, code: str, detail: str, field: str | None = None, **values: Any) -> None:
        super().__init__(detail, code=code, field=field, values=values)
        self.status = status


def no_batch() -> RefusalError:
    return RefusalError(404, "no_batch", "There is no such batch. It may have been deleted.")


def no_file() -> RefusalError:
    return RefusalError(404, "no_file", "There is no such file.")
