"""Thresholds, changes between visits, and the shares of trees, of photos and of fruit without disease."""

import numpy as np
import pytest
from pytest import approx
from support.surveys import analysed, leaves, photo, rows_of, write_results, write_table

from pomoscope.errors import PomoscopeError
from pomoscope.surveys.changes import change_limits
from pomoscope.surveys.decisions import decide
from pomoscope.surveys.intervals import ratio
from pomoscope.surveys.thresholds import Threshold, checked, read_thresholds

HEADER = "block,tree,date,disease,count"


def blocks(path, **sick):
    """For each block, the scabbed leaves of 50 on each tree."""
    cells = ((block, tree, n) for block, counts in sick.items() for tree, n in enumerate(counts))
    rows = (
        f"{b},{tree},2026-06-01,{name},{count}"
        for b, tree, n in cells
        for name, count in (("scab", n), ("healthy", 50 - n))
    )
    return analysed(write_table(path / "t.csv", *rows, header=HEADER))


def test_blocks_are_above_below_or_undecided_and_more_such_trees_settle_it(tmp_path):
    between, scab = [4, 12, 6, 10, 3, 9], [Threshold(disease="scab", threshold_pct=10)]
    survey = blocks(tmp_path, a=[20, 25, 22, 18], b=[1, 0, 2, 1] * 3, c=between, d=[4, 6] * 3, e=[30])
    rows, notes = decide(survey.tallies, [*scab, Threshold(disease="rust", organ="fruit", threshold_pct=1)])
    assert [row.verdict for row in rows] == ["above", "below", "undecided", "undecided", "undecided"]
    assert [row.more_clusters is None for row in rows] == [True, True, False, True, True]
    assert "threshold of rust fruit" in str(notes[0])
    times = -(-(6 + rows[2].more_clusters) // 6)
    verdicts = [decide(blocks(tmp_path, c=between * n).tallies, scab)[0][0].verdict for n in (times - 1, times)]
    assert verdicts == ["undecided", "above"]


@pytest.mark.parametrize(
    "text",
    [
        "disease,organ,threshold\nscab,leaf,2.5\nany,fruit,1\n",
        "\ufeffMy thresholds\n\nOrgan;Disease;Threshold (%)\r\nLeaves;Apple Scab;2,5%\r\n\r\nFruit;Any;1\r\n",
        "病害\t部位\t防治指标\t指标\n苹果黑星病\t叶片\t2.5\t病叶率\n任一病害\t果实\t1\t\n",
    ],
)
def test_a_file_of_thresholds_as_people_save_it(tmp_path, text):
    (tmp_path / "t.csv").write_text(text, encoding="utf-8")
    read = checked(read_thresholds(tmp_path / "t.csv"))
    assert [(each.disease, each.organ, each.threshold_pct) for each in read] == [
        ("scab", "leaf", 2.5),
        ("any", "fruit", 1),
    ]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (["scab,120,"], "no percentage"),
        (["scab,,area"], "no percentage"),
        (["scab,1,", "Scab,2,"], "two thresh"),
        (["scab,1,yield"], "no measure"),
    ],
)
def test_bad_thresholds_are_refused(tmp_path, rows, cause):
    with pytest.raises(PomoscopeError, match=cause):
        checked(read_thresholds(write_table(tmp_path / "t.csv", *rows, header="disease,threshold,measure")))


def test_the_shares_of_trees_photos_and_leaves_free_of_any_disease(tmp_path):
    both = leaves(9, 1)
    both[0].second_disease = "rust"
    found = {"1/a": both, "1/b": leaves(10), "2/a": leaves(8, rust=2), "3/a": leaves(10), "4/a": leaves(unknown=1)}
    survey = analysed(
        write_results(tmp_path / "r", [photo(f"n/tree {name}.jpg", each) for name, each in found.items()])
    )
    (scab,), (overall,) = rows_of(survey, "scab"), (tally.row for tally in survey.overall)
    assert (scab.trees, scab.trees_affected, scab.tree_share_pct, scab.photo_share_pct) == (3, 1, approx(100 / 3), 25)
    assert (overall.units, overall.diseased, overall.trees_affected, overall.photos_affected) == (40, 3, 2, 2)


def test_diseases_that_were_rated_apart_give_no_share_free_of_all(tmp_path):
    table = write_table(tmp_path / "t.csv", "a,1,2026-06-01,scab,1", "a,1,2026-06-01,scab,0", "a,1,2026-06-01,rust,0")
    assert analysed(table).overall == []


@pytest.mark.parametrize("is_same_trees", [True, False])
def test_chance_alone_seldom_passes_for_a_change(is_same_trees):
    random, false = np.random.default_rng(0), 0
    for _ in range(1000):
        risks = random.beta(1.8, 7.2, (2, 8))[[0, int(not is_same_trees)]]
        names = [np.arange(8), np.arange(8) + 8 * (not is_same_trees)]
        visits = (
            ratio(random.binomial(30, risk) * 1.0, np.full(8, 30.0), own)
            for risk, own in zip(risks, names, strict=True)
        )
        low, high = change_limits(*visits)
        false += low > 0 or high < 0
    assert false <= 60
