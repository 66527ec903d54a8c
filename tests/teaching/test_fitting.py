"""The fit, on made-up features: each class is a cloud around a direction of its own."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from pomoscope.card import ExaminerCard, Questions
from pomoscope.inference.adjustment import unit, widened
from pomoscope.records import Category
from pomoscope.teaching.assessing import verdicts_of
from pomoscope.teaching.examples import About, Example
from pomoscope.teaching.fitting import fit
from pomoscope.teaching.memory import Memory

CATEGORIES = [Category(name, "leaf", name) for name in ("healthy", "rust", "unidentified", "blight")]
CARD = ExaminerCard(arch="test", imgsz=64, categories=CATEGORIES, questions=Questions())
HEALTHY, RUST, BLIGHT = 0, 1, 3
# The network takes blight for healthy.
LOGITS = np.array([[5, -5, -5, 5, -5], [-5, 5, -5, 5, 5]], np.float32)[[0, 1, 0, 0]]
DIMENSIONS = 200


def cloud(rng, category, count):
    """An example is several times nearer to itself than to the others of its class, as in real features."""
    return unit(rng.normal(size=(count, DIMENSIONS)) + 9 * np.eye(DIMENSIONS)[category]).astype(np.float32)


def taught(rng, labels):
    classes = np.repeat([HEALTHY, RUST], 200)
    features = np.concatenate([cloud(rng, HEALTHY, 200), cloud(rng, RUST, 200)])
    memory = Memory(np.zeros(0), np.zeros(0), features, LOGITS[classes], classes, np.zeros(400, bool))
    abouts = [About(photo="", fingerprint="", group=str(n), classes=labels, reached=True, views=1) for n in range(10)]
    return fit([Example(about, cloud(rng, BLIGHT, 1), LOGITS[[BLIGHT]]) for about in abouts], memory, CATEGORIES)


@settings(max_examples=10)
@given(st.integers(0, 10_000))
def test_ten_examples_name_new_ones_and_leave_the_rest_as_it_was(seed):
    rng = np.random.default_rng(seed)
    adjustment = taught(rng, [BLIGHT])
    for category, least in ((BLIGHT, 0.9), (HEALTHY, 0.98), (RUST, 0.98)):
        features, logits = cloud(rng, category, 200), LOGITS[[category] * 200]
        after = adjustment.apply(features, logits)
        assert np.mean([verdict and verdict.first == category for verdict in verdicts_of(after, CARD)]) >= least
        np.testing.assert_allclose(adjustment.apply(features[0], logits[0]), after[0], atol=1e-3)
        if category != BLIGHT:
            unreached = (features @ adjustment.centres.T <= adjustment.edges).all(1)
            assert unreached.any()
            np.testing.assert_allclose(after[unreached], widened(logits, 4)[unreached], atol=1e-5)


def test_two_diseases_on_one_organ_are_learned_together():
    rng = np.random.default_rng(0)
    logits = taught(rng, [BLIGHT, RUST]).apply(cloud(rng, BLIGHT, 50), LOGITS[[BLIGHT] * 50])
    assert np.mean([{verdict.first, verdict.second} == {BLIGHT, RUST} for verdict in verdicts_of(logits, CARD)]) > 0.9
