import numpy as np
import pytest
import torch
from support.models import write_photo

from pomoscope.datasets.dataset import Dataset, Label, Sample
from pomoscope.records import Category
from pomoscope.training.examiner_loss import Lessons, examiner_losses
from pomoscope.training.examiner_task import ExaminerTask
from pomoscope.training.recipe import load_recipe

CATEGORIES = [
    Category("healthy", "leaf", "healthy"),
    Category("scab", "leaf", "scab"),
    Category("unidentified", "leaf", "unidentified"),
    Category("other_plant", "leaf", "unknown"),
    Category("leaf", "leaf"),
]
NAN = np.nan
# A label's fields; then its verdicts, and whether it can be judged, whether it is damaged, and its share.
CASES = [
    ({"category": 0}, ["healthy"], (1, 0, 0)),
    ({"category": 1}, ["scab"], (1, 1, NAN)),
    ({"category": 1, "area_pct": 20}, ["scab"], (1, 1, 0.2)),
    ({"category": 3}, ["other_plant"], (0, NAN, NAN)),
    ({"category": 3, "second_category": 0}, ["other_plant"], (0, 0, NAN)),
    ({"category": 3, "second_category": 2}, ["other_plant"], (0, 1, NAN)),
    ({"category": 4, "second_category": 2}, [], (1, 1, NAN)),
]


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    path = write_photo(tmp_path_factory.mktemp("photos") / "a.png")
    labels = [Label(box=(40, 30, 120, 100), **fields) for fields, _, _ in CASES]
    samples = [Sample(path=path, name=s, width=256, height=192, labels=labels, split=s) for s in ("train", "val")]
    dataset = Dataset(root=path.parent, categories=CATEGORIES, samples=samples)
    return ExaminerTask(dataset, "convnext-atto", load_recipe("examiner", imgsz=64, harsh=0), pretrained=False)


def lessons_of(task, items):
    return Lessons(*task.batch(items, 0, np.random.default_rng(0))[1:])


@pytest.mark.parametrize("item", range(len(CASES)))
def test_a_label_teaches_only_what_it_says(task, item):
    _, verdicts, answers = CASES[item]
    lessons = lessons_of(task, [item])
    assert [task.categories[index].name for index in lessons.named[0].nonzero()] == verdicts
    np.testing.assert_allclose(lessons.answers[0], answers)


def test_what_nobody_labelled_gives_no_gradient(task):
    outputs = [output.detach().requires_grad_() for output in task.network(torch.rand(2, 3, 64, 64))]
    sum(examiner_losses(outputs, lessons_of(task, [3, 6])).values()).backward()
    verdicts, masks, answers, kinds, embedding = (output.grad for output in outputs)
    assert verdicts[0].any() and answers[:, 0].all() and answers[1, 1]
    assert not any(gradient.any() for gradient in (verdicts[1], masks, answers[0, 1:], kinds, embedding))
