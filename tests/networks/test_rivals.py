"""The rivals' export-friendly arithmetic against the plain operations that it stands for."""

import pytest
import torch
from support.networks import awake, photo
from torch.nn import functional as F

from pomoscope.inference.engines import open_backend
from pomoscope.networks.rivals.dssa import DSSA
from pomoscope.networks.rivals.lrsa import LRSA
from pomoscope.networks.rivals.pfae import PFAE
from pomoscope.networks.variants import build
from pomoscope.training.export import export_graph


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def test_pfae_equals_its_form_with_complex_numbers():
    block, u = PFAE(64).double().eval(), torch.randn(2, 32, 5, 7, dtype=torch.double)
    spectrum = torch.fft.fft2(u)
    heads = spectrum.reshape(2, 8, 4, 35)
    unit = F.normalize(heads, dim=-1)
    likeness = unit @ unit.mT * block.temperature
    weights = torch.complex(likeness.real.softmax(-1), likeness.imag.softmax(-1))
    parts = torch.fft.ifft2(weights @ heads).reshape(u.shape), torch.fft.ifft2(block.gate(spectrum.real) * spectrum)
    torch.testing.assert_close(block.attend(u), u + block.mix(torch.cat(parts, 1).abs()))


def test_lrsa_averages_overlapping_windows():
    block, x = LRSA(8), torch.randn(1, 8, 5, 33)
    for tensor in block.project.parameters():  # leaves the attention alone
        tensor.zero_()
    total, count = torch.zeros_like(x), torch.zeros_like(x)
    for start in (0, 14, 17):
        total[..., start : start + 16] += block(x[..., start : start + 16])
        count[..., start : start + 16] += 1
    torch.testing.assert_close(block(x), total / count)


def test_dssa_equals_a_loop_over_queries():
    block, x = DSSA(16).double(), torch.randn(2, 16, 14, 14, dtype=torch.double)
    q, k, v = block.qkv(x).chunk(3, 1)
    cells = [(..., slice(i, i + 2), slice(j, j + 2)) for i in range(0, 14, 2) for j in range(0, 14, 2)]
    result = torch.zeros_like(x)
    for image in range(2):
        queries, keys, values = (torch.stack([part[image][cell].flatten(1).T for cell in cells]) for part in (q, k, v))
        for cell, own in zip(cells, queries, strict=True):
            chosen = (keys.mean(1) @ own.mean(0)).topk(4).indices
            best = torch.einsum("qhd,khd->qhk", own.view(4, 8, 2), keys[chosen].view(16, 8, 2)).div(4).topk(2)
            picked = values[chosen].view(16, 8, 2)[best.indices, torch.arange(8)[:, None]]
            result[image][cell] = (best.values.softmax(-1)[..., None] * picked).sum(2).flatten(1).T.view(16, 2, 2)
    torch.testing.assert_close(block(x), block.project(result + block.local(v)))


@pytest.mark.parametrize("make", [DSSA, LRSA, PFAE])
def test_exported_on_a_small_map_and_run_on_a_large_one(make, tmp_path):
    network = awake(torch.nn.Sequential(torch.nn.Conv2d(3, 32, 8, 8), torch.nn.BatchNorm2d(32), make(32)), 64, 64)
    export_graph(network, tmp_path / "block.onnx", 16, ["map"], any_size=True, halve=False)
    pixels = photo(8 * 15, 8 * 33)
    found = torch.tensor(open_backend(tmp_path / "block.onnx", precision="f32")(pixels[None])[0])
    wanted = network(torch.tensor(pixels).permute(2, 0, 1)[None].float())
    assert (found - wanted).abs().quantile(0.99) < 1e-3  # DSSA's choices can tie


def test_ssdlite_boxes_and_scores_are_torchvisions():
    network = awake(build("ssdlite-mobilenetv3", 3), 320, 320)
    images = torch.tensor(photo(320, 320)).permute(2, 0, 1)[None].float()
    logits, boxes = (output[0] for output in network(images))
    wanted = network.model(images / 255)[0]
    anchor, category = divmod(logits.argmax().item(), 3)
    assert category + 1 == wanted["labels"][0]
    torch.testing.assert_close(logits[anchor, category].sigmoid(), wanted["scores"][0], atol=1e-3, rtol=0)
    torch.testing.assert_close(boxes[anchor].clamp(0, 320), wanted["boxes"][0], atol=0.1, rtol=0)
