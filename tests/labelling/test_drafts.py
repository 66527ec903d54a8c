import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pomoscope.datasets.dataset import Dataset, Label, Sample
from pomoscope.labelling.drafts import _separate, draft_label, expose_lesions
from pomoscope.media.masks import fill_rings, to_rings
from pomoscope.records import Category, Finding

LABELS = Path(__file__).parents[2] / "recipes" / "labels"


def test_a_second_disease_is_taken_from_the_same_organ_and_unknown_gets_a_class():
    categories = [Category("fruit_scab", "fruit", "scab"), Category("rust", "leaf", "rust")]
    categories.append(Category("leaf_scab", "leaf", "scab"))
    common = {"organ": "leaf", "confidence": 0.9, "box": (0, 0, 9, 9)}
    both = draft_label(
        Finding(disease="rust", category="rust", second_disease="scab", area_pct=3, **common), categories
    )
    assert (both.category, both.second_category, both.area_pct) == (1, 2, None)
    assert [draft_label(Finding(disease="unknown", **common), categories).category for _ in range(2)] == [3, 3]
    assert categories[3:] == [Category("leaf", "leaf")]


@given(st.lists(st.tuples(st.integers(0, 80), st.integers(0, 80), st.integers(5, 25)), max_size=6))
def test_separate_lesions_keep_their_holes_and_add_up_to_the_mask(circles):
    mask = np.zeros((80, 80), np.uint8)
    for x, y, radius in circles:
        cv2.circle(mask, (x, y), radius, 1, 4)
    total = sum((fill_rings(rings, mask.shape).astype(int) for rings in _separate(to_rings(mask))), np.zeros_like(mask))
    assert total.max() <= 1
    assert (total != mask).sum() <= 0.01 * mask.sum()


def test_a_lesion_that_no_box_would_take_back_stays_with_its_organ():
    inside, outside, shared = ([x, 2, x + 4, 2, x + 4, 6, x, 6] for x in (2, 41, 22))
    organ, neighbour = Label(category=0, box=(0, 0, 40, 40)), Label(category=0, box=(20, 0, 30, 10))
    organ.lesions = [inside, outside, shared]
    sample = Sample(path=Path("a.jpg"), name="a.jpg", width=50, height=50, labels=[organ, neighbour])
    expose_lesions(Dataset(root=Path(), categories=[Category("rust", "leaf", "rust")], samples=[sample]))
    assert ([label.outline for label in sample.labels[2:]], organ.lesions) == ([[inside]], [outside, shared])


def test_the_mosaic_labels_carry_the_frozen_grades():
    decisions = json.loads((LABELS.parent / "labelling" / "mosaic-decisions.json").read_bytes())
    lines = map(json.loads, (LABELS / "mosaic.jsonl").read_bytes().splitlines())
    grades = {line["file"]: [organ["grade"] for organ in line["organs"]] for line in lines}
    assert grades == {file: [leaf["grade"] for leaf in leaves] for file, leaves in decisions.items()}


@pytest.mark.parametrize("name", ["mosaic", "field-leaves", "web-leaves", "orchard-fruit", "fruit"])
def test_our_labels_name_real_photos_and_hold_their_outlines(shared, name):
    for line in map(json.loads, (LABELS / f"{name}.jsonl").read_bytes().splitlines()):
        assert (shared / "data" / name / "images" / line["file"]).is_file()
        for organ in line["organs"]:
            points = np.concatenate(organ["outline"]).reshape(-1, 2)
            assert (points >= organ["box"][:2]).all()
            assert (points < organ["box"][2:]).all()
