"""CPU time and memory of `data check` on many photos, and whether it finds the copies planted among them.

Usage: python benchmarks/data_check.py [PHOTOS]
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from pomoscope.jobs.data import check_data

SIZE = (160, 120)
COPY_EVERY = 100


def write(folder: Path, name: str, image: Image.Image) -> None:
    folder.mkdir(exist_ok=True)
    image.save(folder / f"{name}.jpg")
    (folder / f"{name}.txt").write_text("0 0.5 0.5 0.2 0.2")


def main(photos: int) -> None:
    generator = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        (root / "classes.txt").write_text("leaf")
        for index in range(photos):
            image = Image.fromarray(generator.integers(30, 220, (9, 12, 3), np.uint8)).resize(SIZE)
            write(root / ("train" if index % 5 else "val"), str(index), image)
            if index % COPY_EVERY == 0:
                noisy = ImageOps.mirror(image) + generator.normal(0, 12, (SIZE[1], SIZE[0], 3))
                copy = Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).resize((128, 96)).rotate(90, expand=True)
                write(root / "test", f"copy-{index}", copy)
        start = time.process_time()
        report = check_data(root)
        seconds = time.process_time() - start
    found = sum("copy-" in fault.file for fault in report.faults)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{report.photos} photos: {seconds:.1f} s of CPU, {peak:.0f} MiB at the peak")
    print(f"{found} of {len(range(0, photos, COPY_EVERY))} copies found, {len(report.faults) - found} false alarms")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 5000)
