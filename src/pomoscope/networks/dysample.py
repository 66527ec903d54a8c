"""DySample (Liu et al., ICCV 2023): ×2 upsampling at learned positions. LP style, four groups, no dynamic scope.

The authors call a grid sampler. We fetch the four neighbours ourselves: in channels-last memory each is one run of
bytes, which is faster, and whole-pixel positions stay integers, which bf16 cannot round.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

GROUPS = 4


class DySample(nn.Module):
    """A fresh block is close to bilinear upsampling."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.channels = channels
        self.offset = nn.Conv2d(channels, 2 * GROUPS * 4, 1)
        nn.init.normal_(self.offset.weight, std=0.001)
        self.offset.bias = nn.Parameter(torch.zeros(self.offset.out_channels))

    def forward(self, x: Tensor) -> Tensor:
        batch, _, height, width = x.shape
        # From here on, tensors are N × output rows × (output columns · groups).
        offsets = F.pixel_shuffle(self.offset(x), 2).permute(0, 2, 3, 1).to(self.offset.weight.dtype)
        places = torch.arange(2 * width * GROUPS, dtype=torch.int32, device=x.device)
        rows = torch.arange(2 * height, dtype=torch.int32, device=x.device)[:, None]
        left, right, across = _neighbours(places // GROUPS, offsets[..., :GROUPS].flatten(2))
        top, bottom, down = _neighbours(rows, offsets[..., GROUPS:].flatten(2))

        runs = x.permute(0, 2, 3, 1).reshape(-1, self.channels // GROUPS)
        row_length = (places[-1:] + 1) // 2
        first_row = torch.arange(batch, dtype=torch.int32, device=x.device)[:, None, None] * ((rows[-1:] + 1) // 2)
        starts = [(first_row + row) * row_length for row in (top, bottom)]
        within = [column * GROUPS + places % GROUPS for column in (left, right)]
        corners = [start + place for start in starts for place in within]
        if self.training and x.is_cpu:  # one fused step, whose gradient is far cheaper there
            weights = torch.stack([v * u for v in (1 - down, down) for u in (1 - across, across)], -1).view(-1, 4)
            bags = torch.stack(corners, -1).view(-1, 4)
            sampled = F.embedding_bag(bags, runs.to(weights.dtype), mode="sum", per_sample_weights=weights)
        else:
            a, b, c, d = (F.embedding(corner, runs) for corner in corners)
            upper, lower = a + (b - a) * across[..., None], c + (d - c) * across[..., None]
            sampled = upper + (lower - upper) * down[..., None]
        return sampled.to(x.dtype).reshape(-1, 2 * height, 2 * width, self.channels).permute(0, 3, 1, 2)


def _neighbours(outputs: Tensor, offsets: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Along one axis: the input pixels before and after each output's position, and the share of the second."""
    shift = offsets * 0.25 + ((outputs % 2) * 0.5 - 0.25)
    whole = shift.floor()
    before, last = outputs // 2 + whole.int(), outputs[-1:] // 2
    first = torch.zeros_like(last)
    return before.maximum(first).minimum(last), (before + 1).maximum(first).minimum(last), shift - whole
