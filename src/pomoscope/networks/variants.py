"""From a row of the catalogue to a network: where each block goes in YOLO11."""

from collections.abc import Callable
from functools import partial
from typing import Any

from torch import nn
from ultralytics.utils.torch_utils import initialize_weights

from pomoscope.errors import PomoscopeError
from pomoscope.networks.attended import AttendedC3k2
from pomoscope.networks.backbone import Backbone, on_backbone
from pomoscope.networks.catalogue import VARIANTS, Variant, find_variant
from pomoscope.networks.depthwise import speed_up_depthwise
from pomoscope.networks.dysample import DySample
from pomoscope.networks.faster import FasterBlock
from pomoscope.networks.iia import IIA
from pomoscope.networks.lean import Lean
from pomoscope.networks.network import Network
from pomoscope.networks.pooling import HEIGHT, WIDTH
from pomoscope.networks.rivals.diffattention import DiffAttention
from pomoscope.networks.rivals.dssa import DSSA
from pomoscope.networks.rivals.frfn import FRFN
from pomoscope.networks.rivals.lrsa import LRSA
from pomoscope.networks.rivals.mscam import MSCAM
from pomoscope.networks.rivals.msla import MSLA
from pomoscope.networks.rivals.pfae import PFAE
from pomoscope.networks.triplet import TripletAttention
from pomoscope.networks.yolo import Yolo, stock_config

__all__ = ["VARIANTS", "build", "find_variant"]

# The numbers of YOLO11's layers. The first four groups are C3k2 blocks.
BACKBONE, NECK, OUTPUTS, WITH_C3K = (2, 4, 6, 8), (13, 16, 19, 22), (16, 19, 22), (6, 8, 22)
UPSAMPLERS, C2PSA = (11, 14), 10

Layers = Any  # an nn.Sequential of Ultralytics' blocks, whose children have no types
Block = Callable[[int], nn.Module]  # made from a channel count


def build(arch: str, classes: int, *, pretrained: bool = False) -> Network:
    """A fresh network in training mode. `pretrained` downloads the backbone's weights, for variants that have any."""
    variant = find_variant(arch)
    if classes < 1:
        raise PomoscopeError(f"A network needs at least one class, not {classes}.")
    network = _assemble(variant, classes, pretrained)
    speed_up_depthwise(network)
    return network


def _assemble(variant: Variant, classes: int, pretrained: bool) -> Network:
    if variant.family in ("retinanet", "ssdlite"):
        from pomoscope.networks.rivals.anchored import RetinaNet, SSDLite  # torchvision is slow to import

        return RetinaNet(classes) if variant.family == "retinanet" else SSDLite(classes)
    config = stock_config(variant.layers, variant.scale, classes)
    if variant.family == "rtdetr":
        from pomoscope.networks.rivals.rtdetr import RTDETR

        return RTDETR(config)
    if variant.backbone:
        backbone = Backbone(variant.backbone, pretrained=pretrained)
        return Lean(backbone, classes) if variant.family == "lean" else on_backbone(config, backbone)
    network = Yolo(config)
    for edit in variant.edits:
        EDITS[edit](network.model)
    initialize_weights(network)
    return network


def _width(layer: Any) -> int:
    return layer.cv2.conv.out_channels


def _dysample(layers: Layers) -> None:
    for index in UPSAMPLERS:
        layers[index] = DySample(_width(layers[index - 1]))


def _faster(layers: Layers) -> None:
    for index in BACKBONE[2:]:
        layers[index].m = nn.ModuleList([FasterBlock(layers[index].c)])


def _iia(layers: Layers, where: tuple[int, ...], axes: tuple[int, ...] = (HEIGHT, WIDTH)) -> None:
    for index in where:
        layers[index] = AttendedC3k2(layers[index], inner=IIA(layers[index].cv2.conv.in_channels, axes))


def _on_outputs(block: Block, layers: Layers) -> None:
    for index in OUTPUTS:
        layers[index] = AttendedC3k2(layers[index], outer=block(_width(layers[index])))


def _as_attention(block: Block, layers: Layers) -> None:
    layers[C2PSA].m[0].attn = block(layers[C2PSA].c)


def _lrsa(layers: Layers) -> None:
    layers[C2PSA].m[0] = LRSA(layers[C2PSA].c)


def _pfae(layers: Layers) -> None:
    layers[C2PSA].cv2.act = nn.Sequential(layers[C2PSA].cv2.act, PFAE(_width(layers[C2PSA])))


def _frfn(layers: Layers) -> None:
    for index in WITH_C3K:
        for bottleneck in layers[index].m[0].m:
            bottleneck.cv2.act = nn.Sequential(bottleneck.cv2.act, FRFN(_width(bottleneck)))


# Each changes the layers in place, and leaves the stock ones their names so that stock weights still load.
EDITS: dict[str, Callable[[Layers], None]] = {
    "dysample": _dysample,
    "triplet": partial(_on_outputs, lambda _: TripletAttention()),
    "faster": _faster,
    "iia": partial(_iia, where=BACKBONE + NECK),
    "iia-height": partial(_iia, where=BACKBONE + NECK, axes=(HEIGHT,)),
    "iia-width": partial(_iia, where=BACKBONE + NECK, axes=(WIDTH,)),
    "iia-backbone": partial(_iia, where=BACKBONE),
    "iia-neck": partial(_iia, where=NECK),
    "mscam": partial(_on_outputs, MSCAM),
    "dssa": partial(_as_attention, DSSA),
    "diffattention": partial(_as_attention, DiffAttention),
    "msla": partial(_as_attention, MSLA),
    "lrsa": _lrsa,
    "pfae": _pfae,
    "frfn": _frfn,
}
