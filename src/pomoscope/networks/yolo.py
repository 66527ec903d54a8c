"""Ultralytics' YOLO layer lists as a `Network`. Parameters keep the library's names, so its checkpoints load."""

from typing import Any

from torch import Tensor
from ultralytics.nn.modules import RepConv, RepVGGDW
from ultralytics.nn.tasks import parse_model
from ultralytics.utils import ROOT, YAML
from ultralytics.utils.torch_utils import initialize_weights

from pomoscope.inference.detector import STRIDES
from pomoscope.networks.grid_loss import GridNetwork, by_anchor
from pomoscope.networks.network import Network
from pomoscope.networks.triplet import PlaneConv


def stock_config(file: str, scale: str, classes: int) -> dict[str, Any]:
    """One of the layer lists that come with Ultralytics, such as `11/yolo11`."""
    return YAML.load(ROOT / "cfg" / "models" / f"{file}.yaml") | {"scale": scale, "nc": classes}


class LayerList(Network):
    """The layers of one of Ultralytics' lists. A variant replaces entries of `model` after construction."""

    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        self.model, _ = parse_model(config, 3, verbose=False)
        self.sources = [layer.f for layer in self.model]
        initialize_weights(self)

    def features(self, images: Tensor) -> list[Tensor]:
        """The maps that the last layer takes."""
        first, *layers, _ = self.model
        maps = [first(images * (1 / 255))]
        for layer, source in zip(layers, self.sources[1:-1], strict=True):
            maps.append(layer(maps[source] if isinstance(source, int) else [maps[index] for index in source]))
        return [maps[index] for index in self.sources[-1]]

    def simplify(self) -> None:
        """Merge parallel convolutions and fix derived kernels, for export. The network can no longer be trained."""
        for block in list(self.modules()):
            if isinstance(block, PlaneConv):
                block.freeze()
            elif isinstance(block, RepConv | RepVGGDW):
                block.fuse_convs() if isinstance(block, RepConv) else block.fuse()
                block.forward = block.forward_fuse


class Yolo(LayerList, GridNetwork):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__(config)
        detect = self.model[-1]
        # The one-to-one branch of YOLOv10 and YOLO26 only spares suppression, which our runtime does anyway. It
        # learns from detached features, so the rest of the network trains the same without it.
        detect.one2one_cv2 = detect.one2one_cv3 = None
        detect.stride = STRIDES
        detect.bias_init()

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        maps = self.features(images)
        detect = self.model[-1]
        logits, boxes = (
            by_anchor([branch(level) for branch, level in zip(branches, maps, strict=True)])
            for branches in (detect.cv3, detect.cv2)
        )
        return logits, boxes
