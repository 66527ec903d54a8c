"""RT-DETR (Zhao et al., CVPR 2024), as Ultralytics builds and trains it."""

from typing import Any

import torch
from torch import Tensor
from ultralytics.models.utils.loss import RTDETRDetectionLoss
from ultralytics.utils.ops import xyxy2xywh

from pomoscope.networks.network import LossGains, Targets, summed
from pomoscope.networks.yolo import LayerList

PARTS = {"box": "loss_giou", "cls": "loss_class", "l1": "loss_bbox"}


class RTDETR(LayerList):
    """Its loss keeps the published weights, whatever the gains."""

    head = "corners"

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        boxes, logits, *_ = self._decode(images, None)
        centres, halves = boxes[-1, ..., :2].float(), boxes[-1, ..., 2:].float() / 2
        return logits[-1], torch.cat([centres - halves, centres + halves], -1) * _size(images)

    def loss(self, images: Tensor, targets: Targets, gains: LossGains) -> tuple[Tensor, dict[str, Tensor]]:
        present = targets.categories >= 0
        labels = {
            "cls": targets.categories[present],
            "bboxes": xyxy2xywh(targets.boxes[present].float() / _size(images)),
            "batch_idx": present.nonzero()[:, 0],
            "gt_groups": present.sum(1).tolist(),
        }
        *outputs, denoising = self._decode(images, labels)
        boxes, logits, first_boxes, first_logits = (output.float() for output in outputs)
        noisy_boxes = noisy_logits = None
        if denoising:
            noisy_boxes, boxes = boxes.split(denoising["dn_num_split"], 2)
            noisy_logits, logits = logits.split(denoising["dn_num_split"], 2)
        found = torch.cat([first_boxes[None], boxes]), torch.cat([first_logits[None], logits])
        with torch.autocast(images.device.type, enabled=False):
            criterion = RTDETRDetectionLoss(nc=logits.shape[-1], use_vfl=True)
            terms = criterion(found, labels, noisy_boxes, noisy_logits, denoising)
        # Each part is the sum over the decoder's layers and the denoising queries.
        parts = {
            name: torch.stack([term.sum() for key, term in terms.items() if key.startswith(prefix)]).sum()
            for name, prefix in PARTS.items()
        }
        return summed(parts, len(images))

    def _decode(self, images: Tensor, labels: dict[str, Any] | None) -> tuple[Any, ...]:
        maps, decoder = self.features(images), self.model[-1]
        # Left to itself, the decoder would make its anchors in the features' bf16, and keep them.
        decoder.shapes = [[int(side) for side in level.shape[2:]] for level in maps]
        decoder.anchors, decoder.valid_mask = decoder._generate_anchors(decoder.shapes, _size(images))
        outputs = decoder(maps, labels)
        return outputs if self.training else outputs[1]


def _size(images: Tensor) -> Tensor:
    return torch.tensor([float(images.shape[3]), float(images.shape[2])] * 2, device=images.device)
