"""What can be wrong with a dataset, as records."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from msgspec import Struct

from pomoscope.errors import PomoscopeError

LISTED = 20


class Fault(Struct, frozen=True):
    """A `fault` would teach or score something wrong, and stops the work. A `warning` has one safe reading."""

    kind: str
    file: str
    line: int | None
    cause: str
    remedy: str
    severity: Literal["fault", "warning"] = "fault"

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}, line {self.line}"
        return f"{place}: {self.cause}. {self.remedy}."


class Place(Struct, frozen=True):
    """Where a label stands. JSON is often one long line, so there the `item` is named."""

    file: Path
    line: int | None = None
    item: str | None = None


def raise_on_faults(path: str | Path, faults: Iterable[Fault]) -> None:
    stopping = [fault for fault in faults if fault.severity == "fault"]
    if not stopping:
        return
    lines = [f"{path} has {len(stopping)} fault{'s' * (len(stopping) > 1)}:", *map(str, stopping[:LISTED])]
    if len(stopping) > LISTED:
        lines.append(f"... and {len(stopping) - LISTED} more. `pomoscope data check` lists them all.")
    raise PomoscopeError("\n  ".join(lines))
