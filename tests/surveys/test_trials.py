"""Trials, against statsmodels and SciPy and by simulation. Run with -s to see the figures of docs/survey-trials.md."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from support.surveys import analysed, leaves, photo, write_results, write_table

from pomoscope.surveys.intervals import ratio
from pomoscope.surveys.trials.anova import Design, letters, range_tail
from pomoscope.surveys.trials.reduction import reduction, unpaired

BLOCKED = Path(__file__).parents[1] / "samples" / "tables" / "blocked-trial.csv"


def trial(path, plots, dates=("2026-06-01",)):
    """`plots` gives each treatment's diseased leaves of 100 in each block; None for a missing plot."""
    rows = [
        f"r{block},{name},{tree},{date},{disease},{count}"
        for name, counts in plots.items()
        for block, sick in enumerate(counts)
        for date in dates * (sick is not None)
        for tree, own in enumerate((sick // 2, sick - sick // 2))
        for disease, count in (("scab", own), ("healthy", 50 - own))
    ]
    return write_table(path / "trial.csv", *rows, header="rep,treatment,tree,date,disease,count")


def test_two_good_fungicides_are_proven():
    survey = analysed(BLOCKED, control="untreated")
    row = [row for row in survey.efficacy if (row.treatment, row.measure) == ("captan", "incidence")][-1]
    assert [round(each) for each in (row.efficacy_pct, row.efficacy_low, row.efficacy_high)] == [51, 43, 59]
    *visits, season = (each.treatments for each in survey.trial if each.treatments[0].measure == "incidence")
    assert [(row.treatment, row.letters) for row in visits[-1]] == [
        ("untreated", "a"),
        ("captan", "b"),
        ("difeno", "b"),
    ]
    assert (season[1].over, season[1].mean) == ("audpc", approx(np.trapezoid([v[1].mean for v in visits], dx=21)))


@pytest.mark.parametrize("missing", [0, 1, 3])
def test_the_analysis_agrees_with_statsmodels(tmp_path, missing):
    import pandas
    from scipy.stats import studentized_range
    from statsmodels.formula.api import ols
    from statsmodels.stats.anova import anova_lm

    sick = np.random.default_rng(missing).binomial(100, np.outer([0.6, 0.4, 0.3, 0.02], [0.2, 0.5, 0.8, 1])).tolist()
    for at in range(missing):
        sick[at][at] = None
    plots = dict(zip("abcd", sick, strict=True))
    (found,) = analysed(trial(tmp_path, plots), control="a").trial
    cells = [
        (name, str(block), count) for name in plots for block, count in enumerate(plots[name]) if count is not None
    ]
    frame = pandas.DataFrame(cells, columns=["t", "b", "pct"])
    frame["angle"] = np.degrees(np.arcsin(np.sqrt(frame.pct / 100)))
    fit = ols("angle ~ 0 + t + b", frame).fit()
    theirs = anova_lm(ols("angle ~ t + b", frame).fit(), typ=2).to_numpy()
    assert np.array([(row.ss, row.df, row.f, row.p) for row in found.anova], float) == approx(theirs, nan_ok=True)
    means = ols("pct ~ 0 + t + C(b, Sum)", frame).fit().params.to_numpy()[:4]
    assert [row.mean for row in found.treatments] == approx(means.clip(0))
    for row in found.tukey:
        t = abs(fit.t_test(f"t[{row.treatment}] - t[{row.other}]").tvalue.item())
        assert row.p == approx(studentized_range.sf(t * 2**0.5, 4, fit.df_resid), abs=1e-4)


def test_independent_plots_agree_with_statsmodels_tukey():
    from statsmodels.stats.multicomp import pairwise_tukeyhsd

    names = np.array([0, 0, 0, 1, 1, 1, 1, 2, 2])
    values = np.random.default_rng(0).normal(names * 1.5)
    ours = Design(names, np.zeros_like(names)).tukey(values)
    assert list(ours.values()) == approx(pairwise_tukeyhsd(values, names).pvalues, abs=1e-4)


@pytest.mark.parametrize(("count", "freedom"), [(2, 1), (3, 6), (12, 33), (60, 120)])
def test_the_studentized_range_agrees_with_scipy(count, freedom):
    from scipy.stats import studentized_range

    ranges = np.array([0.5, 3.5, 6, 18])
    assert range_tail(ranges, count, freedom) == approx(studentized_range.sf(ranges, count, freedom), abs=1e-4)


def test_treatments_share_a_letter_exactly_when_they_do_not_differ():
    random = np.random.default_rng(1)
    for count in random.integers(2, 9, 200):
        means, p_values = random.random(count), {pair: random.random() / 8 for pair in combinations(range(count), 2)}
        marks = letters(means, p_values)
        assert marks[means.argmax()][0] == "a"
        assert all(bool(set(marks[a]) & set(marks[b])) == (p >= 0.05) for (a, b), p in p_values.items())


def test_plots_without_disease_and_a_missing_plot(tmp_path):
    plots = {"ck": [20, 40, 60, 0], "clean": [0, 0, 0, 0], "half": [10, None, 28, 0]}
    survey = analysed(trial(tmp_path, plots), control="ck")
    clean, half = survey.efficacy
    assert (clean.efficacy_pct, clean.efficacy_high) == (100, 100) and 90 < clean.efficacy_low < 100
    assert (half.efficacy_pct, half.control_plots, half.replicates) == (approx(52.5), 3, "blocks")
    assert "blocks that have both" in str(survey.notes[-1])
    assert [row.plots for row in survey.trial[0].treatments] == [4, 4, 3]


def test_a_limit_that_means_nothing_is_not_given(tmp_path):
    (row,) = analysed(trial(tmp_path, {"ck": [10, 40], "spray": [30, 6]}), control="ck").efficacy
    assert row.efficacy_low is None and row.efficacy_high > 0


def test_blocks_make_a_trial_without_a_control_and_single_plots_make_none(tmp_path):
    assert analysed(trial(tmp_path, {"a": [10, 20], "b": [30, 45]})).trial[0].treatments[0].efficacy_pct is None
    assert analysed(trial(tmp_path, {"a": [10], "b": [30]}), control="a").trial == []


@pytest.mark.parametrize(
    "layout", ["{t}/rep{r}/{n}/{d}", "{t}/{r}/tree {n}/{d}", "{d}/rep{r}/{t}/{n}", "{t}/rep{r}/{d}"]
)
def test_trial_folders_need_only_the_control(tmp_path, layout):
    photos = [
        photo(f"{layout.format(t=name, r=rep, n=tree, d='2026-06-01')}/{tree}.jpg", leaves(20 - sick, sick + rep))
        for name, sick in (("Untreated", 12), ("captan", 5))
        for rep in (1, 2, 3)
        for tree in (1, 2)
    ]
    row = analysed(write_results(tmp_path / "r", photos), control="untreated").efficacy[0]
    assert (row.treatment, row.control, row.replicates, row.treated_plots) == ("captan", "Untreated", "blocks", 3)


def simulated_plot(random, risk):
    """5 trees of 30 leaves. Plots of one treatment in one block differ by about 15%, and trees are clustered."""
    risk = min(risk * random.gamma(44, 1 / 44), 0.97)
    trees = random.beta(19 * risk, 19 * (1 - risk), 5)
    return ratio(random.binomial(30, trees).astype(float), np.full(5, 30.0))


@pytest.mark.parametrize(
    ("risks", "efficacy", "missing"),
    [
        ((0.15, 0.35, 0.55, 0.8), 50, 0),
        ((0.15, 0.35, 0.55, 0.8), 85, 0),
        ((0.15, 0.35, 0.55, 0.8), 99, 0),
        ((0.15, 0.35, 0.55, 0.8), 50, 1),
        ((0.01, 0.05, 0.15, 0.3), 70, 0),
        ((0.1, 0.2, 0.3, 0.45, 0.6, 0.8), 50, 0),
    ],
)
def test_paired_intervals_cover_and_are_half_as_wide_under_a_block_gradient(risks, efficacy, missing):
    random, truth, covered, widths = np.random.default_rng(efficacy + missing), 1 - efficacy / 100, [], []
    for _ in range(1000):
        control, treated = ({at: simulated_plot(random, each * r) for at, r in enumerate(risks)} for each in (1, truth))
        for at in random.choice(len(risks), missing):
            del treated[at]
        paired, apart = reduction(treated, control).ratio_limits, unpaired([*treated.values()], [*control.values()])
        covered.append(paired[0] <= truth <= paired[1])
        widths.append((np.ptp(paired), np.ptp(apart.ratio_limits)))
    paired_width, width_apart = 100 * np.median(widths, axis=0)
    print(f"\n{risks} {efficacy} {missing}: {100 * np.mean(covered):.1f}%, {paired_width:.0f} for {width_apart:.0f}")
    assert np.mean(covered) >= 0.92 and paired_width <= width_apart / 2
