import base64
import contextlib
import io
import json
import re
import shutil
import subprocess
import zipfile

import pytest
from PIL import Image
from python_calamine import CalamineWorkbook
from support.models import GREEN, RED, colour_model, write_photo
from support.surveys import check, leaves, photo, read_csv, write_blocks, write_results, write_table
from typer.testing import CliRunner

from pomoscope.cli.app import build_app
from pomoscope.errors import PomoscopeError
from pomoscope.jobs.detect import detect
from pomoscope.jobs.survey import survey
from pomoscope.records import Result
from pomoscope.report.survey import tables as survey_tables
from pomoscope.surveys.audit import draw_audit


@pytest.fixture
def results(tmp_path):
    photos = [
        photo(f"{block}/3-1{tree}/2026-06-{day}/1.jpg", leaves(6, sick + tree), lat=40.5432 + tree / 1e4, lon=lon)
        for block, lon in (("north", 81.2345), ("south", 81.2365))
        for tree in range(3)
        for day, sick in (("11", 0), ("25", 2))
    ]
    return write_results(tmp_path / "results", photos, settings={"notice": "These pictures are rendered."})


@pytest.fixture
def blocks(tmp_path):
    return write_blocks(tmp_path / "blocks.geojson", north=(81.234, 40.543), south=(81.236, 40.543))


def test_the_report_stands_alone_and_states_its_limits(results, blocks, tmp_path):
    report = survey(results, out=tmp_path / "out", blocks=blocks, control="north")
    page = report.report.read_text(encoding="utf-8")
    assert sorted(path.name for path in report.out.iterdir()) == sorted([*report.files, "survey.json"])
    for text in ("rendered", "Unaudited", "aimed at sick leaves", "four-grade", "Map of blocks", "AUDPS", "Efficacy"):
        assert text in page
    assert not re.search(r"https?:|<script|<link", page)
    assert page.index("At the latest visit") < page.index("<svg")
    row = read_csv(report.out / "summary.csv")[-1]
    assert (row["block"], row["date"], row["disease"], row["n_moderate"]) == ("south", "2026-06-25", "scab", "9")
    assert float(row["incidence_low"]) < float(row["incidence_pct"]) == 33.33333 < float(row["incidence_high"])


def test_exported_leaves_hold_the_corrections_and_can_be_surveyed_again(results, tmp_path):
    check(results, ["north/3-10/2026-06-11/1.jpg"], leaves(1, rust=2))
    first = survey(results, out=tmp_path / "out")
    again = survey(first.out / "leaves.csv", out=tmp_path / "again")
    fields = ("block", "date", "disease", "units", "incidence_pct", "incidence_low", "dsi", "area_pct", "scale")
    figures = [[[getattr(row, name) for name in fields] for row in report.summary] for report in (first, again)]
    assert figures[0] == figures[1]
    assert read_csv(first.out / "trees.csv")[0]["diseased"] == "2"


def test_an_audited_report_gives_the_agreement(tmp_path):
    results = write_results(tmp_path / "r", [photo(f"{n}.jpg") for n in range(9)])
    check(results, draw_audit(results, 6).photos, leaves(5, 1))
    page = survey(results, out=tmp_path / "out").report.read_text(encoding="utf-8")
    assert "Unaudited" not in page
    assert "model alone 25.0%" in page
    assert read_csv(tmp_path / "out" / "agreement.csv")[0]["missed"] == "12"


def test_names_stay_text(tmp_path):
    names = ["=1+1", "{=2}", "<r><t>x</t></r>", "<img src=x>", "http://a.example"]
    lines = (f"{name},3-12,2026-06-{day},{name},1" for name in names for day in (11, 25))
    out = survey(write_table(tmp_path / "t.csv", *lines), out=tmp_path / "out", title="<b>").out
    header, *rows = (
        CalamineWorkbook.from_path(out / "survey.xlsx").get_sheet_by_name("trees", load_merged_cells=False).to_python()
    )
    assert {row[header.index("tree")] for row in rows} == {"3-12"}
    assert {row[0].strip() for row in rows} == set(names)
    with zipfile.ZipFile(out / "survey.xlsx") as book:
        assert not any(re.search(rb"<f[ >]|<hyperlink", book.read(name)) for name in book.namelist())
    assert "'=1+1" in {row["block"] for row in read_csv(out / "summary.csv")}
    assert not re.search("<img|<r>|<h1><b>", (out / "report.html").read_text(encoding="utf-8"))


def test_long_tables_are_left_to_csv(results, tmp_path, monkeypatch):
    monkeypatch.setattr(survey_tables, "SHEET_ROWS", 30)
    out = survey(results, out=tmp_path / "out").out
    book = CalamineWorkbook.from_path(out / "survey.xlsx")
    assert "leaves" not in book.sheet_names
    assert "leaves.csv" in book.get_sheet_by_name("about", load_merged_cells=False).to_python()[-1][0]
    assert len(read_csv(out / "leaves.csv")) == 96


@pytest.mark.skipif(not shutil.which("ogrinfo"), reason="GDAL's ogrinfo is not installed")
def test_gdal_reads_the_layers(results, blocks, tmp_path):
    out = survey(results, out=tmp_path / "out", blocks=blocks).out
    expected = {
        "summary": ("Geometry: Multi Polygon", "Feature Count: 8", "incidence_pct: Real", "date: Date"),
        "trees": ("Geometry: Point", "Feature Count: 24", "incidence_pct: Real", "tree (String) = 3-12"),
        "photos": ("Geometry: Point", "Feature Count: 12", "tree (String) = 3-12", "POINT (81.2345 40.5432)"),
    }
    for name, lines in expected.items():
        said = subprocess.run(["ogrinfo", "-ro", "-al", out / f"{name}.geojson"], capture_output=True, text=True)
        assert (said.returncode, said.stderr) == (0, "")
        assert [line for line in lines if line not in said.stdout] == []


def test_coordinates_can_be_left_out_even_after_a_run_with_them(results, blocks, tmp_path):
    survey(results, out=tmp_path / "out", blocks=blocks)
    out = survey(results, out=tmp_path / "out", blocks=blocks, coordinates=False).out
    with zipfile.ZipFile(out / "survey.xlsx") as book:
        contents = [book.read(name) for name in book.namelist()]
    contents += [path.read_bytes() for path in out.iterdir() if path.suffix != ".xlsx"]
    assert not any(re.search(rb"81\.23|40\.54|Map of|" + re.escape(bytes(tmp_path)), text) for text in contents)


def test_positions_in_a_table_do_not_pass_through_without_coordinates(tmp_path):
    header = "block,tree,date,disease,grade,Lat,easting_m,waypoint,cultivar"
    leaves = write_table(tmp_path / "t.csv", "A,1,2026-06-01,scab,1,40.54,512345,N40.5432 E81.2345,Gala", header=header)
    assert len(survey(leaves, out=tmp_path / "out").summary[0].details) == 4
    report = survey(leaves, out=tmp_path / "out", coordinates=False)
    assert report.summary[0].details == {"cultivar": "Gala"}
    assert report.reading.tables[0].ignored == ["Lat", "easting_m", "waypoint"]
    assert not any(re.search(rb"40\.54|512345", path.read_bytes()) for path in report.out.iterdir())


def test_the_worst_leaves_are_shown_without_their_position(tmp_path):
    exif = Image.Exif()
    exif[0x8825] = {1: "N", 2: (40.0, 30.0, 0.0), 3: "E", 4: (81.0, 15.0, 0.0)}
    boxes = [((20, 30, 90, 100), GREEN), ((140, 60, 220, 140), RED)]
    original = write_photo(tmp_path / "photos" / "north" / "1.jpg", boxes, exif=exif)
    results = detect(tmp_path / "photos", model=colour_model(tmp_path / "model"), out=tmp_path / "results").out
    for _ in ("from the photo", "from detect's picture"):
        report = survey(results, out=tmp_path / "out")
        (encoded,) = set(re.findall(r'base64,([^"]+)', report.report.read_text(encoding="utf-8")))
        picture = Image.open(io.BytesIO(base64.b64decode(encoded)))
        assert picture.getpixel((picture.width // 2, picture.height // 2)) == pytest.approx(RED, abs=20)
        assert not picture.getexif()
        original.unlink(missing_ok=True)
    assert (report.summary[0].incidence_pct, read_csv(report.out / "photos.csv")[0]["lat"]) == (50, "40.5")


@pytest.mark.parametrize(
    ("found", "run"),
    [([], {}), (leaves(2), {}), (leaves(unknown=2), {}), (leaves(scab=2), {"unit": "lesion", "scale": None})],
)
def test_reports_of_little_or_nothing(tmp_path, found, run):
    photos = [photo(f"2026-06-{day}/1.jpg", found, lat=40.0, lon=81.0) for day in (11, 25)]
    report = survey(write_results(tmp_path / "r", photos, **run), out=tmp_path / "out")
    page = report.report.read_text(encoding="utf-8")
    assert ("Nothing could be assessed" in page) == all(finding.disease == "unknown" for finding in found)
    assert not re.search(r"\bNone\b|\bnan\b", page)


def test_files_that_are_not_ours_are_never_replaced(results, tmp_path):
    with pytest.raises(PomoscopeError, match="report of `detect`"):
        survey(results, out=results)
    (tmp_path / "photos.csv").write_text("mine")
    with pytest.raises(PomoscopeError, match="not written by a survey"):
        survey(results, out=tmp_path)
    out = survey(results, out=tmp_path / "out").out
    with pytest.raises(PomoscopeError, match="is an input"):
        survey(results, out=out, photo_list=out / "photos.csv")
    assert survey(results, out=tmp_path / "next", photo_list=out / "photos.csv").accounting["used"] == 12


def test_the_command(results, tmp_path):
    def run(*arguments):
        return CliRunner().invoke(build_app(), ["survey", *map(str, arguments), "--out", str(tmp_path / "out")])

    done = run(tmp_path)
    assert (done.exit_code, "9/27" in done.stdout, "Unaudited" in done.stdout) == (0, True, True)
    unsure = run(write_results(tmp_path / "unsure", [photo("a.jpg", leaves(unknown=3))]))
    assert (unsure.exit_code, "Nothing could be assessed" in unsure.stdout) == (1, True)
    assert "not found" not in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    broken = write_results(tmp_path / "broken", [Result(source="a.jpg", status="error", error="empty")])
    failed = run(results, broken, "--json")
    assert (failed.exit_code, json.loads(failed.stdout)["failed"]) == (1, 1)
    assert read_csv(tmp_path / "out/photos.csv")[-1]["reason"] == "empty"


def test_the_command_asks_and_shows_how_it_read(tmp_path):
    table = write_table(
        tmp_path / "t.csv", "A,1,2026-06-01,0,7", "A,2,2026-06-01,4,3", header="block,tree,date,grade,Anzahl"
    )
    arguments = ["survey", str(table), "--out", str(tmp_path / "out"), "--fill", "disease=scab", "--scale", "0-5"]
    assert "--column Anzahl=count" in str(CliRunner().invoke(build_app(), arguments).exception)
    done = CliRunner().invoke(build_app(), [*arguments, "--column", "Anzahl=count"])
    assert all(text in done.stdout for text in ("Anzahl (as count)", "2 trees, 10 counted", "3/10", "24.0"))


def test_an_unfinished_folder_is_refused_with_the_command_that_finishes_it(tmp_path):
    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    for number in range(40):
        write_photo(tmp_path / "photos" / f"{number}.jpg", [((20, 30, 90 + number, 100), GREEN)])
    out = tmp_path / "results"
    with contextlib.suppress(KeyboardInterrupt):
        detect(tmp_path / "photos", model=colour_model(tmp_path / "model"), out=out, progress=interrupt)
    with pytest.raises(PomoscopeError, match="pomoscope detect"):
        survey(out, out=tmp_path / "out")


def test_what_a_killed_survey_left_is_removed(results, tmp_path):
    out = survey(results, out=tmp_path / "out").out
    (out / ".partial-1234.csv").write_text("40.5432,81.2345")
    assert not list(survey(results, out=out, coordinates=False).out.glob(".partial*"))


def test_our_own_tables_give_back_a_name_that_looks_like_a_formula(tmp_path):
    first = survey(
        write_results(tmp_path / "r", [photo("-Cu/2026-06-01/1.jpg")]), out=tmp_path / "r-out", folders="block/date"
    )
    assert first.summary[0].block == survey(first.out / "leaves.csv", out=tmp_path / "again").summary[0].block == "-Cu"
