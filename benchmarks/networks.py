"""Each architecture's cost against YOLO11n: one inference in our runtime, and one training step.

    python benchmarks/networks.py [ARCH ...] [--imgsz 640] [--precision auto|f32] [--int8] [--no-training]

Times are medians of CPU time on one thread, with the networks taking turns so that they share any disturbance.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from pomoscope.card import Card, DetectorCard, graph_path, write_card
from pomoscope.inference.backend import Precision
from pomoscope.inference.engines import open_backend
from pomoscope.networks.network import Gains, Targets
from pomoscope.networks.variants import build
from pomoscope.records import Category
from pomoscope.training.export import export_detector
from pomoscope.training.hardware import prepare_process

BASELINE = "yolo11n"
CLASSES = 4
BATCH, TRAINING_IMGSZ = 16, 256


def inference(arch: str, folder: Path, imgsz: int, precision: Precision, int8: bool) -> Callable[[], object]:
    network = build(arch, CLASSES)
    for norm in network.modules():  # with zero biases a fresh network's signal dies, and INT8 has no range to fit
        if isinstance(norm, torch.nn.BatchNorm2d):
            torch.nn.init.normal_(norm.bias)
    export_detector(network, folder, imgsz)
    precision = precision if network.head == "grid" else "f32"  # as the pipeline does
    image = np.random.default_rng(0).integers(0, 256, (1, imgsz, imgsz, 3), np.uint8)
    if int8:
        from pomoscope.training.quantise import quantise_detector

        categories = [Category(str(index)) for index in range(CLASSES)]
        detector = DetectorCard(arch=arch, head=network.head, imgsz=imgsz, categories=categories)
        write_card(folder, Card(name=arch, detector=detector))
        Image.fromarray(image[0]).save(folder / "noise.png")
        quantise_detector(folder, [folder / "noise.png"])
    backend = open_backend(graph_path(folder, "detector"), precision=precision, cores=1)
    return lambda: backend(image)


def training_step(arch: str) -> Callable[[], object]:
    network = build(arch, CLASSES).to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), 1e-4, fused=True)
    images = torch.rand(BATCH, 3, TRAINING_IMGSZ, TRAINING_IMGSZ).mul(255).contiguous(memory_format=torch.channels_last)
    boxes = torch.tensor([[0.1, 0.1, 0.8, 0.9], [0.5, 0.6, 0.7, 0.9]]).expand(BATCH, 2, 4) * TRAINING_IMGSZ
    background = torch.ones(BATCH, TRAINING_IMGSZ // 8, TRAINING_IMGSZ // 8)
    targets = Targets(boxes, torch.tensor([0, 1]).expand(BATCH, 2), background)

    def step() -> None:
        with torch.autocast("cpu", torch.bfloat16):
            total, _ = network.loss(images, targets, Gains())
        total.backward()
        optimiser.step()
        optimiser.zero_grad()

    return step


def report(title: str, jobs: dict[str, Callable[[], object]], rounds: int) -> None:
    times: dict[str, list[float]] = {arch: [] for arch in jobs}
    for _ in range(rounds + 2):
        for arch, job in jobs.items():
            start = time.process_time()
            job()
            times[arch].append(time.process_time() - start)
    medians = {arch: statistics.median(own[2:]) for arch, own in times.items()}
    print(title)
    for arch, median in medians.items():
        print(f"  {arch:<26}{1000 * median:8.1f} ms{median / medians[BASELINE]:7.2f}×", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("archs", nargs="*", default=["dtf-yolo11n", "yolo11n-iia", "yolo11n-mobilenetv4"])
    parser.add_argument("--imgsz", type=int, default=640)
    parser.add_argument("--precision", choices=["auto", "f32"], default="auto")
    parser.add_argument("--int8", action="store_true", help="time each network in INT8 too")
    parser.add_argument("--training", action=argparse.BooleanOptionalAction, default=True)
    options = parser.parse_args()
    archs = list(dict.fromkeys([BASELINE, *options.archs]))
    prepare_process(1)  # the allocator as in training
    torch.set_num_threads(1)

    with tempfile.TemporaryDirectory() as folder:
        os.environ["POMOSCOPE_CACHE"] = folder
        jobs = {
            arch + suffix: inference(arch, Path(folder, arch + suffix), options.imgsz, options.precision, bool(suffix))
            for suffix in (["", " INT8"] if options.int8 else [""])
            for arch in archs
        }
        report(f"Inference, {options.imgsz} px, precision {options.precision}", jobs, rounds=50)
    if options.training:
        title = f"Training step, {TRAINING_IMGSZ} px, batch {BATCH}, bf16"
        report(title, {arch: training_step(arch) for arch in archs}, rounds=9)


if __name__ == "__main__":
    main()
