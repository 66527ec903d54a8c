"""An examiner that answers three questions, with a stand-in for its network."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pomoscope.boxes import Detections
from pomoscope.card import ExaminerCard, Questions
from pomoscope.inference.describer import Describer
from pomoscope.inference.detector import logit
from pomoscope.inference.examiner import Examiner
from pomoscope.inference.locator import Located
from pomoscope.inference.scales import grade_for, load_scale
from pomoscope.records import Category

NAMES = ("healthy", "rust", "frogeye", "scab", "unidentified", "unknown")
CATEGORIES = [
    *(Category(name, "leaf", name) for name in NAMES),
    *(Category(f"fruit_{name}", "fruit", name) for name in ("healthy", "rot", "unidentified")),
]
CARD = ExaminerCard(
    arch="test",
    imgsz=100,
    categories=CATEGORIES,
    confidence=0.6,
    measured=["rust", "frogeye"],
    questions=Questions(judgeable=0.1, judgeable_if_damaged=0.5, healthy=0.4, damaged=0.7),
)
SCALE = load_scale()


def describe(logits, judgeable=0.99, damaged=0.99, share=0.3, spots=True):
    """The organ fills the crop. Rust covers 6% of it, at the top, and frogeye 2%, at the bottom."""
    masks, kinds = np.full((1, 2, 100, 100), -9.0, np.float32), np.zeros((1, len(CATEGORIES), 100, 100), np.float32)
    masks[0, 0] = 9
    if spots:
        masks[0, 1, 10:30, 10:40] = masks[0, 1, 70:80, 10:30] = 9
    kinds[0, 1, :50] = kinds[0, 2, 50:] = 20
    verdicts = np.array([[logits.get(category.name, -6.0) for category in CATEGORIES]])
    outputs = [verdicts, masks, np.array([[logit(judgeable), logit(damaged), share]]), kinds, np.zeros((1, 4))]
    found = Detections(np.array([[20.0, 20, 180, 180]]), np.array([0.9]), np.zeros(1, int))
    describer = Describer([Category("leaf", "leaf")], Examiner(CARD, lambda _: outputs), SCALE)
    ((finding, _),) = describer(Located(np.zeros((200, 200, 3), np.uint8), found, (1, 1)))
    return finding


def test_each_question_overrules_the_later_ones():
    assert describe({"rust": 5}, judgeable=0.3).disease == "unknown"
    assert describe({"rust": 5}, judgeable=0.55).disease == "unidentified"
    assert describe({"rust": 5}, damaged=0.1).disease == "healthy"
    assert describe({"rust": 5}, damaged=0.55).disease == "unknown"
    assert describe({"healthy": 5, "unknown": 4, "rust": 0}).disease == "rust"


def test_a_leaf_that_may_be_another_plants_can_be_healthy_but_is_doubtful():
    finding = describe({"healthy": 5}, judgeable=0.3, damaged=0.01)
    assert (finding.disease, finding.doubtful) == ("healthy", True)
    assert describe({"healthy": 5}, judgeable=0.05, damaged=0.01).disease == "unknown"


@pytest.mark.parametrize("logits", [{"rust": -1, "scab": -1.1}, {"unidentified": 4, "rust": 2}, {"healthy": 5}])
def test_damage_without_a_sure_name_is_unidentified_and_graded(logits):
    finding = describe(logits)
    assert (finding.disease, finding.second_disease, finding.category) == ("unidentified", None, "unidentified")
    assert (finding.area_pct, finding.area_estimated, finding.grade) == (30, True, "severe")


def test_a_fruit_gets_only_the_verdicts_of_fruit():
    logits = {"fruit_healthy": 5, "rust": 2, "fruit_rot": 0}
    assert (describe(logits).organ, describe(logits).disease) == ("fruit", "rot")
    assert describe(logits, damaged=0.1).category == "fruit_healthy"


def test_an_area_is_measured_where_the_mask_is_credible_and_else_estimated():
    measured, estimated, faint = describe({"rust": 5}), describe({"scab": 5}), describe({"rust": 5}, spots=False)
    assert (measured.area_pct, measured.area_estimated, measured.lesion_count) == (8, False, 2)
    for finding in (estimated, faint):
        assert (finding.area_pct, finding.area_estimated, finding.lesions) == (30, True, None)


def test_two_diseases_each_get_their_own_area_and_grade():
    both = describe({"rust": 3, "frogeye": 2})
    assert (both.area_pct, both.first_area_pct, both.second_area_pct) == (8, 6, 2)
    assert (both.first_grade, both.second_grade) == tuple(grade_for(SCALE, "rust", area) for area in (6, 2))
    assert both.first_grade != both.second_grade
    mixed = describe({"scab": 3, "frogeye": 2})
    assert mixed.area_estimated and mixed.first_area_pct + mixed.second_area_pct == pytest.approx(30)
    assert 2 <= mixed.second_area_pct <= 8


def test_a_verdict_that_only_just_passes_is_doubtful():
    assert not describe({"rust": 5}).doubtful
    assert describe({"rust": 5}, damaged=0.72).doubtful
    assert describe({}, damaged=0.35).doubtful


chances = st.floats(0.001, 0.999)


@given(st.dictionaries(st.sampled_from([c.name for c in CATEGORIES]), st.floats(-8, 8)), chances, st.floats(0, 1))
def test_every_diseased_finding_has_an_area_and_a_grade(logits, damaged, share):
    finding = describe(logits, damaged=damaged, share=share, spots=share < 0.9)
    assert 0 < finding.confidence <= 1
    if finding.disease not in ("healthy", "unknown"):
        assert 0 < finding.area_pct <= 100 and finding.grade not in (None, "healthy")
    if finding.second_disease:
        assert finding.first_area_pct + finding.second_area_pct == pytest.approx(finding.area_pct, abs=0.011)
        assert finding.first_grade and finding.second_grade
