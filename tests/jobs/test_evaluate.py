import json
import re

import pytest
from support.labelled import LINE, coco_document, detections, make, yolo
from support.models import GREEN, RED, YELLOW, colour_model, write_photo
from typer.testing import CliRunner

from pomoscope.cli.app import build_app
from pomoscope.errors import PomoscopeError
from pomoscope.inference.detector import Detector
from pomoscope.inference.examiner import Examiner
from pomoscope.jobs.evaluate import evaluate
from pomoscope.records import Category, Finding

LEAF = (64, 48, 192, 144)
HIT = {"image_id": 1, "category_id": 2, "bbox": [60, 30, 40, 60], "score": 0.9}


def painted(root, names, photos, **annotation):
    """A COCO dataset with a photo for each (class name, rectangles, further fields), labelled at LEAF."""
    document = coco_document([], names) | {"images": []}
    for index, (name, rectangles, fields) in enumerate(photos):
        write_photo(root / f"{index}.png", rectangles)
        document["images"].append({"id": index, "file_name": f"{index}.png", "group": index // 2})
        box = {"image_id": index, "category_id": names.index(name) + 1, "bbox": [64, 48, 128, 96]}
        document["annotations"].append(box | fields)
    return make(root, {"boxes.json": document}) / "boxes.json"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return colour_model(tmp_path_factory.mktemp("run") / "model")


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    """Classes in another order than the model's. One severe leaf looks light, and one healthy leaf is not seen."""
    truth = [("healthy", GREEN)] * 2 + [("light", YELLOW)] * 2 + [("severe", RED)] * 2 + [("severe", YELLOW)]
    photos = [(name, [(LEAF, colour)], {}) for name, colour in truth] + [("healthy", [], {})]
    return painted(tmp_path_factory.mktemp("graded"), ["severe", "moderate", "healthy", "light"], photos)


def test_a_model_is_scored_as_it_ships_with_a_whole_report(graded, model, tmp_path):
    history = "epoch,train_box,val_box,map50,map50_95\n1,2,,,\n2,1,1.5,0.5,0.3\n"
    make(model.parent, {"detector-history.csv": history})
    result = evaluate(graded, model=model, out=tmp_path, resamples=50)
    assert (result.photos, result.groups, result.subject.split, result.subject.confidence) == (8, 4, "all", 0.25)
    assert (result.precision, result.recall) == (6 / 7, 6 / 8)
    assert result.overall.recall.low < result.recall < result.overall.recall.high
    assert result.by_class["healthy"].ap50.value == pytest.approx(67 / 101)
    assert result.confusion.names == ["severe", "healthy", "light", "background"]
    assert result.confusion.counts == [[2, 0, 0, 0], [0, 2, 0, 0], [1, 0, 2, 0], [0, 1, 0, 0]]
    assert [mistakes.photo for mistakes in result.worst] == ["6.png", "7.png"]
    assert (result.grades["all"].labels, result.grades["diseased"].graded) == (8, 5)
    assert result.grades["diseased"].kappa.value == pytest.approx(8 / 13)

    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert re.findall(r'(?:src|href)="(.{10})', page) == ["data:image"] * 11
    assert len(list((tmp_path / "figures").glob("*.pdf"))) == 9
    again = evaluate(graded, predictions=tmp_path / "predictions.json", resamples=0)
    assert again.map50_95 == pytest.approx(result.map50_95)
    with pytest.raises(PomoscopeError, match="not be overwritten"):
        evaluate(graded, model=model, out=tmp_path, confidence=0.5)


def test_areas_of_a_two_stage_model(tmp_path):
    photos = [("healthy", [(LEAF, GREEN)], {"lesions": []})]
    for width in (16, 32, 64):
        photos.append(("rust", [(LEAF, GREEN), ((96, 72, 96 + width, 120), RED)], {"area_pct": width * 50 / 128}))
    dataset = painted(tmp_path / "set", ["rust", "healthy"], photos)
    result = evaluate(dataset, model=colour_model(tmp_path / "model", examiner=True), resamples=20)
    assert result.map50 == 1
    assert (result.areas["all"].measured, result.areas["diseased"].measured) == (4, 3)
    assert result.areas["all"].concordance.value > 0.97
    assert result.grades["all"].scale == "four-grade"


def test_a_weak_box_ranks_last_however_sure_the_examiner_is(tmp_path, monkeypatch):
    def boxes(self, pixels, confidence):
        found = detections((0, LEAF, 0.9), (0, (0, 0, 60, 60), 0.1))
        return found[found.scores >= confidence]

    def verdicts(self, pixels, found, organs):
        named = {"organ": "leaf", "disease": "rust", "category": "rust"}
        findings = [Finding(box=tuple(box), confidence=0.7 if box[0] else 1, **named) for box in found.boxes.tolist()]
        return list(zip(findings, found.scores.tolist(), strict=True))

    monkeypatch.setattr(Detector, "__call__", boxes)
    monkeypatch.setattr(Examiner, "__call__", verdicts)
    dataset = painted(tmp_path / "set", ["rust"], [("rust", [], {})])
    result = evaluate(dataset, model=colour_model(tmp_path / "model", examiner=True), resamples=0)
    assert (result.map50, result.precision) == (1, 1)


def test_trunk_and_branch_classes_reach_the_results_by_organ(tmp_path):
    categories = [Category(f"{organ} canker", organ, "valsa_canker") for organ in ("trunk", "branch")]
    names = ["branch_valsa_canker", "trunk_valsa_canker"]
    dataset = painted(tmp_path / "set", names, [(names[1], [(LEAF, GREEN)], {}), (names[0], [], {})])
    result = evaluate(dataset, model=colour_model(tmp_path / "model", categories=categories), resamples=0)
    assert {organ: scores.recall.value for organ, scores in result.by_organ.items()} == {"trunk": 1, "branch": 0}


def score(root, results, **options):
    make(root, {"boxes.json": coco_document(), "results.json": results})
    return evaluate(root / "boxes.json", predictions=root / "results.json", resamples=0, **options)


def test_false_alarms_in_a_class_without_labels_are_counted(tmp_path):
    result = score(tmp_path, [HIT] + [HIT | {"category_id": 1}] * 5)
    assert (result.map50, result.precision, result.unlabelled_classes) == (1, 1 / 6, {"healthy": 5})


def test_no_predictions_at_all_still_give_a_report(tmp_path):
    result = score(tmp_path, [], out=tmp_path / "out")
    assert (result.map50, result.precision, result.recall) == (0, None, 0)
    assert (tmp_path / "out/report.html").is_file()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"image_id": 5}, "image 5 is not in"),
        ({"category_id": 0}, "class 0 is unknown"),
        ({"score": 93}, "score from 0 to 1"),
        ({"bbox": [1, 2]}, "not COCO results"),
    ],
)
def test_predictions_that_do_not_fit_are_refused(tmp_path, change, cause):
    with pytest.raises(PomoscopeError, match=cause):
        score(tmp_path, [HIT | change])


def test_the_threshold_is_chosen_on_val_and_frozen_for_test(tmp_path):
    files = {"val/v.jpg": 0, "val/v.txt": LINE, "test/t.jpg": 1, "test/t.txt": LINE, "classes.txt": "healthy\nrust"}
    results = [HIT | {"image_id": "v"}, HIT | {"image_id": "v", "score": 0.7}, HIT | {"image_id": "t", "score": 0.5}]
    make(tmp_path, files | {"results.json": results})
    printed = CliRunner().invoke(
        build_app(), ["evaluate", str(tmp_path), "--predictions", str(tmp_path / "results.json"), "--json"]
    )
    result = json.loads(printed.stdout)
    assert (result["photos"], result["map50"], result["map50_95"], result["recall"]) == (1, 1, 1, 0)
    assert result["subject"]["confidence"] == pytest.approx(0.8)
    assert evaluate(tmp_path, predictions=tmp_path / "results.json", split="val").subject.confidence == 0.25


def test_a_bad_label_fails_the_evaluation(tmp_path, model):
    with pytest.raises(PomoscopeError, match="class 9 is unknown"):
        evaluate(yolo(tmp_path, "9 0.5 0.5 0.1 0.1"), model=model)
