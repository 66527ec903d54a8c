"""What a survey's report says first, and how it prints and opens in other programs."""

import json
import re
import shutil
import subprocess

import pytest
from support.orchards import write_orchard
from support.page import find_browser, launch
from support.surveys import check, leaves, photo, read_csv, write_results, write_table

from pomoscope.errors import PomoscopeError
from pomoscope.jobs.survey import survey
from pomoscope.records import Finding
from pomoscope.surveys.thresholds import Threshold

THRESHOLDS = [Threshold(disease=name, threshold_pct=pct) for name, pct in (("scab", 10), ("rust", 5), ("any", 15))]


def words(path, start="<main>", end="</main>"):
    page = path.read_text(encoding="utf-8")
    return " ".join(re.sub("<[^>]*>", " ", page[page.index(start) : page.index(end, page.index(start))]).split())


@pytest.fixture(scope="module")
def orchards(tmp_path_factory):
    folder = tmp_path_factory.mktemp("orchards")
    options = {"thresholds": THRESHOLDS, "comment": ("Walk the lower rows again. " * 30)[:600], "translations": ["zh"]}
    return {n: survey(write_orchard(folder / f"r{n}", n), out=folder / str(n), **options).out for n in (1, 40)}


def test_the_first_page_says_what_matters_first(orchards):
    page = words(orchards[1] / "report.html", '<section class="grower"', "</section>")
    assert page.index("Walk the lower rows") < page.index("Scab on leaves Found on") < page.index("Fruit rot Found")
    scab = next(row for row in reversed(read_csv(orchards[1] / "summary.csv")) if row["disease"] == "scab")
    assert f"Found on {scab['diseased']} of 120 leaves, on {scab['trees_affected']} of 8 trees" in page
    assert page.count("it rose by more than chance in block 1") == 1 and "small enough to be chance" in page
    trees = (row for row in read_csv(orchards[1] / "trees.csv") if row["disease"] == "scab")
    worst = max(trees, key=lambda row: int(row["diseased"]))
    assert f"Worst trees: {worst['tree']} ({worst['diseased']} of 15)" in page


def test_the_chinese_report_has_no_english_but_names(orchards):
    names = {"block", "Walk", "lower", "rows", "again", "four", "grade", "AUDPC", "AUDPS", "Pomoscope"}
    page = re.sub(r"\w+\.(csv|xlsx|geojson|jpg)", "", words(orchards[40] / "report.zh.html"))
    assert set(re.findall("[A-Za-z]{4,}", page)) - names == {"Korn", "Graubard", "Simko", "Piepho"}


@pytest.mark.skipif(not (find_browser("chromium") and shutil.which("pdftotext")), reason="needs Chromium and Poppler")
def test_the_first_page_prints_on_one_sheet_and_fits_a_phone(orchards, tmp_path):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, launch(playwright) as browser:
        page = browser.new_page(viewport={"width": 360, "height": 640})
        for name, last_words in (("report.html", "no spray advice"), ("report.zh.html", "不提供用药建议")):
            page.goto((orchards[40] / name).as_uri())
            assert page.evaluate("document.documentElement.scrollWidth") == 360
            page.pdf(path=tmp_path / "first.pdf", format="A4", page_ranges="1")
            printed = subprocess.run(["pdftotext", tmp_path / "first.pdf", "-"], capture_output=True).stdout.decode()
            assert "".join(last_words.split()) in "".join(printed.split())


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffice_opens_the_chinese_workbook(orchards, tmp_path):
    every_sheet = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,false,false,false,-1"
    command = ["soffice", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless", "--convert-to"]
    subprocess.run([*command, every_sheet, "--outdir", tmp_path, orchards[1] / "survey.zh.xlsx"], check=True)
    sheets = {path.stem.removeprefix("survey.zh-"): read_csv(path) for path in tmp_path.glob("*.csv")}
    assert {"汇总", "无病率", "防治指标", "单株", "说明"} < sheets.keys()
    assert not [name for rows in sheets.values() for name in rows[0] if re.search("[a-z]", name)]
    ours, shown = read_csv(orchards[1] / "summary.csv")[-1], sheets["汇总"][-1]
    assert (ours["disease"], shown["病害"], shown["日期"]) == ("scab", "黑星病", "2026-06-25")
    assert shown["发病率 % 上限"] == ours["incidence_high"]
    assert "1-1" in {row["树号"] for row in sheets["单株"]}


def test_the_map_names_trees_and_puts_the_diseased_on_top(orchards):
    first = re.search("<svg.*?</svg>", (orchards[1] / "report.html").read_text(encoding="utf-8"), re.S)[0]
    shares = [int(share) for share in re.findall(r"<title>\d-\d: (\d+)%", first)]
    assert len(shares) == first.count('class="label tree"') == 8 and shares == sorted(shares) and shares[-1] > 25
    features = json.loads((orchards[1] / "trees.geojson").read_bytes())["features"]
    rows = read_csv(orchards[1] / "trees.csv")
    assert [(each["properties"]["tree"], each["properties"]["diseased"]) for each in features] == [
        (row["tree"], int(row["diseased"])) for row in rows
    ]
    assert features[0]["geometry"]["coordinates"] == [81.2, 40.5]


def test_a_trials_report_opens_with_its_table_and_prints_no_wild_limit(tmp_path):
    counts = (("a", "ck", 10), ("a", "spray", 30), ("b", "ck", 40), ("b", "spray", 6))
    rows = (f"{b},{t},1,{d},{n}" for b, t, sick in counts for d, n in (("scab", sick), ("healthy", 100 - sick)))
    table = write_table(tmp_path / "t.csv", *rows, header="block,treatment,tree,disease,count")
    page = words(survey(table, out=tmp_path / "out", control="ck").report)
    assert page.startswith("Comparison of treatments Table 1.") and "ck 25.0 ± 15.0 a" in page
    assert "the data cannot tell" in page and not re.search(r"-\d{3}|-\d+,", page)


def test_a_random_sample_is_claimed_only_if_one_was_drawn(tmp_path):
    results = write_results(tmp_path / "r", [photo(f"{n}.jpg") for n in range(3)])
    check(results, [f"{n}.jpg" for n in range(3)], leaves(5, 1))
    page = words(survey(results, out=tmp_path / "out").report)
    assert "A person checked every photo" in page and "model alone 25.0%" in page and "random" not in page


def test_leaves_without_a_severity_are_not_called_the_worst_and_their_dash_is_explained(tmp_path):
    ungraded = [Finding(organ="leaf", disease="scab", confidence=0.9, box=(0, 0, 9, 9))] * 5
    photos = [photo("a/1.jpg", ungraded + leaves(2)), photo("b/1.jpg", leaves(2))]
    page = words(survey(write_results(tmp_path / "r", photos), out=tmp_path / "out").report)
    assert "Worst leaves" not in page and "not ranked by severity" in page and "A dash stands where" in page


def test_a_comment_that_cannot_fit_is_refused(tmp_path):
    with pytest.raises(PomoscopeError, match="room for 600"):
        survey(write_results(tmp_path / "r", [photo("a.jpg")]), out=tmp_path / "out", comment="x" * 601)
