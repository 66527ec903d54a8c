import numpy as np
import pytest

from pomoscope.card import ExaminerCard, Questions
from pomoscope.datasets.dataset import Label, Sample
from pomoscope.inference.look import Look
from pomoscope.records import Category
from pomoscope.training.calibration import Examined, calibrate

CARD = ExaminerCard(arch="test", imgsz=100, categories=[Category("rust", "leaf", "rust")], questions=Questions())


def square(side):
    return [[0, 0, side, 0, side, side, 0, side]]


@pytest.mark.parametrize(("origin", "measured"), [(None, ["rust"]), ("drawn", ["rust"]), ("model", [])])
def test_a_models_own_masks_certify_no_area(origin, measured, tmp_path):
    examined = []
    for side in range(10, 60, 5):
        masks = np.full((2, 100, 100), 9, np.float32)
        masks[1, side:] = masks[1, :, side:] = -9
        label = Label(category=0, box=(0, 0, 100, 100), outline=square(100), lesions=square(side), origin=origin)
        sample = Sample(path=tmp_path, name="a", width=100, height=100, labels=[label])
        examined.append(Examined(sample, label, [0], Look(label.box, np.ones(1), masks, np.array([9, 9, 0.1]))))
    assert calibrate(CARD, examined).measured == measured
