import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from support.surveys import analysed, rows_of, write_table

from pomoscope.errors import PomoscopeError


def figures(tmp_path, *verdicts):
    table = write_table(tmp_path / "t.csv", *(f"A,{n % 2},2026-06-25,{said}" for n, said in enumerate(verdicts)))
    return {row.disease: row for row in rows_of(analysed(table))}


def test_every_leaf_is_assessed_for_every_disease(tmp_path):
    rows = figures(tmp_path, "healthy,", "Mosaic,0", "mosaic,LIGHT", "Powdery mildew,3", "unknown,")
    assert [(r.disease, r.units, r.unknown, r.incidence_pct, r.dsi) for r in rows.values()] == [
        ("mosaic", 4, 1, 25, approx(100 / 12)),
        ("powdery_mildew", 4, 1, 25, 25),
    ]


def test_a_leaf_without_a_grade_counts_like_the_graded_ones_of_its_own_disease(tmp_path):
    rows = figures(tmp_path, "healthy,healthy", "scab,", "scab,severe", "mosaic + rust,moderate")
    assert {name: (row.incidence_pct, row.dsi, row.ungraded) for name, row in rows.items()} == {
        "scab": (50, 50, 1),
        "mosaic": (25, approx(100 / 6), 0),
        "rust": (25, None, 1),
    }


def test_leaves_rated_once_for_each_disease_are_not_counted_twice(tmp_path):
    rows = figures(tmp_path, "scab,0", "scab,1", "rust,0", "rust,0")
    assert {name: (row.units, row.incidence_pct) for name, row in rows.items()} == {"scab": (2, 50), "rust": (2, 0)}


def test_a_healthy_block_still_has_a_row_and_an_upper_limit(tmp_path):
    row = figures(tmp_path, "healthy,0", "none,")["any"]
    assert (row.incidence_pct, row.incidence_low) == (0, 0)
    assert row.incidence_high > 50


def test_names_are_one_in_any_case(tmp_path):
    lines = ["NORTH.;t1;25.06.2026;Scab;1", "North;T1;25.06.2026;scab;0", "North;T2;2026-06-25;SCAB;1,0"]
    (row,) = rows_of(analysed(write_table(tmp_path / "t.csv", *lines, header="Block;Tree;Date;Disease;Grade")))
    assert (row.block, row.clusters, row.units, row.diseased) == ("North", 2, 3, 2)


def test_organs_and_scales_are_kept_apart(tmp_path):
    header = "block,date,disease,grade,organ,scale"
    first = write_table(tmp_path / "a.csv", "A,2026-06-25,scab,3,Leaves,", "A,2026-06-25,scab,0,fruit,", header=header)
    second = write_table(tmp_path / "b.csv", "A,2026-06-25,scab,3,,horsfall-barratt", header=header)
    assert [(row.organ, row.scale, round(row.dsi)) for row in rows_of(analysed(first, second))] == [
        ("fruit", "four-grade-visual", 0),
        ("leaf", "four-grade-visual", 100),
        ("leaf", "horsfall-barratt", 27),
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("A,1,2026-06-25,scab,bad", "grade 'bad' is not on the scale four-grade-visual"),
        ("A,1,05/06/2026,scab,1", "date '05/06/2026' is ambiguous"),
        (",1,2026-06-25,scab,1", "the block is empty"),
        ("A,,2026-06-25,scab,1", "the tree is empty"),
        ("A,1,,scab,1", "the date is empty"),
        ("A,1,2026-06-25,,1", "the disease is empty"),
        ("A,1,2026-06-25,healthy,severe", "the disease is healthy, but"),
    ],
)
def test_faults_name_their_line(tmp_path, line, message):
    with pytest.raises(PomoscopeError, match=f"t.csv, line 3: {message}"):
        analysed(write_table(tmp_path / "t.csv", "A,1,2026-06-25,scab,1", line))


def test_percent_cells_are_not_read_a_hundred_times_too_small(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["block", "date", "disease", "area %"])
        sheet.write_row(1, 0, ["A", "2026-06-25", "scab", 0.12], book.add_format({"num_format": "0.0%"}))
    with pytest.raises(PomoscopeError, match="formatted as percentages"):
        analysed(tmp_path / "t.xlsx")


@given(st.lists(st.tuples(st.sampled_from("AB"), st.integers(1, 3), st.integers(0, 3)), min_size=1, max_size=30))
def test_figures_equal_a_plain_count(tmp_path_factory, leaves):
    lines = (f"{block},{tree},2026-06-25,scab,{grade}" for block, tree, grade in leaves)
    rows = rows_of(analysed(write_table(tmp_path_factory.getbasetemp() / "plain.csv", *lines)))
    assert [row.block for row in rows] == sorted({block for block, _, _ in leaves})
    for row in rows:
        grades = [grade for block, _, grade in leaves if block == row.block]
        assert row.incidence_pct == approx(100 * sum(map(bool, grades)) / len(grades))
        assert row.dsi == approx(100 * sum(grades) / (3 * len(grades)))
