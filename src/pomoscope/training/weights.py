"""Weights on disk: safetensors, and Ultralytics checkpoints read without running their code."""

from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from pomoscope.errors import PomoscopeError
from pomoscope.storage.files import replacing
from pomoscope.training.stock_checkpoint import read_checkpoint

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
        return read_checkpoint(path).tensors
    if not path.is_file():
        raise PomoscopeError(f"{path}: no such file. Weights are never downloaded; give a file that you have.")
    try:
        with safe_open(path, "pt") as stored:
            if (stored.metadata() or {}).get("format_version", WEIGHTS_VERSION) != WEIGHTS_VERSION:
                raise PomoscopeError(f"{path}: written by a newer Pomoscope. Upgrade to use it.")
            return {name: stored.get_tensor(name) for name in stored.keys()}  # noqa: SIM118 (not a dict)
    except SafetensorError as error:
        raise PomoscopeError(f"{path}: not a safetensors file ({error}). Copy it again.") from error
