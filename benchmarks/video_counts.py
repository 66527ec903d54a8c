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
from pomoscope.media.video import Video
from pomoscope.offline import silence_libraries
from pomoscope.pipeline.examining import full_size_boxes
from pomoscope.records import UNKNOWN
from pomoscope.results.reading import read_lines, read_results

PEER_STRIDES = {"bytetrack": (1, 3, 6), "botsort": (3, 6)}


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
        "with a verdict": sum(finding.disease != UNKNOWN for finding in counted),
        "missed": len(walk.leaves) - len(found),
        "twice": twice,
        "not a leaf": strays,
        "right": sum(finding.disease == walk.leaves[index].disease for index, finding in found.items()),
        "area %": np.mean([finding.area_pct for finding in counted if finding.area_pct is not None]),
        "observed": sum(line.observed for line in lines),
        "examined": sum(finding.examined for line in lines for finding in line.findings),
    }


def peer_counts(analyser, video):
    """How many tracks Ultralytics' trackers make of this detector's boxes, in every frame or with `vid_stride`."""
    silence_libraries()
    from ultralytics.engine.results import Boxes
    from ultralytics.trackers.track import TRACKER_MAP
    from ultralytics.utils import YAML, IterableSimpleNamespace
    from ultralytics.utils.checks import check_yaml

    trackers = {
        (name, stride): TRACKER_MAP[name](IterableSimpleNamespace(**YAML.load(check_yaml(f"{name}.yaml"))))
        for name, strides in PEER_STRIDES.items()
        for stride in strides
    }
    numbers = {key: set() for key in trackers}
    with Video(video) as opened:
        for frame in opened.frames():
            photo = frame.photo()
            located = analyser.locate(photo, 0.1)  # as `track` does, for the trackers' second round
            found = located.found
            boxes = Boxes(np.column_stack([full_size_boxes(located), found.scores, found.categories]), frame.size[::-1])
            for key, tracker in trackers.items():
                if frame.index % key[1] == 0:
                    numbers[key] |= {row[4] for row in tracker.update(boxes, photo.pixels)}
    return {key: len(found) for key, found in numbers.items()}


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
    parser.add_argument("--peer", action="store_true", help="count with Ultralytics' trackers instead")
    parser.add_argument("--work", type=Path, help="keeps the videos for the next run")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    analyser = Analyser(options.model, streams=usable_cores())
    for seed in options.seeds:
        walk = Walk(options.data, options.split, seed)
        for rate in options.rates:
            with tempfile.TemporaryDirectory() as scratch:
                video = video_of(walk, options.work or Path(scratch, "in"), f"{options.split}-{seed}", rate)
                if options.peer:
                    for (name, stride), count in peer_counts(analyser, video).items():
                        print(f"seed {seed}, {rate:>2}/s, {name}, vid_stride {stride}: {count} of {len(walk.leaves)}")
                    continue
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
