import pytest

from pomoscope.errors import PomoscopeError
from pomoscope.media.flights import flight_beside

LAYOUTS = [
    '<font size="28">SrtCnt : 1, DiffTime : 33ms\n[latitude: {lat}] [longitude: {lon}] [rel_alt: 3.1]</font>',
    "[iso : 110] [latitude : {lat}] [longtitude : {lon}] [altitude: 14.6]",
    "HOME(10.5,20.5) 2026.06.25 14:11:51\nGPS({lon},{lat},16) BAROMETER:1.9",
    "F/2.8, SS 320, ISO 100, EV 0, GPS ({lon}, {lat}, 19), D 25.88m, H 12.40m",
    "2026.06.25 16:06:17\nGPS({lat},{lon},0.0M) BAROMETER:0.3M",
]


def flight(folder, texts, encoding="utf-8", newline="\n"):
    cues = (f"{n + 1}\n00:01:0{n},500 --> 00:01:0{n + 1},500\n{text}\n\n" for n, text in enumerate(texts))
    (folder / "DJI_0001.SRT").write_text("".join(cues), encoding, newline=newline)
    return flight_beside(folder / "DJI_0001.MP4")


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_each_layout_gives_positions_and_no_fix_gives_none(tmp_path, layout, encoding, newline):
    places = [(0.0, 0.0), (-40.5, 72.25), (-40.6, 72.35)]
    positions = flight(tmp_path, [layout.format(lat=lat, lon=lon) for lat, lon in places], encoding, newline)
    assert [positions.at(time_s) for time_s in (0, 61, 62)] == [(None, None), (-40.5, 72.25), (-40.55, 72.3)]


def test_subtitles_for_people_are_passed_over(tmp_path):
    assert flight_beside(tmp_path / "DJI_0001.MP4") is None
    assert flight(tmp_path, ["第三行苹果树"], "gbk") is None


def test_an_impossible_position_is_refused(tmp_path):
    with pytest.raises(PomoscopeError, match=r"DJI_0001\.SRT, subtitle 1"):
        flight(tmp_path, [LAYOUTS[0].format(lat=140.5, lon=20.5)])
