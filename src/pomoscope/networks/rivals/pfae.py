"""PFAE, read as the pyramidal frequency attention extraction of FMNet (arXiv 2503.11030).

Branches are as wide as their input, which repairs a mismatch in the copy we know. Fourier transforms are matrix
products on real and imaginary parts, because ONNX has no complex numbers and the maps are small.
"""

import math

import torch
from torch import Tensor, nn
from ultralytics.nn.modules import Conv

HEADS = 8
Complex = tuple[Tensor, Tensor]


class PFAE(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.width = width = channels // 2
        self.reduce = Conv(channels, width, 3, act=nn.ReLU())
        self.branches = nn.ModuleList(Conv(width, width, 3, d=step, act=nn.ReLU()) for step in (3, 5, 7, 9))
        self.temperature = nn.Parameter(torch.ones(HEADS, 1, 1))
        self.gate = nn.Sequential(
            Conv(width, width // 16, act=nn.ReLU()), nn.Conv2d(width // 16, width, 1), nn.Sigmoid()
        )
        self.mix = nn.Conv2d(2 * width, width, 1, bias=False)
        self.point, self.whole = Conv(width, width, act=nn.ReLU()), Conv(width, width, act=nn.ReLU())
        self.project = nn.Sequential(
            Conv(6 * width, width, act=nn.ReLU()),
            Conv(width, width // 2, 3, act=nn.ReLU()),
            nn.Conv2d(width // 2, channels, 1),
        )

    def forward(self, x: Tensor) -> Tensor:
        t = self.reduce(x)
        results = [self.point(t), self.whole(t.mean((2, 3), keepdim=True)).expand_as(t)]
        for index, branch in enumerate(self.branches):
            results.append(self.attend(branch(t + results[-1] if index else t)))
        return self.project(torch.cat(results, 1))

    def attend(self, u: Tensor) -> Tensor:
        real, imaginary = _fourier((u, torch.zeros_like(u)))
        a, b = (part.reshape(u.shape[0], HEADS, self.width // HEADS, -1) for part in (real, imaginary))
        length = ((a * a + b * b).sum(-1, keepdim=True) + 1e-12).sqrt()
        unit = (a / length, b / length)
        likeness = _product(unit, (unit[0].transpose(-1, -2), unit[1].transpose(-1, -2)))
        weights = ((likeness[0] * self.temperature).softmax(-1), (likeness[1] * self.temperature).softmax(-1))
        gate = self.gate(real)
        attended = _inverse_magnitude(_product(weights, (a, b))).reshape(u.shape)
        return u + self.mix(torch.cat([attended, _inverse_magnitude((gate * real, gate * imaginary))], 1))


def _product(left: Complex, right: Complex) -> Complex:
    return left[0] @ right[0] - left[1] @ right[1], left[0] @ right[1] + left[1] @ right[0]


def _fourier(z: Complex, *, inverse: bool = False) -> Complex:
    """The discrete transform over the last two axes."""
    matrices = []
    for length in z[0].shape[-2:]:
        steps = torch.arange(length, device=z[0].device)
        turns = (steps[:, None] * steps % length).to(torch.promote_types(z[0].dtype, torch.float32)) / length
        cos, sin = (2 * math.pi * turns).cos(), (2 * math.pi * turns).sin()
        matrices.append((cos / length, sin / length) if inverse else (cos, -sin))
    return _product(_product(matrices[0], z), matrices[1])


def _inverse_magnitude(z: Complex) -> Tensor:
    real, imaginary = _fourier(z, inverse=True)
    return (real * real + imaginary * imaginary + 1e-12).sqrt()
