import json
import threading
from collections import Counter

import pytest
from support.models import colour_model, write_photo
from support.videos import examining_model, row_of_leaves, walk_past, write_video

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
THERE_AND_BACK = (0, 0.2, 0.7, 1, 1, 0.5, 0)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return Analyser(colour_model(tmp_path_factory.mktemp("model")), streams=2)


@pytest.fixture(scope="module")
def examining(tmp_path_factory):
    return Analyser(examining_model(tmp_path_factory.mktemp("model")), streams=2)


@pytest.fixture(scope="module")
def walked(examining, tmp_path_factory):
    folder = tmp_path_factory.mktemp("walk")
    frames = walk_past(row_of_leaves(16), 120, shake=3, parallax=0.6, path=THERE_AND_BACK)
    clip = write_video(folder / "in/walk.mp4", frames, rate=10)
    return clip, detect(clip, model=examining, out=folder / "out", pictures=False).out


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


@pytest.mark.parametrize("rate", [30, 5])
def test_a_walk_with_a_stop_and_a_turn_back_counts_each_leaf_once(examining, tmp_path, rate):
    """The first leaves are out of view for six seconds before the scout comes back to them."""
    frames = walk_past(row_of_leaves(24), 12 * rate, shake=3, parallax=0.6, path=THERE_AND_BACK, blur=True)
    path = write_video(tmp_path / "in/walk.mp4", frames, rate=rate)
    report = detect(path, model=examining, out=tmp_path / "out", pictures=False)
    assert report.diseases == {"healthy": 16, "rust": 8}
    lines = list(read_lines(report.out))
    assert [line.frame for line in lines] == list(range(12 * rate))
    assert all(len(line.findings) >= 5 for line in lines)
    assert not any(f.examined or f.outline for line in lines if not line.observed for f in line.findings)
    assert sum(line.observed for line in lines) < 60
    assert sum(f.examined for line in lines for f in line.findings) < 6 * 24


def test_every_frame_observes_all_and_is_never_silently_skipped(examining, tmp_path):
    clip = write_video(tmp_path / "in/walk.mp4", walk_past(row_of_leaves(9), 30))
    out = tmp_path / "out"
    sparse = detect(clip, model=examining, out=out, pictures=False)
    with pytest.raises(PomoscopeError, match=r"without --every-frame.*--every-frame --again"):
        detect(clip, model=examining, out=out, pictures=False, every_frame=True)
    dense = detect(clip, model=examining, out=out, pictures=False, every_frame=True, again=True)
    assert all(line.observed and all(f.examined and f.outline for f in line.findings) for line in read_lines(out))
    assert sparse.diseases == dense.diseases == {"healthy": 6, "rust": 3}


@pytest.mark.parametrize("stop", [0, 17, 95])
def test_a_stopped_walk_goes_on_as_if_it_had_never_stopped(examining, walked, tmp_path, stop):
    clip, whole = walked
    cancel, out = threading.Event(), tmp_path / "out"
    options = {"model": examining, "out": out, "pictures": False}
    detect(clip, cancel=cancel, on_result=lambda line: line.frame == stop and cancel.set(), **options)
    assert detect(clip, **options).frames == 119 - stop
    assert (out / "results.jsonl").read_bytes() == (whole / "results.jsonl").read_bytes()


def test_a_video_that_an_earlier_version_began_keeps_its_track_numbers(model, tmp_path):
    clip, out = write_video(tmp_path / "in/walk.mp4", walk_past(row_of_leaves(12), 60)), tmp_path / "out"
    detect(clip, model=model, out=out, pictures=False, every_frame=True)
    earlier = [line.to_dict() for line in read_lines(out)][:25]
    for line in earlier:
        del line["observed"]
        for finding in line["findings"]:
            del finding["examined"]
            finding["track"] += 40
    (out / "results.jsonl").write_text("".join(json.dumps(line) + "\n" for line in earlier))
    report = detect(clip, model=model, out=out, pictures=False)
    assert (report.frames, report.findings) == (35, 12)
    assert min(finding.track for result in read_results(out) for finding in result.findings) == 41


def test_a_drone_s_subtitles_and_a_gopro_s_chapters_place_the_frames(model, tmp_path):
    tags = {"creation_time": "2026-06-25T01:00:00Z"}
    for seed, name in enumerate(("gopro/GX010007.MP4", "gopro/GX020007.MP4", "drone/DJI_0001.MP4")):
        write_video(tmp_path / name, walk_past(row_of_leaves(4, seed), 10), rate=5, tags=tags)
    cue = "{0}\n00:00:0{0},000 --> 00:00:09,000\n[latitude: 40.00{0}] [longitude: -81.5]\n\n"
    (tmp_path / "drone/DJI_0001.SRT").write_text(cue.format(0) + cue.format(2))
    (gpx := tmp_path / "walk.gpx").write_text(" " * 10 + '<?xml version="1.0"?>' + GPX)
    lines = list(read_lines(detect(tmp_path / "drone", model=model, out=tmp_path / "a", pictures=False).out))
    assert [(line.lat, line.lon) for line in lines[::5]] == [(40, -81.5), (40.001, -81.5)]
    lines = list(read_lines(detect(tmp_path / "gopro", model=model, out=tmp_path / "b", gpx=gpx, pictures=False).out))
    assert [line.lat for line in lines[::5]] == [40, 40.0001, 40.0002, 40.0003]
    assert "left out" not in (tmp_path / "a/photos.csv").read_text("utf-8")
    (tmp_path / "gopro/GX010007.MP4").unlink()
    assert "earlier chapters" in detect(tmp_path / "gopro", model=model, out=tmp_path / "c", gpx=gpx).errors[0]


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
