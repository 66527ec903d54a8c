from types import SimpleNamespace

import pytest
import torch
from lightning.fabric import Fabric
from safetensors.torch import load_file
from support.datasets import rendered_dataset
from torch import nn

from pomoscope.errors import PomoscopeError
from pomoscope.jobs.train import train
from pomoscope.training import hardware, stage
from pomoscope.training.loop import Loop, _optimiser
from pomoscope.training.recipe import load_recipe


def test_a_full_disk_keeps_the_last_checkpoint_and_a_rerun_ends_the_table(tmp_path, full_disk, monkeypatch):
    dataset, out = rendered_dataset(tmp_path / "data", train=2), tmp_path / "run"
    settings = {"arch": "yolo11n", "recipe": load_recipe("quick", imgsz=64, epochs=2, batch=2), "out": out}
    checkpoint, saved = out / "detector-checkpoint.safetensors", []

    def stop(*_, **__):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(dataset, on_step=stop, **settings)
    first = checkpoint.read_bytes()
    with pytest.raises(PomoscopeError, match="Free some space"), full_disk(len(first) // 2):
        train(dataset, **settings)
    assert checkpoint.read_bytes() == first
    assert {path.name for path in out.glob(".*")} <= {".lock"}

    # Stopped between the last checkpoint and its row of the table, with the curves of an earlier epoch there.
    (out / "detector-curves.png").touch()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(stage, "write_history", stop)
        train(dataset, **settings)
    used = train(dataset, on_step=saved.append, **settings).card.training["detector"]
    assert (saved, used["epochs_done"]) == ([], 2)
    assert len((out / "detector-history.csv").read_bytes().splitlines()) == 3
    assert load_file(checkpoint)["live/model.0.conv.weight"].dtype == torch.float32
    assert (used["optimiser"], used["recipe"]["lr"], used["threads"]) == ("AdamW", 0.00125, torch.get_num_threads())
    assert used["precision"] in ("bf16-mixed", "32-true")


def test_labels_reach_the_loss_unrounded_in_bf16(tmp_path):
    box, seen = torch.tensor([541.9, 617.1, 550.0, 625.3]), []

    def loss(network, batch):
        seen.append((batch[0], (output := network(batch[0])).dtype))
        return output.float().sum(), {}

    task = SimpleNamespace(
        network=nn.Linear(4, 1),
        recipe=load_recipe("quick", epochs=1, batch=1),
        kinds=[(0, None)],
        batch=lambda *_: (box,),
        loss=loss,
        validate=lambda _: {"score": 0},
    )
    Loop(Fabric(accelerator="cpu", precision="bf16-mixed"), task, tmp_path / "checkpoint").run(lambda *_: None)
    ((target, computed_in),) = seen
    assert torch.equal(target, box) and computed_in == torch.bfloat16


@pytest.mark.parametrize("batch", [2, 24, 128])
def test_the_optimiser_takes_the_recipes_values_whatever_the_batch(batch):
    groups = _optimiser(nn.Linear(2, 2), load_recipe("dtf", batch=batch)).param_groups
    assert [(group["weight_decay"], group["betas"][0]) for group in groups] == [(0.0005, 0.9), (0, 0.9)]


@pytest.mark.parametrize(("asked", "processes", "threads"), [("", 1, 2), ("1", 1, 1), ("8", 1, 2), ("", 2, 1)])
def test_every_core_is_used_unless_the_user_says_otherwise(asked, processes, threads, monkeypatch):
    chosen = []
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    monkeypatch.setattr(hardware, "usable_cores", lambda: 2)
    monkeypatch.setattr(torch, "set_num_threads", chosen.append)
    hardware.prepare_process(processes)
    assert chosen == [threads]
