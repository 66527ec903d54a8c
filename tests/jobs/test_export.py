import json

import numpy as np
import onnx
import pytest
import torch
from PIL import Image
from support.models import CATEGORIES, GREEN, RED, YELLOW, colour_model, write_photo
from support.networks import awake, photo, stock_checkpoint
from typer.testing import CliRunner

from pomoscope.card import graph_path, read_card, weights_path, write_card
from pomoscope.cli.app import build_app
from pomoscope.errors import PomoscopeError
from pomoscope.inference.analyser import Analyser
from pomoscope.inference.engines import open_backend
from pomoscope.jobs.export import export
from pomoscope.networks.variants import build
from pomoscope.networks.yolo import Yolo
from pomoscope.training import quantise
from pomoscope.training.export import export_detector
from pomoscope.training.restore import restore_checkpoint
from pomoscope.training.stock_checkpoint import read_checkpoint


def test_an_80_class_checkpoint_becomes_a_model(tmp_path):
    stock = stock_checkpoint(tmp_path / "best.pt", names=["rust", *(f"thing {index}" for index in range(79))])
    result = CliRunner().invoke(build_app(), ["export", f"{tmp_path}/best.pt", "--out", f"{tmp_path}/m", "--json"])
    detector = json.loads(result.stdout)["card"]["detector"]
    assert (detector["arch"], detector["imgsz"], len(detector["categories"])) == ("yolo11n", 96, 80)
    assert detector["categories"][0] == {"name": "rust", "organ": "leaf", "disease": "rust"}

    pixels = photo(64, 96)
    found = Analyser(tmp_path / "m", precision="f32").detector(pixels, 0)
    with torch.no_grad():
        wanted = stock(torch.tensor(pixels).permute(2, 0, 1)[None] / 255)[0][0]
    assert found.scores[0] == pytest.approx(wanted[4:].max().item(), rel=0.05)


@pytest.mark.parametrize(
    ("config", "arch", "changes"),
    [
        ("yolo11n.yaml", "yolo11n", {"start_classes": 80}),
        ("yolo11n.yaml", "yolo11n", {"sppf_activation": torch.nn.Identity()}),  # as Ultralytics 8.4.0 built it
        ("yolo26n.yaml", "yolo26n", {"start_classes": 80}),
        ("yolov8s.yaml", "yolov8s", {}),
        ("yolov10n.yaml", "yolov10n", {}),
    ],
)
def test_checkpoints_are_recognised_and_restored_exactly(tmp_path, config, arch, changes):
    stock = stock_checkpoint(path := tmp_path / "misleading-yolo12x.pt", config, **changes)
    found, network = restore_checkpoint(read_checkpoint(path), path)
    assert found == arch
    images = torch.rand(1, 3, 64, 96) * 255
    with torch.no_grad():
        logits, boxes = network(images)
        wanted = stock(images * (1 / 255))[1]
    wanted = wanted.get("one2many", wanted)
    torch.testing.assert_close((logits, boxes), (wanted["scores"].mT, wanted["boxes"].mT))


def test_an_activation_with_settings_of_its_own_is_refused(tmp_path):
    stock_checkpoint(tmp_path / "leaky.pt", sppf_activation=torch.nn.LeakyReLU(0.1))
    with pytest.raises(PomoscopeError, match=r"model\.9\.cv1 has the activation LeakyReLU"):
        export(tmp_path / "leaky.pt", out=tmp_path / "m")


def test_other_tasks_are_refused(tmp_path):
    stock_checkpoint(tmp_path / "pose.pt", "yolo11n-pose.yaml")
    with pytest.raises(PomoscopeError, match="not one of the stock detectors"):
        export(tmp_path / "pose.pt", out=tmp_path / "m")
    assert not (tmp_path / "m").exists()


def test_resizing_a_run_keeps_its_examiner_and_drops_its_measurements(tmp_path):
    source = colour_model(tmp_path / "run" / "model", examiner=True)
    card = read_card(source)
    card.results = {"map50": 0.9}
    write_card(source, card)
    assert export(tmp_path / "run", out=tmp_path / "same").card == card
    export(tmp_path / "run", out=tmp_path / "small", imgsz=128)
    resized = read_card(tmp_path / "small")
    assert (resized.detector.imgsz, resized.examiner, resized.results) == (128, card.examiner, {})
    assert graph_path(tmp_path / "small", "examiner").read_bytes() == graph_path(source, "examiner").read_bytes()


def test_a_fixed_size_graph_is_made_again(tmp_path):
    card = read_card(source := colour_model(tmp_path / "model", imgsz=64))
    card.detector.arch, card.detector.head = "ssdlite-mobilenetv3", "corners"
    write_card(source, card)
    export_detector(build(card.detector.arch, 3), source, 64)
    export(source, out=tmp_path / "m", imgsz=96)
    assert (
        onnx.load(graph_path(tmp_path / "m", "detector")).graph.input[0].type.tensor_type.shape.dim[2].dim_value == 96
    )
    assert weights_path(tmp_path / "m", "detector").exists()
    assert Analyser(tmp_path / "m")(photo(64, 128), confidence=0)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"imgsz": 100}, "multiple of 32"), ({"imgsz": 0}, "multiple of 32"), ({"int8": True}, "go together")],
)
def test_bad_options(tmp_path, options, message):
    with pytest.raises(PomoscopeError, match=message):
        export(colour_model(tmp_path / "model"), out=tmp_path / "m", **options)


def test_nothing_is_overwritten_and_no_damaged_model_passed_on(tmp_path):
    source = colour_model(tmp_path / "model")
    with pytest.raises(PomoscopeError, match="already holds files"):
        export(source, out=source, imgsz=128)
    graph_path(source, "detector").write_bytes(b"cut")
    with pytest.raises(PomoscopeError, match=r"model.detector\.onnx"):
        export(source, out=tmp_path / "m")
    assert not (tmp_path / "m").exists()


def leaves(folder, count=21):
    for split in ("train", "val"):
        (folder / "labels" / split).mkdir(parents=True)
        for index in range(count):
            shift = 4 * index + (split == "val")
            box = (24 + shift, 32, 120 + shift, 128)
            write_photo(folder / "images" / split / f"{index}.png", [(box, (GREEN, YELLOW, RED)[index % 3])])
            line = f"{index % 3} {(72 + shift) / 256} {80 / 192} {96 / 256} {96 / 192}"
            (folder / "labels" / split / f"{index}.txt").write_text(line)
    names = [category.name for category in CATEGORIES]
    (folder / "data.yaml").write_text(f"train: images/train\nval: images/val\nnames: {names}\n")
    return folder


def test_int8_within_the_bounds_is_written_with_its_figures(tmp_path):
    options = {"int8": True, "dataset": leaves(tmp_path / "data")}
    drift = export(colour_model(tmp_path / "model"), out=tmp_path / "m", **options).drift
    assert drift.int8.recall == {"healthy": 1, "light": 1, "severe": 1}
    assert drift.int8.disease_index == {"mosaic on leaf": pytest.approx(50)}
    assert read_card(tmp_path / "m").results["int8_val"]["photos"] == 21
    with pytest.raises(PomoscopeError, match="INT8 already"):
        export(tmp_path / "m", out=tmp_path / "twice", **options)


def test_int8_that_swaps_grades_is_refused(tmp_path, monkeypatch):
    def spoil(folder, photos):
        card = read_card(folder)
        card.detector.categories[1] = card.detector.categories[2]
        write_card(folder, card)

    monkeypatch.setattr(quantise, "quantise_detector", spoil)
    with pytest.raises(PomoscopeError, match=r"mAP50-95 fell.*recall of light fell.*from 50\.0 to 66\.7"):
        export(colour_model(tmp_path / "model"), out=tmp_path / "m", int8=True, dataset=leaves(tmp_path / "data"))
    assert not (tmp_path / "m").exists()


def test_int8_needs_enough_photos(tmp_path):
    with pytest.raises(PomoscopeError, match="20 labelled val photos"):
        export(colour_model(tmp_path / "model"), out=tmp_path / "m", int8=True, dataset=leaves(tmp_path / "data", 3))


def test_int8_graphs_run_right_in_openvino_with_their_ends_in_float(tmp_path):
    torch.manual_seed(0)
    layers = [[-1, 1, "Conv", [32, 3, 2]]] * 3 + [[-1, 1, "C3k2", [32, False]]] + [[-1, 1, "Conv", [32, 3, 2]]] * 2
    network = awake(Yolo({"nc": 3, "backbone": layers, "head": [[[3, 4, 5], 1, "Detect", [3]]]}), 96, 96)
    export_detector(network, folder := colour_model(tmp_path / "model", imgsz=96), 96)
    graph, images = graph_path(folder, "detector"), photo(96, 96)[None]
    Image.fromarray(images[0]).save(tmp_path / "photo.png")
    _, wanted = open_backend(graph, precision="f32")(images)
    quantise.quantise_detector(folder, [tmp_path / "photo.png"])

    nodes = onnx.load(graph).graph.node
    quantised = {node.output[0] for node in nodes if node.op_type == "DequantizeLinear"}
    in_float = [node.name for node in nodes if node.op_type == "Conv" and node.input[1] not in quantised]
    assert len(in_float) == 1 + 6
    assert np.abs(open_backend(graph)(images)[1] - wanted).mean() < 0.2 * wanted.std(1).mean()
    gated = open_backend(graph, gated=True)
    assert np.abs(gated(images)[1] - wanted).mean() < 0.2 * wanted.std(1).mean()
    assert not gated(images, np.inf)[1].any()
