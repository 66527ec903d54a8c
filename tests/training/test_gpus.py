"""What can be shown of training on a GPU without one."""

import pickle
from functools import partial
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest
import torch
from support.datasets import rendered_dataset
from support.gpus import backward, cuda_autocast
from torch import nn
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.utils.data import DataLoader

from pomoscope.errors import PomoscopeError
from pomoscope.networks.dysample import DySample
from pomoscope.networks.iia import IIA
from pomoscope.networks.triplet import TripletAttention
from pomoscope.training import batches, photo_cache
from pomoscope.training.checkpoint import Position
from pomoscope.training.detector_task import DetectorTask
from pomoscope.training.loop import Loop
from pomoscope.training.recipe import load_recipe


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return rendered_dataset(tmp_path_factory.mktemp("data"), train=4)


@pytest.fixture
def task(dataset):
    return DetectorTask(dataset, "yolo11n", load_recipe("quick", imgsz=64, batch=2), pretrained=False)


@pytest.mark.parametrize("make", [lambda _: TripletAttention(), IIA, DySample], ids=["triplet", "iia", "dysample"])
def test_every_weight_gets_a_gradient_under_cudas_autocast(make):
    with FakeTensorMode(), torch.device("cuda"):
        block = nn.Sequential(nn.Conv2d(3, 16, 1), make(16))
        with cuda_autocast():
            loss = block(torch.empty(2, 3, 8, 12)).sum()
        gradients = backward(loss)
    for parameter in block.parameters():
        assert (gradients[parameter].shape, gradients[parameter].device.type) == (parameter.shape, "cuda")


def test_the_processors_own_gradients_would_fail_there(monkeypatch):
    monkeypatch.setattr(torch.Tensor, "is_cpu", True)
    with pytest.raises(AssertionError, match="two number types"):
        test_every_weight_gets_a_gradient_under_cudas_autocast(lambda _: TripletAttention())


def test_gradients_are_clipped_on_mps(monkeypatch):
    with FakeTensorMode():
        weight = nn.Parameter(torch.empty(3, device="mps"))
        weight.grad = torch.empty(3, device="mps")
        loop = MagicMock(position=Position(), task=SimpleNamespace(recipe=load_recipe("quick")))
        loop.objective.return_value, loop.batches.per_epoch, loop.fabric.global_rank = (MagicMock(), {}), 1, 0
        loop.optimiser.param_groups = [{"params": [weight], "share": 1}]
        monkeypatch.setattr(torch.Tensor, "isfinite", lambda _: True)  # a fake tensor has no value
        Loop._step(loop, (), update=True)
    assert loop.position.updates == 1


def test_a_spawned_worker_gets_no_network_and_makes_the_same_batches(task, monkeypatch):
    stream = batches.Batches(task, 0, 1)
    assert not hasattr(pickle.loads(pickle.dumps(stream)).task, "network")
    task.network.unsendable = lambda: None  # as tensors on MPS are
    monkeypatch.setattr(batches, "usable_cores", lambda: 2)
    monkeypatch.setattr(batches, "DataLoader", partial(DataLoader, multiprocessing_context="spawn"))
    for step, batch in zip(range(1, 4), stream.steps(1, 4, on_cpu=False), strict=True):
        assert all(map(torch.equal, batch, stream[step]))
        assert torch.float64 not in {tensor.dtype for tensor in batch}  # MPS has none


def test_a_worker_that_ends_is_explained(task, monkeypatch):
    ended = RuntimeError("DataLoader worker (pid(s) 7) exited unexpectedly")
    monkeypatch.setattr(batches, "DataLoader", MagicMock(side_effect=ended))
    with pytest.raises(PomoscopeError, match="__main__"):
        next(batches.Batches(task, 0, 1).steps(0, 1, on_cpu=False))


@pytest.mark.parametrize(("workers", "kept"), [(0, 4), (2, 2), (4, 1)])
def test_workers_share_one_allowance_for_cached_photos(workers, kept, dataset, monkeypatch):
    samples = dataset.split("train")
    monkeypatch.setattr(photo_cache, "CACHE_BYTES", 4 * photo_cache.PhotoCache(64)(samples[0]).nbytes)
    monkeypatch.setattr(photo_cache, "get_worker_info", lambda: workers and SimpleNamespace(num_workers=workers))
    photos = photo_cache.PhotoCache(64)
    assert sum(photos(sample) is photos(sample) for sample in samples) == kept
