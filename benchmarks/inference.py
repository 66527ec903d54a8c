"""Pomoscope's `detect` beside Ultralytics: the same YOLO11n weights, input size and files, each in its own process.

    python benchmarks/inference.py WEIGHTS [--photos FOLDER] [--work FOLDER]

WEIGHTS is a stock YOLO11n: an Ultralytics .pt, or a Pomoscope run or model folder. The test files are made from the
photos in FOLDER, or else from rendered leaves. Needs the `dev` extra and an idle Linux machine; about ten minutes.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from children import wait_for

STEPS = Path(__file__).with_name("inference_steps.py")
WORKLOADS = {"large": "12 MP JPEGs", "small": "640×480 JPEGs", "1080p.mp4": "1080p video"}
# Ultralytics' OpenVINO models get the workload's own shape. Its floats are the processor's quickest, as ours are.
PEERS = {"batch 1": (1, 0), "batch 4": (4, 0), "batch 4, all threads": (4, 1)}
MODELS = {"float": "model", "int8": "model-int8"}
ROUNDS = 3
# Both sides get all cores, and bytecode as an ordinary install has it.
ENVIRONMENT = {k: v for k, v in os.environ.items() if k not in ("OMP_NUM_THREADS", "PYTHONDONTWRITEBYTECODE")}


def step(*arguments):
    command = [sys.executable, STEPS, *map(str, arguments)]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=ENVIRONMENT).stdout.splitlines()
    return json.loads(lines[-1])


def start_up(command, first_result):
    """Seconds until `first_result` has content, seconds to the end, and peak megabytes."""
    began = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, command)], stdout=subprocess.DEVNULL, env=ENVIRONMENT)
    ended = None
    while not (first_result.exists() and first_result.stat().st_size):
        if ended:
            sys.exit(f"{command} gave no result")
        ended = os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        time.sleep(0.005)
    first = time.perf_counter() - began
    usage = wait_for(process)
    return first, time.perf_counter() - began, usage.peak_mb


def show(title, figures):
    row = "  {title:<38}{rate:7.1f}/s {cpu_ms:7.1f} ms of CPU and {findings:.1f} findings each"
    print(row.format(title=title, **figures), flush=True)
    return figures["rate"]


def compare_rates(work, orchard):
    fastest = {}
    for name, title in WORKLOADS.items():
        print(title)
        default = show("Ultralytics, default", step("peer", work, name, 0, 0, "float"))
        for precision, model in MODELS.items():
            tried = {peer: ("peer", work, name, *setup, precision) for peer, setup in PEERS.items()}
            best = max(tried, key=lambda peer: show(f"Ultralytics, {precision}, {peer}", step(*tried[peer])))
            # The best of several tries is flattered by luck, so the ratio comes from fresh turns.
            turns = [(step("ours", work / model, work / name, 0), step(*tried[best])) for _ in range(ROUNDS)]
            ours, peer = (median(turn["rate"] for turn in side) for side in zip(*turns, strict=True))
            fastest[name] = max(fastest.get(name, 0), peer)
            print(f"  => {precision}: {ours:.1f}/s against {peer:.1f}/s ({best}), {ours / peer:.2f}×; ", end="")
            print(f"{ours / default:.2f}× the default")
        drawn = show(f"Pomoscope, {precision}, with pictures", step("ours", work / model, work / name, 1))
        print(f"  => pictures take {ours / drawn:.2f}× the time")
    for name, title in (("large", WORKLOADS["large"]), ("720p.mp4", "720p video")) if orchard else ():
        print(f"{orchard}, {title}")
        plain = show("without pictures", step("ours", orchard, work / name, 0))
        drawn = show("with pictures", step("ours", orchard, work / name, 1))
        against = f"{plain / fastest[name]:.2f}× Ultralytics' fastest YOLO11n; " if name in fastest else ""
        print(f"  => {against}pictures take {plain / drawn:.2f}× the time")


def compare_start_up(work, scratch):
    print("One 12 MP photo, from the start of the command: seconds to the result, seconds to the end, peak MB")
    photo = work / "large" / "0.jpg"

    def ours(out):
        command = ["-m", "pomoscope", "detect", photo, "--model", work / "model", "--out", out]
        return start_up(command, out / "results.jsonl")

    def peer(batch, out):
        return start_up([STEPS, "peer_once", work, photo, batch, out], out)

    ENVIRONMENT["POMOSCOPE_CACHE"] = str(scratch / "empty-cache")
    rows = {"Pomoscope, first ever run": ours(scratch / "first")}
    runs = [(ours(scratch / f"a{n}"), peer(0, scratch / f"b{n}"), peer(1, scratch / f"c{n}")) for n in range(3)]
    for column, title in enumerate(("Pomoscope", "Ultralytics, default", "Ultralytics, openvino")):
        rows[title] = [median(values) for values in zip(*(run[column] for run in runs), strict=True)]
    for title, (first, whole, peak) in rows.items():
        print(f"  {title:<38}{first:7.2f}{whole:7.2f}{peak:7.0f}")
    _, (first, _, peak), *peers = rows.values()
    print(
        f"  => {min(p[0] for p in peers) / first:.1f}× sooner, in {peak / min(p[2] for p in peers):.0%} of the memory"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("weights")
    parser.add_argument("--photos", default="")
    parser.add_argument("--work", type=Path, help="keeps the exports and test files for the next run")
    parser.add_argument("--orchard", default="orchard", help="the two-stage model to time; '' for none")
    parser.add_argument("--count", type=int, default=48, help="12 MP photos; four times as many small ones and frames")
    parser.add_argument("--only", choices=["rates", "start-up"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        work = (options.work or scratch / "work").resolve()
        ENVIRONMENT["POMOSCOPE_CACHE"] = str(work / "cache")
        if not (work / "ready").exists():
            step("make_files", work, options.photos, options.count)
            step("make_models", work, options.weights)
            (work / "ready").touch()
        megabytes = median(path.stat().st_size for path in (work / "large").iterdir()) / 1e6
        print(f"{len(os.sched_getaffinity(0))} cores; the 12 MP photos are about {megabytes:.1f} MB each")
        if options.only != "start-up":
            compare_rates(work, options.orchard)
        if options.only != "rates":
            compare_start_up(work, scratch)


if __name__ == "__main__":
    main()
