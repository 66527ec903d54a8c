"""The second stage: one small pretrained network that names the disease on an organ's crop and draws its masks."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pomoscope.errors import PomoscopeError
from pomoscope.networks.backbone import Backbone

BACKBONES = {
    "convnext-atto": "convnext_atto.d2_in1k",
    "efficientnetv2-b0": "tf_efficientnetv2_b0.in1k",
    "mobilenetv3": "mobilenetv3_large_100.ra_in1k",
}
MASK_WIDTH = 32
EVIDENCE_WIDTH = 256
EMBEDDING_WIDTH = 768  # SigLIP 2's, which the bundled model learned from
MASK_STRIDE = 2
KINDS_STRIDE = 4
OUTPUTS = ["verdicts", "masks", "answers", "kinds", "embedding"]


class ExaminerNetwork(nn.Module):
    """Images as for a detector in; OUTPUTS out, as card.ExaminerCard says."""

    def __init__(self, arch: str, classes: int, *, pretrained: bool) -> None:
        super().__init__()
        if arch not in BACKBONES:
            raise PomoscopeError(f"{arch}: no such examiner. Choose from: {', '.join(BACKBONES)}.")
        self.backbone = Backbone(BACKBONES[arch], pretrained=pretrained, levels=4)
        _freeze_general_layers(self.backbone.body)
        widths = self.backbone.body.feature_info.channels()
        self.laterals = nn.ModuleList(_unit(width, MASK_WIDTH, 1) for width in widths)
        self.colours = nn.Sequential(nn.Conv2d(3, MASK_WIDTH, 4, 4, bias=False), nn.BatchNorm2d(MASK_WIDTH), nn.ReLU())
        self.merges = nn.ModuleList(_unit(MASK_WIDTH, MASK_WIDTH, 3) for _ in widths[1:])
        self.masks = nn.Conv2d(MASK_WIDTH, 2 * (4 // MASK_STRIDE) ** 2, 1)
        self.near, self.far = (_unit(width, EVIDENCE_WIDTH, 1) for width in widths[2:])
        self.verdicts = nn.Linear(2 * EVIDENCE_WIDTH, classes)
        self.kinds = nn.Conv2d(MASK_WIDTH, classes, 1)
        self.affected = nn.Conv2d(MASK_WIDTH, 1, 1)
        self.general = nn.LayerNorm(widths[3])
        self.embedding = nn.Linear(widths[3], EMBEDDING_WIDTH)
        self.general_verdicts = nn.Linear(widths[3], 2 * EVIDENCE_WIDTH, bias=False)
        self.answers = nn.Linear(2 * EVIDENCE_WIDTH, 2)
        assert self.masks.bias is not None and self.affected.bias is not None
        nn.init.zeros_(self.general_verdicts.weight)  # a model from before this layer starts out unchanged
        nn.init.constant_(self.affected.bias, -3)
        nn.init.constant_(self.masks.bias.chunk(2)[1], -4)  # lesions are rare
        nn.init.constant_(self.verdicts.bias, -2.5)

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        images = images * (1 / 255)
        maps = [_channels_last(level) for level in self.backbone(images)]
        *finer, merged = (lateral(level) for lateral, level in zip(self.laterals, maps, strict=True))
        finer[0] = finer[0] + self.colours(images)  # a lesion's edge is a matter of plain colour
        for merge, level in zip(self.merges, reversed(finer), strict=True):
            merged = merge(level + _doubled(merged))
        masks = F.pixel_shuffle(_channels_last(self.masks(merged)), 4 // MASK_STRIDE)

        organ = masks[:, :1].detach().sigmoid()

        # Evidence counts only on the organ itself, so that the background cannot give the class away. The maximum
        # keeps one small lesion from being averaged out.
        evidence = _channels_last(self.near(maps[2]) + _doubled(self.far(maps[3])))
        on_organ = F.avg_pool2d(organ, 16 // MASK_STRIDE) + 0.02
        peak = (evidence * (2 * on_organ).clamp(max=1)).amax((2, 3))
        general = self.general(_mean_over(maps[3], F.avg_pool2d(on_organ, 2)))
        summary = torch.cat([_mean_over(evidence, on_organ), peak * 0.5], 1) + self.general_verdicts(general)
        summary = F.dropout(summary, 0.2, self.training)

        # The share is the mean of a map, which can learn from a share alone where nobody could draw the lesions.
        weights = F.avg_pool2d(organ, KINDS_STRIDE // MASK_STRIDE) + 1e-3
        share = _mean_over(_channels_last(self.affected(merged)).float().sigmoid(), weights.float())
        answers = torch.cat([self.answers(summary).float(), share], 1)
        return self.verdicts(summary), masks, answers, _channels_last(self.kinds(merged)), self.embedding(general)


def _mean_over(maps: Tensor, weights: Tensor) -> Tensor:
    return (maps * weights).mean((2, 3)) / weights.mean((2, 3))


def _freeze_general_layers(body: Any) -> None:
    """The first stage and the depthwise kernels need no tuning, and on a processor they take most of a step."""
    first_stage = body.feature_info.module_name(0).replace("_", ".") + "."
    named = list(body.named_parameters())
    last = max(index for index, (name, _) in enumerate(named) if name.replace("_", ".").startswith(first_stage))
    for index, (_, parameter) in enumerate(named):
        parameter.requires_grad_(index > last and parameter.shape[1:2] != (1,))


def _unit(inputs: int, outputs: int, kernel: int) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _doubled(x: Tensor) -> Tensor:
    return F.interpolate(x, scale_factor=2.0)


def _channels_last(x: Tensor) -> Tensor:
    """Keep the gradient in the layout of the activations: a mismatch slows every earlier layer severalfold."""
    if x.requires_grad:
        x.register_hook(lambda gradient: gradient.contiguous(memory_format=torch.channels_last))
    return x
