"""Analysing a whole folder again with another model.

The new results grow in a hidden result folder, which a later run continues. Once they are whole, one rename marks
them so, and from then on every step of moving them into place can be repeated after a crash.
"""

import shutil
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from pomoscope.errors import PomoscopeError
from pomoscope.records import Run
from pomoscope.results.carrying import carry_corrections
from pomoscope.results.corrections import append_corrections, read_corrections, read_history
from pomoscope.results.folder import ResultFolder
from pomoscope.results.planning import RunPlan, keep_result, plan_run
from pomoscope.results.promises import Inputs, read_inputs
from pomoscope.results.reading import read_lines, read_run
from pomoscope.results.recognising import Known, read_known
from pomoscope.results.removals import read_removals
from pomoscope.results.sources import Input, Sources
from pomoscope.results.store import difference
from pomoscope.storage.disk import owning
from pomoscope.storage.files import write_json


def is_outdated(folder: Path, run: Run) -> bool:
    """Whether `run` could give other results than the folder holds."""
    if not ResultFolder(folder).holds_results():
        return False
    before = read_run(folder)
    return difference(before, run) is not None or before.pomoscope_version != run.pomoscope_version


def has_carried_findings(folder: Path) -> bool:
    """Whether the networks were spared some of its frames or views."""
    return any(not (line.observed and all(each.examined for each in line.findings)) for line in read_lines(folder))


def plan_again(folder: Path, sources: Sources, run: Run) -> RunPlan:
    """The plan for the hidden folder: all that `folder` holds or was promised, and the `sources`."""
    _check_nothing_is_lost(folder, run)
    whole = plan_run(folder, sources)
    present = [entry for entry in whole.absent if entry.is_in(entry.path) or (entry.path and not entry.fingerprint)]
    names = {entry.name for entry in present}
    _refuse_without(folder, [entry for entry in whole.absent if entry.name not in names])
    inputs = [replace(item, frames_done=0, finished=False) for item in whole.inputs]
    inputs += [Input(e.path or "", e.name, None if e.identity == e.name else e.identity) for e in present]
    promised = {name: path for promise in whole.promises for name, path in promise.files.items() if name not in names}
    for name, path in promised.items():
        identity = whole.namer.new_identity(name)
        inputs.append(Input(path, name, None if identity == name else identity))

    stage = ResultFolder(folder).again
    if stage.exists() and not (ResultFolder(stage).holds_results() and read_run(stage) == run):
        shutil.rmtree(stage)
    plan = RunPlan(inputs=inputs, known=read_known(stage), left_out=whole.left_out)
    plan.dropped = set(plan.known)
    for item in inputs:
        entry = plan.known.get(item.name)
        if entry and entry.identity == (item.known_as or item.name) and entry.is_in(item.file):
            plan.dropped.remove(entry.name)
            keep_result(plan, item, entry)
    return plan


def replace_results(folder: Path) -> int:
    """Put the whole new results in place. Returns how many corrections in videos found no leaf among them."""
    files = ResultFolder(folder)
    stage = ResultFolder(files.again)
    failed = {entry.identity: entry for entry in read_known(stage.path).values() if entry.failed}
    was_read = [entry for entry in read_known(folder).values() if entry.fingerprint and entry.identity in failed]
    # A card that was pulled out meanwhile must not turn results into errors.
    _refuse_without(folder, [entry for entry in was_read if not entry.is_in(failed[entry.identity].path)])
    inputs = read_inputs(stage.path)
    inputs.first_run = read_inputs(folder).first_run or read_run(folder)
    write_json(stage.inputs, inputs)
    stage.pictures.mkdir(exist_ok=True)
    with files.reviewing():
        corrections, lost = carry_corrections(folder, stage.path)
        stage.corrections.unlink(missing_ok=True)
        append_corrections(stage.path, corrections)
        files.again.rename(files.again_whole)
        _move_into_place(files)
    return lost


def finish_replacing(folder: Path) -> None:
    """After a crash in `replace_results`."""
    files = ResultFolder(folder)
    if files.again_whole.exists():
        with owning(folder, "run"), files.reviewing():
            _move_into_place(files)


def _move_into_place(files: ResultFolder) -> None:
    stage = ResultFolder(files.again_whole)
    for path in (files.findings, files.report, files.corrections_shown):
        path.unlink(missing_ok=True)
    if carried := list(read_history(stage.path)):
        append_corrections(files.path, carried)
    stage.corrections.unlink(missing_ok=True)
    for new, old in ((stage.results, files.results), (stage.run, files.run), (stage.pictures, files.pictures)):
        if new.exists():
            if old.is_dir():
                shutil.rmtree(old)
            new.replace(old)
    with suppress(OSError):  # unless there are some
        files.pictures.rmdir()
    inputs = read_inputs(stage.path)
    write_json(files.inputs, Inputs(first_run=inputs.first_run, left_out=inputs.left_out))
    shutil.rmtree(stage.path.rename(files.again))


def _check_nothing_is_lost(folder: Path, run: Run) -> None:
    before = read_run(folder)
    if "gpx" in before.settings and "gpx" not in run.settings:
        raise PomoscopeError(f"{folder}: its videos were placed with a GPX track. Give the track again, with --gpx.")
    steps = [each.scale and each.scale.grades for each in (before, run)]
    if (before.unit != run.unit or steps[0] != steps[1]) and read_corrections(folder):
        scale = f"the scale {before.scale.name}" if before.scale else "no grades"
        raise PomoscopeError(
            f"{folder}: its corrections are of each {before.unit}, with {scale}, and would not fit the new results. "
            "Give a model and --scale of the same kind, or another --out."
        )


def _refuse_without(folder: Path, entries: list[Known]) -> None:
    removed = read_removals(folder).files
    if gone := [entry for entry in entries if entry.identity not in removed]:
        where = f"was at {gone[0].path}" if gone[0].path else "was a live camera"
        raise PomoscopeError(
            f"{folder}: {len(gone):,} of its files cannot be read again, so it was left as it is ({gone[0].name} "
            f"{where}). Add the folder that holds them now to the sources, or give another --out for the new model."
        )
