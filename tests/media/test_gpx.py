from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pomoscope.errors import PomoscopeError
from pomoscope.media.gpx import Route

START = datetime(2026, 6, 25, 1, 0, tzinfo=UTC)
GPX = """<?xml version="1.0"?>
<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1">
<wpt lat="1" lon="1"><time>2026-06-25T01:00:05Z</time></wpt>
<trk><trkseg>
<trkpt lat="40.001" lon="81.002"><time>2026-06-25T09:00:10.000+08:00</time></trkpt>
<trkpt lat="40" lon="81"><ele>1010</ele><time>2026-06-25T01:00:00Z</time></trkpt>
<trkpt lat="50" lon="50"/>
</trkseg><trkseg><trkpt lat="41" lon="82"><time>2026-06-25T01:30:00</time></trkpt></trkseg></trk></gpx>
"""


def route(folder, text=GPX, offset_s=None, encoding="utf-8"):
    (folder / "walk.gpx").write_text(text, encoding)
    return Route(folder / "walk.gpx", offset_s)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("second", "expected"),
    [(5, (40.0005, 81.001)), (0, (40, 81)), (-3, (40, 81)), (-30, (None, None)), (900, (None, None)), (1801, (41, 82))],
)
def test_positions_between_points_but_not_across_breaks(tmp_path, encoding, second, expected):
    assert route(tmp_path, encoding=encoding).position(START + timedelta(seconds=second)) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("space", [" " * 10, "\r\n\t"])
def test_space_before_the_declaration_as_strava_writes_it(tmp_path, space, encoding):
    assert route(tmp_path, space + GPX, encoding=encoding).position(START) == (40, 81)


def test_the_offset_is_added_to_the_camera_clock(tmp_path):
    assert route(tmp_path, offset_s=3605).position(START - timedelta(hours=1)) == (40.0005, 81.001)


def test_a_video_outside_the_track_is_told_its_offset(tmp_path):
    with pytest.raises(PomoscopeError, match="--clock-offset -28800"):
        route(tmp_path).start_of("a.mp4", START + timedelta(hours=8), 10)
    with pytest.raises(PomoscopeError, match="does not say when"):
        route(tmp_path).start_of("a.mp4", None, 10)
    assert route(tmp_path, offset_s=0).start_of("a.mp4", None, 10) == START


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a GPX"),
        (GPX[:-30], "cut off"),
        ("<gpx><rte><rtept lat='1' lon='1'/></rte></gpx>", "no track points"),
        (GPX.replace('"40"', '"140"'), "point 2"),
        (GPX.replace("2026-06-25T01:30:00", "06/07/2026 01:30"), "point 4"),
        ('<!DOCTYPE g [<!ENTITY a "40">]><gpx><trkpt lat="&a;"/></gpx>', "EntitiesForbidden"),
    ],
)
def test_bad_tracks(tmp_path, text, cause):
    with pytest.raises(PomoscopeError, match=cause):
        route(tmp_path, text)


@settings(max_examples=150)
@given(st.integers(0, len(GPX)), st.integers(0, 6), st.text('0159-+:.,TZnaife<>"/ ', max_size=5))
def test_edits_give_a_route_or_our_own_error(tmp_path_factory, start, length, text):
    with suppress(PomoscopeError):
        lat, _ = route(tmp_path_factory.getbasetemp(), GPX[:start] + text + GPX[start + length :]).position(START)
        assert lat is None or abs(lat) <= 90
