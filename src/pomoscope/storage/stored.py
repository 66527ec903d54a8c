"""Reading the JSON records that Pomoscope stored earlier."""

from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from pomoscope.errors import PomoscopeError

Record = TypeVar("Record")
UNDECODABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


class _Versioned(Struct):
    format_version: int = 1


def decode_record(content: bytes, kind: type[Record], version: int, path: Path) -> Record:
    """The version is read first, since a later format may have another shape. Raises one of UNDECODABLE on damage."""
    if (stored := msgspec.json.decode(content, type=_Versioned).format_version) > version:
        raise PomoscopeError(f"{path}: written by a newer Pomoscope (format {stored}). Upgrade to read it.")
    return msgspec.json.decode(content, type=kind)


def read_record(path: Path, kind: type[Record], version: int, what: str, remedy: str) -> Record:
    """`what` and `remedy` are for the error about a damaged file."""
    try:
        return decode_record(path.read_bytes(), kind, version, path)
    except UNDECODABLE as error:
        raise PomoscopeError(f"{path}: not {what} ({error}). {remedy}.") from error
