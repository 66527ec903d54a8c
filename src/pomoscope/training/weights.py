"""Weights on disk: safetensors, and Ultralytics checkpoints read without running their code."""

from pathlib import Path

import msgspec
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from pomoscope.errors import PomoscopeError
from pomoscope.storage.files import replacing
from pomoscope.training.borrowing import Loan, borrow, graph_kernels, rebuilt
from pomoscope.training.stock_checkpoint import read_checkpoint

WHOLE, BORROWING = "1", "2"  # the format's versions
FACTORS = ".factors"  # ends the name of what stands in for a borrowed kernel


def save_weights(module: nn.Module, path: Path) -> None:
    """Write kernels in f16. Vectors stay f32: they are few, and batch-norm variances can leave f16's range."""
    tensors = {
        name: (tensor.half() if tensor.is_floating_point() and tensor.ndim > 1 else tensor).cpu().contiguous().clone()
        for name, tensor in module.state_dict().items()
    }
    _write(path, tensors, format_version=WHOLE)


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
            notes = stored.metadata() or {}
            if notes.get("format_version", WHOLE) not in (WHOLE, BORROWING):
                raise PomoscopeError(f"{path}: written by a newer Pomoscope. Upgrade to use it.")
            tensors = {name: stored.get_tensor(name) for name in stored.keys()}  # noqa: SIM118 (not a dict)
        if loans := msgspec.json.decode(notes.get("borrowed", "{}"), type=dict[str, Loan]):
            kernels = graph_kernels(graph := path.with_suffix(".onnx"))
            for name, loan in loans.items():
                tensors[name] = torch.from_numpy(rebuilt(loan, tensors.pop(name + FACTORS).numpy(), kernels, graph))
    except (SafetensorError, msgspec.DecodeError, KeyError) as error:
        raise PomoscopeError(f"{path}: not a safetensors file ({error}). Copy it again.") from error
    return tensors


def store_once(path: Path) -> None:
    """Take out of a weights file the kernels that the graph beside it has too. The two then belong together."""
    tensors, kernels, loans = read_tensors(path), graph_kernels(path.with_suffix(".onnx")), {}
    for name, tensor in list(tensors.items()):
        if tensor.dtype == torch.float16 and (found := borrow(tensor.numpy(), kernels)):
            del tensors[name]
            loans[name], tensors[name + FACTORS] = found[0], torch.from_numpy(found[1])
    _write(path, tensors, format_version=BORROWING, borrowed=msgspec.json.encode(loans).decode())


def store_whole(path: Path) -> None:
    """Undo `store_once`, as is needed before the graph's kernels change."""
    _write(path, read_tensors(path), format_version=WHOLE)


def _write(path: Path, tensors: dict[str, Tensor], **notes: str) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(save(tensors, notes))
