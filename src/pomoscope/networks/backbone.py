"""A timm backbone under YOLO11's neck and head."""

import logging
from typing import Any

import torch
from torch import Tensor, nn

from pomoscope.errors import PomoscopeError
from pomoscope.networks.depthwise import speed_up_depthwise
from pomoscope.networks.yolo import Yolo


class Backbone(nn.Module):
    """RGB from 0 to 1 in; the maps of strides 8, 16 and 32 out."""

    mean: Tensor
    scale: Tensor

    def __init__(self, name: str, *, pretrained: bool, levels: int = 3) -> None:
        import timm  # seconds to import, and most variants do without it

        super().__init__()
        # It would warn that the classifier's weights go unused.
        logging.getLogger("timm.models._builder").setLevel(logging.ERROR)
        try:
            self.body = timm.create_model(
                name, pretrained=pretrained, features_only=True, out_indices=[*range(-levels, 0)]
            )
        except OSError as error:
            raise PomoscopeError(
                f"{name}: the pretrained weights could not be downloaded ({error}). "
                "Connect to the network once, or start from a bundled model."
            ) from error
        speed_up_depthwise(self.body)
        settings = self.body.pretrained_cfg
        self.register_buffer("mean", torch.tensor(settings["mean"]).view(1, 3, 1, 1), persistent=False)
        self.register_buffer("scale", 1 / torch.tensor(settings["std"]).view(1, 3, 1, 1), persistent=False)

    def forward(self, x: Tensor) -> list[Tensor]:
        return self.body((x - self.mean) * self.scale)


def on_backbone(config: dict[str, Any], backbone: Backbone) -> Yolo:
    """YOLO11 with layers 0 to 8 replaced. The later layers keep their numbers, SPPF and C2PSA among them."""
    widths = backbone.body.feature_info.channels()
    rows: list[list[Any]] = [[-1, 1, "nn.Identity", []] for _ in range(8)]
    for level, layer in enumerate((4, 6, 7)):
        rows[layer] = [0, 1, "Index", [widths[level], level]]
    network = Yolo(config | {"backbone": [*rows, [-1, 1, "Conv", [1024, 1]], *config["backbone"][9:]]})
    network.model[0] = backbone  # last, so that its batch norms keep the constants they were trained with
    return network
