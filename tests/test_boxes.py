import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pomoscope.boxes import iou, match_greedily, suppress

BOXES = st.lists(st.tuples(*[st.integers(0, 8)] * 4).map(lambda b: (b[0], b[1], b[0] + b[2], b[1] + b[3])), max_size=12)


def slow_iou(a, b):
    a, b = ({(x, y) for x in range(box[0], box[2]) for y in range(box[1], box[3])} for box in (a, b))
    return len(a & b) / max(1, len(a | b))


def test_no_boxes():
    assert iou(np.empty((0, 4)), np.ones((3, 4))).shape == (0, 3)
    assert suppress(np.empty((0, 4)), np.empty(0), 0.5).tolist() == []


@given(BOXES, BOXES)
def test_iou_equals_counting_pixels(a, b):
    assert iou(np.array(a), np.array(b)).ravel().tolist() == pytest.approx([slow_iou(x, y) for x in a for y in b])


@given(BOXES, st.randoms(use_true_random=False), st.sampled_from([0.25, 0.5]))
def test_suppression_equals_the_plain_loop(boxes, random, max_iou):
    scores = [random.randint(0, 4) for _ in boxes]
    expected = []
    for index in sorted(range(len(boxes)), key=lambda index: -scores[index]):
        if all(slow_iou(boxes[index], boxes[kept]) <= max_iou for kept in expected):
            expected.append(index)
    assert suppress(np.reshape(boxes, (-1, 4)), np.array(scores), max_iou).tolist() == expected
    assert suppress(np.reshape(boxes, (-1, 4)), np.array(scores), max_iou, limit=2).tolist() == expected[:2]


def test_greedy_matching_agrees_with_plain_loops():
    rng = np.random.default_rng(0)
    for _ in range(200):
        overlaps = rng.integers(0, 5, rng.integers(0, 6, 2)) / 4  # with ties, and sometimes empty
        left, best_first = overlaps.copy(), {}
        while left.max(initial=0) >= 0.5:
            row, column = np.unravel_index(left.argmax(), left.shape)
            best_first[row], left[row], left[:, column] = column, 0, 0
        assert match_greedily(overlaps, 0.5) == best_first
        left, in_turn, order = overlaps.copy(), {}, rng.permutation(len(overlaps))
        for row in order:
            if left[row].max(initial=0) >= 0.5:
                in_turn[row] = left[row].argmax()
                left[:, in_turn[row]] = 0
        assert match_greedily(overlaps, 0.5, order) == in_turn
