"""Grades that stay low are not read as 0 to 3 where anything speaks of a longer scale."""

import pytest
import xlsxwriter
from support.surveys import analysed, rows_of

from pomoscope.jobs.survey import preview_survey

HEAD = "block,tree,date,disease,grade"


def leaves(grades, date="2026-06-01", head=HEAD, disease="scab"):
    return "\n".join([head, *(f"A,{at % 2},{date},{disease},{grade}" for at, grade in enumerate(grades))])


def saved(folder, text, name="t.csv"):
    (folder / name).write_text(text, "utf-8")
    return folder / name


def choices(*sources):
    return [choice for question in preview_survey(sources).questions for choice in question.choices]


LOW = leaves("001123")


@pytest.mark.parametrize(
    ("text", "name", "scale"),
    [
        (f"Scab in 2026 on a 0–5 scale\n{LOW}", "t.csv", "0-5"),
        (f"Rated 1 to 9\n{leaves('1123')}", "t.csv", "1-9"),
        (f"分级标准：0、1、3、5、7、9级\n{leaves('0013')}", "t.csv", "0/1/3/5/7/9"),
        (f"{LOW}\nNote: grades are 0 to 5.", "t.csv", "0-5"),
        (f"{LOW}\nKey: 0 = none; 1 = 1-5%; 2 = 6-10%; 3 = 11-25%; 4 = more", "t.csv", "0-4"),
        (f"{leaves('0013')}\n注：0级：无病；1级：5%以下；3级：6-10%；5级：11-25%；7级：26%以上", "t.csv", "0/1/3/5/7"),
        (LOW, "scab_0-5.csv", "0-5"),
        ("block,tree,scab (0-5),rust\nA,1,5,0\nA,1,0,2", "t.csv", "0-5"),
        ("Scale 0-5\nblock,tree,disease,0,1,2,3\nA,1,scab,7,1,1,1", "t.csv", "0-5"),
        (leaves("000111133333"), "t.csv", "0/1/3/5/7/9"),
        ("block,tree,disease,0级,1级,3级\nA,1,scab,7,2,1", "t.csv", "0/1/3/5/7/9"),
    ],
)
def test_a_sign_of_a_longer_scale_is_asked_about(tmp_path, text, name, scale):
    path = saved(tmp_path, text, name)
    assert choices(path) == [scale, "0-3"]
    assert rows_of(analysed(path, scale=scale))[0].scale == scale


@pytest.mark.parametrize(
    "text",
    [
        f"Trees 1-10, on 2026-06-01\n{LOW}",
        f"Grades 0-3; grade 1 is 0-5% of the leaf\n{LOW}",
        f"{LOW}\nKey: 0 = none; 1 = light; 2 = moderate; 3 = severe",
        LOW.replace("A,1,", "A,0-5,"),
        f"Scale 0-5\n{leaves(['healthy', 'light', 'severe'])}",
        leaves("0013"),
    ],
)
def test_other_numbers_are_no_sign(tmp_path, text):
    assert not choices(saved(tmp_path, text))


def test_a_later_table_shows_the_scale_of_the_same_disease_only(tmp_path):
    early = saved(tmp_path, leaves("0013"))
    assert choices(early, saved(tmp_path, leaves("013579", "2026-07-01"), "late.csv")) == ["0/1/3/5/7/9", "0-3"]
    assert not choices(early, saved(tmp_path, leaves("013579", disease="rust"), "other.csv"))


def test_a_sheet_with_a_key_is_a_sign(tmp_path):
    key = "grade,meaning\n0,none\n1,a trace\n2,a tenth\n3,a quarter\n4,half\n5,more"
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        for name, text in (("data", LOW), ("key", key)):
            sheet = book.add_worksheet(name)
            for at, line in enumerate(text.splitlines()):
                sheet.write_row(at, 0, line.split(","))
    assert choices(tmp_path / "t.xlsx") == ["0-5", "0-3"]
    assert rows_of(analysed(tmp_path / "t.xlsx", scale="0-5"))[0].dsi == pytest.approx(100 * 7 / 30)
