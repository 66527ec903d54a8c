"""The one training loop, for every network."""

import copy
import time
from collections.abc import Callable
from pathlib import Path

import torch
from lightning.fabric import Fabric
from torch import nn

from pomoscope.errors import PomoscopeError
from pomoscope.training.average import WeightAverage
from pomoscope.training.batches import Batches
from pomoscope.training.checkpoint import Position, load_checkpoint, save_checkpoint
from pomoscope.training.recipe import Recipe
from pomoscope.training.task import Losses, Task, Tensors

SAVE_SECONDS = 60
MAX_GRADIENT_NORM = 10.0


class _Objective(nn.Module):
    """The loss as a module's forward pass, which is where Lightning hangs precision and gradient sharing."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, loss: Callable[[nn.Module], Losses]) -> Losses:
        """The batch comes inside `loss`: Lightning would round every tensor argument to bf16, the labels too."""
        return loss(self.network)


class Loop:
    """Trains `task.network`, continuing from `checkpoint` if it exists."""

    def __init__(self, fabric: Fabric, task: Task, checkpoint: Path) -> None:
        self.fabric, self.task, self.checkpoint = fabric, task, checkpoint
        recipe = task.recipe
        network = task.network.to(fabric.device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
        self.average = WeightAverage(network)
        self.kept = copy.deepcopy(self.average.network)
        self.networks = {"live": network, "average": self.average.network, "kept": self.kept}
        self.optimiser = _optimiser(network, recipe)
        self.position = (
            load_checkpoint(checkpoint, self.networks, self.optimiser) if checkpoint.exists() else Position()
        )
        self.objective = fabric.setup_module(_Objective(network))
        self.batches = Batches(task, fabric.global_rank, fabric.world_size)
        self.accumulate = max(1, round((recipe.effective_batch or 0) / (recipe.batch * fabric.world_size)))
        self.total = self.batches.per_epoch * recipe.epochs

    def run(self, on_step: Callable[[Position, int], None]) -> None:
        """Afterwards `kept` holds the weights to ship. `on_step` gets the position and the total steps."""
        position, fabric = self.position, self.fabric
        if position.finished:
            return
        saved = last = time.monotonic()
        for batch in self.batches.steps(position.step, self.total, on_cpu=fabric.device.type == "cpu"):
            position.step += 1
            index = position.step % self.batches.per_epoch
            # An epoch always ends in an update, so that a checkpoint never has gradients to hold.
            update = index % self.accumulate == 0
            figures = self._step(fabric.to_device(batch), update)
            figures["seconds"] = time.monotonic() - last
            for name, value in figures.items():
                position.sums[name] = position.sums.get(name, 0) + value
            if index == 0:
                self._end_epoch()
            if fabric.is_global_zero:
                if index == 0 or (update and time.monotonic() - saved > SAVE_SECONDS):
                    save_checkpoint(self.checkpoint, position, self.networks, self.optimiser)
                    saved = time.monotonic()
                on_step(position, self.total)
            if position.finished:
                return
            last = time.monotonic()

    def _step(self, batch: Tensors, update: bool) -> dict[str, float]:
        position, recipe = self.position, self.task.recipe
        torch.manual_seed(hash((recipe.seed, position.step, self.fabric.global_rank)) % 2**32)
        with self.fabric.no_backward_sync(self.objective, enabled=not update):
            loss, parts = self.objective(lambda network: self.task.loss(network, batch))
            # Processes average their gradients, but the loss is meant as a sum over all pictures.
            self.fabric.backward(loss * self.fabric.world_size)
        if update:
            parameters = [parameter for group in self.optimiser.param_groups for parameter in group["params"]]
            if not nn.utils.clip_grad_norm_(parameters, MAX_GRADIENT_NORM).isfinite():
                raise PomoscopeError(
                    f"Training diverged at step {position.step}. Lower `lr` in the recipe and train in a new folder."
                )
            for group in self.optimiser.param_groups:
                group["lr"] = group["share"] * learning_rate(recipe, position.step / self.batches.per_epoch)
            self.optimiser.step()
            self.optimiser.zero_grad()
            position.updates += 1
            self.average.update(position.updates)
        return {f"train_{name}": float(part) for name, part in parts.items()}

    def _end_epoch(self) -> None:
        position, recipe, steps = self.position, self.task.recipe, self.batches.per_epoch
        epoch = position.step // steps
        seconds, pictures = position.sums.pop("seconds"), steps * recipe.batch * self.fabric.world_size
        row = {"epoch": epoch, "lr": learning_rate(recipe, epoch), "pictures_per_s": pictures / seconds}
        row |= {name: total / steps for name, total in position.sums.items()}
        position.sums = {}
        position.finished = epoch == recipe.epochs
        if position.finished or epoch % recipe.validate_every == 0:
            with self.fabric.autocast():
                scores = self.task.validate(self.average.network) if self.fabric.is_global_zero else {}
            row |= self.fabric.broadcast(scores)
            better = row["score"] > position.best_score
            if better:
                position.best_epoch, position.best_score = epoch, row["score"]
            if better or recipe.keep == "last":
                self.kept.load_state_dict(self.average.network.state_dict())
            if recipe.patience and epoch - position.best_epoch >= recipe.patience:
                position.finished = True
        position.history.append(row)


def learning_rate(recipe: Recipe, epochs_done: float) -> float:
    """Up from zero over the warm-up, for biases too, and down in a straight line."""
    warm = min(1, epochs_done / recipe.warmup_epochs) if recipe.warmup_epochs else 1
    return recipe.lr * warm * (1 - (1 - recipe.final_lr) * epochs_done / recipe.epochs)


def _optimiser(network: nn.Module, recipe: Recipe) -> torch.optim.Optimizer:
    """AdamW, without decay on biases and norms, and with its own rate for a timm backbone."""
    backbones = [module for module in network.modules() if hasattr(module, "pretrained_cfg")]
    pretrained = {parameter for backbone in backbones for parameter in backbone.parameters()}
    groups: dict[tuple[float, float], list[nn.Parameter]] = {}
    for parameter in network.parameters():
        if parameter.requires_grad:
            share = recipe.backbone_lr if parameter in pretrained else 1.0
            groups.setdefault((share, recipe.weight_decay * (parameter.ndim > 1)), []).append(parameter)
    settings = [
        {"params": members, "share": share, "weight_decay": decay} for (share, decay), members in groups.items()
    ]
    return torch.optim.AdamW(settings, betas=(recipe.beta1, 0.999), fused=True)
