import json

import pytest
import typer
from support.models import BLUE, GREEN, RED, YELLOW, colour_model, write_photo
from support.outliners import ColourOutliner
from typer.testing import CliRunner

from pomoscope.cli.label_command import label
from pomoscope.datasets.read import read_dataset
from pomoscope.errors import PomoscopeError
from pomoscope.jobs import label as job
from pomoscope.media.masks import fill_rings

LEAF = (40, 30, 120, 100)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return colour_model(tmp_path_factory.mktemp("model"))


@pytest.fixture
def photos(tmp_path):
    write_photo(tmp_path / "photos/row 1/a.png", [(LEAF, YELLOW)])
    write_photo(tmp_path / "photos/苹果/a.tif", [(LEAF, RED)])
    write_photo(tmp_path / "photos/bare.png", [])
    return tmp_path / "photos"


@pytest.fixture
def sam(monkeypatch):
    monkeypatch.setattr(job, "_open_outliner", lambda _: ColourOutliner())


def named(dataset):
    return {
        sample.name.split("/", 2 - sample.name.startswith("JPEG"))[-1]: [
            dataset.categories[label.category].name for label in sample.labels
        ]
        for sample in dataset.samples
    }


@pytest.mark.parametrize("format", ["yolo", "voc", "coco"])
def test_labels_read_back_and_the_photos_stay_untouched(photos, model, tmp_path, format, monkeypatch):
    monkeypatch.delattr(job, "_open_outliner")  # nothing may be downloaded unasked
    before = {path: path.read_bytes() for path in photos.rglob("*.*")}
    report = job.label_photos(photos, out=tmp_path / "out", model=model, format=format)
    dataset = read_dataset(report.out)
    assert named(dataset) == {"bare.png": [], "row 1/a.png": ["light"], "苹果/a.jpg": ["severe"]}
    assert [label.box for sample in dataset.samples for label in sample.labels] == [pytest.approx(LEAF, abs=4)] * 2
    assert dataset.scale.kind == "visual"
    assert (report.photos, report.labels, report.outlined) == (3, {"light": 1, "severe": 1}, None)
    assert {path: path.read_bytes() for path in photos.rglob("*.*")} == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "photos"]


def test_lesions_are_polygons_to_edit_and_return_to_their_leaf(tmp_path):
    spots = [((50, 40, 66, 56), RED), ((90, 70, 106, 86), RED)]
    write_photo(tmp_path / "photos/a.png", [(LEAF, GREEN), *spots, ((160, 110, 220, 170), BLUE)])
    model = colour_model(tmp_path / "model", examiner=True)
    report = job.label_photos(tmp_path / "photos", out=tmp_path / "out", model=model)
    coco = json.loads((report.out / "annotations/instances_default.json").read_bytes())
    names = {category["id"]: category["name"] for category in coco["categories"]}
    assert [names[item["category_id"]] for item in coco["annotations"]] == ["rust", "leaf", "lesion", "lesion"]
    dataset = read_dataset(report.out)
    assert [category.name for category in dataset.categories] == ["healthy", "rust", "other", "leaf"]
    assert dataset.categories[-1].disease is None
    rust, _ = dataset.samples[0].labels
    assert fill_rings(rust.lesions, (192, 256)).sum() == pytest.approx(512, rel=0.2)


def test_refining_outlines_the_findings(photos, model, tmp_path, sam):
    report = job.label_photos(photos, out=tmp_path / "out", model=model, refine=True)
    labels = [label for sample in read_dataset(report.out).samples for label in sample.labels]
    assert report.outlined == 2
    assert [fill_rings(label.outline, (192, 256)).sum() for label in labels] == [pytest.approx(5600, rel=0.1)] * 2


def test_a_dataset_keeps_its_boxes_and_its_own_outlines(tmp_path, sam):
    write_photo(tmp_path / "set/a.png", [(LEAF, GREEN), ((150, 110, 220, 170), GREEN)])
    drawn = [[150, 110, 220, 110, 220, 170]]
    common = {"image_id": 1, "category_id": 1}
    annotations = [{**common, "bbox": [35, 25, 90, 80]}, {**common, "bbox": [150, 110, 70, 60], "segmentation": drawn}]
    coco = {"images": [{"id": 1, "file_name": "a.png"}], "categories": [{"id": 1, "name": "healthy"}]}
    (tmp_path / "set/boxes.json").write_text(json.dumps({**coco, "annotations": annotations}))
    report = job.outline_dataset(tmp_path / "set", out=tmp_path / "out")
    first, second = read_dataset(report.out).samples[0].labels
    assert (report.outlined, first.box, second.outline) == (1, (35, 25, 125, 105), drawn)
    assert fill_rings(first.outline, (192, 256)).sum() == 80 * 70


def test_bad_files_fail_the_command_but_not_the_other_photos(photos, model, tmp_path):
    (photos / "empty.jpg").touch()
    (photos / "walk.mp4").touch()
    app = typer.Typer()
    app.command()(label)
    result = CliRunner().invoke(app, [str(photos), "--out", str(tmp_path / "out"), "--model", str(model), "--json"])
    report = json.loads(result.stdout)
    assert (result.exit_code, report["photos"]) == (1, 3)
    assert sorted(error.split(":")[0] for error in report["errors"]) == ["empty.jpg", "walk.mp4"]


def test_a_bad_destination_is_refused_before_any_work(photos, tmp_path):
    write_photo(tmp_path / "full/mine.png")
    for out in (photos / "labels", tmp_path / "full"):
        with pytest.raises(PomoscopeError, match=out.name):
            job.label_photos(photos, out=out, model="never opened")
