"""Rebuilding a trained detector exactly, from its tensors."""

import re
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from pomoscope.errors import PomoscopeError
from pomoscope.networks.catalogue import VARIANTS
from pomoscope.networks.network import Network
from pomoscope.networks.variants import build
from pomoscope.networks.yolo import stock_config
from pomoscope.training.stock_checkpoint import StockCheckpoint

LAST_CLASS_KERNEL = re.compile(r"model\.\d+\.cv3\.0\.2\.weight")
PLAIN_ACTIVATIONS = (nn.Identity, nn.SiLU, nn.ReLU, nn.ReLU6, nn.Hardswish, nn.Mish)  # they have no settings


def restore(arch: str, classes: int, tensors: dict[str, Tensor], source: Path) -> Network:
    """Every tensor must have its place, and every place its tensor."""
    network = shaped(arch, classes, tensors)
    if not _fits(network, tensors):
        raise PomoscopeError(f"{source}: not the weights of {arch} with {classes} classes. Copy the model again.")
    network.load_state_dict(tensors, strict=False)
    if not all(tensor.isfinite().all() for tensor in network.state_dict().values()):
        raise PomoscopeError(f"{source}: some weights are not numbers, so training diverged. Use another checkpoint.")
    return network.eval()


def restore_checkpoint(checkpoint: StockCheckpoint, source: Path) -> tuple[str, Network]:
    """Its architecture, and its network with the activations that it was trained with.

    Those are not in the layer list: early releases of Ultralytics 8.4 built every SPPF without its first one.
    """
    arch = _recognise(checkpoint, source)
    network = restore(arch, len(checkpoint.names), checkpoint.tensors, source)
    known = {_full_name(kind): kind for kind in PLAIN_ACTIVATIONS}
    blocks: dict[str, Any] = dict(network.named_modules())
    for name, stored in checkpoint.activations.items():
        if hasattr(blocks.get(name), "act") and stored != _full_name(type(blocks[name].act)):
            if stored not in known:
                raise PomoscopeError(
                    f"{source}: {name} has the activation {stored.rpartition('.')[2]}, which {arch} does not use, "
                    "so it cannot be exported. `pomoscope train --init` can still start from its weights."
                )
            blocks[name].act = known[stored]()
    return arch, network


def _full_name(kind: type) -> str:
    return f"{kind.__module__}.{kind.__name__}"


def _recognise(checkpoint: StockCheckpoint, source: Path) -> str:
    """The stock architecture of a checkpoint, by its layers and tensors; its file name says nothing reliable."""
    classes = len(checkpoint.names)
    for arch, variant in VARIANTS.items():
        if classes and variant.stock and _wiring(stock_config(variant.layers, "", 0)) == _wiring(checkpoint.config):
            with torch.device("meta"):
                if _fits(shaped(arch, classes, checkpoint.tensors), checkpoint.tensors):
                    return arch
    raise PomoscopeError(
        f"{source}: not one of the stock detectors that `pomoscope models` lists. Segmentation, pose, fused and "
        "edited networks cannot be exported; `pomoscope train --init` can still start from their weights."
    )


def _wiring(config: dict) -> object:
    try:
        return [row[:3] for row in config["backbone"] + config["head"]], config.get("activation")
    except (KeyError, TypeError):
        return None


def shaped(arch: str, classes: int, tensors: dict[str, Tensor]) -> Network:
    """Ultralytics keeps the wider class branch of the weights that it starts from, such as COCO's 80 channels."""
    network: Any = build(arch, classes)
    for name, own in network.state_dict().items():
        stored = tensors.get(name, own)
        if LAST_CLASS_KERNEL.fullmatch(name) and stored.ndim == 4 and stored.shape[1] > own.shape[1]:
            network = build(arch, min(stored.shape[1], 100))  # the branch is as wide as the class count, up to 100
            for branch in network.model[-1].cv3:
                branch[-1] = nn.Conv2d(branch[-1].in_channels, classes, 1)
    return network


def _fits(network: Network, tensors: dict[str, Tensor]) -> bool:
    def shapes(state: dict[str, Tensor]) -> dict[str, torch.Size]:
        return {name: tensor.shape for name, tensor in state.items() if ".one2one_" not in name}

    return shapes(network.state_dict()) == shapes(tensors)
