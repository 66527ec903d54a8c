"""Two folders never become one block by a guess."""

import json
import zipfile

import pytest
from support.surveys import analysed, photo, write_blocks, write_results

from pomoscope.errors import PomoscopeError
from pomoscope.jobs.survey import preview_survey
from pomoscope.surveys.outlines import Outlines

DAY = "2026-06-25"


def results(tmp_path, *folders, given="photos"):
    photos = (photo(f"{name}/a.jpg", path=f"/home/{given}/{name}/a.jpg", fingerprint=given + name) for name in folders)
    return write_results(tmp_path / given, photos)


def places(*folders, **options):
    return [(each.block, each.tree) for each in analysed(*folders, **options).photos]


@pytest.mark.parametrize(
    ("folders", "expected"),
    [
        ([f"north {DAY}/1", f"south {DAY}/1"], [("north", "1"), ("south", "1")]),
        (["101north", "102south", "205_Gala"], [("101north", None), ("102south", None), ("205_Gala", None)]),
        ([f"2018/{DAY}", f"2021/{DAY}"], [("2018", None), ("2021", None)]),
        (["2018/T1", "2021/T1"], [("2018", "T1"), ("2021", "T1")]),
        (["2025/north/2025-06-01", f"2026/north/{DAY}"], [("north", None), ("north", None)]),
        ([f"North/T1/{DAY}", f"North/T2/{DAY}"], [("North", "T1"), ("North", "T2")]),
        ([f"{DAY} after rain/north/1", f"{DAY} after rain/south/1"], [("north", "1"), ("south", "1")]),
        (["north/DCIM/100ABCDE", "north/101CANON"], [("north", None), ("north", None)]),
        (["captan/rep1", "captan/rep2/3"], [("captan/rep1", None), ("captan/rep2", "3")]),
        (["T1", "T2", "control"], [("T1", None), ("T2", None), ("control", None)]),
        (["1", "2"], [("1", None), ("2", None)]),
        (["东区/1号树", "西区/1号树"], [("东区", "1号树"), ("西区", "1号树")]),
        (["东区/第1棵", "东区/第二棵"], [("东区", "第1棵"), ("东区", "第二棵")]),
    ],
)
def test_clear_layouts(tmp_path, folders, expected):
    assert places(results(tmp_path, *folders)) == expected


@pytest.mark.parametrize(
    ("given", "folders", "answer", "expected"),
    [
        ("North", [f"T1/{DAY}", f"T2/{DAY}"], "block/tree/date", [("North", "T1"), ("North", "T2")]),
        ("North", ["1", "2"], "block", [("1", None), ("2", None)]),
        ("photos", ["farm/north", "farm/south"], "_/block", [("north", None), ("south", None)]),
        ("photos", [f"east {DAY}/gala", f"west {DAY}/gala"], "block/block", [("east/gala", None), ("west/gala", None)]),
        ("photos", ["north/iPhone", "north/Samsung"], "block/_", [("north", None), ("north", None)]),
        ("photos", ["week 1/north", "week 2/north"], "_/block", [("north", None), ("north", None)]),
    ],
)
def test_an_ambiguous_layout_is_asked_about(tmp_path, given, folders, answer, expected):
    folder = results(tmp_path, *folders, given=given)
    (question,) = preview_survey(folder).questions
    assert answer in question.choices
    assert places(folder, pattern=answer) == expected


@pytest.mark.parametrize(
    ("folders", "expected"),
    [
        (["0625/north/1", "250626/north/2"], [("north", "1"), ("north", "2")]),
        (["north/06-25/1", "north/25.6/2", "north/2026-06/3"], [("north", "1"), ("north", "2"), ("north", "3")]),
        (["north/6-24", "north/6-25"], [("north", "6-24"), ("north", "6-25")]),
    ],
)
def test_folders_that_spell_their_photos_day_briefly_are_no_places(tmp_path, folders, expected):
    photos = (photo(f"{name}/a.jpg", taken_at=f"{DAY}T09:00:00") for name in folders)
    assert places(write_results(tmp_path, photos)) == expected


def test_the_same_subfolder_of_two_farms_is_not_one_block(tmp_path):
    farms = [results(tmp_path, "north", given=name) for name in ("hill", "vale")]
    assert preview_survey(farms).questions[0].choices == ["_/block", "block/block"]
    assert places(*farms, pattern="block/block") == [("hill/north", None), ("vale/north", None)]


def test_a_result_folder_can_be_given_a_name(tmp_path):
    folder = write_results(tmp_path, [photo("a (2).jpg", path="/batch/old name/a.jpg")])
    assert places(folder) == [("old name", None)]
    assert places(folder, names={folder: "East"}) == [("East", None)]


def test_long_ids_and_geometry_collections(tmp_path):
    document = json.loads(write_blocks(tmp_path / "b.json", a=(81, 40), b=(82, 40)).read_text())
    for number, feature in enumerate(document["features"]):
        feature["properties"] = {"id": 1234567.0 + number}
        parts = [{"type": "Point", "coordinates": [81, 40]}, feature["geometry"]]
        feature["geometry"] = {"type": "GeometryCollection", "geometries": parts}
    (tmp_path / "b.json").write_text(json.dumps(document))
    assert [outline.block for outline in Outlines(tmp_path / "b.json").all] == ["1234567", "1234568"]


KML = """<?xml version="1.0" encoding="UTF-8"?>
<kml xmlns="http://www.opengis.net/kml/2.2"><Document><Folder>
<Placemark><name>Shed</name><Point><coordinates>81,40</coordinates></Point></Placemark>
<Placemark><name>北区</name><ExtendedData><Data name="Treatment"><value>captan</value></Data></ExtendedData>
<MultiGeometry><Polygon>
<outerBoundaryIs><LinearRing><coordinates>81,40,0 82,40,0
 82, 41,0 81,41,0 81,40,0</coordinates></LinearRing></outerBoundaryIs>
<innerBoundaryIs><LinearRing><coordinates>81.4,40.4 81.6,40.4 81.5,40.6 81.4,40.4</coordinates></LinearRing>
</innerBoundaryIs></Polygon></MultiGeometry></Placemark></Folder></Document></kml>"""


def test_kml_and_kmz(tmp_path):
    (tmp_path / "b.kml").write_text(KML, "utf-8")
    with zipfile.ZipFile(tmp_path / "b.KMZ", "w") as archive:
        archive.writestr("doc.kml", KML)
    for outlines in map(Outlines, (tmp_path / "b.kml", tmp_path / "b.KMZ")):
        assert [(each.block, each.treatment) for each in outlines.around(40.1, 81.1)] == [("北区", "captan")]
        assert not outlines.around(40.5, 81.5)


@pytest.mark.parametrize(("name", "message"), [("b.shp", "Export the layer as GeoJSON"), ("b.kml", "not KML")])
def test_other_files_of_outlines(tmp_path, name, message):
    (tmp_path / name).write_bytes(b"\0\0'\n\xff\xfe")
    with pytest.raises(PomoscopeError, match=message):
        Outlines(tmp_path / name)
