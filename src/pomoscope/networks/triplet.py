"""Triplet Attention (Misra et al., WACV 2021), without the published form's permutations of the feature map."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pomoscope.networks.pooling import CHANNELS, HEIGHT, WIDTH, gated, max_and_mean

KERNEL = 7
LANES = 16


class PlaneConv(nn.Conv2d):
    """A 7×7 convolution of two N×A×B planes into one.

    With one output channel, a processor's vector lanes would idle. So runs of 16 columns become channels, and the
    kernel a band matrix that reaches into the run on either side.
    """

    band: Tensor
    frozen: Tensor | None

    def __init__(self, *, transposed: bool) -> None:
        super().__init__(2, 1, KERNEL, padding=KERNEL // 2, bias=False)
        self.transposed = transposed
        tap, output, lane, run = torch.meshgrid(*map(torch.arange, (KERNEL, LANES, LANES, 3)), indexing="ij")
        band = (run - 1) * LANES + lane - output == tap - KERNEL // 2
        self.register_buffer("band", band.flatten(1).float(), persistent=False)
        self.register_buffer("frozen", None)

    def forward(self, first: Tensor, second: Tensor) -> Tensor:  # type: ignore[override]
        _, rows, columns = first.shape
        runs = (columns + LANES - 1) // LANES
        planes = [F.pad(plane, (0, runs * LANES - columns)).reshape(-1, rows, runs, LANES) for plane in (first, second)]
        blocked = torch.cat(planes, 3).permute(0, 3, 1, 2)
        result = F.conv2d(blocked, self._banded() if self.frozen is None else self.frozen, padding=(KERNEL // 2, 1))
        return result.permute(0, 2, 3, 1).flatten(2)[..., :columns]

    def freeze(self) -> None:
        """Work out the kernel once, so that it is exported as a constant."""
        self.frozen = self._banded()

    def _banded(self) -> Tensor:
        taps = self.weight[0].transpose(1, 2) if self.transposed else self.weight[0]
        return (taps @ self.band).view(2, KERNEL, LANES, LANES, 3).permute(2, 0, 3, 1, 4).flatten(1, 2)


class PlaneGate(nn.Module):
    """A third of the gate on the plane that is left when `axis` is pooled away.

    The kernel runs over the remaining axes in their order, so the width gate's is the transpose of the authors'.
    """

    def __init__(self, axis: int) -> None:
        super().__init__()
        self.axis = axis
        self.conv = PlaneConv(transposed=axis != CHANNELS)  # in memory the channels come last
        self.bn = nn.BatchNorm2d(1)

    def forward(self, largest: Tensor, mean: Tensor) -> Tensor:
        pooled = {HEIGHT: 1, WIDTH: 2, CHANNELS: 3}[self.axis]  # its place in N×H×W×C
        plane = self.conv(*(part.permute(0, 2, 3, 1).flatten(pooled - 1, pooled) for part in (largest, mean)))
        gate = self.bn(plane[:, None].contiguous()).sigmoid() * (1 / 3)
        return gate.flatten(0, 1).unsqueeze(pooled).permute(0, 3, 1, 2)


class TripletAttention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.height, self.width, self.channels = PlaneGate(HEIGHT), PlaneGate(WIDTH), PlaneGate(CHANNELS)

    def forward(self, x: Tensor) -> Tensor:
        pooled = max_and_mean(x, (HEIGHT, WIDTH, CHANNELS))
        gates = (self.height, self.width, self.channels)
        return gated(x, [gate(*pair) for gate, pair in zip(gates, pooled, strict=True)])
