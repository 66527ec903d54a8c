"""A result folder knows what it was promised, and which photo each of its results is of."""

import shutil
from functools import partial

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image
from support.detecting import Killed, as_first_release, kill_after, photo_table, run_command_in, shoot, stop_at_once
from support.models import GREEN, RED, YELLOW, colour_model
from support.surveys import check, photo, write_results
from support.videos import row_of_leaves, walk_past, write_video

from pomoscope.errors import PomoscopeError
from pomoscope.inference.analyser import Analyser
from pomoscope.jobs.detect import detect
from pomoscope.report.redrawing import update_outputs
from pomoscope.results.corrections import read_reviewed
from pomoscope.results.promises import await_files, check_finished, note_refused, unfinished
from pomoscope.results.reading import read_lines, read_removed, read_results
from pomoscope.results.removals import set_removed
from pomoscope.surveys.audit import audit_progress, draw_audit


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return Analyser(colour_model(tmp_path_factory.mktemp("model")))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def run(model, out):
    return partial(detect, model=model, out=out)


@pytest.fixture
def photos(tmp_path):
    for mark, name in enumerate(("nroth/1.jpg", "nroth/2.jpg", "nroth/3.jpg", "south/4.jpg")):
        shoot(tmp_path / "my photos" / name, YELLOW, mark=mark)
    return tmp_path / "my photos"


def found(out):
    return {result.source: [finding.grade for finding in result.findings] for result in read_reviewed(out)}


def pictures(out):
    return {path.relative_to(out / "pictures").as_posix() for path in out.glob("pictures/**/*.jpg")}


def test_a_killed_run_is_refused_with_the_command_that_finishes_it(run, model, photos, out, tmp_path):
    with pytest.raises(Killed):
        run(photos, model=model.folder, confidence=0.4, on_result=kill_after(1))
    other = run(shoot(tmp_path / "west/2.jpg").parent, model=model.folder, confidence=0.4)
    assert "unfinished: 3 files" in other.notes[0]
    assert photo_table(out)["south/4.jpg"]["status"] == "waiting"
    assert "Unfinished." in other.report.read_text("utf-8") and str(tmp_path) not in other.report.read_text("utf-8")
    with pytest.raises(PomoscopeError, match=r"3 files, such as nroth/2\.jpg") as caught:
        check_finished(out)
    run_command_in(caught.value)
    assert (unfinished(out), len(found(out))) == (None, 5)


def test_a_promise_follows_its_folder_and_ends_with_a_deleted_file(run, photos, out, tmp_path):
    run(photos, **stop_at_once())
    (photos / "nroth/3.jpg").unlink()
    run(photos.rename(tmp_path / "moved"))
    assert (unfinished(out), list(found(out))) == (None, ["nroth/1.jpg", "nroth/2.jpg", "south/4.jpg"])


@pytest.mark.parametrize("first_release", [False, True])
def test_half_a_video_never_passes_as_whole(run, photos, out, tmp_path, first_release):
    clip = write_video(tmp_path / "in/walk.mp4", walk_past(row_of_leaves(4), 8), rate=5)
    run(clip, pictures=False, **stop_at_once())
    if first_release:
        as_first_release(out)
    assert unfinished(out).missing == ["walk.mp4"]
    run(photos)
    assert unfinished(out).missing == ["walk.mp4"]
    shutil.copytree(out, tmp_path / "copy")
    run_command_in(unfinished(out))
    assert unfinished(out) is None
    clip.unlink()
    for _ in range(2):
        assert "gone before" in run(photos, out=tmp_path / "copy").errors[0]


def test_a_folder_of_the_first_release_continues_and_tells_when_it_was_killed(run, photos, out):
    with pytest.raises(Killed):
        run(photos, on_result=kill_after(2))
    as_first_release(out)
    (out / ".lock").touch()
    assert "same `pomoscope detect` command" in str(unfinished(out))
    assert run(photos).kept == 2
    as_first_release(out)
    assert unfinished(out) is None


def test_half_an_upload_is_unfinished(run, photos, out):
    await_files(out, ["late.jpg"])
    note_refused(out, {"plan.pdf": "not a photo"})
    run(photos)
    assert (unfinished(out).missing, photo_table(out)["plan.pdf"]["status"]) == (["late.jpg"], "left out")
    await_files(out, [])
    check_finished(out)


def test_moved_photos_move_with_their_corrections_pictures_and_audit(run, photos, out):
    run(photos)
    as_first_release(out)
    drawn = draw_audit(out, 3, seed=1).photos
    check(out, ["nroth/1.jpg"], [])
    (photos / "nroth/1.jpg").rename(photos / "south/1.jpg")
    (photos / "nroth").rename(photos / "north")
    assert run(photos).kept == 4
    assert found(out) == {
        "south/1.jpg": [],
        **{name: ["light"] for name in ("north/2.jpg", "north/3.jpg", "south/4.jpg")},
    }
    assert pictures(out) == set(found(out)) and not (out / "pictures/nroth").exists()
    assert {name[-5:] for name in audit_progress(out).photos} == {name[-5:] for name in drawn}
    shoot(photos / "nroth/1.jpg", RED)  # another photo, where the corrected one was
    run(photos)
    check(out, ["nroth/1.jpg"], photo("").findings[:1])
    assert (found(out)["south/1.jpg"], found(out)["nroth/1.jpg"]) == ([], ["moderate"])


PLACES = st.permutations([f"{block}/{number}.jpg" for block in "abc" for number in (1, 2)])


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(PLACES, min_size=2, max_size=3))
def test_after_any_moves_the_results_are_those_of_a_first_run(model, tmp_path_factory, arrangements):
    folder = tmp_path_factory.mktemp("moves")
    for turn, places in enumerate(arrangements):
        shutil.rmtree(folder / "in", ignore_errors=True)
        for mark, colour in enumerate((GREEN, YELLOW, RED)):
            shoot(folder / "in" / places[mark], colour, mark=mark)
        assert detect(folder / "in", model=model, out=folder / "out").kept == (3 if turn else 0)
        assert found(folder / "out") == dict(zip(places, (["healthy"], ["light"], ["severe"]), strict=False))
        assert pictures(folder / "out") == set(places[:3])


def test_a_reused_card_keeps_the_earlier_visit_and_an_edit_replaces_its_photo(run, out, tmp_path):
    card = shoot(tmp_path / "card/north/IMG_1.JPG").parents[1]
    run(card)
    (card / "north/IMG_1.JPG").write_bytes(b"\xff\xd8\xff")  # half copied
    assert (run(card).photos, run(card).failed) == (1, 1)
    for colour in (YELLOW, RED, RED):
        shoot(card / "north/IMG_1.JPG", colour, day=20)
        run(card)
    assert found(out) == {"north/IMG_1.JPG": ["healthy"], "north/IMG_1 (2).JPG": ["severe"]}
    shoot(card / "archive/IMG_1.JPG")
    assert run(card).kept == 2
    assert set(found(out)) == {"archive/IMG_1.JPG", "north/IMG_1 (2).JPG"}


def test_a_reused_card_keeps_the_earlier_video(run, tmp_path):
    for day, leaves in ((1, 4), (20, 5), (20, 3)):
        tags = {"creation_time": f"2026-06-{day:02d}T02:00:00Z"}
        clip = write_video(tmp_path / "card/walk.mp4", walk_past(row_of_leaves(leaves), 6), rate=5, tags=tags)
        report = run(clip, pictures=False)
    assert (report.videos, report.findings) == (2, 7)


def test_twins_count_once_and_namesakes_twice(run, out, tmp_path):
    shoot(tmp_path / "in/IMG_1.HEIC")
    run(tmp_path / "in")
    for name, day in (("IMG_1.JPG", 1), ("IMG_2.HEIC", 2), ("IMG_2.jpg", 2), ("IMG_3.HEIC", 3), ("IMG_3.JPG", 4)):
        shoot(tmp_path / "in" / name, day=day)
    assert run(tmp_path / "in").left_out == run(list((tmp_path / "in").iterdir())).left_out == 2
    assert set(found(out)) == {"IMG_1.HEIC", "IMG_2.jpg", "IMG_3.HEIC", "IMG_3.JPG"}
    assert photo_table(out)["IMG_2.HEIC"]["reason"] == "a copy of IMG_2.jpg"


def test_of_twins_that_both_have_results_the_reviewed_one_stays(run, out, tmp_path):
    for name in ("IMG_1.HEIC", "IMG_1.JPG"):
        run(shoot(tmp_path / "in" / name))
    check(out, ["IMG_1.HEIC"], [])
    run(tmp_path / "in")
    assert found(out) == {"IMG_1.HEIC": []}


def test_a_second_source_keeps_its_block(run, out, tmp_path):
    for mark, name in enumerate(("north/IMG_1.jpg", "south/IMG_1.jpg", "south/IMG_2.jpg", "north/IMG_2.jpg")):
        run(shoot(tmp_path / name, mark=mark).parent)
    assert list(found(out)) == ["IMG_1.jpg", "south/IMG_1.jpg", "south/IMG_2.jpg", "IMG_2.jpg"]


@pytest.mark.parametrize(
    ("sources", "names"),
    [
        (["secret/x/north", "other/secret/y/south"], ["north", "south"]),
        (["secret/x/north/2026-06-01", "y/secret/south/T1/0625"], ["north/2026-06-01", "south/T1/0625"]),
        (["secret/x/a/photos", "y/secret/b/photos"], ["a/photos", "b/photos"]),
        (["secret/north/monday", "secret/south/friday"], ["north/monday", "south/friday"]),
    ],
)
def test_distant_sources_are_named_without_the_way_to_them(run, out, tmp_path, sources, names):
    run([shoot(tmp_path / source / "a.jpg", mark=mark).parent for mark, source in enumerate(sources)])
    assert list(found(out)) == [f"{name}/a.jpg" for name in names]
    assert not any(
        "secret" in (out / name).read_text("utf-8") for name in ("report.html", "findings.csv", "photos.csv")
    )


def test_every_file_has_a_row_and_grey_or_dark_ones_are_not_assessed(run, photos, out):
    leaf = Image.open(photos / "south/4.jpg")
    leaf.convert("L").save(photos / "grey.jpg")
    leaf.convert("L").convert("RGB").save(photos / "grey-rgb.jpg")
    leaf.point(lambda level: level // 10).save(photos / "dark.jpg")
    Image.new("RGB", (64, 64), (130, 110, 95)).save(photos / "soil.jpg")
    (photos / "notes.txt").touch()
    (photos / "loop.jpg").symlink_to("loop.jpg")
    (photos / "south/loop").symlink_to("loop")
    (photos / "south/up").symlink_to("..")
    report = run(photos)
    assert (report.photos, report.unassessed, report.failed, report.findings) == (8, 3, 1, 4)
    rows = {name: (row["status"], row["findings"]) for name, row in photo_table(out).items() if "nroth" not in name}
    assert rows == {
        **dict.fromkeys(("dark.jpg", "grey-rgb.jpg", "grey.jpg"), ("not assessed", "")),
        **dict.fromkeys(("notes.txt", "south/loop"), ("left out", "")),
        "loop.jpg": ("unreadable", ""),
        "soil.jpg": ("nothing found", "0"),
        "south/4.jpg": ("analysed", "1"),
    }


def test_the_first_releases_unreliable_photos_are_not_assessed(tmp_path):
    write_results(tmp_path, [photo("a.jpg", notes=["The photo has no colour, so findings are unreliable."])])
    assert [result.unassessed for result in read_results(tmp_path)] == ["grey"]
    assert update_outputs(tmp_path).findings == 0
    check(tmp_path, ["a.jpg"], photo("").findings)
    assert update_outputs(tmp_path).findings == 4


def test_a_blind_camera_is_told_from_a_view_without_leaves(run, out, tmp_path):
    dark, soil = (np.full((192, 256, 3), colour, np.uint8) for colour in ((5, 5, 5), (130, 110, 95)))
    write_video(tmp_path / "in/blind.mp4", [dark] * 2, rate=5)
    write_video(tmp_path / "in/soil.mp4", [dark, soil], rate=5)
    run(tmp_path / "in", pictures=False)
    assert [line.unassessed for line in read_lines(out)] == ["dark", "dark", "dark", None]
    assert [row["status"] for row in photo_table(out).values()] == ["not assessed", "nothing found"]


def test_a_removed_photo_stays_out_until_it_is_put_back(run, photos, out):
    run(photos)
    check(out, ["south/4.jpg"], [])
    update_outputs(out)
    set_removed(out, list(read_results(out))[-1], True)
    assert (update_outputs(out).photos, update_outputs(out)) == (3, None)
    (photos / "south/4.jpg").rename(photos / "4.jpg")
    assert (run(photos).photos, photo_table(out)["4.jpg"]["status"]) == (3, "removed")
    set_removed(out, next(read_removed(out)), False)
    assert (update_outputs(out).photos, found(out)["4.jpg"]) == (4, [])
