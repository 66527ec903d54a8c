"""Time and memory of each command and of its Python function, on inputs of a usual size and ten times larger.

    python benchmarks/commands.py DATASET [--photos 1000] [--model M] [--only WORD...] [--functions]

Each runs in a fresh process. A function is timed from its call, so the gap to its command is start-up and printing.
Needs the `dev` extra and Linux; about five minutes of one core for 1,000 small photos, and twice that with the
functions.
"""

import argparse
import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path
from random import Random

from children import wait_for
from msgspec.structs import replace

from pomoscope.card import find_model
from pomoscope.datasets.read import read_dataset
from pomoscope.datasets.write import write_dataset

# The command, and the same as Python. Later ones read what earlier ones wrote.
JOBS = {
    "data check data": "check_data('data')",
    "data stats data --out stats": "data_statistics('data', out='stats')",
    "data split data --out split": "split_data('data', out='split')",
    "data convert data --to coco --out coco": "convert_data('data', format='coco', out='coco')",
    "data label data/images --model model --out draft": "label_photos('data/images', model='model', out='draft')",
    "detect data/images --model model --out results": "detect('data/images', model='model', out='results')",
    # Nothing is left to do.
    "detect data/images --model model --out results --json": "detect('data/images', model='model', out='results')",
    "detect data/images --model model --out results --language zh": (
        "detect('data/images', model='model', out='results', language='zh')"
    ),
    "detect --again --confidence 0.2 --model model --out results": (
        "detect(again=True, confidence=0.2, model='model', out='results')"
    ),
    "survey results --folders block --out survey": "survey('results', folders='block', out='survey')",
    "survey trial.csv --control t0 --out trial": "survey('trial.csv', control='t0', out='trial')",
    "teach data --model model --even-if-worse --out taught": (
        "teach('data', model='model', even_if_worse=True, out='taught')"
    ),
    "heatmaps few --model model --out heat": "heatmaps('few', models=['model'], out='heat')",
    "train data --arch yolo11n --recipe quick --epochs 1 --out run": (
        "train('data', arch='yolo11n', recipe='quick', epochs=1, out='run')"
    ),
    "evaluate data --model model --out scores": "evaluate('data', model='model', out='scores')",
    "evaluate data --predictions scores/predictions.json": "evaluate('data', predictions='scores/predictions.json')",
    "export run --imgsz 320 --out larger": "export('run', imgsz=320, out='larger')",
    "models orchard": "describe_model('orchard')",
    "demo --out demo": "demo('demo')",
}
CALL = (
    "import time, pomoscope; function = pomoscope.{name}; began = time.process_time(); pomoscope.{call}; "
    "print(time.process_time() - began)"
)
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


def measure(arguments, folder):
    """The process's last line, CPU seconds and peak megabytes."""
    with tempfile.TemporaryFile("w+") as printed:
        command = [sys.executable, *arguments]
        process = subprocess.Popen(command, cwd=folder, stdout=printed, stderr=printed, env=ENVIRONMENT)
        usage = wait_for(process)
        printed.seek(0)
        if usage.failed:
            sys.exit(f"{arguments} failed:\n{printed.read()}")
        return printed.readlines()[-1], usage.cpu_s, usage.peak_mb


def write_inputs(folder, dataset, model):
    """The dataset, one in a hundred of its photos, and a trial with 24 leaves for each photo."""
    write_dataset(dataset, folder / "data", "yolo")
    shutil.copytree(find_model(model), folder / "model")
    (folder / "few").mkdir()
    for sample in dataset.samples[::100]:
        shutil.copy(sample.path, folder / "few")
    random, treatments = Random(0), range(6 if len(dataset.samples) < 500 else 20)
    plots = list(product(treatments, range(4), range(5, 9)))
    with (folder / "trial.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(("treatment", "block", "date", "tree", "disease", "area_pct"))
        for (treatment, block, month), leaf in product(plots, range(24 * len(dataset.samples) // len(plots))):
            is_diseased = random.random() < month / (15 + 3 * treatment)
            verdict = (random.choice(("scab", "rust")), random.randint(1, 40)) if is_diseased else ("healthy", 0)
            writer.writerow((f"t{treatment}", block + 1, f"2026-0{month}-20", leaf % 5 + 1, *verdict))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset")
    parser.add_argument("--photos", type=int, default=1000, help="in the larger input")
    parser.add_argument("--model", default="orchard")
    parser.add_argument("--only", nargs="+", default=[""], help="only the commands that have one of these in them")
    parser.add_argument("--functions", action="store_true", help="time the Python functions too")
    options = parser.parse_args()
    dataset = read_dataset(Path(options.dataset))
    chosen = Random(0).sample(dataset.samples, min(options.photos, len(dataset.samples)))
    for samples in (chosen[::10], chosen):
        print(
            f"{len(samples):,} photos: the command's CPU seconds and peak MB"
            + ", the function's seconds" * options.functions
        )
        with tempfile.TemporaryDirectory() as scratch:
            typed, called = Path(scratch, "typed"), Path(scratch, "called")
            write_inputs(typed, replace(dataset, samples=samples), options.model)
            shutil.copytree(typed, called)
            for command, call in JOBS.items():
                if any(word in command for word in options.only):
                    _, seconds, peak = measure(["-m", "pomoscope", *command.split()], typed)
                    row = f"  {command[:62]:<64}{seconds:7.1f}{peak:7.0f}"
                    if options.functions:
                        line, *_ = measure(["-c", CALL.format(name=call.partition("(")[0], call=call)], called)
                        row += f"{json.loads(line):7.1f}"
                    print(row, flush=True)


if __name__ == "__main__":
    main()
