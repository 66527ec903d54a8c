import numpy as np
import pytest
from msgspec.structs import replace

from pomoscope.boxes import Detections
from pomoscope.card import ExaminerCard
from pomoscope.inference.examiner import Examiner
from pomoscope.media.masks import fill_rings
from pomoscope.records import Category

NAMES = ("healthy", "rust", "frogeye", "scab", "unknown")
CARD = ExaminerCard(
    arch="test",
    imgsz=128,
    categories=[*(Category(name, "leaf", name) for name in NAMES), Category("fruit_rot", "fruit", "rot")],
    measured=["rust", "frogeye"],
)
LEAF = (100, 40, 400, 200)


def examine(logits, box=LEAF, **options):
    return examine_all(logits, {box: 0.8}, **options)[0]


def examine_all(logits, scores, card=CARD, spots=True):
    """A network that takes red or green for the organ, and red for lesions."""
    pixels = np.zeros((300, 400, 3), np.uint8)
    pixels[40:200, 100:400] = 0, 200, 0
    if spots:
        pixels[60:100, 120:180] = pixels[140:180, 300:360] = 200, 0, 0
        pixels[31:38, 120:180] = 0, 0, 200

    def backend(crops):
        red, green, blue = np.moveaxis(crops.astype(np.float32), 3, 0)
        masks = np.stack([red + green - 2 * blue - 100, red - blue - 100], 1)
        return [np.array([[logits.get(category.name, -6.0) for category in card.categories]]), masks]

    found = Detections(np.array([*scores], float), np.array([*scores.values()]), np.zeros(len(scores), int))
    return [finding for finding, _ in Examiner(card, backend, 0.4)(pixels, found, [Category("leaf", "leaf")])]


def test_area_is_lesion_pixels_over_the_organs():
    finding = examine({"rust": 4})
    assert (finding.disease, finding.second_disease, finding.lesion_count) == ("rust", None, 2)
    assert finding.area_pct == pytest.approx(10, abs=0.5)
    lesions, organ = (fill_rings(rings, (300, 400)) for rings in (finding.lesions, finding.outline))
    assert lesions[63:97, 123:177].all()
    assert organ.sum() == pytest.approx(300 * 160, rel=0.04)


def test_two_diseases_are_both_named_but_a_runner_up_is_not():
    both = examine({"rust": 3, "frogeye": 2.9})
    assert (both.disease, both.second_disease) == ("rust", "frogeye")
    assert both.confidence > 0.99
    assert examine({"rust": 0.5, "frogeye": -1}).second_disease is None
    assert examine({"rust": 3, "fruit_rot": 1}).second_disease is None


@pytest.mark.parametrize("logits", [{"scab": 4}, {"rust": 4, "scab": 2}])
def test_no_area_is_given_for_a_disease_that_cannot_be_measured(logits):
    finding = examine(logits)
    assert (finding.area_pct, finding.lesions, finding.lesion_count) == (None, None, None)
    assert finding.outline


def test_a_diseased_organ_without_a_visible_lesion_has_no_area_rather_than_zero():
    assert examine({"rust": 4}, spots=False).area_pct is None
    assert examine({"healthy": 4}).area_pct == 0


def test_other_plants_doubt_and_small_organs_are_unknown():
    findings = [
        examine({"unknown": 4}),
        examine({"rust": -1, "healthy": -1.1}, card=replace(CARD, confidence=0.6)),
        examine({"rust": 4}, box=(120, 60, 160, 100)),
    ]
    assert {(f.organ, f.disease, f.area_pct, f.category) for f in findings} == {("leaf", "unknown", None, None)}


@pytest.mark.parametrize("score", [0.7, 0.3])
@pytest.mark.parametrize("other", [(0, 0, 400, 300), (110, 50, 220, 190)])
def test_a_second_box_around_or_on_one_leaf_does_not_count_it_again(other, score):
    assert [finding.box for finding in examine_all({"rust": 4}, {LEAF: 0.9, other: score})] == [LEAF]


def test_a_weak_box_is_listed_but_given_no_disease():
    findings = examine_all({"rust": 4}, {LEAF: 0.9, (0, 200, 100, 300): 0.3})
    assert [finding.disease for finding in findings] == ["rust", "unknown"]
