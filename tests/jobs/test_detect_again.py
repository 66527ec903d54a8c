"""A folder is analysed again with a new version of its model, and nothing that people did is lost."""

import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace
from support.detecting import BOX, Killed, as_first_release, kill_after, run_command_in, shoot, stop_at_once
from support.models import CATEGORIES, GREEN, RED, VISUAL, YELLOW, colour_model, write_photo
from support.videos import row_of_leaves, walk_past, write_video

from pomoscope.card import read_card, write_card
from pomoscope.errors import PomoscopeError
from pomoscope.inference.analyser import Analyser
from pomoscope.jobs.detect import detect
from pomoscope.results.corrections import read_reviewed, save_correction
from pomoscope.results.promises import unfinished
from pomoscope.results.reading import read_results, read_run
from pomoscope.results.store import OtherRun
from pomoscope.surveys.audit import audit_progress, draw_audit


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    """It does not see RED leaves."""
    folder = colour_model(tmp_path_factory.mktemp("old"), categories=CATEGORIES[:2])
    write_card(folder, replace(read_card(folder), scale=VISUAL))
    return Analyser(folder)


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    return Analyser(colour_model(tmp_path_factory.mktemp("new")))


@pytest.fixture
def photos(tmp_path):
    leaves = [(BOX, YELLOW), ((140, 30, 220, 100), RED), ((40, 120, 120, 180), GREEN)]
    for number in range(3):
        write_photo(tmp_path / f"photos/north/{number}.png", leaves, size=(256, 190 + number))
    return tmp_path / "photos"


def review(out):
    """Photo 0 is confirmed with one leaf. On photo 1, one leaf became scab and the other was deleted."""
    draw_audit(out, 2, seed=0)
    for result, confirmed in zip(list(read_results(out)), (True, False), strict=False):
        save_correction(out, result, [replace(result.findings[0], disease="scab")], confirmed=confirmed)
    return out


@pytest.fixture
def out(old, photos, tmp_path):
    as_first_release(detect(photos, model=old, out=tmp_path / "out").out)
    return review(tmp_path / "out")


def verdicts(out):
    return [sorted(f"{f.disease} {f.grade}" for f in result.findings) for result in read_reviewed(out)]


def visible(out):
    return {path: path.read_bytes() for path in out.rglob("*") if path.is_file() and "/." not in path.as_posix()}


CARRIED = [["scab light"], ["mosaic severe", "scab light"], ["healthy healthy", "mosaic light", "mosaic severe"]]


def test_adding_photos_names_the_command_that_carries_the_season_over(new, out, tmp_path):
    audit = audit_progress(out)
    with pytest.raises(OtherRun, match=r"another model.*--again$") as caught:
        detect(shoot(tmp_path / "south/1.jpg", RED).parent, model=new, out=out)
    run_command_in(caught.value)
    assert verdicts(out) == [["mosaic severe"], *CARRIED]
    assert read_run(out) == new.run and unfinished(out) is None and not list(out.glob(".again*"))
    assert [name for name in audit_progress(out).photos if "north" in name] == audit.photos
    assert audit_progress(out).checked == audit.checked
    assert (out / "findings.csv").read_text("utf-8").count("scab") == 2
    assert len(list(out.glob("pictures/*/*.jpg"))) == detect(model=new, out=out, again=True).photos == 4


def test_the_old_results_stay_until_the_new_ones_are_whole(new, out, photos):
    detect(photos, model=new, out=out, again=True, **stop_at_once())
    before = visible(out)
    with pytest.raises(Killed):
        detect(photos, model=new, out=out, again=True, on_result=kill_after(1))
    assert visible(out) == before and unfinished(out) is None
    assert [len(result.findings) for result in read_results(out)] == [2, 2, 2]
    assert detect(model=new, out=out, again=True).kept == 2
    assert verdicts(out) == CARRIED


@pytest.mark.parametrize("step", ["results.jsonl", "run.json", "pictures"])
def test_a_crash_while_they_are_put_in_place_is_finished_by_the_same_command(new, out, monkeypatch, step):
    usual = Path.replace

    def crash(path, target):
        if target == out / step:
            raise Killed
        return usual(path, target)

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(Path, "replace", crash)
        detect(model=new, out=out, again=True)
    run_command_in(unfinished(out))
    assert (verdicts(out), read_run(out), unfinished(out)) == (CARRIED, new.run, None)
    assert len(list(out.glob("pictures/*/*.jpg"))) == 3


def test_photos_that_are_gone_stop_it_and_moved_ones_do_not(new, out, photos, tmp_path):
    before = visible(out)
    moved = (photos / "north").rename(tmp_path / "south")
    with pytest.raises(PomoscopeError, match="3 of its files cannot be read again"):
        detect(model=new, out=out, again=True)
    with pytest.raises(PomoscopeError, match="cannot be read again"):  # the card is pulled out meanwhile
        detect(moved, model=new, out=out, again=True, progress=lambda *_: moved.exists() and moved.rename(photos / "x"))
    assert visible(out) == before
    detect(photos, model=new, out=out, again=True)
    assert (verdicts(out), next(read_results(out)).source) == (CARRIED, "x/0.png")


def test_corrections_on_another_scale_stop_it(out, tmp_path):
    with pytest.raises(PomoscopeError, match="would not fit"):
        detect(model=colour_model(tmp_path / "areas", examiner=True), out=out, again=True)


def test_the_default_folder_is_found_although_the_model_is_in_its_name(old, new, photos, monkeypatch):
    monkeypatch.chdir(photos.parent)
    first = detect(photos, model=old).out
    second = detect(photos, model=new)  # nobody's work is left behind
    assert second.out != first and second.notes[0].endswith("--again")
    shutil.rmtree(second.out)
    review(first)
    with pytest.raises(OtherRun) as caught:
        detect(photos, model=new)
    run_command_in(caught.value)
    assert verdicts(first) == CARRIED
    assert (detect(photos, model=new).kept, list(first.parent.iterdir())) == (3, [first])


def test_a_correction_in_a_video_goes_to_the_new_track(old, new, tmp_path):
    clip = write_video(tmp_path / "in/walk.mp4", walk_past(row_of_leaves(9), 14), rate=5)
    out = detect(clip, model=old, out=tmp_path / "out", pictures=False).out
    last = list(read_results(out))[-1]
    added = replace(last.findings[0], box=(0, 0, 5, 5), track=None)
    save_correction(out, last, [replace(last.findings[0], disease="scab"), *last.findings[1:], added], confirmed=False)
    report = detect(model=new, out=out, again=True, pictures=False)
    assert (report.findings, report.diseases["scab"]) == (9, 1)
    assert report.notes[0].startswith("1 corrected finding")
