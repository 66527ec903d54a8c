"""The habits of tables that people keep by hand."""

import pytest
from support.surveys import analysed, rows_of

from pomoscope.errors import PomoscopeError
from pomoscope.jobs.survey import preview_survey
from pomoscope.phrases.voice import Voice, cause_of


@pytest.fixture
def table(tmp_path):
    def saved(text):
        (tmp_path / "t.csv").write_text(text.replace("|", "\n"), "utf-8")
        return tmp_path / "t.csv"

    return saved


def counts(path, **options):
    return [(row.block, str(row.date), row.diseased, row.units) for row in rows_of(analysed(path, **options))]


PART = "tree,disease,assessed,diseased|1,scab,50,5|2,scab,50,5"
PLACED = "block,tree,disease,assessed,diseased|{0},1,scab,50,5|{0},2,scab,50,5"


@pytest.mark.parametrize(
    "text",
    [
        f"Block: North|{PART}||Block: South|{PART}",
        f"North,2026-06-01|{PART}||South,2026-06-01|{PART}",
        f"Untreated|{PART}|Sprayed with captan, twice||{PART}",
        f"Date: 2026-06-01|{PLACED.format('A')}|Date: 2026-07-01|A,1,scab,50,25",
        f"地块：东|{PART}|地块：西|1,scab,50,25",
    ],
)
def test_parts_under_titles_are_not_pooled(table, text):
    with pytest.raises(PomoscopeError, match=r"line \d: .* begins another part"):
        analysed(table(text))


@pytest.mark.parametrize("between", ["", "Block: B|", "Page 2 of 2 (continued)|", "Total,,,100,10||"])
def test_parts_that_their_columns_tell_apart_are_read(table, between):
    text = f"{PLACED.format('A')}|{between}{PLACED.format('B')}|Date: typed on 2026-09-01"
    assert counts(table(text)) == [("A", "None", 10, 100), ("B", "None", 10, 100)]


def test_short_rows_of_joined_files_are_no_titles(table):
    part = "block,tree,disease,grade,side,rater,weather,remark|{0},1,scab,1,e,ab,dry,old|{0},2,healthy,,,,,"
    assert counts(table(f"{part.format('A')}|{part.format('B')}")) == [("A", "None", 1, 2), ("B", "None", 1, 2)]


@pytest.mark.parametrize(
    ("headings", "date"),
    [
        ("spray date,rating date", "2026-06-01"),
        ("施药日期,药后调查日期", "2026-06-01"),
        ("planting date,harvest date", "2026-06-01"),
        ("planting date,spray date", "None"),
    ],
)
def test_the_day_of_spraying_or_planting_is_not_the_visits(table, headings, date):
    text = f"block,{headings},disease,grade|A,2026-05-01,2026-06-01,scab,1|A,2026-05-02,2026-06-01,scab,0"
    assert counts(table(text)) == [("A", date, 1, 2)]


def test_a_title_with_several_dates_is_asked_about(table):
    path = table(f"Sprayed 2026-05-01 and assessed 2026-06-20|{PART}")
    assert preview_survey(path).questions[0].choices == ["2026-05-01", "2026-06-20"]
    assert counts(path, fill={"date": "2026-06-20"}) == [("orchard", "2026-06-20", 10, 100)]


def test_dittos_and_spaces_make_no_new_names(table):
    text = 'block,date,disease,grade|Block 1,2026-06-01,scab,1|同上,"""",〃,0|block1,ditto,scab,0|1 1,ditto,scab,0'
    assert counts(table(f"{text}|11,ditto,scab,0|Block 1,ditto,scab,0"))[-1] == ("Block 1", "2026-06-01", 1, 4)
    assert len(counts(table(f"{text}|11,ditto,scab,0"))) == 3


@pytest.mark.parametrize(
    "text",
    [
        "地块,病害,等级|东,花叶病,零级|东,花叶病,一级|东,花叶病,二级",
        "地块,病害,等级|东,花叶病,0|东,花叶病,Ⅰ|东,花叶病,Ⅱ级",
        "地块,病害,零级,一级,二级,三级|东,花叶病,1,1,1,0",
    ],
)
def test_grades_in_chinese_and_roman_numerals(table, text):
    assert rows_of(analysed(table(text)))[0].dsi == pytest.approx(100 / 3)


def test_a_name_that_is_nearly_a_listed_one_is_pointed_out(table):
    notes = analysed(table("block,disease|A,scabb|A,fire blight|A,rust|A,healthy")).notes
    assert [note.values["like"] for note in notes if note.code == "notes.misspelt"] == ["scab"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("地块,日期,病害,病级|东,7月15日,褐斑病,0", "第 2 行：“日期”列的 '7月15日' 不是完整的日期"),
        ("地块,病害,病级|东,褐斑病,0|,褐斑病,1", "第 3 行：“地块”列为空"),
        ("地块,病害,调查叶数,0级,1级,2级,3级|东,褐斑病,10,5,1,1,1", "各项合计为 8，但调查总数为 10"),
        ("地块,病害,病级|东,褐斑病,很重", "（healthy 或 0、light 或 1"),
        ("甲,乙|1,2", "未找到表头"),
    ],
)
def test_common_faults_can_be_said_in_chinese(table, text, said):
    with pytest.raises(PomoscopeError) as raised:
        analysed(table(text))
    assert said in Voice("zh")(cause_of(raised.value))


def test_the_findings_of_detect_need_blocks(table):
    text = "source,disease,grade,x0,y0,x1,y1|a.jpg,scab,light,1.5,2,30,40|b.jpg,healthy,healthy,2,2,31,40"
    with pytest.raises(PomoscopeError, match="Give the result folder"):
        analysed(table(text))
    assert counts(table("block," + text.replace("|", "|A,"))) == [("A", "None", 1, 2)]
