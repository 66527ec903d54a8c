"""Seeded simulations of the nominal 95% intervals. Run with -s to see the figures that docs/survey.md gives."""

import datetime

import numpy as np
import pytest

from pomoscope.inference.scales import load_scale
from pomoscope.surveys.counting import summarise
from pomoscope.surveys.progress import progress
from pomoscope.surveys.summary import figure
from pomoscope.surveys.trials.efficacy import efficacy
from pomoscope.surveys.visits import (
    AT_DRAW,
    BY_MODEL,
    EVERY_ACCOUNT,
    RECORDED,
    Cluster,
    Method,
    Observations,
    Rating,
    SurveyedPhoto,
    VisitKey,
)

TARGET = 92
DAY = datetime.date(2026, 6, 1)
GRADE_SHARES, GRADE_AREAS = np.array([0.5, 0.3, 0.2]), np.array([2.0, 12.0, 40.0])


class Orchards:
    """Many simulated blocks in one survey. Counts are arrays of photos × (healthy, light, moderate, severe)."""

    def __init__(self, seed):
        self.random, self.seen = np.random.default_rng(seed), Observations()
        self.method = Method("simulated", "organ", load_scale(), set(), is_model=True, has_area=True)
        kinds = [("healthy", 0), ("scab", 1), ("scab", 2), ("scab", 3)]
        self.verdicts = {
            accounts: [
                self.seen.verdicts[Rating("leaf", name, None, grade, accounts=accounts)] for name, grade in kinds
            ]
            for accounts in (EVERY_ACCOUNT, RECORDED, AT_DRAW | BY_MODEL)
        }

    def risks(self, trees, incidence, correlation):
        return self.random.beta(*np.multiply((incidence, 1 - incidence), 1 / correlation - 1), trees)

    def leaves(self, risks, count):
        return self.random.multinomial(count, np.column_stack([1 - risks, np.outer(risks, GRADE_SHARES)]))

    def add(self, block, counts, *, date=DAY, treatment=None, photos_a_tree=1, photos=None, accounts=EVERY_ACCOUNT):
        place, alone = VisitKey(self.method, block, treatment, date), Cluster("photo", "", ())
        photos = photos or [SurveyedPhoto(results="", source="")] * len(counts)
        samples = [self.seen.add_sample(place, str(n // photos_a_tree), alone, p) for n, p in enumerate(photos)]
        self.add_units(np.array(samples), counts, accounts)
        return np.array(samples)

    def add_units(self, samples, counts, accounts):
        verdicts, areas = (np.tile(values, len(samples)) for values in (self.verdicts[accounts], [0, *GRADE_AREAS]))
        self.seen.add_units(samples.repeat(4), verdicts, areas, counts.ravel())

    def tallies(self):
        return summarise(self.seen.visits())


def truths(incidence):
    index, area = GRADE_SHARES @ [1, 2, 3] / 3, GRADE_SHARES @ GRADE_AREAS / 100
    return {"incidence": 100 * incidence, "dsi": 100 * incidence * index, "area": 100 * incidence * area}


def coverage(figures, truth):
    _, low, high = np.array(list(figures), float).T
    return round(100 * float(np.mean((low <= truth) & (truth <= high))), 1)


@pytest.mark.parametrize(
    ("trees", "leaves", "incidence", "correlation"),
    [(5, 30, 0.2, 0.2), (10, 30, 0.2, 0.2), (20, 50, 0.2, 0.1), (30, 60, 0.05, 0.2)],
)
def test_intervals_cover_when_disease_clusters_on_trees(trees, leaves, incidence, correlation):
    orchards = Orchards(seed=trees)
    for run in range(1500):
        orchards.add(str(run), orchards.leaves(orchards.risks(trees, incidence, correlation), leaves))
    rows = [tally.row for tally in orchards.tallies()]
    covered = {name: coverage((figure(row, name) for row in rows), truth) for name, truth in truths(incidence).items()}
    print(f"\n{trees} trees x {leaves} leaves, {incidence=}, {correlation=}: {covered}")
    assert min(covered.values()) >= TARGET


@pytest.mark.parametrize(
    ("incidence", "checked", "finds_healthy", "finds_diseased"),
    [(0.3, 5, 0.72, 1), (0.3, 15, 0.72, 1), (0.3, 40, 0.72, 1), (0.05, 15, 0.72, 1), (0.1, 15, 1, 0.6)],
)
def test_the_audit_removes_the_bias_and_its_intervals_cover(incidence, checked, finds_healthy, finds_diseased):
    orchards = Orchards(seed=checked)
    random = orchards.random
    for run in range(500):
        truth = orchards.leaves(orchards.risks(20, incidence, 0.05).repeat(5), 10)
        model = random.binomial(truth, [finds_healthy, *[finds_diseased] * 3])
        model += np.outer(random.binomial(model[:, 3], 0.18), [0, 0, 1, -1])  # severe, called moderate
        ranks = random.permutation(100)
        # Beside the sample, the person also corrects the photos on which the model looks worst.
        fixed = (ranks < checked) | ((truth - model).sum(1) >= 4)
        photos = [
            SurveyedPhoto(results="", source="", rank=rank, drawn=rank < checked, reviewed=done, checked=done)
            for rank, done in zip(ranks.tolist(), fixed.tolist(), strict=True)
        ]
        samples = orchards.add(
            str(run), np.where(fixed[:, None], truth, model), photos_a_tree=5, photos=photos, accounts=RECORDED
        )
        orchards.add_units(samples, model, AT_DRAW | BY_MODEL)
    rows = [tally.row for tally in orchards.tallies()]
    covered = {name: coverage((figure(row, name) for row in rows), truth) for name, truth in truths(incidence).items()}
    before, after, width = np.mean(
        [(row.model_incidence_pct, row.incidence_pct, row.incidence_high - row.incidence_low) for row in rows], axis=0
    )
    print(f"\n{incidence=}, {checked=}: model {before:.1f}, corrected {after:.1f}, width {width:.1f}, {covered}")
    assert {row.audit for row in rows} == {"audited"}
    assert abs(before / incidence - 100) > 20
    assert abs(after / incidence - 100) < 3
    assert min(covered.values()) >= TARGET


def test_audpc_intervals_cover_when_the_same_trees_stay_worst():
    orchards = Orchards(seed=1)
    for run in range(600):
        risks = orchards.risks(8, 0.4, 0.2)
        for days, share in ((0, 0.25), (14, 0.5), (42, 1)):
            orchards.add(str(run), orchards.leaves(share * risks, 30), date=DAY + datetime.timedelta(days))
    rows = [row for row in progress(orchards.tallies())[0] if row.measure == "incidence"]
    covered = coverage(((row.audpc, row.audpc_low, row.audpc_high) for row in rows), 14 * 15 + 28 * 30)
    print(f"\nAUDPC: {covered}")
    assert covered >= TARGET


def test_efficacy_intervals_cover_when_plots_differ():
    orchards = Orchards(seed=2)
    for run in range(400):
        for treatment, incidence in (("control", 0.4), ("sprayed", 0.1)):
            for plot, risk in enumerate(orchards.risks(4, incidence, 0.05)):
                counts = orchards.leaves(orchards.risks(4, risk, 0.1), 30)
                orchards.add(f"{treatment} {plot}", counts, treatment=treatment, date=DAY + datetime.timedelta(run))
    rows = [row for row in efficacy(orchards.tallies(), "control")[0] if row.measure == "incidence"]
    covered = coverage(
        ((0, -np.inf if row.efficacy_low is None else row.efficacy_low, row.efficacy_high) for row in rows), 75
    )
    print(f"\nefficacy: {covered}")
    assert covered >= TARGET
