"""FRFN, read as the feature-refinement feed-forward network of the Adaptive Sparse Transformer (CVPR 2024)."""

from torch import Tensor, nn
from torch.nn import functional as F

from pomoscope.networks.faster import PartialConv


class FRFN(nn.Module):
    """With its residual, and four times as wide inside, as in the source."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.hidden = hidden = 4 * channels
        self.partial = PartialConv(channels)
        self.expand = nn.Conv2d(channels, 2 * hidden, 1)
        self.local = nn.Conv2d(hidden, hidden, 3, padding=1, groups=hidden)
        self.project = nn.Conv2d(hidden, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        gate, value = F.gelu(self.expand(self.partial(x))).split(self.hidden, 1)
        return x + self.project(F.gelu(self.local(gate)) * value)
