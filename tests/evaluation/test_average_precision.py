import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from support.labelled import detections, make, sample

from pomoscope.evaluation.average_precision import Ranking, average_precision, best_confidence
from pomoscope.evaluation.matching import match
from pomoscope.jobs.evaluate import evaluate
from pomoscope.records import Category

CATEGORIES = [Category("a"), Category("b")]
BOXES = [(0, 0, 10, 10), (20, 0, 30, 10), (40, 0, 50, 10), (60, 0, 70, 10)]
ELSEWHERE = (200, 200, 210, 210)
FOUR = sample(*((0, box) for box in BOXES))
MIXED = detections(
    (0, BOXES[0], 0.9), (0, ELSEWHERE, 0.6), (0, BOXES[1], 0.2), (0, BOXES[2], 0.15), (0, ELSEWHERE, 0.05)
)


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        (detections(), 0),
        (detections(*((0, box, 0.9) for box in BOXES)), 1),
        (detections(*((0, box, 0.9) for box in BOXES[:2])), 0.5050),
        (MIXED, 0.6287),
    ],
)
def test_known_values(found, expected):
    result = average_precision([FOUR], [found], CATEGORIES)
    assert result.map50 == pytest.approx(expected, abs=5e-5)
    assert result.by_class["b"].ap50 is None


def test_no_photos_score_nothing():
    assert average_precision([], [], CATEGORIES).map50 == 0
    assert best_confidence([], []) == 0.25


def test_a_partly_labelled_photo_forgives_only_boxes_that_touch_no_label():
    partial = sample((0, BOXES[0]), complete=False)
    for stray, expected in ((ELSEWHERE, 1), ((8, 8, 20, 20), 0.5)):
        assert (
            average_precision([partial], [detections((0, stray, 0.9), (0, BOXES[0], 0.5))], CATEGORIES).map50
            == expected
        )


def test_the_best_confidence_lies_between_the_last_hit_and_the_next_alarm():
    assert best_confidence([FOUR], [MIXED]) == pytest.approx(0.1)


def random_case(seed):
    """Crowds, mask areas, tied scores, exact overlaps, boxes past the edge, and more than 100 boxes in a photo."""
    rng = np.random.default_rng(seed)
    truth, results = [], []
    ids = rng.permutation(6) + 3
    for image in ids.tolist():
        for _ in range(rng.integers(6)):
            box, category = (10 * rng.integers([0, 0, 1, 1], [8, 8, 15, 15])).tolist(), int(rng.choice([2, 5]))
            area = box[2] * box[3] * rng.choice([0.6, 1])
            row = {"image_id": image, "category_id": category, "bbox": box}
            truth.append(row | {"id": len(truth) + 1, "area": area, "iscrowd": int(rng.random() < 0.15)})
            for _ in range(rng.choice([0, 1, 2, 3, 130], p=[0.2, 0.3, 0.25, 0.2, 0.05])):
                moved = np.abs(box + 5 * rng.integers(-1, 2, 4)).tolist()
                said = category if rng.random() < 0.85 else int(rng.choice([2, 5, 7]))
                results.append(row | {"category_id": said, "bbox": moved, "score": int(rng.integers(1, 20)) / 20})
    images = [{"id": image, "file_name": f"{image}.jpg", "width": 200, "height": 200} for image in ids.tolist()]
    categories = [{"id": key, "name": f"class {key}"} for key in (7, 5, 2)]
    return {"images": images, "annotations": truth, "categories": categories}, results


@settings(max_examples=30)
@given(seed=st.integers(0, 10**6))
def test_equal_to_pycocotools(tmp_path_factory, seed):
    truth, results = random_case(seed)
    folder = make(tmp_path_factory.mktemp("case"), {"truth.json": truth, "results.json": results})
    labels = COCO(folder / "truth.json")
    oracle = COCOeval(labels, labels.loadRes(str(folder / "results.json")), "bbox")
    oracle.evaluate(), oracle.accumulate(), oracle.summarize()
    ours = evaluate(folder / "truth.json", predictions=folder / "results.json", resamples=0)
    sizes = [
        ours.by_size[size].ap50_95.value if size in ours.by_size else None for size in ("small", "medium", "large")
    ]
    figures = [ours.map50_95, ours.map50, *(-1 if value is None else value for value in sizes)]
    assert figures == pytest.approx(oracle.stats[[0, 1, 3, 4, 5]], abs=1e-9)


@given(st.integers(0, 10**6), st.lists(st.integers(0, 3), min_size=4, max_size=4).filter(any))
def test_weights_act_as_repeated_photos(seed, weights):
    rng = np.random.default_rng(seed)
    found = [detections(*((0, box + rng.normal(0, 1.5, 4), rng.random()) for box in BOXES * 2)) for _ in weights]
    repeated = [found[index] for index in np.repeat(range(4), weights)]
    expected = average_precision([FOUR] * len(repeated), repeated, CATEGORIES).map50_95
    assert Ranking(match([FOUR] * 4, found), 0).precisions(np.array(weights)).mean() == pytest.approx(expected)
