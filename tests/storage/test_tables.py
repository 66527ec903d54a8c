import contextlib
import datetime

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from pomoscope.errors import PomoscopeError
from pomoscope.storage import sheets
from pomoscope.storage.tables import read_number, read_tables

WANTED = {"block": ("plot",), "tree": (), "area_pct": ()}
CLEAN = [("北区", "3-12", 2.5), ("South", "1", None)]


def read(path):
    return [
        row
        for table in read_tables(path, WANTED, ["block", "tree"])
        for row in zip(table.cells("block"), table.cells("tree"), table.cells("area_pct", read_number), strict=True)
    ]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("block,tree,area_pct\n北区,3-12,2.5\nSouth,1,", "utf-8"),
        ("Block;TREE;Area %\r\n北区;3-12;2,5\r\nSouth;1;n/a\r\n;;\r\n", "utf-8-sig"),
        ("plot\ttree\tarea pct\r北区\t3-12\t2.5%\r\rSouth\t1\r", "utf-16"),
        (
            'Survey, June, a, b, c\n\n"block";"tree";"area_pct"\n;;%\n"北区";"3-12";"2.5"\n  \n" South ";"１";""',
            "utf-8",
        ),
        (
            "sep=,\narea_pct, x, tree, block\n2.5e0, a, 3-12, 北区\narea_pct, x, tree, block\n,, 1, South\n9,,,Total",
            "utf-8",
        ),
    ],
)
def test_tables_as_people_save_them(tmp_path, text, encoding):
    (tmp_path / "t.CSV").write_bytes(text.encode(encoding))
    assert read(tmp_path / "t.CSV") == CLEAN


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no column named block, tree"),
        (b"block,trees\na,1", "no column named tree"),
        (b"block,tree\n\n", "no rows"),
        (b"block,tree,Tree\na,1,2", "two columns"),
        (b"block,tree,area_pct\na,1,2\n\na,1,2,5", "line 4: 4 cells"),
        (b'block,tree\na,1\n"b,2\nc,3', "line 3.*quotation"),
        (b"block,tree,area_pct\na,1,2\na,1,inf", "line 3: area_pct 'inf' is not a number"),
        ("block,tree\n北区,1".encode("gbk"), "not UTF-8"),
    ],
)
def test_faults_are_named(tmp_path, content, message):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(PomoscopeError, match=message):
        read(tmp_path / "t.csv")


def test_every_sheet_with_the_columns_is_read(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet("notes").write(0, 0, "Scouted by bike")
        book.add_worksheet("empty")
        for row in CLEAN:
            sheet = book.add_worksheet()
            sheet.write_row(2, 1, ["Block", "Tree", "Area %"])
            sheet.write_row(3, 1, [row[0], 1 if row[1] == "1" else row[1], row[2]])
    assert read(tmp_path / "t.xlsx") == CLEAN
    assert read_tables(tmp_path / "t.xlsx", WANTED, ["block"])[0].lines.tolist() == [4]


def test_date_cells_are_unambiguous(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx", {"default_date_format": "dd/mm/yy"}) as book:
        book.add_worksheet().write_column(0, 0, ["date", datetime.date(2026, 6, 5)])
    assert read_tables(tmp_path / "t.xlsx", {"date": ()}, ["date"])[0].cells("date") == ["2026-06-05"]


def test_workbooks_that_would_fill_the_memory_are_refused(tmp_path, monkeypatch):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["block", "tree"])
        sheet.write(1_000_000, 60, "x" * 30_000)
    with pytest.raises(PomoscopeError, match="far outside"):
        read(tmp_path / "t.xlsx")
    monkeypatch.setattr(sheets, "MAX_BYTES", 20_000)
    with pytest.raises(PomoscopeError, match="limit"):
        read(tmp_path / "t.xlsx")


@given(st.binary() | st.text('ab,;"\n\r\t1. \0').map(lambda text: f"block,tree\n{text}".encode()), st.booleans())
def test_any_bytes_give_rows_or_a_message(tmp_path_factory, content, as_workbook):
    path = tmp_path_factory.getbasetemp() / ("fuzz.xlsx" if as_workbook else "fuzz.csv")
    path.write_bytes(content)
    with contextlib.suppress(PomoscopeError):
        assert read(path)


def test_cells_merged_down_a_column_fill_their_rows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(1, 2, ["block", "tree"])
        sheet.merge_range(2, 2, 3, 2, "North")
        sheet.write_column(2, 3, ["a", "b", "c"])
    assert [row[:2] for row in read(tmp_path / "t.xlsx")] == [("North", "a"), ("North", "b"), ("", "c")]
