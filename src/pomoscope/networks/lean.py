"""Our own detector for small datasets: a pretrained backbone with as little as possible that must be learnt anew."""

import math
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from ultralytics.nn.modules import Conv

from pomoscope.networks.backbone import Backbone
from pomoscope.networks.grid_loss import GridNetwork, by_anchor

WIDTHS = (48, 96, 192)  # at strides 8, 16 and 32
DEPTHS = (1, 1, 2)
BOX_WIDTH, BINS = 64, 16
FROZEN = ("conv_stem", "bn1", "blocks.0", "blocks.1", "blocks.2")  # down to stride 8
FIRST_CHANCES = (0.0005, 0.002, 0.008)  # of a class in a cell, so that the background starts out nearly right


class Mixer(nn.Sequential):
    """A wide view at little cost: a leaf's middle cell has to see its edges."""

    def __init__(self, width: int) -> None:
        super().__init__(
            Conv(width, width, 5, g=width, act=False), Conv(width, 2 * width), Conv(2 * width, width, act=False)
        )

    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


class Lean(GridNetwork):
    def __init__(self, backbone: Backbone, classes: int) -> None:
        super().__init__()
        self.backbone = backbone
        # Edges and textures need no retraining, and their large maps would take most of a step.
        for name in FROZEN:
            backbone.body.get_submodule(name).requires_grad_(False)
        given = backbone.body.feature_info.channels()
        self.lateral = nn.ModuleList(Conv(own, width, act=False) for own, width in zip(given, WIDTHS, strict=True))
        self.down = nn.ModuleList(Conv(WIDTHS[level + 1], WIDTHS[level], act=False) for level in range(2))
        self.mix = nn.ModuleList(
            nn.Sequential(*(Mixer(width) for _ in range(depth))) for width, depth in zip(WIDTHS, DEPTHS, strict=True)
        )
        boxes = [nn.Sequential(Conv(width, BOX_WIDTH, 3), nn.Conv2d(BOX_WIDTH, 4 * BINS, 1)) for width in WIDTHS]
        naming = [nn.Conv2d(width, classes, 1) for width in (*WIDTHS, given[-1])]
        for layer, chance in zip(naming, (*FIRST_CHANCES, 1), strict=True):
            nn.init.normal_(layer.weight, std=0.01)
            layer.bias = nn.Parameter(torch.full((classes,), math.log(chance)))
        for branch in boxes:  # near distances first: an even spread would give boxes of 15 cells
            branch[-1].bias = nn.Parameter(-0.25 * torch.arange(BINS).float().repeat(4))
        self.boxes, self.classes = nn.ModuleList(boxes), nn.ModuleList(naming)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for name in FROZEN:
            self.backbone.body.get_submodule(name).eval()
        return self

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        given = self.backbone(images * (1 / 255))
        maps = [self.mix[2](self.lateral[2](given[2]))]
        # Every stride's classes are also read straight from the pretrained features, which know most from the start.
        named = [F.avg_pool2d(self.classes[3](given[2]), 3, 1, 1)]
        for level in (1, 0):
            maps.insert(0, self.mix[level](self.lateral[level](given[level]) + _doubled(self.down[level](maps[0]))))
            named.insert(0, _doubled(named[0]))
        logits = [self.classes[level](maps[level]) + named[level] for level in range(3)]
        return by_anchor(logits), by_anchor([branch(own) for branch, own in zip(self.boxes, maps, strict=True)])


def _doubled(x: Tensor) -> Tensor:
    return F.interpolate(x, scale_factor=2.0)
