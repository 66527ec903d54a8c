"""The table of architectures, readable without torch. A row is enough to be trained, exported and tested."""

from collections.abc import Sequence
from difflib import get_close_matches
from itertools import combinations
from typing import Literal, NamedTuple

from pomoscope.errors import PomoscopeError

YOLO11 = "11/yolo11"


class Variant(NamedTuple):
    summary: str
    family: Literal["yolo", "lean", "rtdetr", "retinanet", "ssdlite"] = "yolo"
    layers: str = YOLO11  # one of Ultralytics' layer lists
    scale: str = "n"
    edits: tuple[str, ...] = ()  # keys of `variants.EDITS`
    backbone: str | None = None  # a timm model
    smallest: str | None = None  # for a larger scale, the name of the same design at its smallest

    @property
    def pretrained(self) -> bool:
        """Whether there are weights to download."""
        return self.backbone is not None

    @property
    def stock(self) -> bool:
        """Whether Ultralytics itself trains this network."""
        return self.family in ("yolo", "rtdetr") and not self.edits and not self.backbone


def _scaled(name: str, scales: str, variant: Variant) -> dict[str, Variant]:
    """A row for each scale, whose letter stands for {} in the name and the layer list."""
    return {
        name.format(scale): variant._replace(
            layers=variant.layers.format(scale),
            scale=scale,
            smallest=name.format(scales[0]) if scale != scales[0] else None,
        )
        for scale in scales
    }


def _edited(summary: str, *edits: str) -> dict[str, Variant]:
    return _scaled("-".join(["yolo11{}", *edits]), "ns", Variant(summary, edits=edits))


def _on_timm(backbone: str) -> Variant:
    return Variant(f"YOLO11n's neck and head on timm's {backbone}", backbone=backbone)


DTF = ("dysample", "triplet", "faster")

VARIANTS: dict[str, Variant] = {
    **_scaled("yolo11{}", "nsmlx", Variant("Stock YOLO11")),
    **_scaled("dtf-yolo11{}", "ns", Variant("DTF: DySample, Triplet Attention and FasterBlock", edits=DTF)),
    **{
        name: variant
        for parts in (*combinations(DTF, 1), *combinations(DTF, 2))
        for name, variant in _edited(f"DTF ablation: {' and '.join(parts)} only", *parts).items()
    },
    **_edited("IIA in all eight C3k2 blocks", "iia"),
    **_edited("IIA ablation: the height gate only", "iia-height"),
    **_edited("IIA ablation: the width gate only", "iia-width"),
    **_edited("IIA ablation: in the backbone only", "iia-backbone"),
    **_edited("IIA ablation: in the neck only", "iia-neck"),
    "yolo11n-mobilenetv4": _on_timm("mobilenetv4_conv_small.e2400_r224_in1k"),
    "yolo11n-mobilenetv3": _on_timm("mobilenetv3_large_100.ra_in1k"),
    "lean-mobilenetv3": Variant(
        "Our light neck and head on MobileNetV3-large", "lean", backbone="mobilenetv3_large_100.ra_in1k"
    ),
    **_scaled("yolov5{}u", "nsmlx", Variant("Stock YOLOv5 with the anchor-free head", layers="v5/yolov5")),
    **_scaled("yolov8{}", "nsmlx", Variant("Stock YOLOv8", layers="v8/yolov8")),
    **_scaled("yolov9{}", "tsmce", Variant("Stock YOLOv9", layers="v9/yolov9{}")),
    **_scaled("yolov10{}", "nsmblx", Variant("Stock YOLOv10, one-to-many head", layers="v10/yolov10{}")),
    **_scaled("yolo12{}", "nsmlx", Variant("Stock YOLO12", layers="12/yolo12")),
    **_scaled("yolo26{}", "nsmlx", Variant("Stock YOLO26, one-to-many head", layers="26/yolo26")),
    **_scaled("rtdetr-{}", "lx", Variant("Stock RT-DETR", "rtdetr", layers="rt-detr/rtdetr-{}")),
    "retinanet-resnet50": Variant("torchvision's RetinaNet on ResNet-50", "retinanet"),
    "ssdlite-mobilenetv3": Variant("torchvision's SSDLite on MobileNetV3-large", "ssdlite"),
    **_edited("Our reading of MSCAM: EMCAD's module on the neck's outputs", "mscam"),
    **_edited("Our reading of DSSA: MedFormer's attention in C2PSA", "dssa"),
    **_edited("Our reading of DSSA+MSCAM: both of those", "dssa", "mscam"),
    **_edited("Our reading of DiffAttention: the Differential Transformer's, in C2PSA", "diffattention"),
    **_edited("Our reading of PFAE: FMNet's module after C2PSA", "pfae"),
    **_edited("Our reading of FRFN: AST's feed-forward network in C3k", "frfn"),
    **_edited("Our reading of LRSA: CATANet's block in C2PSA", "lrsa"),
    **_edited("Our reading of MSLA: MSLAU-Net's attention in C2PSA", "msla"),
}


def find_variant(arch: str, *, others: Sequence[str] = ()) -> Variant:
    """`others` are further names to suggest for a misspelt one."""
    if arch in VARIANTS:
        return VARIANTS[arch]
    if "frcam" in arch.lower():
        raise PomoscopeError(f"{arch}: FRCAM is left out, because we could not tell which module the IIA paper means.")
    close = get_close_matches(arch.lower(), [*VARIANTS, *others])
    hint = f" Did you mean {' or '.join(close)}?" if close else ""
    kind = "model or architecture" if others else "architecture"
    raise PomoscopeError(f"{arch}: no such {kind}.{hint} `pomoscope models` lists them.")
