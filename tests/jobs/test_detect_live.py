import threading
import time
from datetime import datetime

import numpy as np
import pytest
from support.models import YELLOW, colour_model, paint
from support.rtsp import RtspCamera

from pomoscope.errors import PomoscopeError
from pomoscope.inference.analyser import Analyser
from pomoscope.jobs.detect import detect
from pomoscope.media import camera
from pomoscope.pipeline.footage import watch
from pomoscope.results.reading import read_lines

LEAF = paint((256, 192), [((60, 50, 160, 140), YELLOW)])


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return Analyser(colour_model(tmp_path_factory.mktemp("model")))


def test_a_slow_reader_gets_the_newest_frame():
    with RtspCamera(lambda number: np.full((64, 64, 3), 2 * number % 256, np.uint8)) as server:
        numbers, sent = [], []
        for frame in camera.Camera(server.url).frames():
            numbers.append(round(frame.photo().pixels.mean() / 2))
            if len(numbers) == 4:
                break
            sent.append(len(server.sent_at))
            while len(server.sent_at) < sent[-1] + 12:  # a model that takes twelve frames
                time.sleep(0.01)
    assert all(number > before + 6 for number, before in zip(numbers[1:], sent, strict=True))


@pytest.mark.parametrize("fault", ["unplugged", "frozen"])
def test_a_lost_camera_is_reported_once_and_reconnected(model, tmp_path, monkeypatch, fault):
    monkeypatch.setattr(camera, "SILENCE_S", 1.0)
    cancel, seen = threading.Event(), []

    def react(result):
        seen.append(result.status)
        if len(seen) == 8:
            server.fault = fault
        elif result.status == "error":
            threading.Timer(0.7, setattr, (server, "fault", None)).start()
        elif "error" in seen[:-5]:
            cancel.set()

    with RtspCamera(lambda _: LEAF) as server:
        address = server.url.replace("//", "//scout:secret@") + "?key=secret"
        report = detect(address, model=model, out=tmp_path, cancel=cancel, on_result=react, seconds=30)
    lines = list(read_lines(tmp_path))
    (lost,) = (line for line in lines if line.status == "error")
    assert "camera was lost" in lost.error
    assert all(line.findings[0].disease == "mosaic" for line in lines if line is not lost)
    assert lines[-1].status == "ok"
    assert [line.frame for line in lines] == list(range(len(lines)))
    assert abs(datetime.fromisoformat(lines[-1].taken_at).timestamp() - time.time()) < 60
    assert report.failed == 1
    assert not any(b"secret" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_a_camera_that_never_answers_is_an_error(model):
    with RtspCamera(lambda _: LEAF) as server:
        server.fault = "unplugged"
        with pytest.raises(PomoscopeError, match="cannot be opened"):
            next(watch(server.url, model))


def test_a_device_is_read_as_rgb_and_released(model, monkeypatch):
    class Device:
        released = False

        def __init__(self, number):
            assert number == 2

        def set(self, *_):
            pass

        def read(self):
            time.sleep(0.01)
            return True, np.ascontiguousarray(LEAF[..., ::-1])

        def release(self):
            Device.released = True

    monkeypatch.setattr(camera.cv2, "VideoCapture", Device)
    results = list(watch("camera:2", model, seconds=0.2))
    assert {(r.source, r.findings[0].grade, r.findings[0].track) for r in results} == {("camera-2", "light", 1)}
    assert Device.released


def test_what_counts_as_a_camera(tmp_path, monkeypatch, model):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "1").mkdir()
    assert [camera.is_live(source) for source in (0, "0", "1", "/dev/video0", "2026", "C://photos")] == [
        1,
        1,
        0,
        1,
        0,
        0,
    ]
    assert camera.Camera("rtsp://127.0.0.1/a?user=me@farm&key=secret").name == "rtsp://stream"
    with pytest.raises(PomoscopeError, match="not a camera"):
        camera.Camera("file://a.mp4")
    with pytest.raises(PomoscopeError, match="only source"):
        detect(["camera:0", "1"], model=model)
