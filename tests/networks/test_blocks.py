"""The fast forms against plain ones written as the papers describe them, in double precision."""

from unittest.mock import patch

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn
from torch.nn import functional as F

from pomoscope.networks.dysample import DySample
from pomoscope.networks.faster import FasterBlock
from pomoscope.networks.iia import IIA
from pomoscope.networks.pooling import HEIGHT, WIDTH
from pomoscope.networks.triplet import TripletAttention


def plain_triplet(block, x):
    def attend(gate, view, kernel):
        planes = torch.stack([view.max(1).values, view.mean(1)], 1)
        return view * gate.bn(F.conv2d(planes, kernel, padding=3)).sigmoid()

    height = attend(block.height, x.permute(0, 2, 1, 3), block.height.conv.weight).permute(0, 2, 1, 3)
    width = attend(block.width, x.permute(0, 3, 2, 1), block.width.conv.weight.mT).permute(0, 3, 2, 1)
    return (height + width + attend(block.channels, x, block.channels.conv.weight)) / 3


def plain_iia(block, x):
    y = x
    for gate in block.gates:
        across = WIDTH if gate.conv.kernel_size == (7, 1) else HEIGHT
        mixed = gate.mix(torch.stack([x.max(across).values, x.mean(across)], -1))[..., 0]
        line = F.conv1d(mixed, gate.conv.weight.flatten(2), padding=3, groups=x.shape[1])
        y = y + x * gate.norm(line.unsqueeze(across)).sigmoid()
    return y


def plain_dysample(block, x):
    batch, channels, height, width = x.shape
    offsets = block.offset(x)
    i, j = torch.meshgrid(torch.arange(height), torch.arange(width), indexing="ij")
    y = x.new_zeros(batch, channels, 2 * height, 2 * width)
    for group, r, s in torch.cartesian_prod(torch.arange(4), torch.arange(2), torch.arange(2)).tolist():
        column = j + (2 * s - 1) / 4 + offsets[:, 4 * group + 2 * r + s] / 4
        row = i + (2 * r - 1) / 4 + offsets[:, 16 + 4 * group + 2 * r + s] / 4
        grid = torch.stack([(2 * column + 1) / width - 1, (2 * row + 1) / height - 1], -1)
        part = slice(group * channels // 4, (group + 1) * channels // 4)
        y[:, part, r::2, s::2] = F.grid_sample(x[:, part], grid, padding_mode="border", align_corners=False)
    return y


def plain_faster(block, x):
    u = x.clone()
    u[:, : x.shape[1] // 4] = F.conv2d(x[:, : x.shape[1] // 4], block.partial.conv.weight, padding=1)
    return x + F.conv2d(block.expand.bn(F.conv2d(u, block.expand.conv.weight)).relu(), block.project.weight)


BLOCKS = {
    "triplet": (lambda channels: TripletAttention(), plain_triplet),
    "iia": (IIA, plain_iia),
    "iia-height": (lambda channels: IIA(channels, (HEIGHT,)), plain_iia),
    "iia-width": (lambda channels: IIA(channels, (WIDTH,)), plain_iia),
    "dysample": (DySample, plain_dysample),
    "faster": (FasterBlock, plain_faster),
}
LAYOUTS = st.sampled_from([torch.channels_last, torch.contiguous_format])


@pytest.mark.parametrize("name", BLOCKS)
@settings(max_examples=16)
@given(st.sampled_from([4, 20, 32]), st.integers(1, 9), st.integers(1, 19), st.booleans(), LAYOUTS, st.booleans())
def test_values_and_gradients_equal_the_plain_form(name, channels, height, width, training, layout, on_cpu):
    torch.manual_seed(0)
    make, plain = BLOCKS[name]
    block = make(channels).double().train(training)
    for parameter in block.parameters():  # large enough for DySample to reach past the borders
        nn.init.normal_(parameter, std=1 if name == "dysample" else 0.3)
    x = torch.randn(3, channels, height, width, dtype=torch.double).contiguous(memory_format=layout).requires_grad_()

    with patch.object(torch.Tensor, "is_cpu", on_cpu):  # otherwise the blocks take the forms that a GPU gets
        fast, slow = block(x), plain(block, x)
    torch.testing.assert_close(fast, slow, atol=1e-10, rtol=1e-10)
    direction, inputs = torch.randn_like(slow), [x, *block.parameters()]
    torch.testing.assert_close(*(torch.autograd.grad(y, inputs, direction) for y in (fast, slow)))
    with torch.no_grad():
        torch.testing.assert_close(block(x.detach()), plain(block, x), atol=1e-10, rtol=1e-10)


def test_dysample_without_offsets_is_bilinear():
    block, x = DySample(8), torch.randn(2, 8, 3, 5)
    nn.init.zeros_(block.offset.weight)
    torch.testing.assert_close(block(x), F.interpolate(x, scale_factor=2, mode="bilinear"))


def test_iia_without_kernels_doubles():
    block, x = IIA(8).eval(), torch.randn(2, 8, 3, 5)
    for gate in block.gates:
        nn.init.zeros_(gate.conv.weight)
    torch.testing.assert_close(block(x), 2 * x)
