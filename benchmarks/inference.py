"""Pomoscope's `detect` beside Ultralytics: the same YOLO11n weights, input size and files, each in its own process.

    python benchmarks/inference.py ROW... --work FOLDER [--weights YOLO11N] [--photos FOLDER]

The rows large, small, video and start-up need `--weights`, a stock YOLO11n: an Ultralytics .pt, or a Pomoscope run or
model folder. The rows orchard, avx2, heic and organ time `--orchard` alone. The test files are made from `--photos`, or
else from rendered leaves, and are kept in the work folder; the row `prepare` only makes them. Needs the `dev` extra
and an idle Linux machine. Each row takes up to three minutes.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

from children import wait_for

STEPS = Path(__file__).with_name("inference_steps.py")
WORKLOADS = {"large": "12 MP JPEGs", "small": "640×480 JPEGs", "1080p.mp4": "1080p video"}
# Ultralytics' OpenVINO models get the workload's own shape. Its floats are the processor's quickest, as ours are.
PEERS = {"batch 1": (1, 0), "batch 4": (4, 0), "batch 4, all threads": (4, 1)}
MODELS = {"float": "model", "int8": "model-int8"}
TRACKER = "bytetrack"  # the quickest of Ultralytics' trackers, as it does not measure the camera's motion
STRIDES = (3, 6)
# oneDNN and OpenVINO's own kernels each have a limit.
AVX2 = {"ONEDNN_MAX_CPU_ISA": "AVX2", "OV_CPU_MAX_ISA": "AVX2"}
# Both sides get all cores, and bytecode as an ordinary install has it.
ENVIRONMENT = {k: v for k, v in os.environ.items() if k not in ("OMP_NUM_THREADS", "PYTHONDONTWRITEBYTECODE")}


def step(*arguments, **variables):
    command = [sys.executable, STEPS, *map(str, arguments)]
    ran = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=ENVIRONMENT | variables)
    return json.loads(ran.stdout.splitlines()[-1])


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


def take_turns(rounds, sides):
    """Show the medians of each side, and how the first compares with the others."""
    turns = [[side() for side in sides.values()] for _ in range(rounds)]
    medians = [{key: median(turn[key] for turn in side) for key in side[0]} for side in zip(*turns, strict=True)]
    for title, figures in zip(sides, medians, strict=True):
        show(title, figures)
    first, *others = medians
    for title, other in zip(list(sides)[1:], others, strict=True):
        by_clock, by_cpu = first["rate"] / other["rate"], other["cpu_ms"] / first["cpu_ms"]
        print(f"  => {by_clock:.2f}× as fast as {title}; {by_cpu:.2f}× by CPU time")


def compare_with_peer(name, work, options):
    print(f"{WORKLOADS[name]}, {options.precision}")
    tracker = [TRACKER] if name.endswith(".mp4") else []
    tried = {peer: ("peer", work, name, *setup, options.precision, *tracker) for peer, setup in PEERS.items()}
    best = max(tried, key=lambda peer: show(f"Ultralytics, {peer}", step(*tried[peer])))
    # The best of several tries is flattered by luck, so the ratio comes from fresh turns.
    ours = partial(step, "ours", work / MODELS[options.precision], work / name)
    take_turns(options.rounds, {"Pomoscope": ours, f"Ultralytics, {best}": partial(step, *tried[best])})
    show("Pomoscope, with pictures", ours("pictures"))
    show("Ultralytics, default", step("peer", work, name, 0, 0, "float", *tracker))
    if tracker:
        show("Pomoscope, --every-frame", ours("every-frame"))
        for stride in STRIDES:
            show(f"Ultralytics, vid_stride {stride}", step(*tried[best], stride))


def time_orchard(work, options):
    ours = partial(step, "ours", options.orchard)
    print(f"{options.orchard}, 1080p video")
    video = partial(ours, work / "1080p.mp4", "own-threshold")
    take_turns(options.rounds, {"default": video, "--every-frame": partial(video, "every-frame")})
    show("default, with pictures", video("pictures"))
    print(f"{options.orchard}, {WORKLOADS['large']}")
    show("without pictures", ours(work / "large", "own-threshold"))
    show("with pictures", ours(work / "large", "own-threshold", "pictures"))


def time_avx2(work, options):
    print(f"{options.orchard}, 720p video, held to AVX2")
    video = partial(step, "ours", options.orchard, work / "720p.mp4", "own-threshold", **AVX2)
    sides = {"default": video, "--every-frame": partial(video, "every-frame")}
    if options.earlier:
        earlier = ("ours", "orchard", work / "720p.mp4", "own-threshold")
        sides["the earlier version"] = partial(step, *earlier, PYTHONPATH=options.earlier, **AVX2)
    take_turns(options.rounds, sides)


def time_heic(work, options):
    print(f"{options.orchard}, copies of {options.heic.name}")
    (work / "heic").mkdir(exist_ok=True)
    for index in range(options.count // 3):
        shutil.copyfile(options.heic, work / "heic" / f"{index}.heic")
    take_turns(
        options.rounds, {"without pictures": partial(step, "ours", options.orchard, work / "heic", "own-threshold")}
    )


def time_organ(work, options):
    print(f"{options.orchard}, each further organ, on one core")
    sides = {"this processor": {}, "AVX2": AVX2}
    for title, variables in sides.items():
        take_turns(options.rounds, {title: partial(step, "organ", options.orchard, work, **variables)})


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
    own_rows = {"orchard": time_orchard, "avx2": time_avx2, "heic": time_heic, "organ": time_organ}
    peer_rows = {"large": "large", "small": "small", "video": "1080p.mp4", "start-up": "large"}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", nargs="+", choices=["prepare", *peer_rows, *own_rows])
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--weights")
    parser.add_argument("--photos", default="")
    parser.add_argument("--precision", choices=list(MODELS), default="float", help="of the rows beside Ultralytics")
    parser.add_argument("--orchard", default="orchard", help="the two-stage model to time")
    parser.add_argument("--earlier", help="the src folder of an earlier version, for avx2")
    parser.add_argument("--heic", type=Path, help="a phone's HEIC photo, for heic")
    parser.add_argument("--count", type=int, default=48, help="12 MP photos; four times as many small ones and frames")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    work = options.work.resolve()
    if "heic" in options.rows and not options.heic:
        parser.error("the row heic needs --heic")
    if peer_rows.keys() & options.rows and not (options.weights or (work / "models-ready").exists()):
        parser.error("the rows beside Ultralytics need --weights")
    ENVIRONMENT["POMOSCOPE_CACHE"] = str(work / "cache")
    if not (work / "files-ready").exists():
        step("make_files", work, options.photos, options.count)
        (work / "files-ready").touch()
    if options.weights and not (work / "models-ready").exists():
        step("make_models", work, options.weights)
        (work / "models-ready").touch()
    megabytes = median(path.stat().st_size for path in (work / "large").iterdir()) / 1e6
    print(f"{len(os.sched_getaffinity(0))} cores; the 12 MP photos are about {megabytes:.1f} MB each")
    for row in options.rows:
        if row in own_rows:
            own_rows[row](work, options)
        elif row == "start-up":
            step("make_peer_models", work, peer_rows[row], "float")
            with tempfile.TemporaryDirectory() as scratch:
                compare_start_up(work, Path(scratch))
        elif row in peer_rows:
            step("make_peer_models", work, peer_rows[row], options.precision)
            compare_with_peer(peer_rows[row], work, options)


if __name__ == "__main__":
    main()
