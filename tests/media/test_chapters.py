from datetime import UTC, datetime

import numpy as np
import pytest
from support.videos import write_video

from pomoscope.media.chapters import chapter_start
from pomoscope.media.video import Video


def start_of_last(folder, seconds_by_name):
    """Each file lasts 10 s, and is stamped so many seconds after nine."""
    for name, second in seconds_by_name.items():
        tags = {"creation_time": f"2026-06-25T09:00:{second:02}Z"}
        path = write_video(folder / name, np.zeros((10, 16, 16, 3), np.uint8), rate=1, tags=tags)
    with Video(path) as video:
        started, notes = chapter_start(path, video)
    return (started - datetime(2026, 6, 25, 9, tzinfo=UTC)).total_seconds(), len(notes)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"GX010042.MP4": 0, "GX020042.MP4": 0, "GX030042.MP4": 0}, (20, 0)),
        ({"gopr0042.mp4": 0, "GP010042.MP4": 0}, (10, 0)),
        ({"GH010042.MP4": 0, "GH020042.MP4": 10}, (10, 0)),  # a camera that stamps each chapter
        ({"GH020042.MP4": 0, "GH010043.MP4": 0}, (0, 0)),
        ({"GH010042.MP4": 0, "GH030042.MP4": 0}, (0, 1)),
    ],
)
def test_a_chapter_starts_where_the_one_before_ends(tmp_path, files, expected):
    assert start_of_last(tmp_path, files) == expected
