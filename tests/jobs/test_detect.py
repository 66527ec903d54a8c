import csv
import json
import os
import shutil
import threading

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import IFD
from support.models import GREEN, RED, YELLOW, colour_model, write_photo

from pomoscope.errors import PomoscopeError
from pomoscope.inference.analyser import Analyser
from pomoscope.jobs.detect import detect
from pomoscope.results.folder import ResultFolder
from pomoscope.results.reading import read_lines

BOX = (40, 30, 120, 100)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return Analyser(colour_model(tmp_path_factory.mktemp("model")), streams=2)


@pytest.fixture
def photos(tmp_path):
    for name, colour in (("a/IMG_1.JPG", GREEN), ("b/IMG_1.JPG", YELLOW), ("b/北/叶.png", RED)):
        write_photo(tmp_path / "photos" / name, [(BOX, colour)])
    return tmp_path / "photos"


@pytest.fixture
def run(model, photos, tmp_path):
    """Detect into one folder, and give the names of the sources that were analysed."""

    def run(sources=photos, **options):
        seen = []
        run.report = detect(sources, **{"model": model, "out": run.out, "on_result": seen.append} | options)
        return [result.source for result in seen]

    run.out = tmp_path / "out"
    return run


def grades(out):
    lines = [(line.source, line.findings[0].grade if line.findings else line.status) for line in read_lines(out)]
    assert len(lines) == len(dict(lines))
    return dict(lines)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_files_of_a_run(run, photos):
    before, steps = contents(photos), []
    run(progress=lambda *step: steps.append(step))
    assert contents(photos) == before
    assert steps[-1] == (3, 3)
    assert grades(run.out) == {"a/IMG_1.JPG": "healthy", "b/IMG_1.JPG": "light", "b/北/叶.png": "severe"}
    line = json.loads((run.out / "results.jsonl").read_bytes().splitlines()[0])
    assert (line["status"], line["width"], line["height"], line["lat"], line["taken_at"]) == (
        "ok",
        256,
        192,
        None,
        None,
    )
    assert line["findings"][0]["box"] == pytest.approx(BOX, abs=3)
    described = json.loads((run.out / "run.json").read_bytes())
    assert (described["format_version"], described["model"], described["scale"]["kind"]) == (1, "colours", "visual")
    rows = list(csv.DictReader((run.out / "findings.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["disease"], row["area_pct"]) for row in rows] == [("healthy", ""), ("mosaic", ""), ("mosaic", "")]
    pictures = sorted(path.relative_to(run.out / "pictures").as_posix() for path in contents(run.out / "pictures"))
    assert pictures == ["a/IMG_1.JPG", "b/IMG_1.JPG", "b/北/叶.png.jpg"]
    assert (run.report.photos, run.report.failed, run.report.diseases) == (3, 0, {"mosaic": 2, "healthy": 1})


def test_pictures_carry_no_position(run, tmp_path):
    exif = Image.Exif()
    exif[IFD.GPSInfo] = {1: "N", 2: (40.0, 30.0, 0.0), 3: "E", 4: (81.0, 0.0, 0.0)}
    run(write_photo(tmp_path / "one/a.jpg", exif=exif))
    (line,) = read_lines(run.out)
    assert (line.source, line.lat) == ("a.jpg", 40.5)
    assert not Image.open(ResultFolder(run.out).picture(line)).getexif()
    assert "40.5" not in (run.out / "report.html").read_text("utf-8")


def test_bad_files_get_error_rows_and_are_tried_again(run, photos):
    (photos / "empty.jpg").touch()
    (photos / "cut.jpg").write_bytes((photos / "a/IMG_1.JPG").read_bytes()[:700])
    (photos / "words.png").write_text("words")
    (photos / "raw.dng").write_text("raw")
    (photos / "gone.jpg").symlink_to(photos / "nowhere")
    for passed_over in ("._a.jpg", "notes.txt", "a/IMG_1.DNG"):
        (photos / passed_over).write_text("passed over")
    assert len(run([photos, photos / "typo.jpg"])) == 9
    assert (run.report.photos, run.report.failed) == (3, 6)
    assert all(line.source in line.error for line in read_lines(run.out) if line.status == "error")
    write_photo(photos / "empty.jpg")
    for name in ("raw.dng", "gone.jpg", "cut.jpg"):
        (photos / name).unlink()
    assert run() == ["empty.jpg", "words.png"]
    assert (grades(run.out)["empty.jpg"], run.report.failed) == ("healthy", 1)


def test_a_rerun_does_only_what_is_new_or_changed(run, photos):
    run()
    assert run() == []
    assert run.report.kept == 3
    os.utime(photos / "a/IMG_1.JPG", (1, 1))
    write_photo(photos / "c.bmp")
    assert run() == ["c.bmp"]
    times = (photos / "c.bmp").stat()
    write_photo(photos / "c.bmp", [(BOX, RED)])  # the same size, and below the same time
    os.utime(photos / "c.bmp", ns=(times.st_atime_ns, times.st_mtime_ns))
    assert run(pictures=False) == ["c.bmp"]
    assert grades(run.out)["c.bmp"] == "severe"
    assert not (run.out / "pictures/c.bmp.jpg").exists()
    assert run() == []
    assert (run.out / "pictures/c.bmp.jpg").exists()


def test_each_photo_once_however_it_is_named_or_moved(run, photos, tmp_path):
    assert len(run([photos, photos / "a", photos / "a/../a/IMG_1.JPG"])) == 3
    assert run(photos / "b") == []
    moved = photos.rename(tmp_path / "moved")
    assert run(moved) == []
    assert all(line.path.startswith(str(moved)) for line in read_lines(run.out))
    assert len(grades(run.out)) == 3


def test_equal_names_stay_apart(run, photos):
    run(photos / "a")
    run(photos / "b/IMG_1.JPG")
    for name in ("x.png", "x.png.jpg", "X.png"):
        write_photo(photos / "a" / name)
    run(photos / "a")
    assert (grades(run.out)["IMG_1.JPG"], grades(run.out)["b/IMG_1.JPG"]) == ("healthy", "light")
    assert len({str(path).lower() for path in contents(run.out / "pictures")}) == len(grades(run.out))


@pytest.mark.skipif(os.name == "nt" or os.uname().sysname == "Darwin", reason="needs names that only Linux allows")
def test_awkward_names(run, tmp_path):
    for name in (os.fsdecode("叶".encode("gbk")), "l" * 251, "=1+1\n<b>", "a:b\\c"):
        write_photo(tmp_path / "odd" / f"{name}.png")
    assert len(run(tmp_path / "odd")) == 4
    assert (run.report.failed, len(contents(run.out / "pictures")), run(tmp_path / "odd")) == (0, 4, [])


def test_a_torn_line_is_done_again(run):
    run()
    whole = (run.out / "results.jsonl").read_bytes()
    for cut, redone in ((30, ["b/北/叶.png"]), (1, [])):
        (run.out / "results.jsonl").write_bytes(whole[:-cut])
        assert run() == redone
        assert (run.out / "results.jsonl").read_bytes() == whole


def test_cancel_then_continue(run, photos):
    cancel = threading.Event()
    run(cancel=cancel, on_result=lambda _: cancel.set())
    assert (run.report.cancelled, run.report.photos) == (True, 1)
    assert len(run()) == 2


def test_other_models_and_settings_are_never_mixed_in(run, model, tmp_path):
    run()
    before = contents(run.out)
    with pytest.raises(PomoscopeError, match=r"another confidence \(0.25; now 0.5\)"):
        run(model=model.folder, confidence=0.5)
    with pytest.raises(PomoscopeError, match="another model"):
        run(model=colour_model(tmp_path / "other", imgsz=128))
    assert contents(run.out) == before


def test_two_runs_cannot_share_a_folder(run):
    refused = []

    def second(_):
        with pytest.raises(PomoscopeError, match="another run is using it") as caught:
            run()
        refused.append(caught)

    run(on_result=second)
    assert len(refused) == len(grades(run.out)) == 3


def test_results_never_land_among_the_photos_or_on_other_files(run, photos):
    before = contents(photos)
    for sources, out in ((photos, photos), (photos / "a/IMG_1.JPG", photos / "a"), (photos, photos / "a")):
        with pytest.raises(PomoscopeError, match="another --out"):
            run(sources, out=out)
    assert contents(photos) == before
    run.out.mkdir()
    (run.out / "report.html").write_text("mine")
    with pytest.raises(PomoscopeError, match=r"already holds report\.html"):
        run()


def test_its_own_pictures_are_not_read_back(run, photos):
    assert len(run(out=photos / "results")) == 3
    assert run(out=photos / "results") == []
    assert len(run()) == 3
    with pytest.raises(PomoscopeError, match="its own pictures"):
        run(run.out / "pictures")


def test_the_default_folder_is_outside_the_photos_and_found_again(run, model, photos, monkeypatch):
    monkeypatch.chdir(photos / "a")
    run("..", out=None)
    first = run.report.out
    assert first.parent == photos.parent / "pomoscope-results"
    monkeypatch.chdir(photos.parent)
    assert run("photos", out=None) == []
    assert len(run("photos", out=None, model=model.folder, confidence=0.6)) == 3


def test_nothing_to_read_leaves_nothing_behind(run, tmp_path):
    (tmp_path / "empty").mkdir()
    for source, cause in ((tmp_path / "empty", "no photos"), (tmp_path / "typo", "no such"), ([], "Nothing")):
        with pytest.raises(PomoscopeError, match=cause):
            run(source)
    assert not run.out.exists()


def test_a_cluster_gives_the_same_files(run, photos, tmp_path):
    from distributed import LocalCluster

    (photos / "empty.jpg").touch()
    run()
    local = shutil.move(run.out, tmp_path / "local")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        assert len(run(scheduler=cluster.scheduler_address)) == 4
    for name in ("results.jsonl", "findings.csv", "run.json", "pictures/a/IMG_1.JPG"):
        assert (run.out / name).read_bytes() == (local / name).read_bytes()


def test_real_files_of_every_format(run, shared):
    run(shared / "formats", pictures=False)
    assert run.report.failed == 0
    turned = [line for line in read_lines(run.out) if line.source.startswith("orientation/")]
    assert {(line.width, line.height) for line in turned} == {(1800, 1200)}
    assert np.isclose(next(line.lat for line in read_lines(run.out) if "DJI" in line.source), 46.8428, atol=1e-4)
