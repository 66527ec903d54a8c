"""What a run will do to a folder of results: which lines stay, move or go, and which files it analyses."""

import os
from collections.abc import Collection
from functools import cache
from pathlib import Path, PurePath

from msgspec import Struct, field
from msgspec.structs import replace

from pomoscope.results.corrections import read_corrections
from pomoscope.results.naming import Namer
from pomoscope.results.promises import LeftOut, Promise, open_promises, read_inputs
from pomoscope.results.recognising import Known, Recognised, read_known, recognise, was_deleted
from pomoscope.results.removals import read_removals
from pomoscope.results.sources import Input, Sources, printable, stamp_of
from pomoscope.results.twins import find_twins


class RunPlan(Struct, kw_only=True):
    """Results are given by the names that they have before the run."""

    inputs: list[Input]  # with their names for good, and marked where they are done
    known: dict[str, Known]
    absent: list[Known] = []  # results that stay, of files that are not among the inputs
    updated: dict[str, Known] = {}  # with their new names, paths and stamps
    dropped: set[str] = set()
    retried: set[str] = set()  # videos that keep their frames and lose their error
    promises: list[Promise] = []  # what earlier commands promised and this one does not deliver
    left_out: dict[str, LeftOut] = {}
    namer: Namer = field(default_factory=Namer)


def plan_run(folder: Path, sources: Sources) -> RunPlan:
    known = read_known(folder)
    found = recognise(sources.inputs, known.values())
    twins = _twins(folder, sources.inputs, found)
    inputs = [item for item in sources.inputs if item.file not in twins]
    plan = RunPlan(inputs=inputs, known=known)
    plan.dropped = {entry.name for entry in found.replaced.values()}
    plan.dropped |= {entry.name for file, entry in found.same.items() if file in twins}
    roots = {printable(str(root)) for root in sources.roots}
    arrived = {_basename(item.file) for item in inputs}

    claimed = plan.dropped | {entry.name for entry in found.same.values()}
    for entry in (entry for entry in known.values() if entry.name not in claimed):
        if entry.path and not entry.fingerprint and _is_settled(entry.path, roots, arrived):
            plan.dropped.add(entry.name)  # an error is forgotten with its file
        else:
            plan.absent.append(entry)
    earlier = read_inputs(folder)
    # Another card may have the same names, so only a folder that is seen to have moved takes its promise along.
    has_moved = not known or any(entry.path != printable(file) for file, entry in found.same.items())
    for promise in open_promises(folder, earlier.promises):
        files = {name: path for name, path in promise.files.items() if name not in claimed}
        gone = {path for path in files.values() if not os.path.lexists(path)} if has_moved else set()
        moved = gone if any(_basename(path) in arrived for path in gone) else set()
        files = {name: path for name, path in files.items() if not (path in moved or _is_settled(path, roots, ()))}
        plan.promises += [Promise(promise.command, files)] if files else []

    skipped = [item for item in sources.inputs if item.file in twins] + sources.others
    _name(plan, found, skipped)
    plan.left_out = {name: file for name, file in earlier.left_out.items() if not _is_settled(file.path, roots, ())}
    for item in skipped:
        plan.left_out[item.name] = LeftOut(printable(item.file), twins.get(item.file, "not a photo or video"))
    return plan


def keep_result(plan: RunPlan, item: Input, entry: Known) -> None:
    """Mark `item` as done as far as `entry` goes, which follows it to its name and place."""
    item.frames_done, item.finished = entry.frames, entry.stamp is not None
    stamp = entry.stamp and (stamp_of(Path(item.file)) or entry.stamp)
    if (now := replace(entry, name=item.name, path=printable(item.file), stamp=stamp)) != entry:
        plan.updated[entry.name] = now
    if entry.failed:
        plan.retried.add(entry.name)


def _twins(folder: Path, inputs: list[Input], found: Recognised) -> dict[str, str]:
    """Of two twins, one that has a result stays, and above all one that a person has reviewed."""
    reviewed = cache(lambda: {identity for identity, _ in read_corrections(folder)})
    removed = read_removals(folder).files

    def worth(file: str) -> int:
        entry = found.same.get(file)
        return 0 if not entry else 1 if entry.identity in removed else 3 if entry.identity in reviewed() else 2

    return find_twins((item.file for item in inputs), worth)


def _is_settled(path: str, roots: Collection[str], arrived: Collection[str]) -> bool:
    """Whether this run has the last word on a file: it is among the sources, was deleted, or has been moved to them."""
    if path in roots or any(str(folder) in roots for folder in PurePath(path).parents):
        return True
    return was_deleted(path) or (_basename(path) in arrived and not os.path.lexists(path))


def _name(plan: RunPlan, found: Recognised, skipped: list[Input]) -> None:
    namer = plan.namer
    for known in plan.known.values():
        if known.fingerprint or known.name not in plan.dropped:
            namer.hold_identity(known.identity)
    for known in plan.absent:
        namer.hold(known.name, known.path)
    entries = found.same | found.replaced
    unnamed = []
    for item in plan.inputs:
        if (entry := entries.get(item.file)) and entry.path == printable(item.file):
            item.name = entry.name
            namer.hold(entry.name, entry.path)
            namer.hold_identity(entry.identity)
        else:
            unnamed.append(item)
    for promise in plan.promises:
        for name, path in promise.files.items():
            namer.hold(name, path)

    # Loose files from a second source take its name, or nothing in theirs would tell them from the first's.
    moved_whole = any(item.file in entries and entries[item.file].name == item.name for item in unnamed)
    loose = next((item for item in unnamed if "/" not in item.name), None)
    prefix = f"{printable(Path(loose.file).parent.name)}/".lstrip("/") if loose and namer.has_folders else ""
    for item in unnamed + skipped:
        entry, path = entries.get(item.file), printable(item.file)
        if not (entry and entry.name == item.name):
            item.name = namer.beside_others(path, item.name) or ("" if moved_whole else prefix) + item.name
    for item in sorted(unnamed, key=lambda item: item.file not in entries):
        item.name = namer.new_name(item.name)

    for item in plan.inputs:
        entry = entries.get(item.file)
        identity = entry.identity if entry else namer.new_identity(item.name)
        item.known_as = None if identity == item.name else identity
        if item.file in found.same:
            keep_result(plan, item, found.same[item.file])


def _basename(path: str) -> str:
    return printable(os.path.basename(path))  # noqa: PTH119
