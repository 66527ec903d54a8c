"""Pictures a second in CPU training: Pomoscope beside Ultralytics' trainer, each in its own process, in turn.

    python benchmarks/training.py DATASET_YAML [--photos 640] [--rounds 3] [--only-ratio]

Both train YOLO11n at 256 px and batch 16 on the same photos with the same augmentation, for two epochs. The second is
timed, when both have their photos in memory. The ratio is the median over the rounds. Needs the `train` extra and an
idle machine; about five minutes.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from msgspec.structs import replace

from pomoscope.datasets.read import read_dataset
from pomoscope.datasets.write import write_dataset
from pomoscope.inference.backend import usable_cores
from pomoscope.offline import silence_libraries

OURS = ("yolo11n", "dtf-yolo11n", "yolo11n-iia")
PEERS = ("ultralytics, all threads and RAM cache", "ultralytics, default")


def ours(arch, data, out):
    from pomoscope.jobs.train import train
    from pomoscope.training.recipe import load_recipe

    def timed(step):
        if step.epoch_ended and step.epoch_ended["epoch"] == 2:
            finish(step.epoch_ended["pictures_per_s"])

    recipe = load_recipe("quick", epochs=3, close_mosaic=0, validate_every=3)
    train(data, arch=arch, recipe=recipe, out=out, accelerator="cpu", on_step=timed)


def peer(tuned, data, out):
    silence_libraries()
    import torch
    import ultralytics.data.utils
    from ultralytics import YOLO

    ultralytics.data.utils.check_font = lambda *_: None  # it would fetch one
    model, began = YOLO("yolo11n.yaml"), []

    def start(trainer):
        if tuned:
            torch.set_num_threads(usable_cores())
        began.append(time.perf_counter())

    def end(trainer):
        if len(began) == 2:
            finish(len(trainer.train_loader.dataset) / (time.perf_counter() - began[-1]))

    model.add_callback("on_train_epoch_start", start)
    model.add_callback("on_train_epoch_end", end)
    settings = {"imgsz": 256, "batch": 16, "nbs": 16, "optimizer": "AdamW", "lr0": 0.00125, "close_mosaic": 0}
    model.train(data=data, project=out, epochs=3, val=False, plots=False, device="cpu", cache=tuned, **settings)


def finish(rate):
    print(f"\n{rate}", flush=True)
    sys.exit()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset")
    parser.add_argument("--photos", type=int, default=640)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only-ratio", action="store_true", help="only YOLO11n and the tuned peer")
    parser.add_argument("--one", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.one:
        name, out = options.one
        return ours(name, options.dataset, out) if name in OURS else peer(name == PEERS[0], options.dataset, out)
    environment = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    with tempfile.TemporaryDirectory() as scratch:
        # A copy, since Ultralytics writes into the dataset that it is given.
        dataset = read_dataset(Path(options.dataset))
        train = dataset.split("train")
        samples = train[:: max(1, len(train) // options.photos)][: options.photos] + dataset.split("val")[:16]
        data = write_dataset(replace(dataset, samples=samples), Path(scratch) / "data", "yolo")
        rates = defaultdict(list)
        for name in (OURS[0], PEERS[0]) * options.rounds + (() if options.only_ratio else (*OURS[1:], *PEERS[1:])):
            command = [sys.executable, __file__, data, "--one", name, out := Path(scratch) / "run"]
            printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=environment).stdout
            rates[name].append(float(printed.split()[-1]))
            print(f"{name:<42}{rates[name][-1]:6.1f} pictures/s", flush=True)
            shutil.rmtree(out)
    ratios = [own / other for own, other in zip(rates[OURS[0]], rates[PEERS[0]], strict=True)]
    print(f"=> {median(ratios):.2f}× the tuned peer, from {min(ratios):.2f} to {max(ratios):.2f}")


if __name__ == "__main__":
    main()
