"""The full state of a run in one safetensors file, replaced whole so that a kill at any moment loses nothing saved."""

from pathlib import Path

import msgspec
import torch
from msgspec import Struct
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from pomoscope.errors import PomoscopeError
from pomoscope.storage.files import replacing
from pomoscope.storage.stored import UNDECODABLE, decode_record

CHECKPOINT_VERSION = 1


class Position(Struct):
    """How far a run has come. Its randomness follows from the seed and the step, so no generator is stored."""

    format_version: int = CHECKPOINT_VERSION
    step: int = 0  # batches done
    updates: int = 0
    history: list[dict[str, float]] = []  # a row for each finished epoch
    sums: dict[str, float] = {}  # of the epoch under way
    best_epoch: int = 0
    best_score: float = -1.0
    finished: bool = False


def save_checkpoint(
    path: Path, position: Position, networks: dict[str, nn.Module], optimiser: torch.optim.Optimizer
) -> None:
    states = {role: network.state_dict() for role, network in networks.items()}
    states |= {str(index): state for index, state in optimiser.state_dict()["state"].items()}
    tensors = {
        f"{owner}/{name}": tensor.to("cpu", copy=True, memory_format=torch.contiguous_format)
        for owner, state in states.items()
        for name, tensor in state.items()
    }
    with replacing(path) as scratch:
        try:
            save_file(tensors, scratch, {"position": msgspec.json.encode(position).decode()})
        except SafetensorError as error:
            raise PomoscopeError(f"{path}: could not be saved ({error}). Free some space and run again.") from error


def load_checkpoint(path: Path, networks: dict[str, nn.Module], optimiser: torch.optim.Optimizer) -> Position:
    states: dict[str, dict[str, Tensor]] = {}
    try:
        with safe_open(path, "pt") as stored:
            position = decode_record((stored.metadata() or {})["position"].encode(), Position, CHECKPOINT_VERSION, path)
            for key in stored.keys():  # noqa: SIM118 - not a dict
                owner, _, name = key.partition("/")
                states.setdefault(owner, {})[name] = stored.get_tensor(key)
    except (SafetensorError, KeyError, *UNDECODABLE) as error:
        raise PomoscopeError(f"{path}: damaged ({error}). Delete it to train this stage from the start.") from error
    for role, network in networks.items():
        network.load_state_dict(states.pop(role))
    # The fused optimiser walks raw memory, so its moments must be laid out as their parameters are.
    parameters = [parameter for group in optimiser.param_groups for parameter in group["params"]]
    moments = {
        int(index): {
            name: torch.empty_like(parameters[int(index)]).copy_(tensor) if tensor.ndim else tensor
            for name, tensor in state.items()
        }
        for index, state in states.items()
    }
    optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
    return position
