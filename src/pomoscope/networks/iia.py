"""Information Integration Attention, from UMFormer (IEEE TGRS 2025), with separate weights for each axis."""

from torch import Tensor, nn

from pomoscope.networks.pooling import HEIGHT, WIDTH, gated, max_and_mean


class AxisGate(nn.Module):
    """A gate for each channel and each place along `axis`, from the maximum and mean across the other axis."""

    def __init__(self, channels: int, axis: int) -> None:
        super().__init__()
        self.mix = nn.Linear(2, 1)
        kernel, padding = ((7, 1), (3, 0)) if axis == HEIGHT else ((1, 7), (0, 3))
        self.conv = nn.Conv2d(channels, channels, kernel, padding=padding, groups=channels, bias=False)
        self.norm = AxisNorm(channels)

    def forward(self, largest: Tensor, mean: Tensor) -> Tensor:
        weight = self.mix.weight[0]
        return self.norm(self.conv(largest * weight[0] + (mean * weight[1] + self.mix.bias[0]))).sigmoid()


class AxisNorm(nn.BatchNorm2d):
    """The paper's 1-D batch norm. As a class of its own, it keeps PyTorch's constants when YOLO's are set."""


class IIA(nn.Module):
    """x · (1 + the gates). A fresh unit roughly doubles its input."""

    def __init__(self, channels: int, axes: tuple[int, ...] = (HEIGHT, WIDTH)) -> None:
        super().__init__()
        self.gates = nn.ModuleList(AxisGate(channels, axis) for axis in axes)
        self.across = tuple(HEIGHT + WIDTH - axis for axis in axes)

    def forward(self, x: Tensor) -> Tensor:
        pooled = max_and_mean(x, self.across)
        first, *others = (gate(*pair) for gate, pair in zip(self.gates, pooled, strict=True))
        return gated(x, [first + 1, *others])
