import copy

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.nn import functional as F

from pomoscope.networks.depthwise import Depthwise, DepthwiseConv, speed_up_depthwise


@given(st.sampled_from([3, 5, 7]), st.sampled_from([1, 2]), st.integers(1, 10), st.integers(1, 10))
def test_gradients_equal_pytorchs(size, stride, height, width):
    torch.manual_seed(0)
    x = torch.randn(2, 3, height, width).double().contiguous(memory_format=torch.channels_last).requires_grad_()
    kernel = torch.randn(3, 1, size, size).double().requires_grad_()
    ours = Depthwise.apply(x, kernel, (stride, stride), (size // 2, size // 2))
    theirs, direction = F.conv2d(x, kernel, None, stride, size // 2, groups=3), torch.randn_like(ours)
    torch.testing.assert_close(*(torch.autograd.grad(y, [x, kernel], direction) for y in (ours, theirs)))


@pytest.mark.parametrize("size", [(64, 48), (4, 4), (1, 1)])
def test_a_network_learns_the_same_in_bf16(size):
    torch.manual_seed(0)
    layers = [
        nn.Conv2d(32, 32, side, step, side // 2, groups=32, bias=False) for side, step in ((5, 2), (3, 2), (5, 1))
    ]
    plain = nn.Sequential(nn.Conv2d(3, 32, 1), *layers).to(memory_format=torch.channels_last)
    speed_up_depthwise(fast := copy.deepcopy(plain))
    assert [isinstance(layer, DepthwiseConv) for layer in fast] == [False, True, True, True]
    x = torch.randn(4, 3, *size).contiguous(memory_format=torch.channels_last)
    with torch.autocast("cpu", torch.bfloat16):
        fast(x).square().sum().backward()
    plain(x).square().sum().backward()
    for ours, theirs in zip(fast.parameters(), plain.parameters(), strict=True):
        assert (ours.grad - theirs.grad).norm() < 0.03 * theirs.grad.norm()
