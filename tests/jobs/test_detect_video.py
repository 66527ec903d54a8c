import threading
from collections import Counter

import pytest
from support.models import colour_model, write_photo
from support.videos import row_of_leaves, walk_past, write_video

from pomoscope.errors import PomoscopeError
from pomoscope.inference.analyser import Analyser
from pomoscope.jobs.detect import detect
from pomoscope.media.video import Video
from pomoscope.results.folder import ResultFolder
from pomoscope.results.reading import read_lines, read_results

GPX = """<gpx><trk><trkseg>
<trkpt lat="40" lon="81"><time>2026-06-25T01:00:00Z</time></trkpt>
<trkpt lat="40.001" lon="81"><time>2026-06-25T01:00:10Z</time></trkpt>
</trkseg></trk></gpx>"""


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return Analyser(colour_model(tmp_path_factory.mktemp("model")), streams=2)


@pytest.fixture
def clip(tmp_path):
    tags = {"creation_time": "2026-06-25T02:00:00Z"}
    frames = walk_past(row_of_leaves(12), 20)
    return write_video(tmp_path / "in/walk.mp4", frames, rate=5, tags=tags, options={"movflags": "faststart"})


@pytest.mark.parametrize(("rate", "parallax"), [(30, 1), (5, 1), (30, 0.4), (5, 0.7)])
def test_a_pan_counts_each_leaf_once(model, tmp_path, rate, parallax):
    frames = walk_past(row_of_leaves(30), 4 * rate, shake=4, parallax=parallax)
    path = write_video(tmp_path / "in/walk.mp4", frames, rate=rate)
    report = detect(path, model=model, out=tmp_path / "out", pictures=False)
    assert (report.videos, report.frames) == (1, 4 * rate)
    assert report.findings == pytest.approx(30, rel=0.1)
    grades = Counter(finding.grade for result in read_results(report.out) for finding in result.findings)
    assert grades == pytest.approx({"healthy": 10, "light": 10, "severe": 10}, abs=1)
    assert len((report.out / "findings.csv").read_text().splitlines()) == 1 + report.findings


def test_the_annotated_video_and_best_frames(model, clip, tmp_path):
    out = detect(clip, model=model, out=tmp_path / "out").out
    with Video(ResultFolder(out).video("walk.mp4")) as video:
        assert [frame.time_s for frame in video.frames()] == [line.time_s for line in read_lines(out)]
    assert {ResultFolder(out).picture(result) for result in read_results(out)} == set(out.glob("pictures/*/*.jpg"))
    assert "pictures/walk.mp4/annotated.mp4" in (out / "report.html").read_text("utf-8")


def test_a_stopped_video_continues_to_the_same_result(model, clip, tmp_path):
    whole = detect(clip, model=model, out=tmp_path / "whole").out
    cancel, out = threading.Event(), tmp_path / "out"
    detect(clip, model=model, out=out, cancel=cancel, on_result=lambda line: line.frame == 6 and cancel.set())
    assert detect(clip, model=model, out=out).frames == 13
    for name in ("results.jsonl", "findings.csv"):
        assert (out / name).read_bytes() == (whole / name).read_bytes()
    assert sorted(p.name for p in out.glob("pictures/*/*")) == sorted(p.name for p in whole.glob("pictures/*/*"))
    again = detect(clip, model=model, out=out)
    assert (again.frames, again.kept, again.findings) == (0, 1, 12)
    write_video(clip, walk_past(row_of_leaves(4), 5), rate=5)
    assert detect(clip, model=model, out=out).findings == 4
    assert len(list(read_lines(out))) == 5


def test_a_cut_off_video_keeps_its_frames_and_fails(model, clip, tmp_path):
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size * 2 // 3])
    clip.with_name("empty.mov").touch()
    write_photo(clip.with_name("a.jpg"))
    for _ in range(2):
        report = detect(clip.parent, model=model, out=tmp_path / "out", pictures=False)
        keys = [(line.source, line.frame) for line in read_lines(report.out)]
        assert (report.photos, report.videos, report.failed, len(set(keys))) == (1, 1, 2, len(keys))


def test_the_clip_of_a_live_photo_is_not_counted_again(model, tmp_path):
    write_photo(tmp_path / "in/IMG_1.JPG")
    write_video(tmp_path / "in/IMG_1.MOV", walk_past(row_of_leaves(4), 5), rate=5)
    assert detect(tmp_path / "in", model=model, out=tmp_path / "out").videos == 0


def test_a_track_and_clock_offset_give_positions(model, clip, tmp_path):
    (gpx := tmp_path / "walk.gpx").write_text(GPX)
    report = detect(clip, model=model, out=tmp_path / "b", gpx=gpx, pictures=False)
    assert "--clock-offset -3600" in report.errors[0]
    report = detect(clip, model=model, out=tmp_path / "b", gpx=gpx, clock_offset_s=-3598, pictures=False)
    for line in read_lines(report.out):
        assert (line.lat, line.lon) == pytest.approx((40 + (2 + line.time_s) / 10_000, 81), abs=1e-7)
    with pytest.raises(PomoscopeError, match="another clock_offset_s"):
        detect(clip, model=model, out=tmp_path / "b", gpx=gpx, clock_offset_s=-3599)
