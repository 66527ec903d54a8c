import csv
import json
import shutil
import subprocess
import sys
import time

import psutil
import pytest
import torch
from msgspec.structs import replace
from safetensors.torch import load_file
from support.datasets import rendered_dataset
from support.models import YELLOW, spotted_leaf, teachable_model, write_photo

from pomoscope.card import read_card, write_card
from pomoscope.datasets.dataset import Dataset, Label, Sample
from pomoscope.datasets.description import read_description
from pomoscope.datasets.write import write_dataset
from pomoscope.errors import PomoscopeError
from pomoscope.inference.analyser import Analyser
from pomoscope.jobs.data import data_template
from pomoscope.jobs.detect import detect
from pomoscope.jobs.train import train
from pomoscope.networks.variants import build
from pomoscope.records import Category
from pomoscope.teaching.memory import read_memory
from pomoscope.training import loop
from pomoscope.training.detector_task import DetectorTask
from pomoscope.training.recipe import load_recipe
from pomoscope.training.weights import save_weights

TINY = load_recipe("field", imgsz=64, epochs=2, batch=2, effective_batch=4, close_mosaic=1, keep="last")
SETTINGS = {"arch": "dtf-yolo11n", "recipe": TINY, "accelerator": "cpu"}


class Killed(BaseException):
    pass


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return rendered_dataset(tmp_path_factory.mktemp("rendered"))


@pytest.fixture(scope="module")
def finished(dataset, tmp_path_factory):
    return train(dataset, out=tmp_path_factory.mktemp("run"), **SETTINGS)


def history(out):
    with (out / "detector-history.csv").open(encoding="utf-8-sig") as table:
        return list(csv.DictReader(table))


def test_a_run_ends_in_a_model_and_records_what_it_used(dataset, finished):
    used = finished.card.training["detector"]
    assert (used["effective_batch"], used["updates"], used["epochs_done"], used["start"]) == (4, 4, 2, "random")
    assert [row["epoch"] for row in history(finished.out)] == ["1", "2"]
    assert {"train_box", "val_box", "map50"} <= history(finished.out)[0].keys()
    assert (finished.out / "detector-curves.png").stat().st_size > 5000
    findings = Analyser(finished.out, confidence=0)(dataset.samples[0].path)
    assert findings
    assert {finding.disease for finding in findings} <= {"healthy", "rust"}


def test_a_run_stopped_within_an_epoch_ends_with_the_same_weights(dataset, finished, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SAVE_SECONDS", 0)

    def stop(step):
        if step.done == 7:
            raise Killed

    with pytest.raises(Killed):
        train(dataset, out=tmp_path, on_step=stop, **SETTINGS)
    steps = []
    train(dataset, out=tmp_path, on_step=lambda step: steps.append(step.done), **SETTINGS)
    assert steps == [7, 8]
    resumed, straight = (load_file(out / "detector-checkpoint.safetensors") for out in (tmp_path, finished.out))
    assert all(torch.equal(resumed[name], tensor) for name, tensor in straight.items())
    assert [row["train_cls"] for row in history(tmp_path)] == [row["train_cls"] for row in history(finished.out)]


def test_a_folder_keeps_to_one_run(dataset, finished, tmp_path):
    assert train(dataset, out=finished.out, **SETTINGS).already_finished
    with pytest.raises(PomoscopeError, match="differs in seed"):
        train(dataset, out=finished.out, seed=5, **SETTINGS)
    with pytest.raises(PomoscopeError, match="differs in dataset"):
        train(replace(dataset, samples=dataset.samples[1:]), out=finished.out, **SETTINGS)
    with pytest.raises(PomoscopeError, match="inside the dataset"):
        train(dataset, out=dataset.root / "run", **SETTINGS)
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(PomoscopeError, match="holds files"):
        train(dataset, out=tmp_path, **SETTINGS)


def test_a_run_that_stops_improving_ends_and_keeps_its_best(dataset, tmp_path, monkeypatch):
    scores = iter([0.2, 0.5, 0.4, 0.3, 0.9])
    monkeypatch.setattr(DetectorTask, "validate", lambda self, network: {"score": next(scores)})
    recipe = load_recipe(TINY, epochs=9, epoch_size=2, patience=2, keep="best")
    used = train(dataset, arch="yolo11n", recipe=recipe, out=tmp_path).card.training["detector"]
    assert (used["epochs_done"], used["epoch_kept"]) == (4, 2)


def test_fine_tuning_follows_class_names_not_their_order(dataset, finished, tmp_path):
    swapped = replace(dataset, categories=dataset.categories[::-1])
    tuned = train(swapped, model=finished.model, recipe=load_recipe(TINY, lr=0, epochs=1), out=tmp_path)
    assert tuned.card.training["detector"]["share_loaded"] == 1
    before, after = (
        load_file(run.model / "detector.safetensors")["model.23.cv3.0.2.weight"] for run in (finished, tuned)
    )
    assert torch.equal(before.flip(0), after)


def test_both_stages_of_the_default_model_can_be_retrained(dataset, tmp_path):
    examiner = load_recipe("examiner", imgsz=64, epochs=1, batch=4)
    settings = {"recipe": TINY, "examiner_recipe": examiner, "epochs": 1, "replace_classes": True}
    report = train(dataset, model="orchard", out=tmp_path, **settings)
    assert "no fruit, so the new detector does not know them" in report.notes[0]
    assert set(read_memory(report.model).classes) >= {0, 1}
    assert [category.name for category in report.card.detector.categories] == ["leaf"]
    assert [category.name for category in report.card.examiner.categories] == [
        "healthy",
        "rust",
        "unidentified",
        "unreadable",
    ]
    assert all(used["share_loaded"] > 0.99 for used in report.card.training.values())
    assert Analyser(report.model, confidence=0.001)(dataset.samples[1].path)


def test_trunk_and_branch_classes_reach_the_report(dataset, tmp_path):
    data_template("iia-organs", out=tmp_path / "template")
    template = read_description(tmp_path / "template" / "data.yaml")
    folder = tmp_path / "data"
    for sample in dataset.samples:
        for kind in ("images", "labels"):
            (folder / kind / sample.split).mkdir(parents=True, exist_ok=True)
        shutil.copy(sample.path, folder / "images" / sample.split)
        name = ["trunk_valsa_canker", "branch_white_rot"][sample.labels[0].category]
        label = f"{template.class_names.index(name)} 0.5 0.5 0.4 0.4"
        (folder / "labels" / sample.split / f"{sample.path.stem}.txt").write_text(label)
    splits = "train: images/train\nval: images/val\n"
    (folder / "data.yaml").write_text((tmp_path / "template" / "data.yaml").read_text() + splits)
    # A few steps teach nothing, so start from a network whose fine and coarse cells each say one of the classes.
    network = build("yolo11n-iia", len(template.class_names)).requires_grad_(False)
    for level, name in ((0, "trunk_valsa_canker"), (2, "branch_white_rot")):
        network.model[-1].cv3[level][-1].bias[template.class_names.index(name)] = 50
        network.model[-1].cv2[level][-1].bias[1::16] = 50
    save_weights(network, start := tmp_path / "start.safetensors")
    report = train(folder, arch="yolo11n-iia", init=start, recipe=TINY, epochs=1, out=tmp_path / "run")
    assert report.card.unit == "lesion"

    detect([folder / "images"], model=report.model, out=tmp_path / "found", confidence=0.5, tile=0, pictures=False)
    with (tmp_path / "found" / "findings.csv").open(encoding="utf-8-sig") as table:
        found = {(row["organ"], row["disease"]) for row in csv.DictReader(table)}
    assert found == {("trunk", "valsa_canker"), ("branch", "white_rot")}
    page = (tmp_path / "found" / "report.html").read_text(encoding="utf-8").lower()
    assert all(words in page for words in ("trunk", "valsa canker", "branch", "white rot"))


def test_two_processes_resume_after_a_kill(dataset, tmp_path):
    """Through the command line, on a dataset on disk."""
    data, out = write_dataset(dataset, tmp_path / "data", "yolo"), tmp_path / "run"
    before = sorted((path, path.stat().st_mtime_ns) for path in (tmp_path / "data").rglob("*"))
    options = "--arch yolo11n --recipe quick --imgsz 64 --batch 2 --epochs 4 --accelerator cpu --devices 2 --json"
    command = [sys.executable, "-m", "pomoscope", "train", data, "--out", out, *options.split()]
    with psutil.Popen(command) as process:
        while not (out / "detector-history.csv").exists():
            assert process.poll() is None
            time.sleep(0.02)
        for victim in [process, *process.children(recursive=True)]:
            victim.kill()
    assert not (out / "model").exists()
    used = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)["card"]["training"][
        "detector"
    ]
    assert (used["processes"], used["effective_batch"], used["updates"]) == (2, 4, 8)
    assert [row["epoch"] for row in history(out)] == ["1", "2", "3", "4"]
    assert before == sorted((path, path.stat().st_mtime_ns) for path in (tmp_path / "data").rglob("*"))


def test_a_dataset_without_all_the_classes_leaves_the_detector_and_teaches_the_examiner(tmp_path):
    model = teachable_model(tmp_path / "model")
    card = read_card(model)
    card.detector.categories = [Category("fruit", "fruit")]
    write_card(model, card)
    samples = []
    for seed in range(8):
        rectangles = spotted_leaf(seed, [YELLOW])
        path, labels = write_photo(tmp_path / f"data/{seed}.png", rectangles), [Label(category=0, box=rectangles[0][0])]
        split = "train" if seed else "val"
        samples.append(Sample(path=path, name=path.name, width=256, height=192, labels=labels, split=split))
    spots = Dataset(root=tmp_path / "data", categories=[Category("spot", "leaf", "spot")], samples=samples)
    report = train(spots, model=model, out=tmp_path / "run")
    assert report.notes == [
        "The dataset's train split has no fruit. To keep them, the detector was left as it is.",
        "The dataset's train split has no healthy, rust, other. "
        "To keep them, the examiner was taught and not fine-tuned.",
    ]
    assert [category.name for category in report.card.categories] == [*(c.name for c in card.categories), "spot"]
    assert (report.model / "detector.onnx").read_bytes() == (model / "detector.onnx").read_bytes()
    assert report.teaching.assessment.old_lost == 0
