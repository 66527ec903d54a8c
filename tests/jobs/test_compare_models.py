"""Models that were trained before, which need no torch."""

from pathlib import Path

import pytest
from support.labelled import coco_document, make
from support.models import GREEN, RED, YELLOW, colour_model, write_photo

from pomoscope.errors import PomoscopeError
from pomoscope.evaluation.cost import Cost
from pomoscope.inference.analyser import Analyser
from pomoscope.jobs import compared_models
from pomoscope.jobs.compare import compare
from pomoscope.jobs.evaluate import evaluate
from pomoscope.records import Category

NAMES = ["healthy", "light", "severe"]
LEAF = (64, 48, 192, 144)


def dataset(root, box=(60, 45, 136, 102), **fields):
    document = coco_document([], NAMES) | {"images": []}
    for index, colour in enumerate([GREEN, YELLOW, RED]):
        write_photo(root / f"{index}.png", [(LEAF, colour)])
        document["images"].append({"id": index, "file_name": f"{index}.png", "group": index})
        document["annotations"].append({"image_id": index, "category_id": index + 1, "bbox": box} | fields)
    return make(root, {"boxes.json": document})


def test_all_are_scored_on_the_classes_that_each_can_tell_apart(tmp_path, monkeypatch):
    monkeypatch.setattr(compared_models, "measure_costs", lambda models, _: [Cost(4, 1)] * len(models))
    classes = [Category(name, "leaf", name) for name in ("healthy", "mosaic", "rust")]
    models = [colour_model(tmp_path / "grades"), colour_model(tmp_path / "names/model", categories=classes)]
    result = compare(dataset(tmp_path / "set"), models=models, out=tmp_path / "out", resamples=10)
    grades, names = result.entries
    assert (grades.arch, grades.ap50_by_class) == ("grades", {"healthy": 1, "mosaic": 1})
    assert (names.arch, names.ap50_by_class["mosaic"]) == ("names", pytest.approx(51 / 101))  # it calls one rust
    assert names.accuracy["ap50"].difference.value == pytest.approx(-25 / 101)
    assert (names.frames_per_s, names.parameters) == (250, None)
    assert "Not every model tells light, severe apart" in result.notes[0]
    folder = Path(result.report).parent
    assert r"names & 100.0 & 50.5 & 75.2 \\" in (folder / "ap50-by-class.tex").read_text(encoding="ascii")
    assert f"| {100 * names.ap50_95_by_class['mosaic']:.1f} |" in (folder / "ap50-95-by-class.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [({"models": ["mosaic"], "epochs": 3}, "run as they are"), ({"archs": ["mosaic"]}, "--model")],
)
def test_mixed_up_options_are_refused(tmp_path, options, message):
    with pytest.raises(PomoscopeError, match=message):
        compare(tmp_path, **options)


def test_evaluate_says_whose_drafts_the_labels_are(tmp_path):
    model = colour_model(tmp_path / "model")

    def said(name, **fields):
        return " ".join(evaluate(dataset(tmp_path / name, **fields), model=model, resamples=0).notes)

    assert "draft" not in said("drawn")
    assert "3 of the 3 labels are a model's drafts" in said("marked", origin="model")
    x0, y0, x1, y1 = map(int, Analyser(model)(tmp_path / "drawn/0.png")[0].box)  # as LabelImg saves it
    assert "3 of the 3 labels are this model's own boxes" in said("edited", box=(x0, y0, x1 - x0, y1 - y0))
