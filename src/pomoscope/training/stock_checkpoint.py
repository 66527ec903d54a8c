"""Reading an Ultralytics checkpoint without running any of it.

Such a file is a pickle of live objects. We unpickle each as an inert holder of attributes, so not even the library's
own constructors run, and then take the tensors and a few plain values.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, serialization

from pomoscope.errors import PomoscopeError

# What a stock checkpoint names beyond tensors and plain containers.
EXPECTED = ("ultralytics.", "torch.nn.modules.", "numpy.", "pathlib.", "builtins.getattr")
MAX_MODULES = 20_000
DEFAULT_IMGSZ = 640


class StockCheckpoint(NamedTuple):
    tensors: dict[str, Tensor]
    names: list[str]
    config: dict[str, Any]  # its layer list
    imgsz: int
    activations: dict[str, str]  # the class of each block's `act`, by the block's name


class _Inert:
    stands_for = ""  # the full name of the class in the file

    def __init__(self, *_: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        self.state = state


def read_checkpoint(path: Path) -> StockCheckpoint:
    if not path.is_file():
        raise PomoscopeError(f"{path}: no such file. Checkpoints are never downloaded; give one that you have.")
    try:
        saved = _unpickle(path)
        network = (saved.get("ema") or saved["model"]).state
        names, imgsz = network.get("names") or {}, (saved.get("train_args") or {}).get("imgsz")
        modules = dict(_modules(network))
        return StockCheckpoint(
            tensors=dict(_tensors(modules)),
            names=[str(names[index]) for index in range(len(names))],
            config=dict(network["yaml"]),
            imgsz=imgsz if isinstance(imgsz, int) else DEFAULT_IMGSZ,
            activations={
                prefix[:-1]: act.stands_for for prefix, own in modules.items() if (act := own["_modules"].get("act"))
            },
        )
    except (PomoscopeError, PermissionError):
        raise
    except Exception as error:  # an unpickler fed foreign bytes can raise anything
        raise PomoscopeError(
            f"{path}: damaged, or not an Ultralytics checkpoint. Give the best.pt or last.pt that Ultralytics wrote."
        ) from error


def _unpickle(path: Path) -> Any:
    # Classes that Ultralytics allowed earlier in this process would outrank the inert ones.
    allowed = serialization.get_safe_globals()
    serialization.clear_safe_globals()
    try:
        named = serialization.get_unsafe_globals_in_checkpoint(path)
        if foreign := sorted(name for name in named if not name.startswith(EXPECTED)):
            raise PomoscopeError(
                f"{path}: holds code or custom classes ({', '.join(foreign[:3])}), which are never loaded. "
                "Use a checkpoint saved by an unmodified Ultralytics."
            )
        holders = [(type("Inert", (_Inert,), {"stands_for": name}), name) for name in named]
        with serialization.safe_globals([*holders]):
            return torch.load(path, map_location="cpu", weights_only=True)
    finally:
        serialization.add_safe_globals(allowed)


def _tensors(modules: dict[str, dict[str, Any]]) -> Iterator[tuple[str, Tensor]]:
    for prefix, module in modules.items():
        own = {**module["_parameters"], **module["_buffers"]}
        yield from ((prefix + name, tensor.detach()) for name, tensor in own.items() if isinstance(tensor, Tensor))


def _modules(network: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each module's attributes, with the prefix of its tensors' names."""
    waiting = [("", network)]
    for _ in range(MAX_MODULES):  # a module can hold itself
        prefix, module = waiting.pop()
        yield prefix, module
        waiting += [(f"{prefix}{name}.", child.state) for name, child in module["_modules"].items() if child]
        if not waiting:
            return
        if len(prefix) > 1000 or len(waiting) > MAX_MODULES:
            break
    raise ValueError("too many modules")
