"""Ultralytics' detection loss (task-aligned assignment, CIoU, DFL), with a weight on the background.

The values are the library's. It is faster because only the assigned anchors' boxes are decoded with gradients.
"""

import torch
from torch import Tensor
from torch.nn import functional as F
from ultralytics.utils.loss import DFLoss
from ultralytics.utils.metrics import bbox_iou
from ultralytics.utils.tal import TaskAlignedAssigner, bbox2dist, dist2bbox

from pomoscope.inference.detector import STRIDES
from pomoscope.networks.network import LossGains, Network, Targets, summed


class GridNetwork(Network):
    """A network that scores every cell at three strides, and learns by this loss."""

    head = "grid"

    def loss(self, images: Tensor, targets: Targets, gains: LossGains) -> tuple[Tensor, dict[str, Tensor]]:
        logits, boxes = self(images)
        return grid_loss(logits, boxes, targets, gains)


def by_anchor(levels: list[Tensor]) -> Tensor:
    # Channels-last is already anchor by anchor, so the permutation moves nothing.
    return torch.cat([level.permute(0, 2, 3, 1).flatten(1, 2) for level in levels], 1)


def grid_loss(logits: Tensor, boxes: Tensor, targets: Targets, gains: LossGains) -> tuple[Tensor, dict[str, Tensor]]:
    """The loss of a grid head's outputs, as `Network.loss` returns it."""
    with torch.autocast(logits.device.type, enabled=False):
        logits = logits.float()
        centres, strides, background = _anchors(targets.background.float())
        assigner = TaskAlignedAssigner(10, logits.shape[-1], alpha=0.5, beta=6.0, stride=list(STRIDES))
        with torch.no_grad():
            found = dist2bbox(_distances(boxes.float()), centres, xywh=False) * strides
            present = (targets.categories >= 0)[..., None]
            _, wanted, scores, assigned, _ = assigner(
                logits.sigmoid(),
                found,
                centres * strides,
                targets.categories.clamp(min=0)[..., None],
                targets.boxes.float() * present,
                present,
            )
        total_score = scores.sum().clamp(min=1)
        counted = torch.where(assigned, 1.0, background)[..., None]
        cls = F.binary_cross_entropy_with_logits(logits, scores, counted, reduction="sum")

        image, anchor = assigned.nonzero(as_tuple=True)
        weight = scores[image, anchor].sum(-1, keepdim=True)
        raw, centre, stride = boxes[image, anchor].float(), centres[anchor], strides[anchor]
        wanted = wanted[image, anchor] / stride
        overlap = bbox_iou(dist2bbox(_distances(raw), centre, xywh=False), wanted, xywh=False, CIoU=True)
        bins = raw.shape[-1] // 4
        if bins > 1:
            dfl = DFLoss(bins)(raw.reshape(-1, bins), bbox2dist(centre, wanted, bins - 1))
        else:  # YOLO26 has no bins, and takes the L1 distance in shares of the image instead.
            rows, columns = targets.background.shape[1:]
            size = raw.new_tensor([columns, rows, columns, rows]) * STRIDES[0]
            dfl = ((raw - bbox2dist(centre, wanted)).abs() * stride / size).mean(-1, keepdim=True)

        parts = {
            "box": ((1 - overlap) * weight).sum() * gains.box / total_score,
            "cls": cls * gains.cls / total_score,
            "dfl": (dfl * weight).sum() * gains.dfl / total_score,
        }
        return summed(parts, len(logits))


def _distances(boxes: Tensor) -> Tensor:
    """Left, top, right and bottom distances in cells."""
    bins = boxes.shape[-1] // 4
    if bins == 1:
        return boxes
    return boxes.unflatten(-1, (4, bins)).softmax(-1) @ torch.arange(bins, dtype=boxes.dtype, device=boxes.device)


def _anchors(background: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Every anchor's centre in cells (A×2), its stride (A×1), and the background weight at its centre (N×A)."""
    centres, strides, weights = [], [], []
    for stride in STRIDES:
        step = stride // STRIDES[0]
        level = background[:, step // 2 :: step, step // 2 :: step]
        rows, columns = (torch.arange(side, device=level.device) + 0.5 for side in level.shape[1:])
        centres.append(torch.cartesian_prod(rows, columns).flip(1))
        strides.append(level.new_full((len(centres[-1]), 1), stride))
        weights.append(level.flatten(1))
    return torch.cat(centres), torch.cat(strides), torch.cat(weights, 1)
