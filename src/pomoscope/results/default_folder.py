"""Where results go when the user names no folder."""

import re
from collections.abc import Sequence
from pathlib import Path

import msgspec

from pomoscope.errors import PomoscopeError
from pomoscope.records import Run
from pomoscope.results.folder import ResultFolder
from pomoscope.results.promises import read_inputs
from pomoscope.results.reading import read_run
from pomoscope.results.sources import DEFAULT_PARENT, fingerprint_of, printable
from pomoscope.results.store import difference


def default_out(sources: Sequence[Path], camera: str | None, run: Run, again: bool) -> tuple[Path, Path | None]:
    """A folder that the same command finds again, that no other shares, and that lies outside the photos' own.

    Its name depends on the model. So that a new version of a model does not leave people's work behind unnoticed, a
    folder that holds some is chosen all the same; the run is then refused, with the command that carries it over.
    Any other folder of an earlier version is the second value.
    """
    roots = sorted(path.resolve() for path in sources)
    here = Path.cwd()
    parent = next((root.parent for root in roots if here.is_relative_to(root)), Path()) / DEFAULT_PARENT
    stem = re.sub(r"\W+", "-", camera or roots[0].stem)[:40].strip("-") or "photos"

    def folder_of(made: Run) -> Path:
        identity = [camera, [printable(str(root)) for root in roots], made.model_checksum, made.scale, made.settings]
        return parent / f"{stem}-{fingerprint_of(msgspec.json.encode(identity))[:6]}"

    siblings = (path for path in sorted(parent.glob(f"{stem}-*")) if ResultFolder(path).holds_results())
    runs = {path: read_run(path) for path in siblings}
    runs = {path: made for path, made in runs.items() if path == folder_of(read_inputs(path).first_run or made)}
    if same := next((path for path, made in runs.items() if not difference(made, run)), None):
        return same, None
    older = [
        path for path, made in runs.items() if made.model == run.model and made.model_checksum != run.model_checksum
    ]
    reviewed = [path for path in older if ResultFolder(path).holds_reviews()]
    choices = reviewed or (older or list(runs) if again else [])
    if len(choices) > 1:
        names = ", ".join(map(str, choices))
        raise PomoscopeError(f"Several folders hold earlier results of these photos ({names}). Name one with --out.")
    return (choices[0], None) if choices else (folder_of(run), next(iter(older), None))
