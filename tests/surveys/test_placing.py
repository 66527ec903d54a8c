import contextlib
import json
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.surveys import analysed, photo, write_blocks, write_results, write_table

from pomoscope.errors import PomoscopeError
from pomoscope.surveys.outlines import Outlines
from pomoscope.surveys.photo_list import PhotoList

JUNE = date(2026, 6, 25)


def places(tmp_path, *photos, **options):
    return [(p.block, p.tree, p.date) for p in analysed(write_results(tmp_path / "r", photos), **options).photos]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("north/t1/2026-06-25/a.jpg", ("north", "t1", JUNE)),
        ("25.06.2026/north/3-12/a.jpg", ("north", "3-12", JUNE)),
        ("2026/06/25/north/DCIM/100APPLE/a.jpg", ("north", None, JUNE)),
        ("north_20260625/tree 4/a.jpg", ("north", "tree 4", JUNE)),
        ("farm/north/tree-4/upper/a.jpg", ("farm/north", "tree-4", None)),
        ("photos/a.jpg", ("orchard", None, None)),
    ],
)
def test_usual_folders(tmp_path, source, expected):
    assert places(tmp_path, photo(source)) == [expected]


def test_the_folder_given_to_detect_is_the_last_resort(tmp_path):
    photos = photo("a.jpg", path="D:\\2026-06-25\\north\\a.jpg"), photo("south/b.jpg", path="/farm/south/b.jpg")
    assert places(tmp_path, *photos) == [("north", None, JUNE), ("south", None, None)]


def test_a_pattern_names_the_levels(tmp_path):
    shot = photo("7/x/a.jpg", path="/farm/north/7/x/a.jpg", taken_at="2026-06-25T23:59:00")
    assert places(tmp_path, shot, pattern="Block/tree/_") == [("north", "7", JUNE)]
    with pytest.raises(PomoscopeError, match="name each level"):
        places(tmp_path, shot, pattern="row/tree")
    with pytest.raises(PomoscopeError, match="1 folders deep"):
        places(tmp_path, photo("7/a.jpg"), pattern="block/tree")


def test_an_ambiguous_folder_is_settled_by_the_clock_or_its_neighbours(tmp_path):
    unclear = photo("05.06.2026/a.jpg")
    assert places(tmp_path, unclear, photo("25.06.2026/b.jpg"))[0][2] == date(2026, 6, 5)
    assert places(tmp_path, photo("05.06.2026/a.jpg", taken_at="2026-05-06T09:00:00"))[0][2] == date(2026, 5, 6)
    with pytest.raises(PomoscopeError, match=r"folder '05\.06\.2026' is ambiguous"):
        places(tmp_path, unclear)


def test_the_photo_list_comes_first(tmp_path):
    lines = ["img_1.JPG;East;7;25.06.2026;40,5;81,2 W", "C:\\x\\b\\IMG_2.jpg;East;8;;;", "IMG_3;;9;;0;0", "gone;;1;;;"]
    listed = PhotoList(write_table(tmp_path / "l.csv", *lines, header="Photo;Block;Tree;Date;Latitude;Longitude"))
    photos = [photo(f"b/IMG_{n}.jpg", taken_at="2026-01-02T09:00:00", lat=1.0, lon=2.0) for n in (1, 2, 3, 4)]
    survey = analysed(write_results(tmp_path / "r", photos), photo_list=listed)
    assert [(p.block, p.tree, p.date.month, p.lon) for p in survey.photos] == [
        ("East", "7", 6, -81.2),
        ("East", "8", 1, 2),
        ("b", "9", 1, 2),
        ("b", None, 1, 2),
    ]
    assert "match no photo" in str(survey.notes[0])
    assert "not in the photo list" in str(survey.notes[1])


@pytest.mark.parametrize(
    ("lines", "message"),
    [(["a.jpg,A"], "fits two photos"), (["z.jpg,A"], "none of its files"), (["a.jpg,A", "A.JPG,B"], "listed twice")],
)
def test_a_photo_list_that_does_not_fit(tmp_path, lines, message):
    table = write_table(tmp_path / "l.csv", *lines, header="file,block")
    with pytest.raises(PomoscopeError, match=message):
        places(tmp_path, photo("x/a.jpg"), photo("y/a.jpg"), photo_list=PhotoList(table))


def test_outlines_place_photos_by_position(tmp_path):
    outlines = Outlines(write_blocks(tmp_path / "b.geojson", North=(81, 40), Gulf=(-0.0005, -0.0005)))
    photos = [
        photo("in.jpg", lat=40.0005, lon=81.0005),
        photo("farm/north/off.jpg", lat=40.0011, lon=81.0005),
        photo("out.jpg", lat=40.0011, lon=81.0005),
        photo("no-fix.jpg", lat=0.0, lon=0.0),
        photo("nan.jpg", lat=float("nan"), lon=81.0005),
    ]
    survey = analysed(write_results(tmp_path / "r", photos), outlines=outlines)
    assert [(p.block, p.tree, p.lat) for p in survey.photos] == [
        ("North", None, 40.0005),
        ("North", None, 40.0011),
        (None, None, 40.0011),
        (None, None, None),
        (None, None, None),
    ]
    assert survey.accounting["outside every block"] == 3


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("81.0,", "500000,", "not longitude and latitude"),
        ('"Block"', '"colour"', "has no name"),
        ('"Polygon"', '"Point"', "no polygon"),
        ('"features"', '"crs": {"name": "EPSG:32644"}, "features"', "another coordinate system"),
        ("]", "", "not GeoJSON"),
    ],
)
def test_faulty_outlines(tmp_path, old, new, message):
    path = write_blocks(tmp_path / "b.geojson", North=(81, 40))
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(PomoscopeError, match=message):
        Outlines(path)


@given(
    st.recursive(st.none() | st.floats(-2, 2) | st.text("1a", max_size=1), lambda inner: st.lists(inner, max_size=5))
)
def test_any_coordinates_give_an_outline_or_a_message(tmp_path_factory, coordinates):
    path = tmp_path_factory.getbasetemp() / "fuzz.geojson"
    for kind in ("Polygon", "MultiPolygon"):
        path.write_text(json.dumps({"id": 1, "geometry": {"type": kind, "coordinates": coordinates}}))
        with contextlib.suppress(PomoscopeError):
            assert Outlines(path).all[0].shape.is_valid
