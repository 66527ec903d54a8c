"""Photos sorted into a folder for each class, through every command that reads a dataset."""

import pytest
from support.labelled import make
from support.models import BLUE, GREEN, RED, colour_model, write_photo
from typer.testing import CliRunner

from pomoscope import PomoscopeError, check_data, convert_data, evaluate, label_photos, read_dataset, split_data
from pomoscope.cli.app import build_app
from pomoscope.inference.analyser import Analyser
from pomoscope.labelling.main_boxes import with_main_boxes

MAIN, BEHIND, SPOT = (16, 16, 144, 144), (168, 40, 248, 120), (60, 60, 90, 90)


def meanings(dataset):
    said = {sample.name: dataset.categories[sample.labels[0].category] for sample in dataset.samples}
    return {name: (category.organ, category.disease) for name, category in said.items()}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return colour_model(tmp_path_factory.mktemp("model"), examiner=True)


@pytest.fixture(scope="module")
def leaves(tmp_path_factory):
    """To the model, one rusty leaf looks healthy, one is another plant and one is not there."""
    root = tmp_path_factory.mktemp("leaves")
    write_photo(root / "Healthy/a.png", [(MAIN, GREEN), (BEHIND, GREEN), ((190, 60, 220, 90), RED)])
    write_photo(root / "Cedar rust/spotted.png", [(MAIN, GREEN), (SPOT, RED)])
    write_photo(root / "Cedar rust/faint.png", [(MAIN, GREEN)])
    write_photo(root / "Cedar rust/blue.png", [(MAIN, BLUE)])
    write_photo(root / "Cedar rust/none.png", [((0, 0, 256, 192), (130, 110, 95))])
    return root


def test_folders_name_the_class_the_organ_and_the_split(tmp_path):
    expected = {
        "train/Apple___Apple_scab/tree 1/a.jpg": ("leaf", "scab"),
        "train/Trunk/Valsa canker/a.jpg": ("trunk", "valsa_canker"),
        "valid/bark/healthy/a.jpg": ("trunk", "healthy"),
        "test/flowers/blight/a.jpg": ("flower", "blight"),
        "test/fruit/锈病/a.jpg": ("fruit", "rust"),
    }
    dataset = read_dataset(make(tmp_path, {name: seed for seed, name in enumerate(expected)}))
    assert dataset.photo_labels and meanings(dataset) == expected
    assert [len(dataset.split(name)) for name in ("train", "val", "test")] == [2, 1, 2]
    assert meanings(read_dataset(tmp_path / "train/Trunk")) == {"Valsa canker/a.jpg": ("trunk", "valsa_canker")}


@pytest.mark.parametrize(
    ("files", "kind"),
    [
        ({"rust/a.jpg": 0, "b.jpg": 1}, "no_class"),
        ({"north/rust/a.jpg": 0, "north/healthy/a.jpg": 1}, "unclear_class"),
        ({"rust/a.jpg": 0, "scab/b.jpg": 0}, "two_classes"),
        ({"rust/a.jpg": 0, "rust/b.jpg": "not a photo"}, "unreadable"),
    ],
)
def test_check_names_what_is_unclear(tmp_path, files, kind):
    assert [fault.kind for fault in check_data(make(tmp_path, files)).faults] == [kind]


def test_a_split_is_class_folders_again_and_no_boxes_are_invented(tmp_path):
    names = [f"{folder}/{index}.jpg" for folder in ("rust", "Bark/healthy", "leaf/healthy") for index in range(4)]
    root = make(tmp_path / "all", {name: seed for seed, name in enumerate(names)})
    out = split_data(root, out=tmp_path / "split", shares=(2, 1, 1)).out
    split = read_dataset(out)
    assert {name.partition("/")[2]: said for name, said in meanings(split).items()} == meanings(read_dataset(root))
    assert [len(split.split(name)) for name in ("train", "val", "test")] == [6, 3, 3] and check_data(out).ok
    with pytest.raises(PomoscopeError, match="have no boxes"):
        convert_data(root, out=tmp_path / "coco", format="coco")


def test_evaluate_scores_each_photo_by_its_main_organ(leaves, model, tmp_path):
    scores = evaluate(leaves, model=model, out=tmp_path, resamples=20)
    assert (scores.accuracy.value, scores.mean_recall.value) == (2 / 5, (1 + 1 / 4) / 2)
    assert scores.by_class["Cedar rust"].said == {"Cedar rust": 1, "Healthy": 1, "unknown": 1, "nothing found": 1}
    assert scores.by_class["Healthy"].precision.value == 0.5
    assert "faint.png" in (tmp_path / "report.html").read_text(encoding="utf-8")
    printed = CliRunner().invoke(build_app(), ["evaluate", str(leaves), "--model", str(model), "--resamples", "0"])
    assert "accuracy 0.400" in printed.output


def test_a_draft_gives_the_main_organ_its_folders_class(leaves, model, tmp_path):
    def drafted(name, **options):
        draft = read_dataset(label_photos(leaves, out=tmp_path / name, model=model, **options).out)
        return {
            s.path.stem: [(draft.categories[it.category].disease, it.origin) for it in s.labels] for s in draft.samples
        }

    draft = drafted("named")
    assert draft["a"] == [("healthy", "corrected"), ("rust", "model")]
    assert draft["faint"] == draft["blue"] == draft["none"] == [("rust", "corrected")]
    assert drafted("plain", folder_classes=False)["faint"] == [("healthy", "model")]


def test_folders_of_blocks_are_no_classes_to_a_draft(model, tmp_path):
    write_photo(tmp_path / "photos/north/a.png", [(MAIN, GREEN)])
    assert label_photos(tmp_path / "photos", out=tmp_path / "draft", model=model).labels == {"healthy": 1}


def test_training_gets_the_main_organs_box_and_leaves_the_others_unlabelled(leaves, model):
    boxed = with_main_boxes(read_dataset(leaves), Analyser(model))
    sample = next(sample for sample in boxed.samples if sample.name == "Healthy/a.png")
    assert not boxed.photo_labels and not sample.complete
    assert [label.box for label in sample.labels] == [pytest.approx(MAIN, abs=4)]
