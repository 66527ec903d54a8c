"""Counts, verdicts and areas on walks past real leaves, by default and with every frame.

    python benchmarks/video_counts.py DATA [--split val|test] [--model M] [--seeds 0 1] [--work FOLDER]

DATA is as for recipes.orchard. Choose settings on val. The walks are described in video_walks.py.
"""

import argparse
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from video_walks import Walk

from pomoscope.boxes import iou
from pomoscope.inference.analyser import Analyser
from pomoscope.inference.backend import usable_cores
from pomoscope.jobs.detect import detect
from pomoscope.results.reading import read_lines, read_results


def score(walk, folder):
    """Each counted finding goes to the leaf that its box overlaps most, in its best frame."""
    found, strays, twice = {}, 0, 0
    for result in read_results(folder):
        boxes = walk.boxes(result.time_s).clip(0, walk.size * 2)
        for finding in result.findings:
            overlaps = iou(np.array(finding.box), boxes)[0]
            if overlaps.max() < 0.3:
                strays += 1
            elif found.setdefault(overlaps.argmax(), finding) is not finding:
                twice += 1
    counted = [finding for result in read_results(folder) for finding in result.findings]
    lines = list(read_lines(folder))
    return {
        "leaves": len(walk.leaves),
        "counted": len(counted),
        "missed": len(walk.leaves) - len(found),
        "twice": twice,
        "not a leaf": strays,
        "right": sum(finding.disease == walk.leaves[index].disease for index, finding in found.items()),
        "area %": np.mean([finding.area_pct for finding in counted if finding.area_pct is not None]),
        "observed": sum(line.observed for line in lines),
        "examined": sum(finding.examined for line in lines for finding in line.findings),
    }


def video_of(walk, work, name, rate):
    if not (path := work / f"{name}-{rate}.mp4").exists():
        work.mkdir(parents=True, exist_ok=True)
        walk.write(partial := work / "partial.mp4", rate)
        partial.rename(path)
    return path


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=["val", "test"], default="val")
    parser.add_argument("--model", default="orchard")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--rates", type=int, nargs="+", default=[30, 5])
    parser.add_argument("--only", choices=["default", "every-frame"])
    parser.add_argument("--work", type=Path, help="keeps the videos for the next run")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    analyser = Analyser(options.model, streams=usable_cores())
    for seed in options.seeds:
        walk = Walk(options.data, options.split, seed)
        for rate in options.rates:
            with tempfile.TemporaryDirectory() as scratch:
                video = video_of(walk, options.work or Path(scratch, "in"), f"{options.split}-{seed}", rate)
                for mode in [options.only] if options.only else ["default", "every-frame"]:
                    began, out = time.process_time(), Path(scratch, mode)
                    detect(video, model=analyser, out=out, pictures=False, every_frame=mode == "every-frame")
                    spent = {"CPU s": time.process_time() - began}
                    figures = ", ".join(
                        f"{name} {round(value, 2)}" for name, value in (score(walk, out) | spent).items()
                    )
                    print(f"seed {seed}, {rate:>2}/s, {mode:<11}  {figures}", flush=True)


if __name__ == "__main__":
    main()
