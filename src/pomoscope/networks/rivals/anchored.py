"""torchvision's RetinaNet and SSDLite, from random weights, without their own resizing and suppression."""

from typing import Any

import torch
from torch import Tensor, nn
from torchvision.models import detection
from torchvision.models.detection.image_list import ImageList
from torchvision.ops import box_iou

from pomoscope.networks.network import LossGains, Network, Targets, summed


class Anchored(Network):
    """A detector that predicts offsets from anchor boxes. Its loss keeps the published weights, whatever the gains."""

    head = "corners"
    mean: Tensor
    scale: Tensor

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        mean, deviation = (
            torch.tensor(v).view(1, 3, 1, 1) for v in (model.transform.image_mean, model.transform.image_std)
        )
        self.register_buffer("mean", 255 * mean, persistent=False)
        self.register_buffer("scale", 1 / (255 * deviation), persistent=False)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        outputs, anchors = self._outputs(images)
        codes = outputs["bbox_regression"] / anchors.new_tensor(self.model.box_coder.weights)
        sizes = anchors[:, 2:] - anchors[:, :2]
        centres = anchors[:, :2] + sizes * (0.5 + codes[..., :2])
        halves = 0.5 * sizes * codes[..., 2:].clamp(max=self.model.box_coder.bbox_xform_clip).exp()
        return self._logits(outputs["cls_logits"]), torch.cat([centres - halves, centres + halves], -1)

    def loss(self, images: Tensor, targets: Targets, gains: LossGains) -> tuple[Tensor, dict[str, Tensor]]:
        outputs, anchors = self._outputs(images)
        present = (targets.categories >= 0) & (targets.boxes[..., 2:] > targets.boxes[..., :2]).all(-1)
        labels = [
            {"boxes": boxes[kept].float(), "labels": categories[kept]}
            for boxes, categories, kept in zip(targets.boxes, targets.categories, present, strict=True)
        ]
        with torch.autocast(images.device.type, enabled=False):
            parts = self._loss(labels, outputs, anchors)
        return summed({"box": parts["bbox_regression"], "cls": parts["classification"]}, len(images))

    def _outputs(self, images: Tensor) -> tuple[dict[str, Tensor], Tensor]:
        maps = list(self.model.backbone((images - self.mean) * self.scale).values())
        # The generator reads only sizes and the number type, which must not be bf16.
        image, *levels = (self.mean.new_zeros(1, 1, int(x.shape[2]), int(x.shape[3])) for x in [images, *maps])
        anchors = self.model.anchor_generator(ImageList(image, [(0, 0)]), levels)[0]
        return {name: output.float() for name, output in self.model.head(maps).items()}, anchors

    def _logits(self, scores: Tensor) -> Tensor:
        return scores

    def _loss(self, labels: list[dict[str, Tensor]], outputs: dict[str, Tensor], anchors: Tensor) -> dict[str, Tensor]:
        return self.model.compute_loss(labels, outputs, [anchors] * len(labels))


class RetinaNet(Anchored):
    def __init__(self, classes: int) -> None:
        super().__init__(detection.retinanet_resnet50_fpn(weights_backbone=None, num_classes=classes))
        self.model.backbone.fpn.extra_blocks.p7.__class__ = _FloatConv


class _FloatConv(nn.Conv2d):
    """On a 1×1 map at stride 2, oneDNN's bf16 gradient of the kernel is garbage."""

    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast(x.device.type, enabled=False):
            return super().forward(x.float())


class SSDLite(Anchored):
    """Its class 0 is the background, and its scores are a softmax."""

    def __init__(self, classes: int) -> None:
        super().__init__(detection.ssdlite320_mobilenet_v3_large(weights_backbone=None, num_classes=classes + 1))

    def _logits(self, scores: Tensor) -> Tensor:
        return scores.softmax(-1)[..., 1:].logit(eps=1e-6)

    def _loss(self, labels: list[dict[str, Tensor]], outputs: dict[str, Tensor], anchors: Tensor) -> dict[str, Tensor]:
        unmatched = torch.full((len(anchors),), -1, device=anchors.device)
        matches = [
            self.model.proposal_matcher(box_iou(label["boxes"], anchors)) if len(label["boxes"]) else unmatched
            for label in labels
        ]
        shifted = [label | {"labels": label["labels"] + 1} for label in labels]
        return self.model.compute_loss(shifted, outputs, [anchors] * len(labels), matches)
