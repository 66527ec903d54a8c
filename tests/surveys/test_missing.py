"""What was not assessed is never 0, and never drops out unseen."""

import random
import shutil
from pathlib import Path

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from pytest import approx
from support.surveys import analysed, check, leaves, photo, rows_of, write_results, write_table

from pomoscope.results.corrections import read_reviewed
from pomoscope.surveys.audit import draw_audit

TABLES = Path(__file__).parents[1] / "samples" / "tables"
COUNTED = "block,treatment,tree,date,disease,grade,count"


def ungraded(findings):
    return [replace(each, grade=None, area_pct=None) if each.disease == "scab" else each for each in findings]


def scab(folder):
    return rows_of(analysed(folder), "scab")[0]


def confirm_unchanged(folder, sources):
    for result in list(read_reviewed(folder)):
        if result.source in sources:
            check(folder, [result.source], result.findings)


def test_one_ungraded_leaf_does_not_make_a_useless_spray_perfect():
    survey = analysed(TABLES / "ungraded-leaf.csv", control="untreated")
    (row,) = (row for row in survey.efficacy if row.measure == "dsi")
    assert (row.treated_pct, row.control_pct, row.efficacy_pct, row.treated_plots) == approx((50, 50, 0, 2))
    assert any("without a grade (line 5)" in note for note in map(str, survey.notes))


def test_ungraded_leaves_widen_the_interval(tmp_path):
    def index(grade):
        lines = [f"A,,{tree},2026-06-01,{said}" for tree in range(9) for said in ("scab,2,3", f"healthy,0,{9 * tree}")]
        table = write_table(tmp_path / "t.csv", *lines, f"A,,1,2026-06-01,scab,{grade},20", header=COUNTED)
        (row,) = rows_of(analysed(table))
        return row.dsi, row.dsi_high - row.dsi_low

    assert index("")[0] == approx(index(2)[0])
    assert index("")[1] > index(2)[1]


def test_an_ungraded_visit_leaves_no_severity_audpc(tmp_path):
    found = {1: leaves(9), 11: ungraded(leaves(scab=9)), 21: leaves(9)}
    survey = analysed(write_results(tmp_path, [photo(f"a/2026-06-{day:02}/1.jpg", found[day]) for day in found]))
    assert [(row.measure, row.audpc) for row in survey.progress if row.disease == "scab"] == [("incidence", 1000)]
    assert any("scab in a on 2026-06-11" in note and "AUDPC" in note for note in map(str, survey.notes))


def test_plots_assessed_a_day_apart_are_compared():
    survey = analysed(TABLES / "nextday.csv", control="untreated")
    assert (survey.efficacy[0].efficacy_pct, survey.efficacy[0].days_apart) == (approx(80), 1)
    assert "gap in days is 1" in str(survey.notes[-1])


def test_a_table_counts_only_toward_the_diseases_that_it_scores():
    def figures(other):
        rows = rows_of(analysed(TABLES / "scab.csv", TABLES / other))
        return [(row.date.month, row.disease, row.incidence_pct) for row in rows]

    assert figures("rust.csv") == [(6, "rust", 20), (6, "scab", 50)]
    assert figures("rust-july.csv") == [(6, "scab", 50), (7, "rust", 20)]


def test_a_table_of_healthy_leaves_starts_the_curve(tmp_path):
    may = write_table(tmp_path / "may.csv", "North,1,2026-06-15,healthy,0")
    assert analysed(may, TABLES / "scab.csv").progress[0].audpc == 250


def test_a_copy_is_named_and_not_counted(tmp_path):
    survey = analysed(TABLES / "scab.csv", Path(shutil.copy(TABLES / "scab.csv", tmp_path / "again.csv")))
    assert [(row.diseased, row.units) for row in rows_of(survey)] == [(5, 10)]
    assert any(note.startswith("again.csv repeats scab.csv") for note in map(str, survey.notes))


def test_a_disease_that_the_model_cannot_name_is_not_absent_elsewhere(tmp_path):
    folder = write_results(tmp_path, [photo("north/1.jpg"), photo("south/1.jpg")])
    check(folder, ["north/1.jpg"], leaves(3, marssonina=1))
    assert [row.block for row in rows_of(analysed(folder), "marssonina")] == ["north"]


def test_also_has_rust_keeps_the_index_of_rust(tmp_path):
    folder = write_results(tmp_path, [photo(f"a/{n}.jpg") for n in range(5)])
    check(folder, ["a/0.jpg"], [replace(leaves(scab=1)[0], second_disease="rust"), *leaves(3)])
    (rust,) = rows_of(analysed(folder), "rust")
    assert (rust.incidence_pct, rust.ungraded, rust.dsi) == (5, 1, approx(10 / 3))


@pytest.mark.parametrize("before_the_draw", [True, False])
def test_grading_by_hand_is_no_error_for_the_audit_to_correct(tmp_path, before_the_draw):
    graded = {f"a/{n}.jpg": leaves(5, 1, area=(2, 10, 50)[n % 3]) for n in range(18)}
    folder = write_results(tmp_path, [photo(name, ungraded(found)) for name, found in graded.items()])
    drawn = None if before_the_draw else draw_audit(folder, 6, seed=1).photos
    for name, found in graded.items():
        check(folder, [name], found, confirmed=False)
    confirm_unchanged(folder, drawn or draw_audit(folder, 6, seed=1).photos)
    row = scab(folder)
    assert (row.audit, row.incidence_pct, row.dsi) == ("audited", approx(100 / 6), approx(100 / 9))


def test_two_leaves_graded_after_the_draw_do_not_give_an_index_of_0(tmp_path):
    photos = [photo(f"a/{n}.jpg", ungraded(leaves(5, int(n < 2)))) for n in range(30)]
    folder = write_results(tmp_path, photos)
    drawn = draw_audit(folder, 6, seed=1).photos
    check(folder, {"a/0.jpg", "a/1.jpg"} - set(drawn), leaves(5, 1, area=60), confirmed=False)
    confirm_unchanged(folder, drawn)
    assert scab(folder).audit == "audited"
    assert scab(folder).dsi == approx(scab(folder).incidence_pct) == 100 * 2 / 152


FOUND = st.builds(
    lambda healthy, sick, area, graded: (list if graded else ungraded)(leaves(healthy, sick, area=area)),
    *(st.integers(1, 4), st.integers(0, 3), st.sampled_from([1, 10, 90]), st.booleans()),
)


@settings(max_examples=30, deadline=None)
@given(st.lists(st.tuples(FOUND, st.none() | FOUND), min_size=8, max_size=10), st.booleans())
def test_an_audit_keeps_the_index_within_incidence_and_changes_nothing_by_itself(tmp_path_factory, photos, changes):
    named = {f"a/{n}.jpg": pair for n, pair in enumerate(photos)}
    folder = write_results(tmp_path_factory.mktemp("audit"), [photo(name, pair[0]) for name, pair in named.items()])
    drawn = draw_audit(folder, 5, seed=1).photos if changes else None
    for name, (_, edited) in named.items():
        if edited:
            check(folder, [name], edited, confirmed=False)
    before = scab(folder)
    confirm_unchanged(folder, drawn or draw_audit(folder, 5, seed=1).photos)
    after = scab(folder)
    assert after.audit == "audited"
    assert after.dsi is None or after.incidence_pct / 3 - 1e-9 <= after.dsi <= after.incidence_pct + 1e-9
    if not changes:
        assert after.incidence_pct == approx(before.incidence_pct)
        assert before.dsi is None or (after.dsi, after.area_pct) == approx((before.dsi, before.area_pct))


SAID = st.sampled_from(["healthy,0", "scab,1", "scab,3", "scab,", "rust,2"])
ROWS = st.lists(
    st.tuples(st.sampled_from("AB"), st.sampled_from(["ck", "spray"]), st.sampled_from([1, 2, 11, 21]), SAID),
    min_size=4,
    max_size=40,
).map(
    lambda rows: [
        "A,ck,1,2026-06-01,healthy,0,3",
        *(f"{block},{spray},{n % 2},2026-06-{day:02},{said},2" for n, (block, spray, day, said) in enumerate(rows)),
    ]
)


@settings(max_examples=30, deadline=None)
@given(ROWS)
def test_another_table_a_copy_or_the_order_of_rows_changes_nothing(tmp_path_factory, lines):
    def figures(*tables):
        survey = analysed(*tables, control="ck")
        rows = [row for row in rows_of(survey) + survey.progress if row.block != "Z"] + survey.efficacy
        rows = [row for row in rows if row.disease not in ("any", "mosaic")]
        flat = (msgspec.structs.astuple(row) for row in rows)
        return sorted(str([round(cell, 6) if isinstance(cell, float) else cell for cell in row]) for row in flat)

    folder = tmp_path_factory.getbasetemp()
    table = write_table(folder / "one.csv", *lines, header=COUNTED)
    shuffled = write_table(folder / "two.csv", *random.Random(0).sample(lines, len(lines)), header=COUNTED)
    other = write_table(
        folder / "other.csv", "Z,,1,2026-06-01,mosaic,1,5", "A,ck,1,2026-06-01,mosaic,0,5", header=COUNTED
    )
    assert figures(table) == figures(shuffled) == figures(table, shuffled) == figures(other, table)


@settings(max_examples=40, deadline=None)
@given(ROWS)
def test_no_comparison_covers_fewer_plots_or_days_than_it_states(tmp_path_factory, lines):
    survey = analysed(write_table(tmp_path_factory.getbasetemp() / "trial.csv", *lines, header=COUNTED), control="ck")
    rows = rows_of(survey)
    assert all(row.dsi is None or row.dsi <= row.incidence_pct + 1e-9 for row in rows)
    for curve in survey.progress:
        visits = [r for r in rows if (r.block, r.treatment, r.disease) == (curve.block, curve.treatment, curve.disease)]
        assert (curve.visits, curve.days) == (len(visits), (visits[-1].date - visits[0].date).days)
    for compared in survey.efficacy:
        if compared.date.day > 2:
            plots = [r for r in rows if (r.treatment, r.disease, r.date) == ("spray", compared.disease, compared.date)]
            values = [row.dsi if compared.measure == "dsi" else row.incidence_pct for row in plots]
            assert (compared.treated_plots, compared.treated_pct) == (len(plots), approx(sum(values) / len(plots)))
