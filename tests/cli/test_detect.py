"""The command in a process of its own, where it can be interrupted, killed and starved of disk."""

import json
import os
import random
import signal
import subprocess
import sys
import time

import pytest
from support.models import YELLOW, colour_model, paint, write_photo
from support.rtsp import RtspCamera

from pomoscope.media.video import Video
from pomoscope.results.reading import read_lines

posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals and limits")


@pytest.fixture
def start(tmp_path):
    model = colour_model(tmp_path / "model")

    def start(source, *options, before=""):
        code = f"{before}\nfrom pomoscope.cli.app import main; main()"
        command = [sys.executable, "-c", code, "detect", source, "--model", model, "--out", tmp_path / "out", *options]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    return start


def many_photos(folder, count):
    data = write_photo(folder / "0.jpg").read_bytes()
    for number in range(1, count):
        (folder / f"{number}.jpg").write_bytes(data)
    return folder


def test_json_exit_status_and_no_heavy_imports(start, tmp_path):
    (many_photos(tmp_path / "in", 2) / "empty.jpg").touch()
    blocked = "import sys; sys.modules.update(dict.fromkeys(['torch', 'scipy', 'matplotlib', 'av', 'fastapi']))"
    process = start(tmp_path / "in", "--json", "--no-pictures", before=blocked)
    report = json.loads(process.communicate()[0])
    assert (process.returncode, report["photos"], report["failed"]) == (1, 2, 1)
    assert not (tmp_path / "out/pictures").exists()


@posix
def test_killed_at_random_moments_it_gives_each_photo_once(start, tmp_path):
    photos, results = many_photos(tmp_path / "in", 150), tmp_path / "out/results.jsonl"
    chance, finished = random.Random(0), b""
    for _ in range(3):
        with start(photos) as process:
            enough = len(finished) + chance.randrange(1, 15_000)
            while process.poll() is None and not (results.exists() and results.stat().st_size >= enough):
                time.sleep(0.001)
            process.kill()
        assert results.read_bytes().startswith(finished)
        finished = results.read_bytes().rpartition(b"\n")[0]
    process = start(photos)
    assert "150 findings in 150 photos" in process.communicate()[0]
    assert process.returncode == 0
    names = sorted(path.name for path in photos.iterdir())
    assert sorted(line.source for line in read_lines(results.parent)) == names
    assert sorted(path.name for path in (tmp_path / "out/pictures").iterdir()) == names


@posix
def test_a_full_disk_loses_nothing(start, tmp_path):
    photos, results = many_photos(tmp_path / "in", 20), tmp_path / "out/results.jsonl"
    limit = (
        "import resource, sys; sys.dont_write_bytecode = True; resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))"
    )
    process = start(photos, "--no-pictures", before=limit)
    assert "the disk is full" in process.communicate()[1]
    finished = results.read_bytes()
    assert (process.returncode, finished[-2:]) == (1, b"}\n")
    assert json.loads(start(photos, "--json").communicate()[0])["photos"] == 20
    assert results.read_bytes().startswith(finished)


@posix
def test_a_stream_prints_json_lines_and_ctrl_c_leaves_whole_files(start, tmp_path):
    leaf = paint((256, 192), [((60, 50, 160, 140), YELLOW)])
    with RtspCamera(lambda _: leaf) as server, start(server.url) as process:
        lines = [process.stdout.readline() for _ in range(10)]
        process.send_signal(signal.SIGINT)
        lines += process.stdout.readlines()
        assert "1 finding in 1 video" in process.stderr.read()
    assert process.returncode == 0
    assert "".join(lines) == (tmp_path / "out/results.jsonl").read_text()
    with Video(next(tmp_path.glob("out/pictures/*/annotated.mp4"))) as video:
        assert len(list(video.frames())) == len(lines)
