import numpy as np
from hypothesis import given, settings
from hypothesis.extra.numpy import array_shapes, arrays

from pomoscope.media.masks import fill_rings, move_rings, to_rings
from pomoscope.media.resizing import fit


def test_nothing():
    assert to_rings(np.zeros((4, 5), bool)) == []
    assert not fill_rings([], (4, 5)).any()


@settings(max_examples=200)
@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=14)))
def test_rings_give_back_the_mask(mask):
    assert (fill_rings(to_rings(mask), mask.shape) == mask).all()


def test_holes_and_pixel_centres():
    mask = np.zeros((9, 9), bool)
    mask[1:8, 1:8] = True
    assert set(to_rings(mask)[0]) == {1.5, 7.5}
    mask[3:6, 3:6] = False
    assert len(to_rings(mask)) == 2
    assert fill_rings(to_rings(mask), mask.shape).sum() == 40
    assert move_rings([[1.5, 2.5]], (2, 4), (10, 0)) == [[13, 10]]


def test_shrinking_does_not_alias():
    stripes = np.tile(np.array([0, 255], np.uint8), (500, 500))
    small = fit(stripes, 93)
    assert small.shape == (46, 93)
    assert np.ptp(small) <= 2
