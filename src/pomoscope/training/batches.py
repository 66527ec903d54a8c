"""The stream of batches. Batch k depends only on the seed, k and the process, so a resumed run sees the same data."""

import copy
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from torch.utils.data import DataLoader, Dataset

from pomoscope.errors import PomoscopeError
from pomoscope.inference.backend import usable_cores
from pomoscope.training.task import Task, Tensors, draw_chances


class Batches(Dataset[Tensors]):
    def __init__(self, task: Task, rank: int, processes: int) -> None:
        self.task, self.rank, self.processes = task, rank, processes
        self.per_epoch = math.ceil((task.recipe.epoch_size or len(task.kinds)) / (task.recipe.batch * processes))
        self._drawn = -1, np.zeros(0, int)

    def __getstate__(self) -> dict[str, Any]:
        """What a spawned worker gets. Sharing a GPU's tensors raises on MPS, and on Windows it can zero them."""
        task = copy.copy(self.task)
        del task.network
        return vars(self) | {"task": task}

    def __getitem__(self, step: int) -> Tensors:
        epoch, index = divmod(step, self.per_epoch)
        if self._drawn[0] != epoch:
            self._drawn = epoch, self._draw(epoch)
        rng = np.random.default_rng([self.task.recipe.seed, 1, step, self.rank])
        return self.task.batch(self._drawn[1][index, self.rank].tolist(), epoch, rng)

    def _draw(self, epoch: int) -> np.ndarray:
        """Systematic sampling: each item comes as often as its chance says, give or take one."""
        recipe = self.task.recipe
        rng = np.random.default_rng([recipe.seed, 0, epoch])
        count = self.per_epoch * self.processes * recipe.batch
        order = rng.permutation(len(self.task.kinds))
        bounds = np.cumsum(draw_chances(self.task.kinds, recipe.balance)[order])[:-1]
        items = order[np.searchsorted(bounds, (np.arange(count) + rng.random()) / count)]
        return rng.permutation(items).reshape(self.per_epoch, self.processes, recipe.batch)

    def steps(self, start: int, stop: int, *, on_cpu: bool) -> Iterator[Tensors]:
        # On a processor the step itself wants the cores, and making a batch is a small share of it.
        workers = min(8, usable_cores() // self.processes // (8 if on_cpu else 2))
        try:
            yield from DataLoader(self, batch_size=None, sampler=range(start, stop), num_workers=workers)
        except RuntimeError as error:
            if "exited unexpectedly" not in str(error):
                raise
            raise PomoscopeError(
                "A process that loads the photos ended. Either memory ran out, or a script calls `train` or `compare` "
                'outside `if __name__ == "__main__":`. Put that right and run again to continue.'
            ) from error
