import numpy as np
import pytest
from support.models import CATEGORIES

from pomoscope.card import DetectorCard
from pomoscope.errors import PomoscopeError
from pomoscope.inference.detector import Detector

PHOTO = np.zeros((100, 256, 3), np.uint8)  # scaled to 128×50 and padded to 128×64
CELLS = 16 * 8 + 8 * 4 + 4 * 2


def detect(cells, width=4, head="grid", confidence=None, seen=None):
    """Run on outputs that are quiet but for `cells`: index -> (logits, box numbers)."""
    logits, boxes = np.full((1, CELLS, 3), -20, np.float32), np.zeros((1, CELLS, width), np.float32)
    for index, (scores, numbers) in cells.items():
        logits[0, index], boxes[0, index] = scores, numbers

    def backend(images):
        if seen is not None:
            seen.append(images)
        return [logits, boxes]

    return Detector(DetectorCard(arch="", head=head, imgsz=128, categories=CATEGORIES), backend)(PHOTO, confidence)


@pytest.mark.parametrize(("head", "height"), [("grid", 64), ("corners", 128)])
def test_letterbox_and_nothing_found(head, height):
    seen = []
    assert detect({}, head=head, seen=seen).boxes.shape == (0, 4)
    assert seen[0].shape == (1, height, 128, 3)
    assert (seen[0][0, :50] == 0).all()
    assert (seen[0][0, 50:] == 114).all()


def test_distances_are_in_cells_of_their_stride_and_boxes_stay_in_the_photo():
    found = detect({16 * 2 + 3: ([0, 2, -1], [1, 1, 2, 1]), 128 + 32 + 4 + 3: ([1, 0, 0], [1, 1, 1, 1])})
    assert found.boxes.tolist() == [[40, 24, 88, 56], [160, 32, 256, 100]]
    assert found.categories.tolist() == [1, 0]
    assert found.scores == pytest.approx([0.8808, 0.7311], abs=1e-4)


def test_distributions_give_their_mean():
    runs = np.full((4, 16), -1e4)
    runs[:, 1] = runs[:, 2] = 500
    assert detect({16 * 2 + 3: ([3, 0, 0], runs.ravel())}, width=64).boxes.tolist() == [[32, 16, 80, 64]]


def test_one_leaf_gets_one_grade():
    found = detect({0: ([0.4, 0.3, -9], [10, 10, 50, 40]), 1: ([-9, -9, 0.2], [11, 10, 51, 40])}, head="corners")
    assert (found.boxes.tolist(), found.categories.tolist()) == ([[20, 20, 100, 80]], [0])


@pytest.mark.parametrize(("confidence", "count"), [(None, 1), (0.05, 2), (0, 2), (0.9, 0), (1, 0)])
def test_confidence(confidence, count):
    cells = {0: ([0, -9, -9], [0, 0, 9, 9]), 1: ([-2, -9, -9], [20, 20, 29, 29])}
    assert len(detect(cells, head="corners", confidence=confidence)) == count


def test_a_card_that_does_not_fit_its_graph():
    card = DetectorCard(arch="", imgsz=128, categories=CATEGORIES)
    with pytest.raises(PomoscopeError, match="5 classes but its card names 3"):
        Detector(card, lambda _: [np.zeros((1, CELLS, 5)), np.zeros((1, CELLS, 4))])(PHOTO)
