"""Time and peak memory of `pomoscope detect`, pictures and report included, on short and long inputs.

    python benchmarks/detect_memory.py [--model M] [--photos 100 10000] [--frames 1000 20000]

Needs Linux. The inputs are small rendered pictures, so that memory kept for each result would show.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from children import wait_for


def make_photos(folder, count):
    from PIL import Image

    from pomoscope.rendering.scenes import render_scene

    folder.mkdir()
    Image.fromarray(render_scene([("rust", 4)], size=(320, 240)).pixels).save(folder / "0.jpg")
    for number in range(1, count):
        (folder / f"{number}.jpg").hardlink_to(folder / "0.jpg")


def make_video(folder, count):
    """A walk that never ends: a new leaf comes into view about once a second."""
    import numpy as np

    from pomoscope.media.recording import Recording
    from pomoscope.rendering.scenes import render_scene

    row = np.tile(render_scene([("rust", 4), ("healthy", 0)] * 4, size=(1920, 240)).pixels, (1, 2, 1))
    with Recording(folder / "walk.mp4") as recording:
        for index in range(count):
            recording.add(np.ascontiguousarray(row[:, 8 * index % 1920 :][:, :320]), index / 30)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="orchard")
    parser.add_argument("--photos", type=int, nargs="*", default=[100, 10_000])
    parser.add_argument("--frames", type=int, nargs="*", default=[1000, 20_000])
    options = parser.parse_args()
    cases = [("photos", make_photos, n) for n in options.photos] + [("frames", make_video, n) for n in options.frames]
    for number, (noun, make, count) in enumerate([("photos", make_photos, 1), *cases]):
        with tempfile.TemporaryDirectory() as scratch:
            with ProcessPoolExecutor(1) as maker:  # a child's peak starts from its parent's, which must stay small
                maker.submit(make, Path(scratch, "in"), count).result()
            command = [
                "-m",
                "pomoscope",
                "detect",
                f"{scratch}/in",
                "--model",
                options.model,
                "--out",
                f"{scratch}/out",
            ]
            began = time.perf_counter()
            usage = wait_for(subprocess.Popen([sys.executable, *command], stdout=subprocess.DEVNULL))
            if usage.failed:
                sys.exit("detect failed")
            if number:  # the first only fills the cache of compiled graphs
                print(
                    f"{count:>7,} {noun} {time.perf_counter() - began:7.1f} s {usage.peak_mb:6.0f} MB",
                    flush=True,
                )


if __name__ == "__main__":
    main()
