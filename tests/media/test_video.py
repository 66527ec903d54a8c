from contextlib import suppress
from datetime import UTC, datetime

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.models import GREEN, RED, paint
from support.videos import backdrop, write_video

from pomoscope.errors import PomoscopeError
from pomoscope.media.recording import Recording
from pomoscope.media.video import Video

UPRIGHT = paint((96, 64), [((0, 0, 32, 32), RED), ((64, 0, 96, 32), GREEN)])


def frames_of(path):
    with Video(path) as video:
        return list(video.frames())


def read_frame(path, index, longest=None):
    with Video(path) as video:
        return next(video.frames(index)).photo(longest)


@pytest.mark.parametrize("clockwise", [0, 90, 180, 270])
def test_phone_rotation(tmp_path, clockwise):
    path = write_video(tmp_path / "a.mp4", [np.rot90(UPRIGHT, clockwise // 90)] * 2, clockwise=clockwise)
    assert np.abs(read_frame(path, 1).pixels - UPRIGHT.astype(int)).mean() < 4
    small = read_frame(path, 0, 48)
    assert (small.width, small.height, small.pixels.shape) == (96, 64, (32, 48, 3))


@pytest.mark.parametrize(("transfer", "code"), [("hlg", 18), ("pq", 16)])
def test_hdr_gives_the_colours_of_an_ordinary_recording(tmp_path, transfer, code):
    leaf = np.array([70, 140, 50])
    to_bt2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
    light = to_bt2020 @ ((leaf / 255 + 0.055) / 1.055) ** 2.4
    power = (light * 0.0203) ** (2610 / 16384)
    pq = ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)
    red, green, blue = pq if transfer == "pq" else np.sqrt(3 * 0.265 * light)
    luma = 0.2627 * red + 0.678 * green + 0.0593 * blue
    values = 64 + 876 * luma, 512 + 896 * (blue - luma) / 1.8814, 512 + 896 * (red - luma) / 1.4746
    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        tags = {"color_trc": str(code), "color_primaries": "9", "colorspace": "9"}
        stream = container.add_stream("libx264", 30, tags, width=64, height=64, pix_fmt="yuv420p10le")
        frame = av.VideoFrame(64, 64, "yuv420p10le")
        for plane, value in zip(frame.planes, values, strict=True):
            plane.update(np.full(plane.buffer_size // 2, round(value), "<u2").tobytes())
        container.mux(stream.encode(frame) + stream.encode(None))
    np.testing.assert_allclose(read_frame(tmp_path / "a.mp4", 0).pixels[32, 32], leaf, atol=7)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "苹果.MOV"])
def test_variable_frame_times_are_kept(tmp_path, name):
    times = [0, 0.03, 0.2, 0.21, 1.5, 1.6]
    frames = frames_of(write_video(tmp_path / name, [UPRIGHT] * 6, times))
    assert [frame.time_s for frame in frames] == pytest.approx(times, abs=0.002)
    assert [frame.last for frame in frames] == [False] * 5 + [True]


@pytest.mark.parametrize(
    ("tags", "second"),
    [
        ({"creation_time": "2026-06-25T01:12:10Z"}, 10),
        ({"creation_time": "2026-06-25T01:12:10Z", "com.android.version": "15"}, 8),
        ({"creation_time": "2026-07-01T00:00:00Z", "com.apple.quicktime.creationdate": "2026-06-25T09:12:03+0800"}, 3),
    ],
)
def test_start_and_place(tmp_path, tags, second):
    tags = tags | {"location": "+40.5400-081.2800/"}
    path = write_video(tmp_path / "a.mp4", [UPRIGHT] * 60, tags=tags, options={"movflags": "use_metadata_tags"})
    with Video(path) as video:
        assert abs((video.started - datetime(2026, 6, 25, 1, 12, second, tzinfo=UTC)).total_seconds()) < 0.1
        assert (video.lat, video.lon) == (40.54, -81.28)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_title_in_another_encoding_does_no_harm(tmp_path, name):
    path = write_video(tmp_path / name, [UPRIGHT] * 3, tags={"title": "abcd"})
    path.write_bytes(path.read_bytes().replace(b"abcd", "苹果".encode("gbk")))
    assert len(frames_of(path)) == 3


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_cut_off_video_gives_its_frames_and_then_an_error(tmp_path, name):
    pictures = (backdrop(96, 64, seed) for seed in range(90))
    path = write_video(tmp_path / name, pictures, options={"movflags": "faststart"} if name == "a.mp4" else {})
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    frames = []
    with Video(path) as video, pytest.raises(PomoscopeError, match="cut off"):
        frames.extend(video.frames())
    assert 30 < len(frames) < 60
    assert not frames[-1].last


def test_playlists_and_other_files_are_refused(tmp_path):
    write_video(tmp_path / "other.mp4", [UPRIGHT])
    for content, cause in (
        (b"", "empty"),
        (b"words", "not a video"),
        (b"ffconcat version 1.0\nfile other.mp4\n", "not a"),
    ):
        (tmp_path / "a.mp4").write_bytes(content)
        with pytest.raises(PomoscopeError, match=cause):
            Video(tmp_path / "a.mp4")


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("clip") / "a.mp4", [UPRIGHT] * 4)


@given(st.lists(st.tuples(st.integers(0, 5000), st.integers(0, 255)), min_size=1, max_size=8))
def test_damage_gives_frames_or_our_own_error(clip, edits):
    data = bytearray(clip.read_bytes())
    for place, value in edits:
        data[-place % len(data)] = value
    clip.with_name("b.mp4").write_bytes(data)
    with suppress(PomoscopeError):
        assert frames_of(clip.with_name("b.mp4"))[0].photo(64).pixels.shape[2] == 3


def test_recordings_are_what_browsers_play(tmp_path):
    times = [0, 0.1, 0.15, 1]
    with Recording(tmp_path / "a.mp4") as recording:
        for time_s in times:
            recording.add(UPRIGHT[:63, :95], time_s)
    data = (tmp_path / "a.mp4").read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")
    with av.open(str(tmp_path / "a.mp4")) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, codec.width, codec.height) == ("h264", "yuv420p", 96, 64)
    frames = frames_of(tmp_path / "a.mp4")
    assert [frame.time_s for frame in frames] == pytest.approx(times)
    assert np.abs(frames[0].photo().pixels[8, 8] - np.array(RED)).max() < 6
    assert [path.name for path in tmp_path.iterdir()] == ["a.mp4"]
