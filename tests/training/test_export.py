import sys

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from support.networks import awake, photo
from torch import nn

from pomoscope.card import DetectorCard, graph_path
from pomoscope.inference.detector import Detector
from pomoscope.inference.engines import open_backend
from pomoscope.networks.variants import build
from pomoscope.records import Category
from pomoscope.training.export import export_detector, export_graph


@pytest.fixture(scope="module", params=["dtf-yolo11n", "yolo11n-iia"])
def exported(request, tmp_path_factory):
    torch.manual_seed(0)
    network, folder = awake(build(request.param, 2), 128, 128), tmp_path_factory.mktemp("model")
    # In f32, because a random network magnifies the rounding of its weights as a trained one does not.
    export_graph(network, graph_path(folder, "detector"), 128, ["logits", "boxes"], any_size=True, halve=False)
    return network, graph_path(folder, "detector")


def in_torch(network):
    @torch.no_grad()
    def backend(images):
        return [output.numpy() for output in network(torch.tensor(images).permute(0, 3, 1, 2).float())]

    return backend


@pytest.mark.parametrize("size", [(150, 400), (330, 210)])
def test_the_runtime_agrees_with_torch_on_non_square_photos(exported, size):
    network, graph = exported
    card = DetectorCard(arch="", imgsz=160, categories=[Category("a"), Category("b")], confidence=0, iou=1)
    backends = open_backend(graph, precision="f32"), in_torch(network)
    found, wanted = (Detector(card, backend)(photo(*size)) for backend in backends)
    distances = np.abs(wanted.boxes[:50, None] - found.boxes).max(-1)
    assert len(wanted) > 50 and distances.min(1).max() < 0.5
    np.testing.assert_allclose(found.scores[:50], wanted.scores[:50], rtol=0.01)


def test_batches_and_other_sizes_in_onnx_runtime(exported):
    network, graph = exported
    images = np.stack([photo(96, 64, seed) for seed in range(3)])
    found = onnxruntime.InferenceSession(graph).run(None, {"images": images.transpose(0, 3, 1, 2).astype(np.float32)})
    for ours, theirs in zip(found, in_torch(network)(images), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=0.01)


def test_the_file_is_small_plain_and_private(tmp_path):
    network, graph = build("dtf-yolo11n", 2), graph_path(tmp_path, "detector")
    export_detector(network, tmp_path, 64)
    model = onnx.load(graph)
    onnx.checker.check_model(model)
    assert [node.op_type for node in model.graph.node if "images" in node.input] == ["Conv"]
    assert graph.stat().st_size < 2.3 * sum(parameter.numel() for parameter in network.parameters())
    assert not any(text.encode() in graph.read_bytes() for text in (sys.prefix, "site-packages", "pomoscope"))


class Normalising(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Conv2d(3, 4, 3, padding=1), nn.BatchNorm2d(4), nn.Conv2d(4, 32, 3))

    def forward(self, images):
        mean, deviation = torch.tensor([[0.5, 0.4, 0.3], [0.2, 0.25, 0.3]]).view(2, 1, 3, 1, 1)
        return [self.body((images / 255 - mean) / deviation)]


def test_normalisation_folds_without_changing_the_borders_or_the_module(tmp_path):
    module = Normalising()
    export_graph(module, tmp_path / "g.onnx", 16, ["map"], any_size=False)
    assert module.training and module.body[0].weight.requires_grad
    images = photo(16, 16)[None]
    found = open_backend(tmp_path / "g.onnx", precision="f32")(images)
    np.testing.assert_allclose(found, in_torch(module.eval())(images), atol=2e-3)
