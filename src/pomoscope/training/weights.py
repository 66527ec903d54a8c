"""Weights on disk: safetensors, and Ultralytics checkpoints read without running their code."""

from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from pomoscope.errors import PomoscopeError
from pomoscope.files import replacing
from pomoscope.offline import silence_libraries

WEIGHTS_VERSION = "1"


def save_weights(module: nn.Module, path: Path) -> None:
    """Write kernels in f16. Vectors stay f32: they are few, and batch-norm variances can leave f16's range."""
    tensors = {
        name: (tensor.half() if tensor.is_floating_point() and tensor.ndim > 1 else tensor).cpu().contiguous().clone()
        for name, tensor in module.state_dict().items()
    }
    with replacing(path) as scratch:
        scratch.write_bytes(save(tensors, {"format_version": WEIGHTS_VERSION}))


def load_matching(module: nn.Module, path: Path) -> float:
    """Copy the tensors whose name and shape match, and return the share of the module's values that they fill."""
    stored, own = read_tensors(path), module.state_dict()
    matching = {name: stored[name] for name in own if name in stored and stored[name].shape == own[name].shape}
    module.load_state_dict(matching, strict=False)
    return sum(tensor.numel() for tensor in matching.values()) / sum(tensor.numel() for tensor in own.values())


def read_tensors(path: Path) -> dict[str, Tensor]:
    if path.suffix.lower() == ".pt":
        return read_checkpoint(path).state_dict()
    _require_file(path)
    try:
        return load_file(path)
    except SafetensorError as error:
        raise PomoscopeError(f"{path}: not a safetensors file ({error}). Copy it again.") from error


def read_checkpoint(path: Path) -> nn.Module:
    """The network in an Ultralytics checkpoint. Only that library's classes and PyTorch's may be named in it."""
    _require_file(path)
    silence_libraries()
    # Its public loader takes paths for download names, and deletes a file that it finds corrupt.
    from ultralytics.nn.tasks import _SafeLoad

    try:
        with _SafeLoad.loading(path):
            checkpoint = torch.load(path, map_location="cpu", weights_only=True)
    except OSError:
        raise
    except Exception as error:  # an unpickler fed foreign bytes can raise anything
        raise PomoscopeError(
            f"{path}: not a stock Ultralytics checkpoint. It is damaged, or holds code or custom classes, which are "
            "never loaded. Copy it again, or use a checkpoint saved by an unmodified Ultralytics."
        ) from error
    network = checkpoint.get("ema") or checkpoint.get("model") if isinstance(checkpoint, dict) else None
    if not isinstance(network, nn.Module):
        raise PomoscopeError(f"{path}: holds no network. Give the best.pt or last.pt that Ultralytics wrote.")
    return network


def _require_file(path: Path) -> None:
    if not path.is_file():
        raise PomoscopeError(f"{path}: no such file. Weights are never downloaded; give the path of a file you have.")
