import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from support.surveys import analysed, rows_of, write_table

from pomoscope.errors import PomoscopeError
from pomoscope.inference.scales import load_scale
from pomoscope.records import Grade, Scale
from pomoscope.surveys.intervals import limits, ratio, ratio_limits

COUNTED = "block,treatment,tree,date,disease,grade,count"


def plot(block, treatment, date, diseased):
    """Two trees of 50 leaves."""
    shares = {"1": diseased // 2 - 1, "2": diseased - diseased // 2 + 1} if diseased else {"1": 0, "2": 0}
    return [
        f"{block},{treatment},{tree},{date},scab,{grade},{count}"
        for tree, sick in shares.items()
        for grade, count in ((3, sick), (0, 50 - sick))
    ]


def test_korn_graubard_by_the_formula():
    diseased, leaves = np.array([0, 3, 12, 5, 1.0]), np.array([30, 25, 30, 40, 25.0])
    share = 21 / 150
    variance = 5 / 4 * np.sum((diseased - share * leaves) ** 2) / 150**2
    size = share * (1 - share) / variance * (stats.t.ppf(0.975, 149) / stats.t.ppf(0.975, 4)) ** 2
    hits, misses = size * share, size * (1 - share)
    expected = stats.beta.ppf(0.025, hits, misses + 1), stats.beta.ppf(0.975, hits + 1, misses)
    assert limits(ratio(diseased, leaves)) == approx(expected)


def test_edge_cases_of_intervals():
    sizes = np.full(10, 30.0)
    assert limits(ratio(np.array([3.0]), sizes[:1])) is None
    assert limits(ratio(0 * sizes, sizes)) == approx((0, 1 - 0.05**0.1))
    assert limits(ratio(sizes, sizes)) == approx((0.05**0.1, 1))
    assert limits(ratio(sizes / 10, sizes)) == approx(tuple(stats.binomtest(30, 300).proportion_ci()))


@given(st.lists(st.tuples(st.integers(0, 50), st.integers(1, 50)), min_size=2, max_size=8))
def test_limits_hold_their_estimate(trees):
    diseased, healthy = np.array(trees, float).T
    estimate = ratio(diseased, diseased + healthy)
    low, high = limits(estimate)
    assert 0 <= low <= estimate.value < high <= 1
    least, most = ratio_limits(estimate.value, (low, high), 0.5, (0.4, 0.6))
    assert least <= 2 * estimate.value < most


def test_the_index_uses_the_top_of_the_scale_not_of_the_data(tmp_path):
    """The example of R for Plant Disease Epidemiology."""
    scale = Scale("0-6", "visual", tuple(Grade(f"g{score}", score) for score in range(7)))
    table = write_table(tmp_path / "t.csv", *(f"A,1,2026-06-25,scab,{score}" for score in "231134502521"))
    (row,) = rows_of(analysed(table, scale=scale))
    assert (row.dsi, row.scale, row.units, row.diseased) == (approx(40.27778), "0-6", 12, 11)
    assert list(row.grades.values()) == [1, 3, 3, 2, 1, 2, 0]
    assert (row.incidence_low, row.area_pct) == (None, None)


def test_audpc_and_audps_match_agricolae(tmp_path):
    visits = (("2026-06-28", 90), ("2026-06-14", 40), ("2026-06-21", 80))
    table = write_table(tmp_path / "t.csv", *(r for date, n in visits for r in plot("A", "", date, n)), header=COUNTED)
    rows = analysed(table).progress
    assert [row.measure for row in rows] == ["incidence", "dsi"]
    for row in rows:
        assert (row.audpc, row.audpc_relative, row.audps, row.audps_relative) == approx((1015, 0.725, 1470, 0.7))
        assert row.audpc_low < 1015 < row.audpc_high


def test_a_missed_visit_is_not_zero(tmp_path):
    visits = [("A", "01"), ("A", "11"), ("A", "21"), ("B", "01"), ("B", "21"), ("C", "11")]
    lines = (line for block, day in visits for line in plot(block, "", f"2026-06-{day}", 50))
    rows = analysed(write_table(tmp_path / "t.csv", *lines, header=COUNTED)).progress
    assert {(row.block, row.visits, round(row.audpc)) for row in rows} == {("A", 3, 1000), ("B", 2, 1000)}


def test_efficacy_against_a_treatment_or_a_block(tmp_path):
    plots = {("I", "CK"): (10, 40), ("II", "CK"): (10, 60), ("I", "Spray"): (20, 20), ("II", "Spray"): (20, 30)}
    lines = [
        r for at, ns in plots.items() for day, n in zip("19", ns, strict=True) for r in plot(*at, f"2026-06-0{day}", n)
    ]
    table = write_table(tmp_path / "t.csv", *lines, header=COUNTED)
    first, last = (row for row in analysed(table, control="ck").efficacy if row.measure == "incidence")
    assert (first.efficacy_pct, first.since_first_pct) == (approx(-100), None)
    assert (last.treatment, last.efficacy_pct, last.since_first_pct) == ("Spray", approx(50), approx(75))
    assert last.replicates == "blocks"
    assert last.efficacy_low < 50 < last.efficacy_high
    with pytest.raises(PomoscopeError, match="one of: CK, Spray, I, II"):
        analysed(table, control="water")

    write_table(table, *plot("A", "", "2026-06-01", 40), *plot("B", "", "2026-06-01", 0), header=COUNTED)
    row = analysed(table, control="A").efficacy[0]
    assert (row.treatment, row.efficacy_pct, row.efficacy_high, row.replicates) == ("B", 100, 100, "trees")
    assert analysed(table, control="B").efficacy[0].efficacy_pct is None


def test_areas_give_grades_and_grades_give_midpoints(tmp_path):
    header = "block,date,disease,grade,area_pct"
    table = write_table(
        tmp_path / "t.csv", *(f"A,2026-06-01,scab,,{area}" for area in (0, 5, 5.5, 29.5)), header=header
    )
    (row,) = rows_of(analysed(table, scale=load_scale()))
    assert (list(row.grades.values()), row.area_pct, row.area_from) == ([1, 1, 1, 1], approx(10), "measured")
    write_table(table, "A,2026-06-01,scab,0,", "A,2026-06-01,scab,4,", header=header)
    (row,) = rows_of(analysed(table, scale=load_scale("horsfall-barratt")))
    assert (row.area_pct, row.area_from) == (approx(18.5 / 2), "midpoints")
    write_table(table, "A,2026-06-01,scab,light,1", "A,2026-06-01,scab,moderate,", header=header)
    (row,) = rows_of(analysed(table, scale=load_scale()))
    assert (row.area_pct, row.area_from) == (approx(8), "partly midpoints")
    write_table(table, "A,2026-06-01,scab,light,", "A,2026-06-01,scab,moderate,", header=header)
    assert rows_of(analysed(table))[0].area_pct is None  # visual grades have no midpoints
