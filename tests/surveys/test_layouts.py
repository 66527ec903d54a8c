"""Tables as people keep them give the right figures, or a question."""

from pathlib import Path

import pytest
import xlsxwriter
from pytest import approx
from support.surveys import analysed, read_csv, rows_of

from pomoscope.errors import PomoscopeError
from pomoscope.jobs.survey import preview_survey, survey

TABLES = Path(__file__).parents[1] / "samples" / "tables"
HEAD, AT = "block,tree,date,", "A,1,2026-06-01,"


def table(folder, text, name="t.csv"):
    """Rows are parted by `|`. `@` stands for a block, tree and date, or for their headings."""
    header, *rows = text.split("|")
    (folder / name).write_text("\n".join([header.replace("@", HEAD), *(row.replace("@", AT) for row in rows)]), "utf-8")
    return folder / name


def figures(*sources, **options):
    rows = rows_of(analysed(*sources, **options))
    return [(row.disease, row.diseased, row.units, row.dsi and round(row.dsi, 1)) for row in rows]


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("counts-per-grade", {}, [("scab", 15, 100, 6.7)]),
        ("count-named-n", {}, [("scab", 15, 100, 6.7)]),
        ("severity-column", {"columns": {"Severity": "area_pct"}}, [("scab", 1, 4, None)]),
        ("na-grades", {}, [("scab", 1, 4, 16.7)]),
        ("total", {}, [("scab", 10, 100, 6.7)]),
        ("words", {}, [("rust", 10, 100, None), ("scab", 30, 100, 20)]),
        ("visual-scale", {"scale": TABLES / "visual-scale.yaml"}, [("scab", 6, 10, 30)]),
        ("visual-scale", {"scale": "0-6"}, [("scab", 6, 10, 30)]),
        ("field-book", {}, [("scab", 1, 1, 66.7)]),
    ],
)
def test_samples(name, options, expected):
    assert figures(TABLES / f"{name}.csv", **options) == expected


def test_what_was_left_out_is_said():
    assert "2 unscored rows (line 6, 7)" in " ".join(map(str, analysed(TABLES / "na-grades.csv").notes))
    assert "totals or means are not counted (line 5)" in " ".join(map(str, analysed(TABLES / "total.csv").notes))
    assert rows_of(analysed(TABLES / "visual-scale.csv", scale=TABLES / "visual-scale.yaml"))[0].area_pct is None


SCAB = [("scab", 3, 10, 20)]  # seven leaves of grade 0, and one each of 1, 2 and 3
COUNTED = [("scab", 3, 10, None)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *(
            (f"@disease,grade,{name}|@scab,0,7|@scab,1,1|@scab,2,1|@scab,3,1", SCAB)
            for name in ("Freq", "No. of leaves", "n_leaves", "叶片数", "Number")
        ),
        ("@disease,0,1,2,3|@scab,7,1,1,1", SCAB),
        ("@disease,n0,n1,n2,n3,total,DSI,incidence %|@scab,7,1,1,1,10,20,30", SCAB),
        ("@disease,Grade 0,Grade 1,Grade 2,Grade 3|@scab,7,1,-,|@scab,,,1,1|@scab,n.a.,n.a.,n.a.,n.a.", SCAB),
        ("@disease,leaves,class 1,class 2,class 3|@scab,10,1,1,1", SCAB),
        ("@disease,0 (0%),1 (1-5%),2 (6-25%),3 (>25%)|@scab,7,1,1,1", SCAB),
        ("@disease,Number of leaves,,,|,,,,0,1,2,3|@scab,7,1,1,1", SCAB),
        ("@scab_0,scab_1,scab_2,scab_3,rust_0,rust_1,rust_2,rust_3|@7,1,1,1,9,0,0,1", [("rust", 1, 10, 10), *SCAB]),
        (",,,Scab,,,,Rust,,,|block,tree,date,0,1,2,3,0,1,2,3|@7,1,1,1,9,0,0,1", [("rust", 1, 10, 10), *SCAB]),
        ("@disease,healthy,light,moderate,severe|@scab,7,1,1,1|A,Subtotal,,,7,1,1,1|A total,,,,7,1,1,1", SCAB),
        ("@disease,leaves assessed,leaves infected,% infected|@scab,10,3,30", COUNTED),
        ("@disease,n,diseased|@scab,10,3", COUNTED),
        ("@disease,healthy,diseased|@scab,7,3", COUNTED),
        ("@total leaves,scab,rust|@10,3,1", [("rust", 1, 10, None), *COUNTED]),
        ("@leaves,leaves with scab|@10,3", COUNTED),
        ("@healthy,scab,rust|@6,3,1", [("rust", 1, 10, None), *COUNTED]),
        ("@leaf,scab,rust|@1,3,0|@2,0,NA|@3,0,3", [("rust", 1, 2, 50), ("scab", 1, 3, 33.3)]),
        ("@scab (0-5),Mildew score (0-9)|@5,3|@0,0", [("powdery_mildew", 1, 2, 16.7), ("scab", 1, 2, 50)]),
        ("@scab,rust|@1,0|@0,0", [("rust", 0, 2, 0), ("scab", 1, 2, None)]),
        ("@disease,infected|@scab,yes|@scab,no", [("scab", 1, 2, None)]),
        ("@disease,incidence|@scab,1|@scab,0", [("scab", 1, 2, None)]),
        ("No.,@disease,grade|1,@scab,3|2,@scab,0", [("scab", 1, 2, 50)]),
        ("@disease,1,3,5,7,9,调查叶数|@scab,1,1,1,0,0,10", [("scab", 3, 10, 10)]),
        ("@disease,0%,1-5%,6-25%,>25%|@scab,7,1,1,1", SCAB),
        ("@Shoot No,Leaves per shoot,Scab leaves|@4,10,3", COUNTED),
        ("@disease,n,diseased,note|@scab,10,3,|@scab,10,3,total", COUNTED),
        ("block,year,month,day,scab|A,2026,6,1,0|A,2026,Jul,1,3", [("scab", 0, 1, 0), ("scab", 1, 1, 100)]),
        ("@Mittel,scab|@captan,0|@Untreated,3", [("scab", 0, 1, 0), ("scab", 1, 1, 100)]),
        ("cultivar,tree,scab|Gala,1,0|Fuji,1,3", [("scab", 0, 1, 0), ("scab", 1, 1, 100)]),
        ("@disease,lesions|@scab,12|@scab,0", [("scab", 1, 2, None)]),
        ("@disease,Severity (%)|@scab,0.5|@scab,0", [("scab", 1, 2, None)]),
        ("@disease,severity|@scab,Mild|@scab,none", [("scab", 1, 2, 16.7)]),
        ("@disease,Leaf 1,Leaf 2,Leaf 3|@scab,0,3,0|@scab,3,0,", [("scab", 2, 5, 40)]),
        ("@leaf,disease,grade|@1,scab,3|@1,rust,3|@2,healthy,0", [("rust", 1, 2, 50), ("scab", 1, 2, 50)]),
        ("@leaf scab,fruit scab|@3,0|@0,0", [("scab", 0, 2, 0), ("scab", 1, 2, 50)]),
        ("block,tree,disease,2026-06-01,2026-07-01|A,1,scab,0,3|A,1,scab,0,", [("scab", 0, 2, 0), ("scab", 1, 1, 100)]),
        ("@disease,grade,year,shoot,temp|@scab,3,2026,4,21|@scab,0,2026,7,19", [("scab", 1, 2, 50)]),
        ("@disease,grade|@scab,0|@scab,1|@scab,5|@scab,9", [("scab", 3, 4, 41.7)]),
        ("@disease|@no scab|@Scab|@not assessed", [("scab", 1, 2, None)]),
        ("@trait,value|@scab_severity,3|@scab_severity,0|@height,250", [("scab", 1, 2, 50)]),
        (
            "苹果褐斑病调查表 2026年7月1日|处理,重复,调查总叶数,各级病叶数,,,,,,病情指数|,,,0级,1级,3级,5级,7级,9级,"
            "|清水,1,10,7,1,1,1,0,0,10|合计,,10,7,1,1,1,0,0,",
            [("marssonina", 3, 10, 10)],
        ),
        ("小区,株号,调查日期,病害名称,调查叶数,病叶数,病叶率(%)|A,1,2026/6/1,苹果黑星病,10,3,30", COUNTED),
    ],
)
def test_layouts_that_need_no_question(tmp_path, text, expected):
    assert sorted(figures(table(tmp_path, text)), key=str) == expected


@pytest.mark.parametrize(
    ("text", "option", "key", "answer", "expected"),
    [
        ("@disease,grade,Anzahl|@scab,0,7|@scab,2,3", "columns", "Anzahl", "count", SCAB),
        ("@disease,severity|@scab,12|@scab,0", "columns", "severity", "area_pct", [("scab", 1, 2, None)]),
        ("@disease,Befall|@scab,3|@scab,0", "columns", "Befall", "grade", [("scab", 1, 2, 50)]),
        ("@scab,canker|@3,0|@0,3", "columns", "canker", "grade", [("canker", 1, 2, 50), ("scab", 1, 2, 50)]),
        ("@disease,grade|@scab,4|@scab,0", "scale", None, "0-5", [("scab", 1, 2, 40)]),
        ("@disease,grade|@scab,1|@scab,9", "scale", None, "1-9", [("scab", 1, 2, 50)]),
        ("@disease,grade" + "|@scab,1|@scab,3" * 10, "scale", None, "1-5", [("scab", 10, 20, 25)]),
        ("@grade|@3|@0", "fill", "disease", "scab", [("scab", 1, 2, 50)]),
        ("@scab,rust|@3,|@,3", "blanks", None, "zero", [("rust", 1, 2, 50), ("scab", 1, 2, 50)]),
        ("@disease,grade|A,1,05/06/2026,scab,3", "date_order", None, "dmy", [("scab", 1, 1, 100)]),
    ],
)
def test_what_is_ambiguous_is_asked(tmp_path, text, option, key, answer, expected):
    path = table(tmp_path, text)
    (question,) = preview_survey(path).questions
    assert (question.option, question.key, answer in question.choices) == (option, key, True)
    with pytest.raises(PomoscopeError, match="Answer with"):
        survey(path, out=tmp_path / "out")
    assert figures(path, **{option: {key: answer} if key else answer}) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("@disease,total,0,1,2,3|@scab,12,7,1,1,1", "line 2: the counts add up to 10, but the total is 12"),
        ("@disease,assessed,diseased|@scab,2,3", "add up to 3"),
        ("@disease,light,moderate,severe|@scab,1,1,1", "not how many were assessed"),
        ("@disease,incidence %|@scab,30", "no column of grades, areas or counts"),
        ("@disease,grade,n|@scab,1,", "the count is empty"),
        ("@scab %|@30", "an incidence needs counts"),
        ("@disease,severity,incidence|@scab,2,30", "an incidence needs counts"),
        ("@disease|@0|@2", "these name no disease"),
        ("@disease,damage|@scab,0|@scab,2", "what does it hold"),
        ("@disease,grade,No.|@scab,0,40|@scab,2,6", "number of leaves that a row stands for"),
        ("@disease,1,2,3|@scab,0,3,1", "a leaf's grade, or a count"),
        ("block,week,scab|A,1,0|A,2,3", "tells visits apart"),
    ],
)
def test_what_cannot_give_a_true_figure_is_refused(tmp_path, text, message):
    with pytest.raises(PomoscopeError, match=message):
        analysed(table(tmp_path, text))


def test_a_share_beside_a_count_is_no_area(tmp_path):
    assert rows_of(analysed(table(tmp_path, "@disease,grade,n,%|@scab,0,7,70|@scab,3,3,30")))[0].area_pct is None


def test_a_name_that_repeats_merges_no_places(tmp_path):
    text = "site,rep,treatment,row,tree,date,scab|" + "|".join(
        f"{site},1,ck,{row},1,2026-06-01,{2 * row - 2}" for site in "XY" for row in (1, 2)
    )
    assert [(row.block, row.clusters) for row in rows_of(analysed(table(tmp_path, text)))] == [("X/1", 2), ("Y/1", 2)]


def test_sheets_give_their_dates_and_a_summary_is_not_counted_again(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "scab trial.xlsx") as book:
        book.add_worksheet("Protocol").write(0, 0, "Ten leaves a tree")
        for name, sick in (("2026-06-01", 1), ("2026-06-11", 3), ("Summary", 4)):
            sheet = book.add_worksheet(name)
            sheet.merge_range("A1:A2", "Plot")
            sheet.merge_range("B1:E1", "Leaves in each class")
            sheet.write_row("B2", [0, 1, 2, 3])
            sheet.write_row("A3", ["A", 10 - sick, 0, 0, sick])
    found = analysed(tmp_path / "scab trial.xlsx")
    assert (found.progress[0].disease, found.progress[0].audpc) == ("scab", approx(200))
    assert sum("was not read" in note for note in map(str, found.notes)) == 2


def test_tables_that_hold_the_same_trees_are_asked_about(tmp_path):
    tables = table(tmp_path, "@scab|@3|@3", "control.csv"), table(tmp_path, "@scab|@3|@0", "captan.csv")
    assert preview_survey(tables).questions[0].key == "table name"
    assert analysed(*tables, columns={"table name": "treatment"}, control="control").efficacy[0].efficacy_pct == 50
    assert [row.block for row in rows_of(analysed(*tables, columns={"table name": "site"}))] == [
        "captan/A",
        "control/A",
    ]
    assert figures(*tables, columns={"table name": "ignore"}) == [("scab", 3, 4, 75)]


def test_other_columns_pass_through_and_the_reading_is_shown(tmp_path):
    path = table(tmp_path, "@cultivar,disease,grade,DSI|@-Gala,scab,1,33")
    report = survey(path, out=tmp_path / "out")
    assert read_csv(report.out / "summary.csv")[0]["cultivar"] == read_csv(report.out / "trees.csv")[0]["cultivar"]
    assert report.summary[0].details == {"cultivar": "-Gala"}
    assert report.reading == preview_survey(path)
    assert (report.reading.tables[0].kept, report.reading.tables[0].ignored) == (["cultivar"], ["DSI"])
    assert (report.reading.visits[0].trees, report.reading.visits[0].units) == (1, 1)
    assert "Ignored: DSI" in report.report.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "text",
    [
        "@disease,leaves,incidence %|@scab,50,20",
        "@disease,n,% leaves infected|@scab,50,20",
        "@disease,n,severity %,incidence|@scab,50,3.5,20",
        "@disease,n,index|@scab,50,12.5",
        "@病害,调查叶数,病叶率|@scab,50,20",
    ],
)
def test_all_the_leaves_beside_an_incidence_do_not_pass_for_diseased(tmp_path, text):
    with pytest.raises(PomoscopeError, match="not how many were diseased"):
        figures(table(tmp_path, text))


@pytest.mark.parametrize(
    "text", ["@disease,n,incidence|@scab,10,20|@healthy,40,", "@disease,grade,n,incidence|@scab,0,40,20|@scab,1,10,"]
)
def test_an_incidence_beside_counts_of_equal_leaves_is_worked_out_again(tmp_path, text):
    assert figures(table(tmp_path, text))[0][:3] == ("scab", 10, 50)


@pytest.mark.parametrize("heading", ["dose", "timing", "Rate (kg/ha)", "稀释倍数"])
def test_each_dose_of_a_product_is_a_treatment(tmp_path, heading):
    rows = "|captan,1,@scab,50,15|Captan,2,@scab,50,6|sulfur,5,@scab,50,24|untreated,,@scab,50,30"
    found = analysed(table(tmp_path, f"product,{heading},@disease,total,infected{rows}"), control="untreated")
    assert {row.treatment.lower(): row.efficacy_pct for row in found.efficacy} == approx(
        {"captan 1": 50, "captan 2": 80, "sulfur": 20}
    )


def test_counts_of_diseased_leaves_alone_are_asked_about(tmp_path):
    path = table(tmp_path, "@disease,count|@scab,5|@rust,7")
    assert "no row is healthy" in str(preview_survey(path).questions[0].why)
    assert figures(path, columns={"count": "count"}) == [("rust", 7, 12, None), ("scab", 5, 12, None)]


def test_a_dose_that_changes_through_the_season_is_one_treatment(tmp_path):
    path = table(tmp_path, "trt,dose,date,disease,total,infected|a,1,2026-06-01,scab,50,5|a,2,2026-06-11,scab,50,15")
    assert [(row.treatment, row.audpc) for row in analysed(path).progress] == [("a", approx(200))]


def test_a_treatment_that_is_written_only_once_is_not_pooled_with_the_others(tmp_path):
    head = "treatment,block,disease,total,infected"
    with pytest.raises(PomoscopeError, match="line 3: the treatment is empty"):
        figures(table(tmp_path, f"{head}|captan,1,scab,50,15|,2,scab,50,5|untreated,1,scab,50,30|,2,scab,50,30"))
    assert len(figures(table(tmp_path, f"{head}|captan,north,scab,50,15|,south,scab,50,5"))) == 2
