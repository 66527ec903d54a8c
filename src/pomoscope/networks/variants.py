"""The table of architectures. A row here is all that a variant needs to be trained, exported and tested."""

from collections.abc import Callable
from difflib import get_close_matches
from functools import partial
from itertools import combinations
from typing import NamedTuple

from torch import nn
from ultralytics.utils.torch_utils import initialize_weights

from pomoscope.errors import PomoscopeError
from pomoscope.networks.attended import AttendedC3k2
from pomoscope.networks.backbone import Backbone, on_backbone
from pomoscope.networks.dysample import DySample
from pomoscope.networks.faster import FasterBlock
from pomoscope.networks.iia import IIA
from pomoscope.networks.network import Network
from pomoscope.networks.pooling import HEIGHT, WIDTH
from pomoscope.networks.triplet import TripletAttention
from pomoscope.networks.yolo import Yolo, stock_config

YOLO11 = "11/yolo11"
# The numbers of YOLO11's C3k2 layers.
BACKBONE, NECK = (2, 4, 6, 8), (13, 16, 19, 22)

# Changes a YOLO layer list in place.
Edit = Callable[[nn.Sequential], None]


class Variant(NamedTuple):
    summary: str
    make: Callable[[int, bool], Network]  # from the class count, and whether to download pretrained weights
    pretrained: bool = False  # whether there are any


def _width(block: nn.Module) -> int:
    return block.cv2.conv.out_channels


def _dysample(layers: nn.Sequential) -> None:
    for index in (11, 14):
        layers[index] = DySample(_width(layers[index - 1]))


def _triplet(layers: nn.Sequential) -> None:
    for index in NECK[1:]:
        layers[index] = AttendedC3k2(layers[index], outer=TripletAttention())


def _faster(layers: nn.Sequential) -> None:
    for index in BACKBONE[2:]:
        layers[index].m = nn.ModuleList([FasterBlock(layers[index].c)])


def _iia(
    layers: nn.Sequential, where: tuple[int, ...] = BACKBONE + NECK, axes: tuple[int, ...] = (HEIGHT, WIDTH)
) -> None:
    for index in where:
        layers[index] = AttendedC3k2(layers[index], inner=IIA(layers[index].cv2.conv.in_channels, axes))


def _yolo(summary: str, file: str, scale: str, *edits: Edit) -> Variant:
    def make(classes: int, _pretrained: bool) -> Network:
        network = Yolo(stock_config(file, scale, classes))
        for edit in edits:
            edit(network.model)
        initialize_weights(network)
        return network

    return Variant(summary, make)


def _timm(name: str) -> Variant:
    def make(classes: int, pretrained: bool) -> Network:
        return on_backbone(stock_config(YOLO11, "n", classes), Backbone(name, pretrained=pretrained))

    return Variant(f"YOLO11n's neck and head on timm's {name}", make, pretrained=True)


DTF_PARTS = {"dysample": _dysample, "triplet": _triplet, "faster": _faster}
IIA_ABLATIONS: dict[str, Edit] = {
    "height": partial(_iia, axes=(HEIGHT,)),
    "width": partial(_iia, axes=(WIDTH,)),
    "backbone": partial(_iia, where=BACKBONE),
    "neck": partial(_iia, where=NECK),
}


def _papers(scale: str) -> dict[str, Variant]:
    stock = f"yolo11{scale}"
    rows = {
        stock: _yolo("Stock YOLO11", YOLO11, scale),
        f"dtf-{stock}": _yolo("DTF: DySample, Triplet Attention and FasterBlock", YOLO11, scale, *DTF_PARTS.values()),
    }
    for parts in (*combinations(DTF_PARTS, 1), *combinations(DTF_PARTS, 2)):
        summary = f"DTF ablation: {' and '.join(parts)} only"
        rows["-".join([stock, *parts])] = _yolo(summary, YOLO11, scale, *(DTF_PARTS[part] for part in parts))
    rows[f"{stock}-iia"] = _yolo("IIA in all eight C3k2 blocks", YOLO11, scale, _iia)
    for name, edit in IIA_ABLATIONS.items():
        rows[f"{stock}-iia-{name}"] = _yolo(f"IIA ablation: {name} only", YOLO11, scale, edit)
    return rows


VARIANTS: dict[str, Variant] = {
    **_papers("n"),
    **_papers("s"),
    "yolo11n-mobilenetv4": _timm("mobilenetv4_conv_small.e2400_r224_in1k"),
    "yolo11n-mobilenetv3": _timm("mobilenetv3_large_100.ra_in1k"),
}


def find_variant(arch: str) -> Variant:
    if arch not in VARIANTS:
        close = get_close_matches(arch.lower(), VARIANTS)
        hint = f" Did you mean {' or '.join(close)}?" if close else ""
        raise PomoscopeError(f"{arch}: no such architecture.{hint} `pomoscope models --all` lists them.")
    return VARIANTS[arch]


def build(arch: str, classes: int, *, pretrained: bool = False) -> Network:
    """A fresh network in training mode. `pretrained` downloads the backbone's weights, for variants that have any."""
    if classes < 1:
        raise PomoscopeError(f"A network needs at least one class, not {classes}.")
    return find_variant(arch).make(classes, pretrained)
