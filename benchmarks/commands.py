"""Time and memory of each command and of its Python function, on a tenth of a dataset and on all of it.

    python benchmarks/commands.py DATASET [--only WORD]

Each runs in a fresh process. A function is timed from its call, so the gap to its command is start-up and printing.
Needs the `dev` extra and Linux; about ten minutes of one core for 2,500 small photos.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from children import wait_for
from msgspec.structs import replace

from pomoscope.datasets.read import read_dataset
from pomoscope.datasets.write import write_dataset

# The command, and the same as Python. Later ones read what earlier ones wrote.
JOBS = {
    "data check data": "check_data('data')",
    "data stats data --out stats": "data_statistics('data', out='stats')",
    "data split data --out split": "split_data('data', out='split')",
    "data convert data --to coco --out coco": "convert_data('data', format='coco', out='coco')",
    "data label data/images --out draft": "label_photos('data/images', out='draft')",
    "detect data/images --out results": "detect('data/images', out='results')",
    "detect data/images --out results --json": "detect('data/images', out='results')",  # nothing is left to do
    "survey results --folders block --out survey": "survey('results', folders='block', out='survey')",
    "train data --arch yolo11n --recipe quick --epochs 1 --out run": (
        "train('data', arch='yolo11n', recipe='quick', epochs=1, out='run')"
    ),
    "evaluate data --model orchard --out scores": "evaluate('data', model='orchard', out='scores')",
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


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset")
    parser.add_argument("--only", default="", help="only the commands that have this in them")
    options = parser.parse_args()
    dataset = read_dataset(Path(options.dataset))
    for samples in (dataset.samples[::10], dataset.samples):
        print(f"{len(samples):,} photos: CPU seconds of the command, of the function, and the command's peak MB")
        with tempfile.TemporaryDirectory() as scratch:
            typed, called = Path(scratch, "typed"), Path(scratch, "called")
            write_dataset(replace(dataset, samples=samples), typed / "data", "yolo")
            shutil.copytree(typed, called)
            for command, call in JOBS.items():
                if options.only in command:
                    _, seconds, peak = measure(["-m", "pomoscope", *command.split()], typed)
                    line, *_ = measure(["-c", CALL.format(name=call.partition("(")[0], call=call)], called)
                    print(f"  {command[:60]:<62}{seconds:7.1f}{json.loads(line):7.1f}{peak:7.0f}", flush=True)


if __name__ == "__main__":
    main()
