"""Every design in the catalogue trains, exports and runs; its larger scales are built and counted."""

import numpy as np
import pytest
import torch
from support.networks import awake, photo, targets

from pomoscope.card import graph_path
from pomoscope.errors import PomoscopeError
from pomoscope.inference.engines import open_backend
from pomoscope.networks.catalogue import VARIANTS
from pomoscope.networks.network import Gains
from pomoscope.networks.size import convolution_gflops, count_parameters
from pomoscope.networks.variants import build
from pomoscope.training.export import export_graph

DESIGNS = [name for name, variant in VARIANTS.items() if not variant.smallest]


@pytest.mark.parametrize("arch", DESIGNS)
def test_trains_and_exports(arch, tmp_path):
    torch.manual_seed(0)
    network = build(arch, 3).to(memory_format=torch.channels_last)
    images = torch.rand(2, 3, 64, 96).mul(255).contiguous(memory_format=torch.channels_last)
    with torch.autocast("cpu", torch.bfloat16):
        total, parts = network.loss(images, targets(64, 96), Gains())
    total.backward()
    assert total.dtype == torch.float32
    assert total.item() == pytest.approx(2 * sum(parts.values()).item(), rel=1e-5)
    for name, parameter in network.named_parameters():
        assert not parameter.requires_grad or parameter.grad.abs().max() < 1e7, name

    grid = network.head == "grid"
    awake(network, 96, 96)
    export_graph(network, graph_path(tmp_path, "detector"), 96, ["logits", "boxes"], any_size=grid, halve=False)
    pixels = photo(64, 160) if grid else photo(96, 96)
    found = open_backend(graph_path(tmp_path, "detector"), precision="f32")(pixels[None])
    with torch.no_grad():
        wanted = network(torch.tensor(pixels).permute(2, 0, 1)[None].float())
    assert wanted[0].shape[2] == 3
    assert not grid or wanted[0].shape[1] == 8 * 20 + 4 * 10 + 2 * 5
    for ours, theirs in zip(found, wanted, strict=True):
        # Sorted, because RT-DETR orders its queries by scores that may tie.
        ours, theirs = (x if grid else np.sort(x, 1) for x in (ours, theirs.numpy()))
        np.testing.assert_allclose(ours, theirs, atol=0.02 * theirs.std(1).mean())


@pytest.mark.parametrize("arch", ["yolo11n", "yolo26n", "rtdetr-l", "retinanet-resnet50", "ssdlite-mobilenetv3"])
def test_loss_without_boxes_and_in_evaluation_mode(arch):
    network, images, labels = build(arch, 3), torch.rand(2, 3, 64, 64) * 255, targets(64, 64)
    empty = labels._replace(boxes=labels.boxes[:, :0], categories=labels.categories[:, :0])
    total, parts = network.loss(images, empty, Gains())
    assert total.requires_grad and parts["box"] == 0
    with torch.no_grad():
        assert network.eval().loss(images, labels, Gains())[0] > 0


@pytest.mark.parametrize(
    ("arch", "classes", "parameters", "gflops"),
    [
        ("yolo11n", 4, 2_590_620, 6.314),
        ("yolo11n-dysample", 4, 2_602_972, 6.333),
        ("yolo11n-triplet", 4, 2_591_520, 6.321),
        ("yolo11n-faster", 4, 2_458_012, 6.145),
        ("yolo11n-dysample-triplet", 4, 2_603_872, 6.341),
        ("yolo11n-dysample-faster", 4, 2_470_364, 6.165),
        ("yolo11n-triplet-faster", 4, 2_458_912, 6.153),
        ("dtf-yolo11n", 4, 2_471_264, 6.172),
        ("yolo11s", 4, 9_429_340, None),
        ("dtf-yolo11s", 4, 8_925_984, None),
        ("yolo11n", 7, 2_591_205, 6.3170),
        ("yolo11n-iia", 7, 2_619_765, 6.3192),
        ("yolo11n-iia-height", 7, 2_605_485, 6.3181),
        ("yolo11n-iia-width", 7, 2_605_485, None),
        ("yolo11n-iia-backbone", 7, 2_604_189, None),
        ("yolo11n-iia-neck", 7, 2_606_781, None),
        ("yolo11s", 7, 9_430_501, None),
        ("yolo11s-iia", 7, 9_487_573, 21.3143),
        ("yolo11s-iia-height", 7, 9_459_037, None),
        ("yolo11s-iia-width", 7, 9_459_037, None),
        ("yolo11s-iia-backbone", 7, 9_456_445, None),
        ("yolo11s-iia-neck", 7, 9_461_629, None),
    ],
)
def test_published_sizes(arch, classes, parameters, gflops):
    network = build(arch, classes)
    assert count_parameters(network) == parameters
    if gflops:
        assert convolution_gflops(network, 640) == pytest.approx(gflops, abs=0.0006)


def test_larger_scales_are_larger():
    with torch.device("meta"):
        sizes = {name: count_parameters(build(name, 3)) for name, row in VARIANTS.items() if row.family == "yolo"}
    assert all(size > sizes.get(VARIANTS[name].smallest, 0) for name, size in sizes.items())


@pytest.mark.parametrize("arch", ["dtf-yolo11n", "yolo11n-iia", "yolo11n-pfae"])
def test_variants_keep_the_stock_names(arch):
    own, stock = build(arch, 3).state_dict(), build("yolo11n", 3).state_dict()
    replaced = ("model.6.m.", "model.8.m.") if arch.startswith("dtf") else ()
    assert all(own[name].shape == tensor.shape for name, tensor in stock.items() if not name.startswith(replaced))


def test_batch_norm_constants():
    assert build("dtf-yolo11n", 3).model[16].outer.height.bn.eps == 1e-3
    assert build("yolo11n-iia", 3).model[2].inner.gates[0].norm.eps == 1e-5
    assert build("yolo11n-mobilenetv4", 3).model[0].body.bn1.eps == 1e-5


@pytest.mark.parametrize(
    ("arch", "classes", "message"),
    [("DTF-YOLOv11n", 4, "Did you mean dtf-yolo11n"), ("yolo11s-frcam", 4, "left out"), ("yolo11n", 0, "one class")],
)
def test_refusals(arch, classes, message):
    with pytest.raises(PomoscopeError, match=message):
        build(arch, classes)
