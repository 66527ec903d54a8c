"""Ultralytics' C3k2 block with room for attention. The children keep their names, so stock weights still load."""

from typing import Any

import torch
from torch import Tensor, nn


class AttendedC3k2(nn.Module):
    """`inner` acts on the joined branches before the closing convolution, and `outer` on the block's output."""

    def __init__(self, block: Any, *, inner: nn.Module | None = None, outer: nn.Module | None = None) -> None:
        super().__init__()
        self.cv1, self.cv2, self.m = block.cv1, block.cv2, block.m
        self.inner, self.outer = inner or nn.Identity(), outer or nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        branches = list(self.cv1(x).chunk(2, 1))
        for bottleneck in self.m:
            branches.append(bottleneck(branches[-1]))
        return self.outer(self.cv2(self.inner(torch.cat(branches, 1))))
